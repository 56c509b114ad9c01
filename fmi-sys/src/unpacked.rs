//! An FMU's files on disk, and the private copies of its library.

use crate::{Error, Fmu, Scratch, archive};
use serde::{Deserialize, Serialize};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// An unpacked FMU. It is usable, in any process of this user, while its [`Scratch`] lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unpacked {
    /// What the user should be told about this FMU.
    pub notes: Vec<String>,
    /// The archive's path, for messages.
    pub(crate) archive: String,
    pub(crate) guid: String,
    root: PathBuf,
    /// Relative to `root`.
    library: PathBuf,
}

impl Fmu {
    /// Unpacks the archive into a new folder of `scratch`. None of the FMU's code runs.
    pub fn unpack(&self, scratch: &Scratch) -> Result<Unpacked, Error> {
        let (library, note) = self.library()?;
        let root = new_folder(scratch.path()).map_err(|error| no_room(&self.path, &error))?;
        archive::extract(&self.path, &root)?;
        Ok(Unpacked {
            notes: note.into_iter().collect(),
            archive: self.path.display().to_string(),
            guid: self.description.guid.clone(),
            root,
            library: library.into(),
        })
    }
}

impl Unpacked {
    /// The folder that holds `modelDescription.xml`.
    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn library(&self) -> PathBuf {
        self.root.join(&self.library)
    }

    pub(crate) fn resource_uri(&self) -> String {
        format!("file://{}/resources", self.root.display())
    }

    /// Copies the library, so that the loader gives it fresh static variables. The copy keeps its
    /// name, among links to all the FMU's other files, for code that looks round from its own path.
    pub(crate) fn copy_library(&self) -> Result<PathBuf, Error> {
        let copy = || {
            let mut from = self.root.clone();
            let mut to = new_folder(self.root.parent().unwrap_or(&self.root))?;
            for part in &self.library {
                fs::create_dir_all(&to)?;
                for neighbour in fs::read_dir(&from)? {
                    let name = neighbour?.file_name();
                    if name != part {
                        symlink(from.join(&name), to.join(&name))?;
                    }
                }
                from.push(part);
                to.push(part);
            }
            fs::copy(from, &to).map(|_| to)
        };
        copy().map_err(|error| no_room(Path::new(&self.archive), &error))
    }
}

fn new_folder(parent: &Path) -> io::Result<PathBuf> {
    Ok(tempfile::Builder::new()
        .prefix("fmu-")
        .tempdir_in(parent)?
        .keep())
}

fn no_room(archive: &Path, error: &io::Error) -> Error {
    let cause = format!("cannot write its temporary files: {error}");
    Error::unusable(
        archive,
        cause,
        "free some space, or set TMPDIR to another folder",
    )
}
