//! An FMU archive, read but not loaded.

use crate::archive::Archive;
use crate::binary::{Habits, Tables, is_shared_library};
use crate::{Error, ModelDescription};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) const DESCRIPTION: &str = "modelDescription.xml";
/// The folder under `binaries` that holds code for this machine.
const PLATFORM: &str = "linux64";

/// An FMU's description and the names of its binaries.
#[derive(Clone, Debug)]
pub struct Fmu {
    pub path: PathBuf,
    pub description: ModelDescription,
    /// Each file under `binaries`, as its platform and the rest of its name.
    binaries: Vec<(String, String)>,
    /// The paths of the shared libraries that are not another platform's, `binaries` first.
    pub(crate) libraries: Vec<String>,
    has_sources: bool,
    habits: Arc<OnceLock<Habits>>,
}

impl Fmu {
    /// Stands for an FMU that is loaded elsewhere, and has no archive here.
    pub fn stand_in(description: ModelDescription) -> Fmu {
        Fmu {
            path: PathBuf::new(),
            description,
            binaries: Vec::new(),
            libraries: Vec::new(),
            has_sources: false,
            habits: Arc::new(Habits::default().into()),
        }
    }

    /// Reads the description alone, so an FMU for any platform can be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Fmu, Error> {
        let path = path.as_ref();
        let mut archive = Archive::open(path)?;
        let xml = archive.read(DESCRIPTION)?;
        let xml = xml.ok_or_else(|| no_description(path, &archive))?;
        let description = ModelDescription::parse(&xml).map_err(|problem| Error::Description {
            path: path.into(),
            problem,
        })?;
        let binaries = archive.files().filter_map(|name| {
            let (platform, file) = name.strip_prefix("binaries/")?.split_once('/')?;
            Some((platform.into(), file.into()))
        });
        let is_ours = |name: &str| match name.strip_prefix("binaries/") {
            Some(rest) => rest
                .split_once('/')
                .is_none_or(|(folder, _)| folder == PLATFORM),
            None => true,
        };
        let libraries = archive
            .files()
            .filter(|name| is_shared_library(name) && is_ours(name));
        let mut libraries = Vec::from_iter(libraries.map(String::from));
        libraries.sort_by_key(|name| !name.starts_with("binaries/"));
        Ok(Fmu {
            libraries,
            path: path.into(),
            description,
            binaries: binaries.collect(),
            has_sources: archive.files().any(|name| name.starts_with("sources/")),
            habits: Arc::default(),
        })
    }

    /// The platforms that the archive has binaries for, sorted.
    pub fn platforms(&self) -> Vec<String> {
        let platforms: BTreeSet<_> = self.binaries.iter().map(|(platform, _)| platform).collect();
        platforms.into_iter().cloned().collect()
    }

    /// Checks that this is a co-simulation FMU with a library for this machine.
    pub fn check_runnable(&self) -> Result<(), Error> {
        self.library().map(drop)
    }

    /// What the FMU's code may do beside computing. The first call reads its library's tables.
    /// An FMU without a library for this machine may do anything.
    pub fn habits(&self) -> &Habits {
        self.habits.get_or_init(|| {
            let read = |(name, _): (String, _)| Archive::open(&self.path).ok()?.read(&name).ok()?;
            let bytes = self.library().ok().and_then(read).unwrap_or_default();
            let mut habits = Habits::of(Tables::read(&bytes).as_ref(), &self.libraries);
            let co_simulation = self.description.co_simulation.as_ref();
            if co_simulation.is_some_and(|c| c.once_per_process) {
                habits.own_process = Some("it allows only one instance in a process".into());
            }
            habits
        })
    }

    fn own_binaries(&self) -> impl Iterator<Item = &str> {
        let ours = self
            .binaries
            .iter()
            .filter(|(platform, _)| platform == PLATFORM);
        ours.map(|(_, file)| file.as_str())
    }

    /// The library's path in the archive, and a note if its name is not the standard's.
    pub(crate) fn library(&self) -> Result<(String, Option<String>), Error> {
        let Some(co_simulation) = &self.description.co_simulation else {
            let cause = match self.description.model_exchange {
                true => "this FMU is for Model Exchange only, so it has no solver",
                false => "this FMU does not declare Co-Simulation",
            };
            return Err(Error::unusable(
                &self.path,
                cause,
                "export it again as FMI 2.0 for Co-Simulation",
            ));
        };
        let standard = format!("{}.so", co_simulation.model_identifier);
        let libraries: Vec<&str> = self
            .own_binaries()
            .filter(|file| file.ends_with(".so") && !file.contains('/'))
            .collect();
        let in_archive = |file: &str| format!("binaries/{PLATFORM}/{file}");
        if libraries.contains(&standard.as_str()) {
            return Ok((in_archive(&standard), None));
        }
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let after_archive = format!("{stem}.so");
        let substitute = match libraries[..] {
            [only] => only,
            _ if libraries.contains(&after_archive.as_str()) => &after_archive,
            _ => return Err(self.no_library(&in_archive(&standard))),
        };
        let note = format!(
            "{} has no {standard}; using {substitute}",
            self.path.display()
        );
        Ok((in_archive(substitute), Some(note)))
    }

    pub(crate) fn platform_list(&self) -> String {
        match self.platforms().join(", ") {
            list if list.is_empty() => "none".into(),
            list => list,
        }
    }

    fn no_library(&self, wanted: &str) -> Error {
        let present = self.platform_list();
        let cause = format!("no Linux binary: {wanted} is missing (platforms present: {present})");
        let remedy = match self.has_sources {
            true => "export it again for 64-bit Linux, or compile its sources with `fmpy compile`",
            false => "export it again for 64-bit Linux, or ask its supplier for that build",
        };
        Error::unusable(&self.path, cause, remedy)
    }
}

fn no_description(path: &Path, archive: &Archive) -> Error {
    let misplaced = |name: &&str| name.to_lowercase().ends_with(&DESCRIPTION.to_lowercase());
    let remedy = match archive.files().find(misplaced) {
        Some(name) => {
            format!("it has {name}: zip the FMU's files themselves, under their standard names")
        }
        None => "give a .fmu file as its tool exported it".into(),
    };
    Error::unusable(
        path,
        format!("not an FMU: no {DESCRIPTION} at the root of the archive"),
        remedy,
    )
}
