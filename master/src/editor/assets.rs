//! The files of the page, at the paths that they have in the repository, so that its modules
//! import each other and the report's in the same way for the browser as for the type checker.

use super::http::{Answer, Refusal, Reply};

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../assets/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "icon.svg" "index.html" "main.js"

    "devs/actions.js" "devs/coupling.js" "devs/devs.css" "devs/dragging.js" "devs/drawing.js"
    "devs/fields.js" "devs/figure.js" "devs/inspector.js" "devs/library.js" "devs/references.js"
    "devs/sheet.js" "devs/table.js" "devs/trace.js" "devs/view.js" "devs/writing.js"

    "run/curves.js" "run/inputs.js" "run/panel.js" "run/run.css" "run/runs.js"

    "shell/api.js" "shell/canvas.js" "shell/commands.js" "shell/data.js" "shell/dialog.js"
    "shell/editor.js" "shell/files.js" "shell/findings.js" "shell/forms.js" "shell/frame.js"
    "shell/icons.js" "shell/shell.css" "shell/tabs.js" "shell/text.js"

    "system/connecting.js" "system/diagram.js" "system/edits.js" "system/graph.js"
    "system/inspector.js" "system/models.js" "system/placement.js" "system/routing.js"
    "system/shapes.js" "system/start-values.js" "system/system.css" "system/view.js"
];

pub fn serve(path: &str) -> Answer {
    let find = |files: &[(&str, &'static str)], name| {
        let found = files.iter().find(|file| file.0 == name);
        found.map(|file| file.1)
    };
    let text = match path.split_once("/assets/") {
        None if path.is_empty() => find(FILES, "index.html"),
        Some(("master", name)) => find(FILES, name),
        Some(("report", "page.css")) => Some(fmi_report::STYLE),
        Some(("report", name)) => find(fmi_report::MODULES, name),
        _ => None,
    };
    let mime = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    Reply::bytes(mime, text.ok_or(Refusal::unknown(path))?.into())
}
