//! Opens a library with Windows' loader.

use crate::binary::Linkage;
use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
use std::{error::Error, path::Path};

pub(super) const REMEDY: &str = "if it needs a DLL that it does not ship, install that, and add its \
    folder to PATH, or under Wine to WINEPATH";

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetDllDirectoryW(folder: *const u16) -> i32;
}

/// The DLLs beside `path` are found, both now and when the FMU loads one by its name later.
pub(super) fn open(
    path: &Path,
    _: &Path,
    _: &Linkage,
) -> Result<libloading::Library, Box<dyn Error>> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path).to_string_lossy();
    let folder = Vec::from_iter(folder.encode_utf16().chain([0]));
    // SAFETY: the folder's name ends in a zero. Loading runs the library's constructors, and to run
    // an FMU is to trust its code.
    unsafe {
        SetDllDirectoryW(folder.as_ptr());
        Ok(Library::load_with_flags(&path, LOAD_WITH_ALTERED_SEARCH_PATH)?.into())
    }
}
