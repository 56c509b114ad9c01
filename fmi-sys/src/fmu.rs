//! An FMU archive, read but not loaded.

use crate::archive::Archive;
use crate::binary::{Habits, Tables, is_shared_library};
use crate::parse::{self, DESCRIPTION, TERMINALS};
use crate::platform::Platform;
use crate::{Capabilities, Error, Interface, ModelDescription};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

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
    compiler_error: Arc<OnceLock<Option<String>>>,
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
            compiler_error: Arc::default(),
        }
    }

    pub fn is_stand_in(&self) -> bool {
        self.path.as_os_str().is_empty()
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
        let is_ours = |name| {
            platform_of(name).is_none_or(|(folder, _)| Platform::HOST.folders.contains(&folder))
        };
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
            compiler_error: Arc::default(),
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
            compiler_error: Arc::default(),
            ..self.clone()
        }
    }

    /// What it declares of the interface through which it is to run.
    pub fn capabilities(&self) -> Result<&Capabilities, Error> {
        let model = &self.description;
        model.capabilities(self.interface).ok_or_else(|| {
            let has_no_other = model.co_simulation.is_none() && model.model_exchange.is_none();
            let cause = if model.has_scheduled_execution && has_no_other {
                "this FMU is for Scheduled Execution only, which fmi-master does not run".into()
            } else {
                format!("this FMU does not declare {}", self.interface)
            };
            let remedy = format!("export it again for {}", self.interface);
            Error::unusable(&self.path, cause, remedy)
        })
    }

    pub fn can_vary_step(&self) -> bool {
        self.interface == Interface::ModelExchange || self.description.can_vary_step()
    }

    /// The platforms that the archive has binaries for, sorted.
    pub fn platforms(&self) -> Vec<String> {
        let platforms: BTreeSet<_> = self.binaries.iter().map(|(platform, _)| platform).collect();
        platforms.into_iter().cloned().collect()
    }

    /// Checks that the FMU has its interface, and a library that this machine can load or build.
    pub fn check_runnable(&self) -> Result<(), Error> {
        match self.for_wine() {
            Some(_) => Ok(()),
            None => self.code().map(drop),
        }
    }

    /// What the FMU's code may do beside computing. The first call reads its library's tables.
    /// An FMU without a library for this machine may do anything.
    pub fn habits(&self) -> &Habits {
        self.habits_from(|| self.read_library().unwrap_or_default().1)
    }

    pub(crate) fn habits_from(&self, library: impl FnOnce() -> Vec<u8>) -> &Habits {
        self.habits.get_or_init(|| {
            let bytes = library();
            let mut habits = Habits::of(Tables::read(&bytes).as_ref(), &self.libraries);
            if self.capabilities().is_ok_and(|it| it.once_per_process) {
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
                let (folder, suffix) = (Platform::HOST.folders[1], Platform::HOST.suffix);
                let name = format!("binaries/{folder}/compiled{suffix}");
                Ok((name, self.compile()?))
            }
        }
    }

    fn compile(&self) -> Result<Vec<u8>, Error> {
        crate::sources::library(&self.path, self.capabilities()?, Platform::HOST.folders[1])
    }

    /// Whether it is to run under Wine: it has a Windows binary, and neither a binary for this
    /// machine nor sources that compile here.
    pub fn needs_wine(&self) -> bool {
        self.for_wine().is_some()
            && self.packed(Platform::HOST).is_none()
            && (!self.has_sources || self.compiler_error().is_some())
    }

    /// Why its sources do not compile, if it has any.
    pub fn compiler_error(&self) -> Option<&str> {
        let compile = || Some(self.has_sources.then(|| self.compile())?.err()?.to_string());
        self.compiler_error.get_or_init(compile).as_deref()
    }

    fn for_wine(&self) -> Option<Code> {
        self.packed(Platform::WINE?)
    }

    fn packed(&self, platform: Platform) -> Option<Code> {
        let (folders, suffix) = (platform.folders, platform.suffix);
        let standard = format!("{}{suffix}", self.capabilities().ok()?.model_identifier);
        let is_library = |(folder, file): &&(String, String)| {
            folders.contains(&folder.as_str()) && file.ends_with(suffix) && !file.contains('/')
        };
        let mut libraries = Vec::from_iter(self.binaries.iter().filter(is_library));
        libraries.sort_by_key(|(folder, _)| folder != platform.folder(self.description.version));
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        // Windows does not tell letter cases apart, so its FMUs may mix them.
        let named = |name: &str| {
            libraries.iter().find(|(_, file)| {
                file == name || suffix == ".dll" && file.eq_ignore_ascii_case(name)
            })
        };
        let only = libraries.first().filter(|_| libraries.len() == 1);
        let (folder, file) =
            (named(&standard).or(only)).or_else(|| named(&format!("{stem}{suffix}")))?;
        let note = || format!("{} has no {standard}; using {file}", self.path.display());
        Some(Code::Packed(
            format!("binaries/{folder}/{file}"),
            (*file != standard).then(note),
        ))
    }

    pub(crate) fn code(&self) -> Result<Code, Error> {
        let (identifier, host) = (&self.capabilities()?.model_identifier, Platform::HOST);
        let packed = self
            .packed(host)
            .or_else(|| self.for_wine().filter(|_| self.needs_wine()));
        packed.or(self.has_sources.then_some(Code::Sources)).ok_or_else(|| {
            let (Platform { system, suffix, .. }, folder) = (host, host.folder(self.description.version));
            let present = self.platform_list();
            let cause = format!(
                "no {system} binary: binaries/{folder}/{identifier}{suffix} is missing (platforms present: {present})"
            );
            let remedy = format!("export it again for 64-bit {system} or with its C sources, or ask its supplier for that build");
            Error::unusable(&self.path, cause, remedy)
        })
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
    let cause = format!("not an FMU: no {DESCRIPTION} at the root of the archive");
    Error::unusable(path, cause, remedy)
}
