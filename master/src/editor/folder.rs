//! The folder that the editor works in. The page reaches no file outside it, except those that an
//! open system names.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::document::disk;
use super::file::OpenFile;
use super::http::Refusal;
use super::kind::Kind;
use crate::inputs::file_name;
use crate::locking::lock;
use crate::supervise::Hosting;

/// How far the list of files looks, so that a home folder is listed at once.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 20_000;

pub type Shared = Arc<Mutex<OpenFile>>;

pub struct Folder {
    root: PathBuf,
    first: Shared,
    /// By their paths without links.
    open: Mutex<HashMap<PathBuf, Shared>>,
}

/// The path without links. The file itself need not exist.
fn real(path: &Path) -> Option<PathBuf> {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder)
}

impl Folder {
    /// The folder of `file`, with that file open.
    pub fn of(file: &Path, hosting: &Hosting) -> Result<Folder, String> {
        let file = std::path::absolute(file).map_err(|error| error.to_string())?;
        let root = file.parent().unwrap_or(&file).to_owned();
        let key = real(&file).ok_or(format!("there is no folder {}", root.display()))?;
        let name = file_name(&file).unwrap_or_default();
        let first = Arc::new(Mutex::new(OpenFile::open(file, name, hosting)?));
        Ok(Folder {
            root,
            open: Mutex::new(HashMap::from([(key, first.clone())])),
            first,
        })
    }

    pub fn open_files(&self) -> Vec<Shared> {
        lock(&self.open).values().cloned().collect()
    }

    fn holds(&self, real_path: &Path) -> bool {
        real(&self.root).is_some_and(|root| real_path.starts_with(root))
    }

    /// The file of this name, or without one the file that the editor was started with.
    pub fn file(&self, name: Option<String>, hosting: &Hosting) -> Result<Shared, Refusal> {
        let Some(name) = name else {
            return Ok(self.first.clone());
        };
        let outside = || Refusal::forbidden(format!("{name} is not in the editor's folder"));
        let path = self.root.join(&name);
        let key = real(&path).ok_or_else(outside)?;
        if let Some(file) = lock(&self.open).get(&key) {
            return Ok(file.clone());
        }
        let names_it = |file: &Shared| {
            let library = &lock(file).library;
            library.paths().any(|it| real(it).as_ref() == Some(&key))
        };
        let is_named =
            || Kind::of(&key) == Some(Kind::Devs) && self.open_files().iter().any(names_it);
        if !self.holds(&key) && !is_named() {
            return Err(outside());
        }
        let file = Arc::new(Mutex::new(OpenFile::open(path, name, hosting)?));
        Ok(lock(&self.open).entry(key).or_insert(file).clone())
    }

    /// The name by which the page knows a file.
    pub fn name_of(&self, path: &Path) -> String {
        let within = path.strip_prefix(&self.root).unwrap_or(path);
        within
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// The files that can be opened or added, the nearest first.
    pub fn list(&self) -> Vec<String> {
        let (mut found, mut level, mut room) = (Vec::new(), vec![self.root.clone()], MAX_ENTRIES);
        for _ in 0..MAX_DEPTH {
            let entries = level.iter().flat_map(std::fs::read_dir).flatten().flatten();
            let mut entries = Vec::from_iter(entries.take(room));
            room -= entries.len();
            entries.retain(|it| !it.file_name().to_string_lossy().starts_with('.'));
            entries.sort_by_key(std::fs::DirEntry::path);
            level.clear();
            for entry in entries {
                let path = entry.path();
                let is_other_xml = path.extension().is_some_and(|it| it == "xml")
                    && !path.ends_with("OspSystemStructure.xml");
                if entry.file_type().is_ok_and(|it| it.is_dir()) {
                    level.push(path);
                } else if Kind::of(&path).is_some() && !is_other_xml {
                    found.push(self.name_of(&path));
                }
            }
        }
        // A new file is not on disk until it is saved.
        let mut others = Vec::from_iter(self.open_files().iter().map(|it| lock(it).name.clone()));
        others.retain(|name| !found.contains(name));
        others.sort();
        [others, found].concat()
    }

    /// Copies a file that the user dropped into the folder, and overwrites none. Gives its name.
    pub fn add(&self, name: &str, content: impl Read) -> Result<String, Refusal> {
        let is_bare = Path::new(name).file_name().is_some_and(|it| it == name);
        if !is_bare || name.contains(':') || Kind::of(Path::new(name)).is_none() {
            return Err(format!("{name} is neither an FMU, a DEVS model nor a system").into());
        }
        let kept = disk::draft(&self.root, content)
            .and_then(|file| disk::keep_as_new(file, &self.root, name))
            .map_err(|error| format!("cannot copy {name} to {}: {error}", self.root.display()))?;
        Ok(self.name_of(&kept))
    }
}
