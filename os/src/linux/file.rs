use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Equal for all the names and links of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(u64, u64);

pub fn identity(path: &Path) -> io::Result<Identity> {
    fs::metadata(path).map(|file| Identity(file.dev(), file.ino()))
}

/// Whether the path names a terminal, or another device that is written like one.
pub fn is_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.file_type().is_char_device())
}

/// Whether this entry of the temporary folder belongs to this user.
pub fn is_own(entry: &Metadata) -> bool {
    entry.uid() == rustix::process::geteuid().as_raw()
}

/// Makes a folder, with its parents, that only this user can enter. One that exists is made so,
/// which fails if it is somebody else's.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// A new folder in `parent` that only this user can enter, and that is marked as in use.
pub fn private_temporary_folder(
    parent: &Path,
    prefix: &str,
) -> io::Result<(tempfile::TempDir, InUse)> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(prefix)
        .permissions(Permissions::from_mode(0o700));
    // Until it is marked, another process may take the new folder for an abandoned one.
    loop {
        let folder = builder.tempdir_in(parent)?;
        match InUse::mark(folder.path()) {
            Ok(in_use) if folder.path().exists() => return Ok((folder, in_use)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}

pub fn make_executable(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o700))
}

/// False on a file system that is mounted `noexec`.
pub fn can_execute(file: &Path) -> bool {
    rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
}

/// A temporary folder to use in place of one whose path has spaces or other special characters.
pub fn plain_temporary_folder(_preferred: &Path) -> PathBuf {
    "/tmp".into()
}

/// Makes an existing file or folder readable under a second path, without a copy if possible.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Marks a folder as in use, until dropped or the process dies.
#[derive(Debug)]
pub struct InUse(#[expect(dead_code, reason = "held, not read")] File);

impl InUse {
    /// Waits for whoever has the folder now.
    pub fn mark(folder: &Path) -> io::Result<InUse> {
        let folder = File::open(folder)?;
        // Where the file system has no locks, no folder is ever found to be abandoned either.
        folder.lock().ok();
        Ok(InUse(folder))
    }

    pub fn if_abandoned(folder: &Path) -> Option<InUse> {
        let folder = File::open(folder).ok()?;
        folder.try_lock().is_ok().then_some(InUse(folder))
    }
}

/// Standard output, without the standard library's buffer.
pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

pub fn standard_output_is_pipe() -> bool {
    let metadata = standard_output().and_then(|file| file.metadata());
    metadata.is_ok_and(|file| file.file_type().is_fifo())
}
