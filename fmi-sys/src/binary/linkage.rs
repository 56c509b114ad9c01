//! Works out where each library that an FMU is linked against will come from.

use super::tables::Tables;
use std::path::{Path, PathBuf};
use std::{env, fs};

const LOADER_CACHE: &str = "/etc/ld.so.cache";
const SYSTEM_FOLDERS: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// Libraries of the FMU are named by their paths in its archive.
#[derive(Default)]
pub(crate) struct Linkage {
    /// The libraries that the FMU ships and the host lacks.
    pub shipped: Vec<String>,
    /// Libraries that named a shipped one by its path on the machine that built it, rewritten to
    /// name it by its file.
    pub rewritten: Vec<(String, Vec<u8>)>,
    /// The names that neither the FMU nor the host has a library for.
    pub missing: Vec<String>,
    /// It calls Python, and leaves it to the host to bring the library.
    pub expects_python: bool,
}

impl Linkage {
    /// Follows the needs of `main` through `libraries`, of which the first of a name counts.
    pub fn resolve(
        main: &str,
        libraries: &[String],
        mut read: impl FnMut(&str) -> Option<Vec<u8>>,
    ) -> Linkage {
        let mut linkage = Linkage::default();
        let cache = fs::read(LOADER_CACHE).unwrap_or_default();
        let (mut calls_python, mut links_python) = (false, false);
        let (mut reached, mut next) = (vec![main], 0);
        while let Some(&library) = reached.get(next) {
            next += 1;
            let mut bytes = read(library).unwrap_or_default();
            let Some(tables) = Tables::read(&bytes) else {
                continue;
            };
            calls_python |= tables.imports.iter().any(|symbol| is_of_python(symbol));
            let mut shortened = Vec::new();
            for needed in &tables.needed {
                let file = file_name(needed.name);
                links_python |= file.starts_with("libpython");
                let shipped = libraries.iter().find(|path| file_name(path) == file);
                match (shipped, host_has(needed.name, tables.search_path, &cache)) {
                    (_, true) => {}
                    (None, false) => linkage.missing.push(needed.name.into()),
                    (Some(path), false) => {
                        linkage.shipped.push(path.clone());
                        shortened.extend(needed.skipping(needed.name.len() - file.len()));
                    }
                }
                reached.extend(shipped.map(String::as_str).filter(|p| !reached.contains(p)));
            }
            for &(position, word) in &shortened {
                bytes[position..position + word.len()].copy_from_slice(&word);
            }
            if !shortened.is_empty() {
                linkage.rewritten.push((library.into(), bytes));
            }
        }
        let lacks_python = linkage
            .missing
            .iter()
            .any(|name| name.starts_with("libpython"));
        linkage.expects_python = lacks_python || calls_python && !links_python;
        linkage
    }
}

fn is_of_python(symbol: &str) -> bool {
    symbol.starts_with("Py") || symbol.starts_with("_Py")
}

/// Whether the system's loader would find `name` outside the FMU.
fn host_has(name: &str, search_path: &str, cache: &[u8]) -> bool {
    if name.contains('/') {
        return Path::new(name).is_file();
    }
    let user_path = env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let named = search_path.split(':').chain(user_path.split(':'));
    let folders = named
        .filter(|folder| !folder.is_empty())
        .chain(SYSTEM_FOLDERS);
    // The cache holds its paths as C strings.
    let cached = cache
        .split(|&byte| byte == 0)
        .filter(|text| text.ends_with(name.as_bytes()));
    let cached = cached.filter_map(|text| str::from_utf8(text).ok());
    let cached = cached.filter(|path| path.starts_with('/') && file_name(path) == name);
    let mut paths = folders
        .map(|folder| Path::new(folder).join(name))
        .chain(cached.map(PathBuf::from));
    paths.any(|path| super::tables::is_for_this_processor(&path))
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn is_shared_library(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with(".so") || name.contains(".so.")
}
