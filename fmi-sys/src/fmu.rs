//! An FMU archive, read but not loaded.

use crate::archive::Archive;
use crate::binary::{Habits, Tables, is_shared_library};
use crate::parse::{self, DESCRIPTION, TERMINALS};
use crate::{Capabilities, Error, Interface, ModelDescription, Version};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The folders under `binaries` that hold code for this machine: before FMI 3.0, and since.
pub(crate) const PLATFORMS: [&str; 2] = match cfg!(target_arch = "aarch64") {
    true => ["aarch64-linux"; 2],
    false => ["linux64", "x86_64-linux"],
};

/// An FMU's description, the names of its binaries, and the interface through which it is to run.
#[derive(Clone, Debug)]
pub struct Fmu {
    pub path: PathBuf,
    pub description: ModelDescription,
    interface: Interface,
    /// Each file under `binaries`, as its platform and the rest of its name.
    binaries: Vec<(String, String)>,
    /// The paths of the shared libraries that are not another platform's, `binaries` first.
    pub(crate) libraries: Vec<String>,
    pub(crate) has_sources: bool,
    habits: Arc<OnceLock<Habits>>,
}

/// Where an FMU's own library comes from.
pub(crate) enum Code {
    /// Its path in the archive, and a note if its name is not the standard's.
    Packed(String, Option<String>),
    Sources,
}

impl Fmu {
    /// Stands for an FMU that is loaded elsewhere, and has no archive here.
    pub fn stand_in(description: ModelDescription) -> Fmu {
        Fmu {
            path: PathBuf::new(),
            description,
            interface: Interface::CoSimulation,
            binaries: Vec::new(),
            libraries: Vec::new(),
            has_sources: false,
            habits: Arc::new(Habits::default().into()),
        }
    }

    /// Reads the description alone, so an FMU for any platform can be opened. It is to run as
    /// Co-Simulation if it offers that.
    pub fn open(path: impl AsRef<Path>) -> Result<Fmu, Error> {
        let path = path.as_ref();
        let mut archive = Archive::open(path)?;
        let xml = archive.read(DESCRIPTION)?;
        let xml = xml.ok_or_else(|| no_description(path, &archive))?;
        let invalid = |problem| Error::Description {
            path: path.into(),
            problem,
        };
        let mut description = ModelDescription::parse(&xml).map_err(invalid)?;
        if let Some(xml) = archive.read(TERMINALS)? {
            description.terminals = parse::terminals(&xml).map_err(invalid)?;
        }
        fn platform_of(name: &str) -> Option<(&str, &str)> {
            name.strip_prefix("binaries/")?.split_once('/')
        }
        let binaries = archive.files().filter_map(platform_of);
        let is_ours =
            |name| platform_of(name).is_none_or(|(folder, _)| PLATFORMS.contains(&folder));
        let libraries = archive
            .files()
            .filter(|name| is_shared_library(name) && is_ours(name));
        let mut libraries = Vec::from_iter(libraries.map(String::from));
        libraries.sort_by_key(|name| !name.starts_with("binaries/"));
        Ok(Fmu {
            path: path.into(),
            interface: match (&description.co_simulation, &description.model_exchange) {
                (None, Some(_)) => Interface::ModelExchange,
                _ => Interface::CoSimulation,
            },
            description,
            binaries: binaries
                .map(|(platform, file)| (platform.into(), file.into()))
                .collect(),
            libraries,
            has_sources: archive
                .files()
                .any(|name| name.starts_with("sources/") && crate::sources::is_source(name)),
            habits: Arc::default(),
        })
    }

    pub fn interface(&self) -> Interface {
        self.interface
    }

    /// The same FMU, to be run through this interface. [`Fmu::check_runnable`] says if it can be.
    pub fn with_interface(&self, interface: Interface) -> Fmu {
        Fmu {
            interface,
            habits: Arc::default(),
            ..self.clone()
        }
    }

