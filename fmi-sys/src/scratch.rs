//! A private temporary folder that goes away, even after its process is killed.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};
use tempfile::TempDir;

const PREFIX: &str = "fmi-scratch-";

/// A folder that only this user can enter, and whose path needs no encoding in a URI.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    /// Marks the folder as in use. The kernel lets go of it when the process dies.
    _lock: File,
}

impl Scratch {
    /// Makes the folder in `TMPDIR`, or in `/tmp` if that path would need encoding, and removes
    /// those that this user's dead processes left there.
    pub fn new() -> io::Result<Scratch> {
        Scratch::new_in(&env::temp_dir())
    }

    /// As [`Scratch::new`], with `preferred` in the place of `TMPDIR`.
    pub fn new_in(preferred: &Path) -> io::Result<Scratch> {
        let parent = usable_parent(preferred);
        Scratch::create(&parent).map_err(|error| {
            let cause = format!("cannot make a temporary folder in {}", parent.display());
            let remedy = "set TMPDIR to a folder that you can write to";
            io::Error::new(
                error.kind(),
                format!("{cause}: {}\n  {remedy}", error.kind()),
            )
        })
    }

    fn create(parent: &Path) -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(0o700));
        // Until it is locked, another process may take the new folder for a stale one.
        loop {
            let folder = builder.tempdir_in(parent)?;
            let lock = match File::open(folder.path()) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // Where the file system has no locks, nobody can take one to sweep either.
            lock.lock().ok();
            if let Ok(metadata) = folder.path().metadata() {
                sweep(parent, metadata.uid());
                return Ok(Scratch {
                    folder,
                    _lock: lock,
                });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The folders that this user's processes have made with [`Scratch::new`].
    pub fn all(user: u32) -> impl Iterator<Item = PathBuf> {
        folders(&usable_parent(&env::temp_dir()), user)
    }
}

fn usable_parent(preferred: &Path) -> PathBuf {
    let parent = std::path::absolute(preferred).ok();
    parent
        .filter(|path| is_plain(path))
        .unwrap_or_else(|| PathBuf::from("/tmp"))
}

fn is_plain(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/-_.".contains(byte))
}

fn folders(parent: &Path, user: u32) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries
        .filter(|entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(PREFIX.as_bytes())
        })
        .filter(move |entry| {
            entry
                .metadata()
                .is_ok_and(|m| m.is_dir() && m.uid() == user)
        })
        .map(|entry| entry.path())
}

/// What cannot be removed now is left for the next run.
fn sweep(parent: &Path, user: u32) {
    for path in folders(parent, user) {
        if let Ok(folder) = File::open(&path)
            && folder.try_lock().is_ok()
        {
            fs::remove_dir_all(path).ok();
        }
    }
}
