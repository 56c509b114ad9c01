//! Checks the files that a command is to write, before it does any work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fmi_sim::Failure;

/// One name for all the ways to spell a path, whether or not its file exists yet. `None` for
/// devices and pipes, which hold nothing that could be lost.
fn real_path(path: &Path) -> Option<PathBuf> {
    if path
        .metadata()
        .is_ok_and(|it| !it.is_file() && !it.is_dir())
    {
        return None;
    }
    let whole = std::path::absolute(path).ok()?;
    let in_real_folder = || {
        let folder = whole.parent()?.canonicalize().ok()?;
        Some(folder.join(whole.file_name()?))
    };
    let real = whole.canonicalize().ok().or_else(in_real_folder);
    Some(real.unwrap_or(whole))
}

/// Refuses to write where that would fail, or destroy an input or another output.
pub fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    // Thousands of models may share one FMU.
    let inputs: HashSet<&Path> = inputs.into_iter().collect();
    // A folder stands for the system file in it.
    let files = inputs.into_iter().flat_map(|input| match input.is_dir() {
        true => fmi_system::FILES_IN_FOLDER
            .map(|name| input.join(name))
            .to_vec(),
        false => vec![input.to_owned()],
    });
    let mut taken: HashSet<PathBuf> = files.filter_map(|file| real_path(&file)).collect();
    for path in outputs {
        if path == Path::new("-") {
            return Err(Failure::input(
                "`-` does not mean standard output here\n  give the name of a file; a run without --output-file prints its result",
            ));
        }
        let Some(real_path) = real_path(path) else {
            continue;
        };
        if real_path.is_dir() || !real_path.parent().is_some_and(Path::is_dir) {
            return Err(Failure::input(format!(
                "cannot write {}\n  give the name of a file in a folder that exists",
                path.display()
            )));
        }
        if !taken.insert(real_path) {
            return Err(Failure::input(format!(
                "{} is given twice, and would be overwritten\n  choose another name for the output",
                path.display()
            )));
        }
    }
    Ok(())
}
