//! Reads the tables of an ELF shared library.

use super::instructions::{Instructions, MACHINE};
use elf::{ElfBytes, ElfStream, abi, endian::LittleEndian, file::Class};
use std::{fs::File, path::Path};

pub(super) type Elf<'a> = ElfBytes<'a, LittleEndian>;

/// A library that another is linked against.
pub(crate) struct Needed<'a> {
    pub name: &'a str,
    /// Where the file holds the name's offset among its strings, and that offset.
    entry: (usize, u64),
}

impl Needed<'_> {
    /// The bytes to write, and where, so that the name loses its first `count` bytes, if any.
    pub fn skipping(&self, count: usize) -> Option<(usize, [u8; 8])> {
        let (position, offset) = self.entry;
        (count > 0).then(|| (position, (offset + count as u64).to_le_bytes()))
    }
}

pub(super) fn is_for_this_processor(library: &Path) -> bool {
    let stream = File::open(library).map(ElfStream::<LittleEndian, _>::open_stream);
    matches!(stream, Ok(Ok(elf)) if elf.ehdr.e_machine == MACHINE)
}

/// The tables of a shared library for this processor.
pub(crate) struct Tables<'a> {
    pub(super) elf: Elf<'a>,
    pub needed: Vec<Needed<'a>>,
    /// The folders in which it has them looked for, with colons between.
    pub search_path: &'a str,
    /// The symbols that it uses and does not define.
    pub imports: Vec<&'a str>,
    /// A variable of which the loader keeps one for the process, however many copies it loads.
    pub(super) unique_variable: Option<&'a str>,
}

impl<'a> Tables<'a> {
    /// `None` for anything else, and for a library whose tables are damaged or stripped away.
    pub fn read(bytes: &'a [u8]) -> Option<Tables<'a>> {
        let elf = Elf::minimal_parse(bytes).ok()?;
        if elf.ehdr.e_machine != MACHINE || elf.ehdr.class != Class::ELF64 {
            return None;
        }
        let (symbols, names) = elf.dynamic_symbol_table().ok()??;
        let sections = elf.section_headers()?;
        let is_writable = |section: u16| {
            let header = sections.get(section.into());
            header.map_or(true, |h| h.sh_flags & u64::from(abi::SHF_WRITE) != 0)
        };
        let (mut imports, mut unique_variable) = (Vec::new(), None);
        for symbol in symbols.iter().skip(1) {
            let name = || names.get(symbol.st_name as usize).ok();
            if symbol.is_undefined() {
                imports.push(name()?);
            } else if symbol.st_bind() == abi::STB_GNU_UNIQUE && is_writable(symbol.st_shndx) {
                unique_variable = name();
            }
        }
        let (mut needed, mut search_path) = (Vec::new(), "");
        let dynamic = sections
            .iter()
            .find(|section| section.sh_type == abi::SHT_DYNAMIC)?;
        for (index, entry) in elf.dynamic().ok()??.iter().enumerate() {
            let (tag, offset) = (entry.d_tag, entry.d_val());
            let text = || names.get(offset as usize).ok();
            match tag {
                abi::DT_NEEDED => needed.push(Needed {
                    name: text()?,
                    entry: (dynamic.sh_offset as usize + 16 * index + 8, offset),
                }),
                abi::DT_RPATH | abi::DT_RUNPATH => search_path = text()?,
                _ => {}
            }
        }
        Some(Tables {
            elf,
            needed,
            search_path,
            imports,
            unique_variable,
        })
    }

    pub(super) fn has_thread_locals(&self) -> bool {
        let mut segments = self.elf.segments().into_iter().flatten();
        segments.any(|segment| segment.p_type == abi::PT_TLS)
    }

    pub(super) fn is_built_by_rustc(&self) -> bool {
        let comment = self.elf.section_header_by_name(".comment").ok().flatten();
        let compilers = comment.and_then(|header| self.elf.section_data(&header).ok());
        compilers.is_some_and(|(text, _)| memchr::memmem::find(text, b"rustc version").is_some())
    }

    /// What its code does without the help of any import.
    pub(super) fn instructions(&self) -> Instructions {
        let sections = self.elf.section_headers().into_iter().flatten();
        let code = sections
            .filter(|section| section.sh_flags & u64::from(abi::SHF_EXECINSTR) != 0)
            .filter_map(|section| self.elf.section_data(&section).ok());
        Instructions::find(code.map(|(bytes, _)| bytes))
    }
}
