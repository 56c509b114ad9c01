//! A private temporary folder that goes away, even after its process is killed.

use fmi_os::file::{InUse, is_own, private_temporary_folder};
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tempfile::TempDir;

/// Programs under Wine may share `TMPDIR` with Linux ones, and neither sees the other's marks.
const PREFIX: &str = match cfg!(windows) {
    true => "fmi-windows-",
    false => "fmi-scratch-",
};

/// A folder that only this user can enter, and whose path needs no encoding in a URI.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    _in_use: InUse,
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
            let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
            let remedy = format!("set {variable} to a folder that you can write to");
            io::Error::new(
                error.kind(),
                format!("{cause}: {}\n  {remedy}", error.kind()),
            )
        })
    }

    fn create(parent: &Path) -> io::Result<Scratch> {
        let (folder, _in_use) = private_temporary_folder(parent, PREFIX)?;
        sweep(parent);
        Ok(Scratch { folder, _in_use })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The folders that this user's processes have made with [`Scratch::new`].
    pub fn all() -> impl Iterator<Item = PathBuf> {
        folders(&usable_parent(&env::temp_dir()))
    }
}

/// Windows keeps a folder for as long as a thread or process that is ending has a file open in it.
#[cfg(windows)]
impl Drop for Scratch {
    fn drop(&mut self) {
        for _ in 0..100 {
            if fs::remove_dir_all(self.path()).is_ok() || !self.path().exists() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
}

fn usable_parent(preferred: &Path) -> PathBuf {
    let parent = std::path::absolute(preferred).ok();
    parent
        .filter(|path| is_plain(path))
        .unwrap_or_else(|| fmi_os::file::plain_temporary_folder(preferred))
}

fn is_plain(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let marks: &[u8] = if cfg!(windows) { br"\:-_." } else { b"/-_." };
    bytes
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || marks.contains(byte))
}

fn folders(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
        .filter(|entry| entry.metadata().is_ok_and(|m| m.is_dir() && is_own(&m)))
        .map(|entry| entry.path())
}

/// What cannot be removed now is left for the next run.
fn sweep(parent: &Path) {
    for path in folders(parent) {
        if let Some(_in_use) = InUse::if_abandoned(&path) {
            fs::remove_dir_all(path).ok();
        }
    }
}
