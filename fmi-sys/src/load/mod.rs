//! Loads an FMU's shared library, so that each instance has to itself whatever it can change.

#![allow(unsafe_code)]

mod float_modes;
mod folder;
mod python;
#[cfg(unix)]
mod stub;
#[cfg_attr(unix, path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub(crate) use float_modes::FloatModes;

use crate::archive::Archive;
use crate::binary::{Linkage, file_name};
use crate::{Error, Fmu, Function, Unpacked};
use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{ffi::c_void, fs, io, ptr::NonNull};
use tempfile::TempPath;

/// Never unloaded: an FMU may leave threads and exit handlers behind that still need its code. Its
/// destructors run when the process exits.
type Handle = &'static libloading::Library;

/// One instance's code and files.
pub(crate) struct Library {
    handle: Handle,
    identifier: String,
    /// The folder that holds the instance's `resources`.
    pub root: PathBuf,
    /// The modes that its constructors left, if its code may set any.
    pub float_modes: Option<FloatModes>,
    _copy: Option<TempPath>,
}

impl Library {
    /// FMI 1.0 puts the model's identifier before each name, and so may the sources of later ones.
    pub fn function(&self, function: Function) -> Option<NonNull<c_void>> {
        let find = |name: String| {
            // SAFETY: any symbol has an address, which stays valid because no library is unloaded.
            NonNull::new(*unsafe { self.handle.get::<*mut c_void>(name.as_str()) }.ok()?)
        };
        find(function.to_string()).or_else(|| find(format!("{}_{function}", self.identifier)))
    }
}

/// What this process knows of one FMU's library.
struct Known {
    linkage: Linkage,
    first_load: Option<(Handle, Option<FloatModes>)>,
    /// For [`Unpacked::reusing_libraries`]. One that is held only here has no instance.
    reusable: Vec<Arc<Library>>,
}

/// By file name, the path of each shipped library, and the file, which may outlive its folder.
type Shipped = BTreeMap<String, (PathBuf, Option<fs::File>)>;

/// What this process has loaded.
pub(crate) struct Loader {
    libraries: BTreeMap<PathBuf, Known>,
    shipped: Shipped,
}

impl Loader {
    pub const fn new() -> Loader {
        Loader {
            libraries: BTreeMap::new(),
            shipped: BTreeMap::new(),
        }
    }

    pub fn load(&mut self, fmu: &Unpacked) -> Result<Arc<Library>, Error> {
        let original = fmu.root.join(&fmu.library);
        let known = self.libraries.entry(original.clone());
        let known = known.or_insert_with(|| Known::new(fmu));
        if let Some(idle) = (known.reusable.iter()).find(|it| Arc::strong_count(it) == 1) {
            return Ok(idle.clone());
        }
        claim_names(&mut self.shipped, fmu, &known.linkage)?;
        let no_room = |error: io::Error| Error::no_room(&fmu.archive, &error);
        let needs_copy = fmu.habits.has_statics && known.first_load.is_some();
        let (mut root, mut path, mut copy) = (fmu.root.clone(), original, None);
        if fmu.habits.writes_files {
            root = folder::make(fmu, needs_copy, &known.linkage.rewritten).map_err(no_room)?;
            path = root.join(&fmu.library);
        } else if needs_copy {
            let made = folder::copy_library(fmu).map_err(no_room)?;
            path = copy.insert(made).to_path_buf();
        }
        let (handle, float_modes) = match known.first_load {
            Some(shared) if !needs_copy => shared,
            _ => {
                let mut modes = FloatModes::current();
                let opened = modes.during(|| system::open(&path, &root, &known.linkage));
                let refusal = |why: Box<dyn std::error::Error>| {
                    refusal(fmu, &path, &root, &known.linkage, &*why)
                };
                let handle: Handle = Box::leak(Box::new(opened.map_err(refusal)?));
                (handle, fmu.habits.sets_float_modes.then_some(modes))
            }
        };
        known.first_load.get_or_insert((handle, float_modes));
        let library = Arc::new(Library {
            handle,
            identifier: fmu.capabilities.model_identifier.clone(),
            root,
            float_modes,
            _copy: copy,
        });
        (known.reusable).extend(fmu.reuses_libraries.then(|| library.clone()));
        Ok(library)
    }
}

