//! The file formats, each of which becomes a draft.

mod osp;
mod scenario;
mod ssp;
mod toml;
mod uri;
mod xml;
mod yaml;

use std::path::{Path, PathBuf};

pub use self::scenario::read_scenario;
pub use self::ssp::read_parameter_set;
pub use self::ssp::write::{Outline, write_ssp};
use self::toml::DEVS_SUFFIX;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::draft::{Draft, DraftModel};
use crate::lookup::Lookup;
use crate::opener::{Context, FmuSource, Opener};
use crate::system::System;

/// What a folder that is given as a system may stand for.
pub const FILES_IN_FOLDER: [&str; 3] = ["system.toml", ssp::DEFAULT_FILE, osp::DEFAULT_FILE];

/// Reads a `.fmu`, `.toml`, `.devs.toml`, `.ssp` or `.ssd` file, an `OspSystemStructure.xml`, or a
/// folder that holds one of [`FILES_IN_FOLDER`].
pub fn load(path: &Path, context: &Context) -> Result<System, Diagnostics> {
    crate::resolve::flawless(load_despite_mistakes(path, context))
}

/// The file's mistakes, and as much of its system as names can be checked against.
pub fn load_despite_mistakes(path: &Path, context: &Context) -> (Option<System>, Diagnostics) {
    let mut opener = Opener::new(context);
    match read(path, &mut opener) {
        Ok(draft) => crate::resolve::resolve(draft, &mut opener),
        Err(problems) => (None, problems),
    }
}

impl System {
    /// Gives the arrays the sizes that the structural parameters among these parameter sets and
    /// `NAME=VALUE` assignments ask for. That makes every [`Port`](crate::Port) void, so do it right
    /// after loading. The values are still to be set, which is when their mistakes are told.
    pub fn resized(
        self,
        parameter_sets: &[PathBuf],
        assignments: &[String],
    ) -> Result<System, Diagnostics> {
        if self.draft.is_none() {
            return Ok(self);
        }
        let read = |path| ssp::read_despite_mistakes(path, &self, &mut Diagnostics::default());
        let of_sets = parameter_sets.iter().flat_map(|path| read(path));
        let all = of_sets.flat_map(|it| it.0).chain(assignments.to_vec());
        let lookup = Lookup::new(&self);
        let values = Vec::from_iter(all.flat_map(|it| lookup.start_values(&it)).flatten());
        let values = values.iter().map(|(port, value)| (*port, value));
        crate::resolve::resolve_resized(&self, values).map_or(Ok(self), crate::resolve::flawless)
    }
}

fn read(path: &Path, opener: &mut Opener) -> Result<Draft, Diagnostics> {
    if path.is_dir() {
        return read(&file_in_folder(path)?, opener);
    }
    opener.note_file(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let lowercase = name.to_ascii_lowercase();
    let lone = |suffix: &str, fmu| {
        let stem = &name[..name.len() - suffix.len()];
        Ok(Draft {
            models: vec![DraftModel::new(
                if stem.is_empty() { "model" } else { stem },
                fmu,
            )],
            single: true,
            ..Draft::default()
        })
    };
    match lowercase.rsplit_once('.').map(|(_, extension)| extension) {
        _ if lowercase.ends_with(DEVS_SUFFIX) => lone(DEVS_SUFFIX, FmuSource::Devs(path.into())),
        Some("fmu") => lone(".fmu", FmuSource::Path(path.into())),
        Some("toml") => toml::read(path),
        Some("ssp") => ssp::read_package(path, opener),
        Some("ssd") => ssp::read(path, opener),
        Some("xml") => osp::read(path, opener),
        _ => Err(Diagnostic::new(match path.exists() {
            true => format!("cannot tell what kind of file {} is", path.display()),
            false => format!("there is no file {}", path.display()),
        })
        .help("give a .fmu, .toml, .devs.toml, .ssp or .ssd file, or an OspSystemStructure.xml")
        .into()),
    }
}

fn file_in_folder(folder: &Path) -> Result<PathBuf, Diagnostic> {
    let mut present = FILES_IN_FOLDER
        .into_iter()
        .filter(|name| folder.join(name).is_file());
    let holds = match (present.next(), present.next()) {
        (Some(only), None) => return Ok(folder.join(only)),
        (Some(first), Some(second)) => format!("both {first} and {second}"),
        (None, _) => format!("none of {}", FILES_IN_FOLDER.join(", ")),
    };
    let message = format!("the folder {} holds {holds}", folder.display());
    Err(Diagnostic::new(message).help("give the file to run"))
}
