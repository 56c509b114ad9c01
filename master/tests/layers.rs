//! Imports run one way: between the crates, between the master's modules, and within every folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A crate may depend only on those after it. `docs/architecture.md` draws this list.
const CRATES: &[&str] = &[
    "python", "master", "node", "solver", "sim", "report", "devs", "system", "fmus", "fmi-sys",
    "os",
];

/// What a file may not mention, unless its path starts in one of these ways.
const CONFINED: &[(&str, &[&str])] = &[
    ("clap::", &["master/src/cli/"]),
    ("current_exe", &["master/src/cli/", "os/"]),
    ("pyo3::", &["python/"]),
    ("rustdds::", &["node/src/transport/dds/"]),
    ("rustix::", &["os/"]),
    ("std::os::", &["os/"]),
    ("target_os", &["os/"]),
    ("signal_hook::", &["os/"]),
];

/// The simulation core does no I/O, and asks the operating system for nothing.
const NOT_IN_SIM: &[&str] = &[
    "fmi_os",
    "std::fs",
    "std::net",
    "std::process",
    "std::thread",
    "std::env",
    "Instant",
];

type Module = Vec<String>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Each source file below the folder, by its path from the root, without comments and unit tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(root().join(folder))
        .unwrap()
        .map(Result::unwrap)
    {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.extend(sources(&path));
        } else if path.ends_with(".rs") {
            let text = fs::read_to_string(entry.path()).unwrap();
            let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
            let code = lines.filter(|line| !line.trim_start().starts_with("//"));
            found.push((path, Vec::from_iter(code).join("\n")));
        }
    }
    found
}

/// The paths that the text begins with: `a::{b, c::d}` has two.
fn expand(text: &str) -> Vec<Module> {
    let text = text.trim_start();
    if let Some(group) = text.strip_prefix('{') {
        let (mut depth, mut starts) = (0, vec![0]);
        for (position, letter) in group.char_indices() {
            match letter {
                '{' => depth += 1,
                '}' if depth == 0 => break,
                '}' => depth -= 1,
                ',' if depth == 0 => starts.push(position + 1),
                _ => {}
            }
        }
        return starts
            .into_iter()
            .flat_map(|start| expand(&group[start..]))
            .collect();
    }
    let end = text
        .find(|it: char| !it.is_alphanumeric() && it != '_')
        .unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let tails = rest.strip_prefix("::").map_or(vec![Vec::new()], expand);
    let paths = tails
        .into_iter()
        .map(|tail| [vec![name.to_owned()], tail].concat());
    paths.filter(|_| !name.is_empty()).collect()
}

/// The paths that a module's code names, from the root of its crate.
fn mentions(module: &Module, code: &str) -> Vec<Module> {
    let is_part = |it: char| it.is_alphanumeric() || "_:$".contains(it);
    let starts = code
        .char_indices()
        .filter(|&(at, it)| it.is_alphabetic() && !code[..at].ends_with(is_part));
    let paths = starts.flat_map(|(at, _)| expand(&code[at..]));
    let absolute = |path: Module| {
        let supers = path.iter().take_while(|part| *part == "super").count();
        match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            _ => [
                &module[..module.len().saturating_sub(supers)],
                &path[supers..],
            ]
            .concat(),
        }
    };
    paths.filter(|path| path.len() > 1).map(absolute).collect()
}

/// For each module of a crate, the modules that define what it names.
fn imports(name: &str) -> BTreeMap<Module, BTreeSet<Module>> {
    let prefix = format!("{name}/src/");
    let module = |path: &str| -> Module {
        let parts = path[prefix.len()..path.len() - 3].split('/');
        parts
            .filter(|part| !["mod", "lib"].contains(part))
            .map(String::from)
            .collect()
    };
    let files = sources(prefix.trim_end_matches('/'));
    let files = BTreeMap::from_iter(files.iter().map(|(path, code)| (module(path), code)));
    let mentioned = BTreeMap::from_iter(files.iter().map(|(it, code)| (it, mentions(it, code))));
    let owner = |path: &Module| {
        let length = (0..=path.len()).rfind(|&length| files.contains_key(&path[..length]));
        path[..length.unwrap()].to_vec()
    };
    // A name that a module only passes on belongs to the module that it comes from.
    let origin = |path: &Module| {
        let mut found = owner(path);
        let item = path.get(found.len());
        while let Some(inner) = mentioned[&found]
            .iter()
            .find(|it| it.last() == item && it.starts_with(&found) && owner(it).len() > found.len())
        {
            found = owner(inner);
        }
        found
    };
    let of = |(module, paths): (&&Module, &Vec<Module>)| {
        // The root's own names are macros, or come from other crates.
        let others = paths
            .iter()
            .map(origin)
            .filter(|it| it != *module && !it.is_empty());
        ((*module).clone(), others.collect())
    };
    mentioned.iter().map(of).collect()
}

