//! Finds the instructions by which code reaches the state of its process without an import.

use iced_x86::{Decoder, DecoderOptions, Mnemonic};
use memchr::memmem;

#[cfg(not(target_arch = "aarch64"))]
pub(crate) const MACHINE: u16 = elf::abi::EM_X86_64;
#[cfg(target_arch = "aarch64")]
pub(crate) const MACHINE: u16 = elf::abi::EM_AARCH64;

/// Decoding that starts in the middle of an instruction falls into step well within this distance.
const RUN_UP: usize = 128;
const LONGEST_INSTRUCTION: usize = 15;

#[derive(Default)]
pub(super) struct Instructions {
    pub calls_kernel: bool,
    pub sets_float_modes: bool,
}

impl Instructions {
    /// Decodes only round the bytes that could be one of them, since most libraries have none.
    pub fn find<'a>(sections: impl Iterator<Item = &'a [u8]>) -> Instructions {
        let mut found = Instructions::default();
        for code in sections {
            if MACHINE == elf::abi::EM_AARCH64 {
                found.scan_aarch64(code);
                continue;
            }
            for position in candidates(code) {
                match instruction_at(code, position) {
                    Mnemonic::Syscall => found.calls_kernel = true,
                    Mnemonic::Ldmxcsr | Mnemonic::Vldmxcsr | Mnemonic::Fldcw | Mnemonic::Fldenv => {
                        found.sets_float_modes = true
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// Every instruction is an aligned word. The masks leave out its operand.
    fn scan_aarch64(&mut self, code: &[u8]) {
        const SVC: u32 = 0xD400_0001;
        const MSR_FPCR: u32 = 0xD51B_4400;
        for word in code.as_chunks().0.iter().copied().map(u32::from_le_bytes) {
            self.calls_kernel |= word & 0xFFE0_001F == SVC;
            self.sets_float_modes |= word & !0x1F == MSR_FPCR;
        }
    }
}

/// Where the opcode of `syscall`, `ldmxcsr`, `fldcw` or `fldenv` seems to be.
fn candidates(code: &[u8]) -> impl Iterator<Item = usize> {
    let loads = memchr::memchr2_iter(0xAE, 0xD9, code).filter(|&position| {
        // The next byte extends the opcode, and says that the operand is in memory.
        let extension = code.get(position + 1).filter(|&&byte| byte < 0xC0);
        let extension = extension.map(|byte| byte >> 3 & 7);
        matches!(
            (code[position], extension),
            (0xAE, Some(2)) | (0xD9, Some(4 | 5))
        )
    });
    memmem::find_iter(code, &[0x0F, 0x05]).chain(loads)
}

/// The instruction that the byte at `position` belongs to.
fn instruction_at(code: &[u8], position: usize) -> Mnemonic {
    let start = position.saturating_sub(RUN_UP);
    let window = &code[start..code.len().min(position + LONGEST_INSTRUCTION)];
    let decoder = Decoder::with_ip(64, window, start as u64, DecoderOptions::NONE);
    let mut decoded = decoder.into_iter();
    let instruction = decoded.find(|instruction| instruction.next_ip() > position as u64);
    instruction.map_or(Mnemonic::INVALID, |instruction| instruction.mnemonic())
}
