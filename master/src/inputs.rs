//! The files that a run reads, which no output may replace.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use fmi_os::file::{Identity, identity};
use fmi_sys::Value;
use fmi_system::{ColumnValues, InputTable, Port, System};

/// The start values that replace the FMUs' own.
pub fn given_start_values(system: &System) -> impl Iterator<Item = (Port, &Value)> {
    system.models.iter().enumerate().flat_map(|(model, owner)| {
        let values = owner.start_values.iter();
        values.map(move |&(variable, ref value)| (Port { model, variable }, value))
    })
}

/// The values of the system's String parameters and inputs, as paths. Most name no file.
pub fn named_paths(system: &System) -> BTreeSet<PathBuf> {
    let mut paths = BTreeSet::new();
    for model in &system.models {
        let is_replaced = |index| model.start_values.iter().any(|(it, _)| *it == index);
        let own = model.variables().iter().enumerate();
        let own = own.filter_map(|(index, variable)| match &variable.start {
            Some(Value::String(text)) if !is_replaced(index) => Some(text),
            _ => None,
        });
        let given = model.start_values.iter().filter_map(|(_, it)| match it {
            Value::String(text) => Some(text),
            _ => None,
        });
        paths.extend(own.chain(given).filter_map(|text| as_path(text)));
    }
    paths
}

/// The same for the texts in a table.
pub fn paths_in_table(table: &InputTable) -> impl Iterator<Item = PathBuf> {
    let texts = table.columns.iter().flat_map(|it| match &it.values {
        ColumnValues::Texts(texts) => texts.as_slice(),
        _ => &[],
    });
    texts.filter_map(|text| as_path(str::from_utf8(text).ok()?))
}

pub fn file_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

fn as_path(text: &str) -> Option<PathBuf> {
    let path = text.strip_prefix("file://").unwrap_or(text);
    // A URI has a slash before the drive.
    let on_drive = |rest: &&str| cfg!(windows) && rest.get(1..2) == Some(":");
    let path = path.strip_prefix('/').filter(on_drive).unwrap_or(path);
    (!path.is_empty()).then(|| path.into())
}

/// One value for all the names and links of a file, whether or not it exists yet.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Existing(Identity),
    New(PathBuf),
}

impl Key {
    /// `None` for devices and pipes, which hold nothing that could be lost.
    fn of(path: &Path) -> Option<Key> {
        match path.metadata() {
            Ok(file) if file.is_file() => identity(path).ok().map(Key::Existing),
            Ok(_) => None,
            Err(_) => {
                let whole = std::path::absolute(path).ok()?;
                let folder = whole.parent()?.canonicalize().ok()?;
                Some(Key::New(folder.join(whole.file_name()?)))
            }
        }
    }
}

/// A set of files, however their paths are spelled.
#[derive(Default)]
pub struct FileSet(HashSet<Key>);

impl FileSet {
    /// Those of the paths at which there is a file.
    pub fn existing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> FileSet {
        // Thousands of models may share one FMU.
        let paths: HashSet<&Path> = paths.into_iter().collect();
        let keys = paths.into_iter().filter_map(Key::of);
        FileSet(keys.filter(|key| matches!(key, Key::Existing(_))).collect())
    }

    /// Returns false if the file was in the set.
    #[cfg(feature = "cli")]
    pub fn insert(&mut self, path: &Path) -> bool {
        Key::of(path).is_none_or(|key| self.0.insert(key))
    }

    #[cfg(feature = "cli")]
    pub fn union(mut self, other: FileSet) -> FileSet {
        self.0.extend(other.0);
        self
    }

    pub fn contains(&self, path: &Path) -> bool {
        Key::of(path).is_some_and(|key| self.0.contains(&key))
    }
}
