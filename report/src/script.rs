//! The JavaScript modules, and the one script that a page makes of them.

pub const STYLE: &str = include_str!("../assets/page.css");

macro_rules! modules {
    ($($name:literal)*) => {
        [$((concat!($name, ".js"), include_str!(concat!("../assets/", $name, ".js")))),*]
    };
}

/// Each module's file name and text, for a program that serves them to a page of its own.
pub const MODULES: &[(&str, &str)] = &modules![
    "accuracy" "axes" "canvas" "coupling" "curves" "dom" "filter" "graph" "layout" "numbers" "page" "picker"
    "plot" "replay" "report" "results" "scatter" "scene" "series" "sweep" "table" "timeline" "timing"
];

/// Appends a module after all that it imports, unless it is among those `done`.
///
/// A page that is one file cannot import, so the modules share one scope. An import is therefore
/// one line that renames nothing, and no two modules may declare the same name.
pub(crate) fn bundle(name: &'static str, done: &mut Vec<&'static str>, script: &mut String) {
    if done.contains(&name) {
        return;
    }
    done.push(name);
    let module = MODULES.iter().find(|(file, _)| *file == name);
    for line in module.expect("every module is listed").1.lines() {
        let imported = line
            .strip_prefix("import ")
            .and_then(|it| it.split_once("\"./"));
        if let Some((_, file)) = imported {
            bundle(file.trim_end_matches("\";"), done, script);
        } else {
            script.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
        }
    }
}