    /// What it declares of the interface through which it is to run.
    pub fn capabilities(&self) -> Result<&Capabilities, Error> {
        let model = &self.description;
        model.capabilities(self.interface).ok_or_else(|| {
            let cause = match model.has_scheduled_execution
                && model.co_simulation.is_none()
                && model.model_exchange.is_none()
            {
                true => {
                    "this FMU is for Scheduled Execution only, which fmi-master does not run".into()
                }
                false => format!("this FMU does not declare {}", self.interface),
            };
            Error::unusable(
                &self.path,
                cause,
                format!("export it again for {}", self.interface),
            )
        })
    }

    /// The platforms that the archive has binaries for, sorted.
    pub fn platforms(&self) -> Vec<String> {
        let platforms: BTreeSet<_> = self.binaries.iter().map(|(platform, _)| platform).collect();
        platforms.into_iter().cloned().collect()
    }

    /// Checks that the FMU has its interface, and a library for this machine or the sources of one.
    pub fn check_runnable(&self) -> Result<(), Error> {
        if self.interface == Interface::ModelExchange {
            let cause = "this FMU is for Model Exchange only, so it has no solver";
            return Err(Error::unusable(
                &self.path,
                cause,
                "export it again for Co-Simulation",
            ));
        }
        self.code().map(drop)
    }

    /// What the FMU's code may do beside computing. The first call reads its library's tables.
    /// An FMU without a library for this machine may do anything.
    pub fn habits(&self) -> &Habits {
        self.habits.get_or_init(|| {
            let (_, bytes) = self.read_library().unwrap_or_default();
            let mut habits = Habits::of(Tables::read(&bytes).as_ref(), &self.libraries);
            if self
                .capabilities()
                .is_ok_and(|declared| declared.once_per_process)
            {
                habits.own_process = Some("it allows only one instance in a process".into());
            }
            habits
        })
    }

    /// The path of its library among its files, and its contents.
    pub(crate) fn read_library(&self) -> Result<(String, Vec<u8>), Error> {
        match self.code()? {
            Code::Packed(name, _) => {
                let bytes = Archive::open(&self.path)?.read(&name)?;
                Ok((name, bytes.unwrap_or_default()))
            }
            Code::Sources => {
                let bytes =
                    crate::sources::library(&self.path, self.capabilities()?, PLATFORMS[1])?;
                Ok((format!("binaries/{}/compiled.so", self.platform()), bytes))
            }
        }
    }

    /// The folder under `binaries` that its version of FMI has for this machine.
    fn platform(&self) -> &'static str {
        PLATFORMS[usize::from(self.description.version == Version::Three)]
    }

    pub(crate) fn code(&self) -> Result<Code, Error> {
        let standard = format!("{}.so", self.capabilities()?.model_identifier);
        let is_library = |(platform, file): &&(String, String)| {
            PLATFORMS.contains(&platform.as_str()) && file.ends_with(".so") && !file.contains('/')
        };
        let mut libraries = Vec::from_iter(self.binaries.iter().filter(is_library));
        libraries.sort_by_key(|(platform, _)| platform != self.platform());
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let named = |name: &str| libraries.iter().find(|(_, file)| file == name);
        let only = libraries.first().filter(|_| libraries.len() == 1);
        match named(&standard)
            .or(only)
            .or_else(|| named(&format!("{stem}.so")))
        {
            Some((platform, file)) => {
                let note = || format!("{} has no {standard}; using {file}", self.path.display());
                Ok(Code::Packed(
                    format!("binaries/{platform}/{file}"),
                    (*file != standard).then(note),
                ))
            }
            None if self.has_sources => Ok(Code::Sources),
            None => {
                let (wanted, present) = (self.platform(), self.platform_list());
                let cause = format!(
                    "no Linux binary: binaries/{wanted}/{standard} is missing (platforms present: {present})"
                );
                let remedy = "export it again for 64-bit Linux or with its C sources, or ask its supplier for that build";
                Err(Error::unusable(&self.path, cause, remedy))
            }
        }
    }

    pub(crate) fn platform_list(&self) -> String {
        match self.platforms().join(", ") {
            list if list.is_empty() => "none".into(),
            list => list,
        }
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
