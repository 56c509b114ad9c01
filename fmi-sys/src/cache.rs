//! Keeps what has been compiled in the user's cache folder, so that it is compiled once.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// The folder for one kind of file.
pub fn folder(kind: &str) -> io::Result<PathBuf> {
    let none = || io::Error::other("there is no cache folder to build in; set XDG_CACHE_HOME");
    let named = |variable| env::var_os(variable).map(PathBuf::from);
    let usual = || match cfg!(windows) {
        true => named("LOCALAPPDATA"),
        false => Some(env::home_dir()?.join(".cache")),
    };
    Ok(named("XDG_CACHE_HOME")
        .filter(|path| path.is_absolute())
        .or_else(usual)
        .ok_or_else(none)?
        .join("fmi-master")
        .join(kind))
}

/// The path of the file `name` in `folder`, which is made private. `build` gives its contents if
/// it is not there, and files that have been unused for a month then go.
pub fn entry<E>(
    folder: &Path,
    name: &str,
    build: impl FnOnce() -> Result<Vec<u8>, E>,
    cannot_write: impl Fn(io::Error) -> E,
) -> Result<PathBuf, E> {
    fmi_os::file::make_private_folder(folder).map_err(&cannot_write)?;
    let path = folder.join(name);
    if File::options()
        .write(true)
        .open(&path)
        .and_then(|file| file.set_modified(SystemTime::now()))
        .is_err()
    {
        // Runs that race here each build the same file, and the rename is atomic.
        replace(&path, &build()?).map_err(cannot_write)?;
        forget_unused(folder);
    }
    Ok(path)
}

fn forget_unused(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let used = entry.metadata().and_then(|metadata| metadata.modified());
        if used.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
            // Another run may have removed it first.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Writes a whole file or nothing.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}
