//! A private working directory that looks like the user's, and is put back after each run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, FileTimes};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::TempDir;

use super::layout::{Kind, Layout, Stamp};

/// What stands for `..` among the files that are kept of a run.
const PARENT: &str = "_parent";

/// The user's files that a run has read, by their relative paths, as they were then.
pub type Reads = BTreeMap<String, Stamp>;

/// A time that no use of a file can leave on it.
fn long_ago() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(20 * 365 * 86_400)
}

pub struct Mirror {
    layout: Arc<Layout>,
    root: TempDir,
    /// By the path of the original: its stamp when it was copied, and that of the copy.
    copies: HashMap<PathBuf, (Stamp, Stamp)>,
}

impl Mirror {
    pub fn new(layout: Arc<Layout>, scratch: &Path) -> io::Result<Mirror> {
        let mut mirror = Mirror {
            layout,
            root: tempfile::tempdir_in(scratch)?,
            copies: HashMap::new(),
        };
        mirror.restore(None)?;
        Ok(mirror)
    }

    pub fn directory(&self) -> PathBuf {
        self.image(&self.layout.current)
    }

    fn image(&self, original: &Path) -> PathBuf {
        let names = original.components();
        let names = names.filter(|part| matches!(part, Component::Normal(_)));
        self.root.path().join(PathBuf::from_iter(names))
    }

    /// Moves what has been written to `kept`, or drops it, and makes the directory as it was.
    pub fn restore(&mut self, kept: Option<&Path>) -> io::Result<Reads> {
        let mut reads = Reads::new();
        for (original, &(then, stamp)) in &self.copies {
            let image = self.image(original);
            let Ok(copy) = fs::symlink_metadata(&image) else {
                continue;
            };
            let was_read = copy.accessed().is_ok_and(|time| time != long_ago());
            if was_read {
                let path = self.layout.relative(original, "..");
                reads.insert(path.to_string_lossy().into_owned(), then);
            }
            if Stamp::from(&copy) != stamp {
                self.take(original, kept)?;
            } else if was_read {
                mark_unread(&image, stamp)?;
            }
        }
        let layout = self.layout.clone();
        for (folder, entries) in &layout.folders {
            let image = self.image(folder);
            if Stamp::of(&image).and_then(|it| it.modified) != Some(long_ago()) {
                self.restore_folder(folder, entries, kept)?;
                // Where this fails, the folder is only listed again each time.
                let _ = File::open(&image).and_then(|it| it.set_modified(long_ago()));
            }
        }
        Ok(reads)
    }

    fn restore_folder(
        &mut self,
        folder: &Path,
        entries: &BTreeMap<OsString, Kind>,
        kept: Option<&Path>,
    ) -> io::Result<()> {
        let mut present = HashSet::new();
        for entry in fs::read_dir(self.image(folder))? {
            let entry = entry?;
            let (name, form) = (entry.file_name(), entry.file_type()?);
            let original = folder.join(&name);
            let is_as_made = match entries.get(&name) {
                Some(Kind::Folder) => form.is_dir(),
                Some(_) => {
                    form.is_symlink()
                        || self.copies.contains_key(&original)
                        || is_same_file(&entry.path(), &original)
                }
                None => false,
            };
            match is_as_made {
                true => drop(present.insert(name)),
                false => self.take(&original, kept)?,
            }
        }
        for (name, kind) in entries.iter().filter(|(name, _)| !present.contains(*name)) {
            let original = folder.join(name);
            let image = self.image(&original);
            self.copies.remove(&original);
            match kind {
                Kind::Folder => fs::create_dir(image)?,
                Kind::Copy if is_writable(&original) => {
                    let then = Stamp::from(&fs::metadata(&original)?);
                    fs::copy(&original, &image)?;
                    mark_unread(&image, then)?;
                    let stamp = Stamp::from(&fs::metadata(&image)?);
                    self.copies.insert(original, (then, stamp));
                }
                // Windows can link only to a file, and on the same drive. The rest is left out.
                _ if cfg!(windows) && !original.starts_with(&self.layout.current) => {}
                _ if cfg!(windows) => drop(fs::hard_link(&original, &image)),
                _ => fmi_os::file::link(&original, &image)?,
            }
        }
        Ok(())
    }

    fn take(&self, original: &Path, kept: Option<&Path>) -> io::Result<()> {
        let image = self.image(original);
        if let Some(kept) = kept {
            let target = kept.join(self.layout.relative(original, PARENT));
            fs::create_dir_all(target.parent().unwrap_or(kept))?;
            if fs::rename(&image, &target).is_ok() {
                return Ok(());
            }
            // The two are on different file systems.
            for file in files_in(&image)? {
                let target = PathBuf::from_iter(target.join(&file).components());
                fs::create_dir_all(target.parent().unwrap_or(kept))?;
                fs::copy(PathBuf::from_iter(image.join(file).components()), target)?;
            }
        }
        fs::remove_file(&image).or_else(|_| fs::remove_dir_all(&image))
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| fmi_os::file::identity(path).ok());
    one.is_some() && one == other
}

/// One that is read-only, unreadable or gone needs no copy.
fn is_writable(file: &Path) -> bool {
    let file = File::open(file).and_then(|file| file.metadata());
    file.is_ok_and(|file| !file.permissions().readonly())
}

fn mark_unread(copy: &Path, stamp: Stamp) -> io::Result<()> {
    let times = FileTimes::new().set_accessed(long_ago());
    let times = times.set_modified(stamp.modified.unwrap_or(long_ago()));
    File::options().write(true).open(copy)?.set_times(times)
}

/// The plain files at or below a path, relative to it.
pub fn files_in(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut paths) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = paths.pop() {
        let form = fs::symlink_metadata(&path)?;
        if form.is_dir() {
            for entry in fs::read_dir(path)? {
                paths.push(entry?.path());
            }
        } else if form.is_file() {
            files.extend(path.strip_prefix(root).map(Path::to_owned));
        }
    }
    Ok(files)
}
