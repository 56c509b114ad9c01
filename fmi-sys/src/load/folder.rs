//! The files that an instance has to itself.

use crate::Unpacked;
use crate::binary::is_shared_library;
use fmi_os::file::link;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::{Builder, TempPath};

/// A copy of the library alone, to which the loader gives fresh static variables.
pub(super) fn copy_library(fmu: &Unpacked) -> io::Result<TempPath> {
    fs::create_dir_all(&fmu.private_files)?;
    let mut builder = Builder::new();
    let mut copy = builder
        .prefix("copy-")
        .suffix(".so")
        .tempfile_in(&fmu.private_files)?;
    io::copy(
        &mut fs::File::open(fmu.root.join(&fmu.library))?,
        copy.as_file_mut(),
    )?;
    Ok(copy.into_temp_path())
}

/// Makes a folder that looks like the unpacked FMU, and that an instance may write to. Libraries
/// are links, since nobody writes to them. It outlives the instance, for the library's destructors.
pub(super) fn make(
    fmu: &Unpacked,
    copies_library: bool,
    rewritten: &[(String, Vec<u8>)],
) -> io::Result<PathBuf> {
    fs::create_dir_all(&fmu.private_files)?;
    let root = Builder::new()
        .prefix("instance-")
        .tempdir_in(&fmu.private_files)?
        .keep();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(fmu.root.join(&folder))? {
            let entry = entry?;
            let (name, form) = (folder.join(entry.file_name()), entry.file_type()?);
            let (from, to) = (entry.path(), root.join(&name));
            let is_code = name.starts_with("binaries")
                && (is_shared_library(&name.to_string_lossy())
                    || name.extension() == Some("dll".as_ref()));
            if let Some((_, bytes)) = rewritten
                .iter()
                .find(|(library, _)| name == Path::new(library))
            {
                fs::write(to, bytes)?;
            } else if copies_library && name == Path::new(&fmu.library) {
                fs::copy(from, to)?;
            } else if form.is_symlink() {
                link(&fs::read_link(from)?, &to)?;
            } else if is_code || name == Path::new("documentation") {
                link(&from, &to)?;
            } else if form.is_dir() {
                fs::create_dir(to)?;
                folders.push(name);
            } else {
                fs::copy(from, to)?;
            }
        }
    }
    Ok(root)
}
