//! Reads the tables of an ELF shared library.

use super::instructions::Instructions;
use elf::{ElfBytes, abi, endian::LittleEndian};

pub(super) type Elf<'a> = ElfBytes<'a, LittleEndian>;

/// A library that another is linked against.
pub(crate) struct Needed<'a> {
    pub name: &'a str,
}

/// The tables of a shared library for this processor.
pub(crate) struct Tables<'a> {
    pub(super) elf: Elf<'a>,
    pub needed: Vec<Needed<'a>>,
    /// The symbols that it uses and does not define.
    pub imports: Vec<&'a str>,
    /// A variable of which the loader keeps one for the process, however many copies it loads.
    pub(super) unique_variable: Option<&'a str>,
}

impl<'a> Tables<'a> {
    /// `None` for anything else, and for a library whose tables are damaged or stripped away.
    pub fn read(bytes: &'a [u8]) -> Option<Tables<'a>> {
        let elf = Elf::minimal_parse(bytes).ok()?;
        if elf.ehdr.e_machine != super::instructions::MACHINE {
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
        let mut needed = Vec::new();
        for entry in elf.dynamic().ok()??.iter() {
            if entry.d_tag == abi::DT_NEEDED {
                let name = names.get(entry.d_val() as usize).ok()?;
                needed.push(Needed { name });
            }
        }
        Some(Tables {
            elf,
            needed,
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
