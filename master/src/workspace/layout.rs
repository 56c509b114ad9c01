//! Which of the user's files a private working directory copies, and which it only links to.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// Each copy and each folder is looked at after every run, which is to stay cheap.
const MOST_COPIES: usize = 500;
const MOST_COPIED_BYTES: u64 = 32 << 20;
/// A file that a parameter names is the likeliest to be written to.
const LARGEST_NAMED_COPY: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder,
    Copy,
    Link,
}

/// What tells that a file has changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    pub modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        fs::metadata(path).ok().as_ref().map(Stamp::from)
    }
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Stamp {
        Stamp {
            bytes: file.len(),
            modified: file.modified().ok(),
        }
    }
}

/// The current directory, what lies below it, and the folders above it, so that `..` works too.
pub struct Layout {
    pub current: PathBuf,
    /// By their absolute paths, so a folder comes before those in it.
    pub folders: BTreeMap<PathBuf, BTreeMap<OsString, Kind>>,
    /// What the runs can reach, but have no copy of.
    shared: Vec<(PathBuf, Option<Stamp>)>,
}

impl Layout {
    /// `named` are paths that the FMUs are given. `scratch` is where the copies will be, and
    /// `is_left_out` tells, by absolute path, what no run is to see.
    pub fn survey(
        named: &BTreeSet<PathBuf>,
        scratch: &Path,
        is_left_out: &dyn Fn(&Path) -> bool,
    ) -> io::Result<Layout> {
        let current = std::env::current_dir()?;
        let mut layout = Layout {
            current: current.clone(),
            folders: BTreeMap::new(),
            shared: Vec::new(),
        };
        layout.open(&current, is_left_out);
        let mut queue = VecDeque::from([current.clone()]);
        for path in named {
            if path.is_absolute() {
                // A folder such as /tmp changes for many reasons.
                let file = (!path.is_dir()).then(|| (path.clone(), Stamp::of(path)));
                layout.shared.extend(file);
                continue;
            }
            let path = without_dots(&current.join(path));
            if let Some(folder) = path.ancestors().find(|it| it.is_dir()) {
                layout.open(folder, is_left_out);
                queue.extend((folder == path).then(|| path.clone()));
            }
            if fs::metadata(&path).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_NAMED_COPY) {
                layout.choose(&path, Kind::Copy);
            }
        }
        // In the form that the current directory has.
        let temporary = match cfg!(windows) {
            true => scratch.to_owned(),
            false => scratch.canonicalize()?,
        };
        layout.copy_nearest(queue, &temporary, is_left_out);
        Ok(layout)
    }

    /// Gives a folder, and those above it, a link for each entry.
    fn open(&mut self, folder: &Path, is_left_out: &dyn Fn(&Path) -> bool) {
        if self.folders.contains_key(folder) {
            return;
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let seen = entries.filter(|entry| !is_left_out(&entry.path()));
        let links = seen.map(|entry| (entry.file_name(), Kind::Link));
        self.folders.insert(folder.into(), links.collect());
        if let Some(parent) = folder.parent() {
            self.open(parent, is_left_out);
            self.choose(folder, Kind::Folder);
        }
    }

    fn choose(&mut self, path: &Path, kind: Kind) {
        let folder = path.parent().and_then(|it| self.folders.get_mut(it));
        if let Some((entries, name)) = folder.zip(path.file_name()) {
            entries.insert(name.into(), kind);
        }
    }

    /// Spends the allowance level by level, and on small files first.
    fn copy_nearest(
        &mut self,
        mut queue: VecDeque<PathBuf>,
        scratch: &Path,
        is_left_out: &dyn Fn(&Path) -> bool,
    ) {
        let (mut copies, mut bytes) = (MOST_COPIES, MOST_COPIED_BYTES);
        let mut visited = BTreeSet::new();
        while let Some(folder) = queue.pop_front() {
            if !visited.insert(folder.clone()) {
                continue;
            }
            let entries = self.folders[&folder].iter().filter_map(|(name, &kind)| {
                let path = folder.join(name);
                Some((fs::metadata(&path).ok()?, path, kind))
            });
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|(file, ..)| (file.is_dir(), file.len()));
            for (file, path, kind) in entries {
                let is_hidden = path
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                let is_fmu = path.extension().is_some_and(|ending| ending == "fmu");
                let is_small =
                    || fs::read_dir(&path).is_ok_and(|mut it| it.nth(MOST_COPIES).is_none());
                match kind {
                    Kind::Folder => queue.push_back(path),
                    Kind::Copy => {}
                    Kind::Link if file.is_dir() && (is_hidden || path == scratch) => {}
                    Kind::Link if file.is_dir() && copies > 0 && is_small() => {
                        copies -= 1;
                        self.open(&path, is_left_out);
                        queue.push_back(path);
                    }
                    Kind::Link
                        if file.is_file() && !is_fmu && copies > 0 && file.len() <= bytes =>
                    {
                        (copies, bytes) = (copies - 1, bytes - file.len());
                        self.choose(&path, Kind::Copy);
                    }
                    Kind::Link if scratch.starts_with(&path) => {}
                    Kind::Link if file.is_file() || file.is_dir() => {
                        self.shared.push((path, Some(Stamp::from(&file))));
                    }
                    Kind::Link => {}
                }
            }
        }
    }

    /// What has changed since the survey, of all that the runs have no copy of.
    pub fn changed(&self) -> impl Iterator<Item = &Path> {
        let shared = self.shared.iter();
        let changed = shared.filter(|(path, stamp)| Stamp::of(path) != *stamp);
        changed.map(|(path, _)| path.strip_prefix(&self.current).unwrap_or(path))
    }

    /// The way from the current directory to an absolute path, with `up` for each step upwards.
    pub fn relative(&self, path: &Path, up: &str) -> PathBuf {
        let mut bases = self.current.ancestors().enumerate();
        let found = bases.find_map(|(ups, base)| Some((ups, path.strip_prefix(base).ok()?)));
        let (ups, rest) = found.unwrap_or((0, path));
        PathBuf::from_iter(std::iter::repeat_n(up, ups)).join(rest)
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
        plain
    })
}
