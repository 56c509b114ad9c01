//! An FMU's files on disk.

use crate::archive::Archive;
use crate::fmu::Code;
use crate::{
    Capabilities, Causality, Clock, Error, Fmu, Habits, Interface, Scratch, Variability, Variable,
    Version,
};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs};

/// An unpacked FMU. It is usable, in any process of this user, while its [`Scratch`] lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unpacked {
    /// What the user should be told about this FMU.
    pub notes: Vec<String>,
    pub version: Version,
    pub interface: Interface,
    pub capabilities: Capabilities,
    pub habits: Habits,
    pub clocks: Vec<Clock>,
    /// The references of the structural parameters.
    pub structural: BTreeSet<u32>,
    /// The references of what can be set only in Event Mode, if the FMU has that.
    pub discrete: BTreeSet<u32>,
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
    pub(crate) reuses_libraries: bool,
}

impl Fmu {
    /// Unpacks the archive into a new folder of `scratch`. None of the FMU's code runs.
    pub fn unpack(&self, scratch: &Scratch) -> Result<Unpacked, Error> {
        let (capabilities, code) = (self.capabilities()?, self.code()?);
        let root = tempfile::Builder::new()
            .prefix("fmu-")
            .tempdir_in(scratch.path());
        let root = root
            .map_err(|error| Error::no_room(&self.path, &error))?
            .keep();
        // The sources can be most of the archive, and a binary has no use for them.
        let is_wanted = |name: &str| !Path::new(name).starts_with("sources");
        Archive::open(&self.path)?.extract(&root, is_wanted)?;
        let (library, note) = match code {
            Code::Packed(library, note) => (library, note),
            Code::Sources => {
                let (library, bytes) = self.read_library()?;
                let path = root.join(&library);
                let written = fs::create_dir_all(path.parent().unwrap_or(&root))
                    .and_then(|()| fs::write(path, bytes));
                written.map_err(|error| Error::no_room(&self.path, &error))?;
                (library, None)
            }
        };
        let read = || fs::read(root.join(&library)).unwrap_or_default();
        let model = &self.description;
        let references = |is_wanted: &dyn Fn(&Variable) -> bool| {
            let wanted = model
                .variables
                .iter()
                .filter(|it| it.element.index == 0 && is_wanted(it));
            wanted.map(|variable| variable.reference).collect()
        };
        Ok(Unpacked {
            version: model.version,
            interface: self.interface(),
            capabilities: capabilities.clone(),
            habits: self.habits_from(read).clone(),
            clocks: model.clocks.clone(),
            structural: references(&|it| it.causality == Causality::StructuralParameter),
            discrete: references(&|it| {
                capabilities.has_event_mode
                    && matches!(it.variability, Variability::Discrete | Variability::Tunable)
            }),
            notes: note.into_iter().collect(),
            archive: self.path.display().to_string(),
            guid: self.description.guid.clone(),
            log_categories: self.description.log_categories.clone(),
            root,
            library,
            libraries: self.libraries.clone(),
            private_files: scratch.path().into(),
            reuses_libraries: false,
        })
    }
}

impl Unpacked {
    /// The same FMU, whose new instances take over the libraries and the folders of freed ones,
    /// with whatever those have left there. No library is ever unloaded, so fresh ones add up.
    pub fn reusing_libraries(self) -> Unpacked {
        Unpacked {
            reuses_libraries: true,
            ..self
        }
    }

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
