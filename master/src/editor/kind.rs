//! What a file is, by its name.

use std::path::Path;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    System,
    Devs,
    /// An SSP or OSP system, or a lone FMU. It can be shown, run, and made into a system file.
    Imported,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Kind> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        match name.rsplit_once('.')?.1 {
            _ if name.ends_with(".devs.toml") => Some(Kind::Devs),
            "toml" => Some(Kind::System),
            "fmu" | "ssp" | "ssd" | "xml" => Some(Kind::Imported),
            _ => None,
        }
    }
}
