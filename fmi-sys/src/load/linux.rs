//! Opens a library with Linux's loader.

use super::{python, stub};
use crate::binary::Linkage;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
use std::{error::Error, ffi::c_int, mem, path::Path};

pub(super) const REMEDY: &str =
    "ask the FMU's supplier for a build for this Linux system and processor";
/// Libraries that FMUs forget to link, since the programs they were tried in had them already.
const TAKEN_FOR_GRANTED: [&str; 2] = ["libm.so.6", "libstdc++.so.6"];

fn load(path: &Path, flags: c_int) -> Result<Library, libloading::Error> {
    // SAFETY: this runs the library's constructors. To run an FMU is to trust its code.
    unsafe { Library::open(Some(path), RTLD_NOW | flags) }
}

/// Opens `path` with what it needs and would not find by itself.
pub(super) fn open(
    path: &Path,
    root: &Path,
    linkage: &Linkage,
) -> Result<libloading::Library, Box<dyn Error>> {
    if let Some(libpython) = linkage.expects_python.then(python::find_library).flatten() {
        mem::forget(load(&libpython, RTLD_GLOBAL)?);
    }
    let shipped = Vec::from_iter(linkage.shipped.iter().map(|name| root.join(name)));
    let entry = match shipped.is_empty() {
        true => path.into(),
        false => stub::write(path, &shipped)?,
    };
    let library = load(&entry, RTLD_LOCAL).or_else(|_| {
        for name in TAKEN_FOR_GRANTED {
            mem::forget(load(Path::new(name), RTLD_GLOBAL));
        }
        load(&entry, RTLD_LOCAL)
    });
    Ok(library?.into())
}
