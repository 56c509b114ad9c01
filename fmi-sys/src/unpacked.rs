//! An FMU's files on disk.

use crate::archive::Archive;
use crate::{Error, Fmu, Scratch};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// An unpacked FMU. It is usable, in any process of this user, while its [`Scratch`] lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unpacked {
    /// What the user should be told about this FMU.
    pub notes: Vec<String>,
    /// The archive's path, for messages.
    pub(crate) archive: String,
    pub(crate) guid: String,
    pub(crate) log_categories: Vec<String>,
    /// The folder that holds `modelDescription.xml`. No instance writes to it.
    pub(crate) root: PathBuf,
    /// The FMU's own library, relative to `root`.
    pub(crate) library: String,
    /// Every shared library that it ships, relative to `root`.
    pub(crate) libraries: Vec<String>,
    /// The folder in which instances get their own files.
    pub(crate) private_files: PathBuf,
}

impl Fmu {
    /// Unpacks the archive into a new folder of `scratch`. None of the FMU's code runs.
    pub fn unpack(&self, scratch: &Scratch) -> Result<Unpacked, Error> {
        let (library, note) = self.library()?;
        let root = tempfile::Builder::new()
            .prefix("fmu-")
            .tempdir_in(scratch.path());
        let root = root
            .map_err(|error| Error::no_room(&self.path, &error))?
            .keep();
        // The sources can be most of the archive, and a binary has no use for them.
        Archive::open(&self.path)?.extract(&root, |name| !name.starts_with("sources/"))?;
        Ok(Unpacked {
            notes: note.into_iter().collect(),
            archive: self.path.display().to_string(),
            guid: self.description.guid.clone(),
            log_categories: self.description.log_categories.clone(),
            root,
            library,
            libraries: self.libraries.clone(),
            private_files: scratch.path().into(),
        })
    }
}

impl Unpacked {
    /// The same FMU, whose instances keep their own files in `folder` and not in the [`Scratch`]
    /// itself. Whoever makes many runs gives each a folder there, and removes it after the run.
    /// The folder is made when an instance first needs it.
    pub fn keeping_files_in(&self, folder: &Path) -> Unpacked {
        Unpacked {
            private_files: folder.into(),
            ..self.clone()
        }
    }
}
