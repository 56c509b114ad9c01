//! Checks the files that a command is to write, before it does any work.

use std::path::{Path, PathBuf};

use fmi_sim::Failure;
use fmi_system::System;

use crate::inputs::{FileSet, named_paths};

/// The files that the system was read from, and those that its String parameters name.
pub fn files_of(system: &System) -> Vec<PathBuf> {
    let fmus = system.models.iter().map(|model| &model.fmu.path);
    let read = system.files.iter().chain(fmus).cloned();
    read.chain(named_paths(system)).collect()
}

/// Refuses to write where that would fail, or destroy an input or another output. Returns them all.
pub fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<FileSet, Failure> {
    let (inputs, mut taken) = (FileSet::existing(inputs), FileSet::default());
    for path in outputs {
        let name = path.display();
        let whole = std::path::absolute(path).unwrap_or_default();
        let has_folder = whole.parent().is_some_and(Path::is_dir);
        let refusal = if path == Path::new("-") {
            "`-` does not mean standard output here\n  give the name of a file; a run without --output-file prints its result".into()
        } else if path.is_dir() || !(has_folder || fmi_os::file::is_device(path)) {
            format!("cannot write {name}\n  give the name of a file in a folder that exists")
        } else if inputs.contains(path) {
            format!(
                "{name} is an input, and would be overwritten\n  choose another name for the output"
            )
        } else if !taken.insert(path) {
            format!(
                "{name} is given twice, and would be overwritten\n  choose another name for the output"
            )
        } else {
            continue;
        };
        return Err(Failure::input(refusal));
    }
    Ok(taken.union(inputs))
}

/// The names that a command log may take when none is given: beside the result, and none of `taken`.
pub fn automatic_logs(result: Option<&Path>, taken: &FileSet) -> Vec<PathBuf> {
    let unnamed = PathBuf::from(format!("fmi-master-{}.csv", std::process::id()));
    let result = result.filter(|path| !path.starts_with("/dev") && !fmi_os::file::is_device(path));
    let numbered = (2..10).map(|number| format!("commands-{number}.csv"));
    let endings = ["commands.csv".into()].into_iter().chain(numbered);
    let paths = endings.map(|ending| result.unwrap_or(&unnamed).with_extension(ending));
    paths.filter(|path| !taken.contains(path)).collect()
}
