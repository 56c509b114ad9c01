//! Loads an FMU's shared library and finds its functions.

#![allow(unsafe_code)]

use crate::binary::may_have_statics;
use crate::logger::Callbacks;
use crate::{Call, Error, Unpacked, python};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{error::Error as _, fs, mem::ManuallyDrop, sync::OnceLock};

pub(crate) type Component = *mut c_void;
pub(crate) type Text = *const c_char;
pub(crate) type Transition = unsafe extern "C" fn(Component) -> c_int;
pub(crate) type Setter<T> = unsafe extern "C" fn(Component, *const u32, usize, *const T) -> c_int;
pub(crate) type Getter<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T) -> c_int;
pub(crate) type Query<T> = unsafe extern "C" fn(Component, c_int, *mut T) -> c_int;
type Instantiate =
    unsafe extern "C" fn(Text, c_int, Text, Text, *const Callbacks, c_int, c_int) -> Component;

/// An FMU's functions, the busiest first. Those that a run can do without are optional.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Api {
    pub do_step: unsafe extern "C" fn(Component, f64, f64, c_int) -> c_int,
    pub set_real: Option<Setter<f64>>,
    pub get_real: Option<Getter<f64>>,
    pub set_integer: Option<Setter<c_int>>,
    pub get_integer: Option<Getter<c_int>>,
    pub set_boolean: Option<Setter<c_int>>,
    pub get_boolean: Option<Getter<c_int>>,
    pub set_string: Option<Setter<Text>>,
    pub get_string: Option<Getter<Text>>,
    pub instantiate: Instantiate,
    pub setup_experiment: unsafe extern "C" fn(Component, c_int, f64, f64, c_int, f64) -> c_int,
    pub enter_initialization: Transition,
    pub exit_initialization: Transition,
    pub get_boolean_status: Option<Query<c_int>>,
    pub get_real_status: Option<Query<f64>>,
    pub terminate: Option<Transition>,
    pub free: Option<unsafe extern "C" fn(Component)>,
}

/// Never unloaded: an FMU may leave threads and exit handlers behind that still need its code.
type Loaded = ManuallyDrop<Library>;

/// Libraries that FMUs forget to link, since the programs they were tried in had them already.
const TAKEN_FOR_GRANTED: [&str; 2] = ["libm.so.6", "libstdc++.so.6"];

struct FirstLoad {
    api: Api,
    /// Found out when a second instance is wanted.
    has_statics: OnceLock<bool>,
}

/// What this process has loaded.
pub(crate) struct Loader {
    libraries: BTreeMap<PathBuf, FirstLoad>,
    /// By file name, each loaded library that came beside an FMU's own: its path, and its archive.
    companions: BTreeMap<PathBuf, (PathBuf, String)>,
}

impl Loader {
    pub const fn new() -> Loader {
        Loader {
            libraries: BTreeMap::new(),
            companions: BTreeMap::new(),
        }
    }

    /// Loads the FMU's library, with static variables that no other instance has.
    pub fn load(&mut self, fmu: &Unpacked) -> Result<Api, Error> {
        let original = fmu.library();
        let Some(first) = self.libraries.get(&original) else {
            let companions = companions(&original);
            self.check_companions(fmu, &companions)?;
            let api = load_api(fmu, &original, &companions)?;
            self.note_companions(fmu, companions);
            self.libraries.insert(
                original,
                FirstLoad {
                    api,
                    has_statics: OnceLock::new(),
                },
            );
            return Ok(api);
        };
        if *first
            .has_statics
            .get_or_init(|| may_have_statics(&original))
        {
            load_api(fmu, &fmu.copy_library()?, &[])
        } else {
            Ok(first.api)
        }
    }

    /// The system's loader knows a library by name alone, so it would hand this FMU another's code.
    fn check_companions(&self, fmu: &Unpacked, companions: &[PathBuf]) -> Result<(), Error> {
        for path in companions {
            let name = file_name(path);
            if let Some((loaded, owner)) = self.companions.get(name)
                && fs::read(loaded)
                    .is_ok_and(|theirs| fs::read(path).is_ok_and(|ours| ours != theirs))
            {
                let cause = format!(
                    "its {} differs from the one that {owner} has loaded into this process",
                    name.display()
                );
                return Err(Error::unusable(
                    &fmu.archive,
                    cause,
                    "give the two models different nodes",
                ));
            }
        }
        Ok(())
    }

    fn note_companions(&mut self, fmu: &Unpacked, companions: Vec<PathBuf>) {
        for path in companions {
            let name = file_name(&path).to_owned();
            if !self.companions.contains_key(&name) && open(&path, libc::RTLD_NOLOAD).is_ok() {
                self.companions.insert(name, (path, fmu.archive.clone()));
            }
        }
    }
}