impl Known {
    fn new(fmu: &Unpacked) -> Known {
        let read = |name: &str| fs::read(fmu.root.join(name)).ok();
        let resolve = |_| Linkage::resolve(&fmu.library, &fmu.libraries, read);
        Known {
            linkage: (fmu.habits.own_process.as_ref()).map_or_else(Linkage::default, resolve),
            first_load: None,
            reusable: Vec::new(),
        }
    }
}

/// The system's loader knows a library by name alone, so it would hand this FMU another's code.
fn claim_names(claimed: &mut Shipped, fmu: &Unpacked, linkage: &Linkage) -> Result<(), Error> {
    for library in &linkage.shipped {
        let (name, ours) = (file_name(library), fmu.root.join(library));
        let claim = || (ours.clone(), fs::File::open(&ours).ok());
        let (theirs, file) = claimed.entry(name.into()).or_insert_with(claim);
        let read = |file: &mut fs::File| {
            let mut bytes = Vec::new();
            let read = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
            read.ok().map(|_| bytes)
        };
        if *theirs != ours && file.as_mut().and_then(read) != fs::read(ours).ok() {
            let cause = format!("its {name} differs from one that this process has loaded");
            let remedy = "give it a process of its own";
            return Err(Error::unusable(&fmu.archive, cause, remedy));
        }
    }
    Ok(())
}

fn refusal(
    fmu: &Unpacked,
    path: &Path,
    root: &Path,
    linkage: &Linkage,
    why: &dyn std::error::Error,
) -> Error {
    if let Err(lack) = check(Path::new(&fmu.archive), linkage) {
        return lack;
    }
    let remedy = match fmi_os::file::can_execute(path) {
        true => system::REMEDY,
        false => "set TMPDIR to a folder that is not mounted noexec",
    };
    // The source has the loader's own words.
    let why = why.source().unwrap_or(why).to_string();
    let why = why.replace(&format!("{}/", root.display()), "");
    let cause = format!("cannot load its library: {why}");
    Error::unusable(&fmu.archive, cause, remedy)
}

fn check(archive: &Path, linkage: &Linkage) -> Result<(), Error> {
    let python = linkage.expects_python.then(python::find_library);
    let libpython = python
        .as_ref()
        .and_then(|found| found.as_ref()?.file_name());
    let is_lacking = |name: &&String| libpython.is_none_or(|file| file != name.as_str());
    let (name, remedy) = match linkage.missing.iter().find(is_lacking) {
        Some(name) if name.starts_with("libpython") => (name.as_str(), python::REMEDY),
        Some(name) => (
            name.as_str(),
            "install that library, or add its folder to LD_LIBRARY_PATH",
        ),
        None if python == Some(None) => ("libpython", python::REMEDY),
        None => return Ok(()),
    };
    let cause = format!("it needs {name}, which is neither in the FMU nor on this machine");
    Err(Error::unusable(archive, cause, remedy))
}

impl Fmu {
    /// Checks that this machine has every library that the FMU is linked against and does not
    /// ship, and that its sources compile if they must. None of its code runs.
    pub fn check_libraries(&self) -> Result<(), Error> {
        let (main, bytes) = self.read_library()?;
        let mut bytes = Some(bytes);
        let mut archive = Archive::open(&self.path)?;
        let read = |name: &str| {
            bytes
                .take_if(|_| name == main)
                .or_else(|| archive.read(name).ok()?)
        };
        check(&self.path, &Linkage::resolve(&main, &self.libraries, read))
    }
}
