//! Writes a shared library that has no code, and only needs others.
//!
//! An FMU's library often has no search path for those that it ships, and loading them first helps
//! only if they have sonames. The stub asks for them by file name, along a search path of its own,
//! and from then on the loader knows them by those names.

use crate::binary::MACHINE;
use elf::abi;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const HEADER_SIZE: u64 = 64;
const SEGMENT_SIZE: u64 = 56;
const SYMBOL_SIZE: u64 = 24;
const DYNAMIC_ENTRY_SIZE: u64 = 16;

/// Writes the stub beside `main`. A symbol is looked up in `main` first, as it would be without it.
pub(super) fn write(main: &Path, shipped: &[PathBuf]) -> io::Result<PathBuf> {
    let folders = shipped.iter().filter_map(|path| path.parent());
    let search_path = env::join_paths(folders).map_err(io::Error::other)?;
    let files = shipped.iter().filter_map(|path| path.file_name());
    let needed = [main.as_os_str()].into_iter().chain(files);
    let named = needed.map(|name| (abi::DT_NEEDED, name));
    let (mut entries, mut strings) = (Vec::new(), vec![0]);
    for (tag, text) in named.chain([(abi::DT_RUNPATH, search_path.as_os_str())]) {
        entries.push((tag, strings.len() as u64));
        strings.extend(text.as_encoded_bytes().iter().chain(&[0]));
    }
    let path = main.with_extension("stub");
    fs::write(&path, image(entries, &strings)).map(|()| path)
}

/// The header, three segments, the null symbol, the dynamic section and the strings, in that order.
fn image(mut entries: Vec<(i64, u64)>, strings: &[u8]) -> Vec<u8> {
    let symbols = HEADER_SIZE + 3 * SEGMENT_SIZE;
    let dynamic = symbols + SYMBOL_SIZE;
    let dynamic_size = (entries.len() as u64 + 3) * DYNAMIC_ENTRY_SIZE;
    let names = dynamic + dynamic_size;
    entries.extend([
        (abi::DT_SYMTAB, symbols),
        (abi::DT_STRTAB, names),
        (abi::DT_NULL, 0),
    ]);

    let mut bytes = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    bytes.extend(
        [abi::ET_DYN, MACHINE, 1, 0]
            .map(u16::to_le_bytes)
            .as_flattened(),
    );
    bytes.extend([0, HEADER_SIZE, 0].map(u64::to_le_bytes).as_flattened());
    let sizes = [0, 0, HEADER_SIZE as u16, SEGMENT_SIZE as u16, 3, 0, 0, 0];
    bytes.extend(sizes.map(u16::to_le_bytes).as_flattened());
    let segments = [
        (abi::PT_LOAD, 0, names + strings.len() as u64, 1 << 16),
        (abi::PT_DYNAMIC, dynamic, dynamic_size, 8),
        (abi::PT_GNU_STACK, 0, 0, 16),
    ];
    for (kind, start, size, alignment) in segments {
        bytes.extend(
            [kind, abi::PF_R | abi::PF_W]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        bytes.extend(
            [start, start, start, size, size, alignment]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
    }
    bytes.resize(dynamic as usize, 0);
    for (tag, value) in entries {
        bytes.extend([tag as u64, value].map(u64::to_le_bytes).as_flattened());
    }
    bytes.extend(strings);
    bytes
}