fn load_api(fmu: &Unpacked, path: &Path, companions: &[PathBuf]) -> Result<Api, Error> {
    let library = open_with_dependencies(path, companions).map_err(|complaint| {
        let inside = complaint.replace(&format!("{}/", fmu.root().display()), "");
        Error::unusable(
            &fmu.archive,
            format!("cannot load its library: {inside}"),
            remedy(&complaint),
        )
    })?;
    Api::find(&library).map_err(|call| {
        let cause = format!("its library has no function {call}");
        Error::unusable(
            &fmu.archive,
            cause,
            "export it again as FMI 2.0 for Co-Simulation",
        )
    })
}

impl Api {
    fn find(library: &Library) -> Result<Api, Call> {
        // SAFETY: each field has the type that FMI 2.0 gives the function of that name.
        unsafe {
            Ok(Api {
                instantiate: function(library, Call::Instantiate)?,
                setup_experiment: function(library, Call::SetupExperiment)?,
                enter_initialization: function(library, Call::EnterInitializationMode)?,
                exit_initialization: function(library, Call::ExitInitializationMode)?,
                do_step: function(library, Call::DoStep)?,
                set_real: function(library, Call::SetReal).ok(),
                get_real: function(library, Call::GetReal).ok(),
                set_integer: function(library, Call::SetInteger).ok(),
                get_integer: function(library, Call::GetInteger).ok(),
                set_boolean: function(library, Call::SetBoolean).ok(),
                get_boolean: function(library, Call::GetBoolean).ok(),
                set_string: function(library, Call::SetString).ok(),
                get_string: function(library, Call::GetString).ok(),
                get_boolean_status: function(library, Call::GetBooleanStatus).ok(),
                get_real_status: function(library, Call::GetRealStatus).ok(),
                terminate: function(library, Call::Terminate).ok(),
                free: function(library, Call::FreeInstance).ok(),
            })
        }
    }
}

/// # Safety
/// `F` is the function's type.
unsafe fn function<F: Copy>(library: &Library, call: Call) -> Result<F, Call> {
    // SAFETY: the caller's promise; the pointer stays valid because no library is unloaded.
    let symbol = unsafe { library.get::<F>(call.name()) };
    symbol.map(|symbol| *symbol).map_err(|_| call)
}

/// Fails with the loader's own words.
fn open(path: &Path, flags: c_int) -> Result<Loaded, String> {
    // SAFETY: this runs the library's constructors. To run an FMU is to trust its code.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | flags) };
    let complaint = |error: libloading::Error| {
        error
            .source()
            .map_or(error.to_string(), |why| why.to_string())
    };
    library.map(ManuallyDrop::new).map_err(complaint)
}

/// Opens `path`, supplying whatever the loader says is missing, for as long as that helps.
fn open_with_dependencies(path: &Path, companions: &[PathBuf]) -> Result<Loaded, String> {
    let mut last_complaint = String::new();
    loop {
        let complaint = match open(path, RTLD_LOCAL) {
            Ok(library) => return Ok(library),
            Err(complaint) if complaint == last_complaint => return Err(complaint),
            Err(complaint) => complaint,
        };
        let named = |companion: &&PathBuf| {
            complaint.starts_with(&format!("{}:", file_name(companion).display()))
        };
        if let Some(wanted) = companions.iter().find(named) {
            let others: Vec<_> = companions
                .iter()
                .filter(|&other| other != wanted)
                .cloned()
                .collect();
            open_with_dependencies(wanted, &others)?;
        } else if python::is_wanted(&complaint) {
            if let Some(libpython) = python::find_library() {
                open(&libpython, RTLD_GLOBAL)
                    .map_err(|why| format!("{complaint}; libpython: {why}"))?;
            }
        } else if complaint.contains("undefined symbol") {
            for name in TAKEN_FOR_GRANTED {
                open(Path::new(name), RTLD_GLOBAL).ok();
            }
        }
        last_complaint = complaint;
    }
}

/// The other shared libraries in a library's folder.
fn companions(library: &Path) -> Vec<PathBuf> {
    let entries = library
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok());
    let paths = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths
        .filter(|path| path != library && is_shared_library(&path.to_string_lossy()))
        .collect()
}

pub(crate) fn is_shared_library(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with(".so") || name.contains(".so.")
}

fn file_name(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}

fn remedy(complaint: &str) -> &'static str {
    match complaint {
        _ if python::is_wanted(complaint) => python::REMEDY,
        _ if complaint.contains("failed to map segment") => {
            "set TMPDIR to a folder that is not mounted noexec"
        }
        _ if complaint.contains("cannot open shared object") => {
            "install that library, or add its folder to LD_LIBRARY_PATH"
        }
        _ => "ask the FMU's supplier for a build for this Linux system and processor",
    }
}
