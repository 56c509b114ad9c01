//! Tells whether a shared library has static variables.
//!
//! Instances of a library that has none cannot share state, so they may share its code. That is
//! several times faster than a copy each, once the copies outgrow the processor's caches.

use super::tables::{Elf, Tables};
use elf::abi::{SHF_ALLOC, SHF_WRITE};

/// Sections that are writable only for the loader's sake.
const LOADER_TABLES: [&str; 7] = [
    ".data.rel.ro",
    ".dynamic",
    ".fini_array",
    ".got",
    ".got.plt",
    ".init_array",
    ".relro_padding",
];
/// How the names begin of the variables that compilers add to every library.
const TOOLCHAIN_VARIABLES: [&str; 3] = ["__dso_handle", "completed.", "DW.ref."];
/// The room that each of those takes, with padding.
const WORD: u64 = 8;

/// False only if the library's own tables account for every writable byte.
pub(super) fn may_have_statics(library: &Tables) -> bool {
    has_statics(&library.elf).unwrap_or(true)
}

fn has_statics(elf: &Elf) -> Option<bool> {
    let (sections, names) = elf.section_headers_with_strtab().ok()?;
    let (sections, names) = (sections?, names?);
    let writable = u64::from(SHF_ALLOC | SHF_WRITE);
    let mut storage = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let name = names.get(section.sh_name as usize).ok()?;
        if section.sh_flags & writable == writable && !LOADER_TABLES.contains(&name) {
            storage.push((index, section.sh_size));
        }
    }
    // Sizes alone prove nothing: a small variable fits in the padding after the toolchain's.
    let (symbols, names) = elf.symbol_table().ok()??;
    for (index, size) in storage {
        let mut accounted = 0;
        for symbol in symbols
            .iter()
            .filter(|symbol| usize::from(symbol.st_shndx) == index)
        {
            let name = names.get(symbol.st_name as usize).ok()?;
            if TOOLCHAIN_VARIABLES
                .iter()
                .any(|start| name.starts_with(start))
            {
                accounted += WORD;
            } else if symbol.st_size > 0 {
                return Some(true);
            }
        }
        if size > accounted {
            return Some(true);
        }
    }
    Some(false)
}