/// The entries of `folder`, each a file or a folder, that are on an import circle or between two.
fn circles(
    imports: &BTreeMap<Module, BTreeSet<Module>>,
    folder: &Module,
) -> BTreeSet<(String, String)> {
    let entry = |module: &Module| {
        let rest = module.strip_prefix(folder.as_slice())?;
        Some(rest.first().cloned().unwrap_or("mod".into()))
    };
    let all = imports
        .iter()
        .flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
    let mut edges = BTreeSet::from_iter(all.filter_map(|(from, to)| entry(from).zip(entry(to))));
    edges.retain(|(from, to)| from != to);
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|it| it.0 == *to) && before.iter().any(|it| it.1 == *from)
        });
        if edges == before {
            return edges;
        }
    }
}

#[test]
fn no_crate_depends_on_one_above_it() {
    let manifest = fs::read_to_string(root().join("Cargo.toml")).unwrap();
    let members = manifest
        .split_once("members = [")
        .unwrap()
        .1
        .split_once(']')
        .unwrap()
        .0;
    assert_eq!(
        BTreeSet::from_iter(members.split('"').skip(1).step_by(2)),
        CRATES.iter().copied().collect()
    );
    for (level, name) in CRATES.iter().enumerate() {
        let text = fs::read_to_string(root().join(name).join("Cargo.toml")).unwrap();
        for above in &CRATES[..level] {
            let names = [
                format!("\nfmi-{above}."),
                format!("\n{above}."),
                format!("\"../{above}\""),
            ];
            assert!(
                !names.iter().any(|it| text.contains(it)),
                "{name} depends on {above}"
            );
        }
    }
}

#[test]
fn the_library_does_not_import_the_command_line() {
    for (module, targets) in imports("master") {
        let is_above = |it: &Module| it.first().is_some_and(|top| top == "cli" || top == "bin");
        assert!(
            is_above(&module) || !targets.iter().any(is_above),
            "{module:?} imports {targets:?}"
        );
    }
}

#[test]
fn each_layer_keeps_its_libraries_to_itself() {
    let mut strays = Vec::new();
    for (path, code) in CRATES
        .iter()
        .flat_map(|name| sources(&format!("{name}/src")))
    {
        let confined = CONFINED
            .iter()
            .filter(|(_, homes)| !homes.iter().any(|it| path.starts_with(it)));
        let of_sim = NOT_IN_SIM.iter().filter(|_| path.starts_with("sim/"));
        let found = confined
            .map(|(word, _)| word)
            .chain(of_sim)
            .filter(|word| code.contains(**word));
        strays.extend(found.map(|word| format!("{path} has {word}")));
    }
    assert!(strays.is_empty(), "{strays:#?}");
}

#[test]
fn no_folder_has_an_import_circle() {
    let mut found = Vec::new();
    for name in CRATES {
        let imports = imports(name);
        for folder in imports.keys() {
            let edges = circles(&imports, folder)
                .into_iter()
                .map(|(from, to)| format!("{from} -> {to}"));
            let edges = Vec::from_iter(edges).join(", ");
            found.extend(
                (!edges.is_empty()).then(|| format!("{name}/src/{}: {edges}", folder.join("/"))),
            );
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_through_a_folder_is_found() {
    let module = |path: &str| Vec::from_iter(path.split("::").map(String::from));
    let imports = |pairs: [(&str, &str); 3]| {
        let of = |(from, code)| {
            (
                module(from),
                mentions(&module(from), code).into_iter().collect(),
            )
        };
        BTreeMap::from(pairs.map(of))
    };
    let open = [
        ("a::x", "use crate::{b, c};"),
        ("b", "use super::c;"),
        ("c", "use std::io;"),
    ];
    let closed = [open[0], open[1], ("c", "let y = crate::a::y;")];
    assert_eq!(circles(&imports(open), &Vec::new()).len(), 0);
    assert_eq!(circles(&imports(closed), &Vec::new()).len(), 4);
}
