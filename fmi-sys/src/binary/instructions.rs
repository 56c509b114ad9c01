//! Finds the instructions by which code reaches the state of its process without an import.

use memchr::memmem;
use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::long_mode::{InstDecoder, Opcode};

#[cfg(not(target_arch = "aarch64"))]
pub(crate) const MACHINE: u16 = elf::abi::EM_X86_64;
#[cfg(target_arch = "aarch64")]
pub(crate) const MACHINE: u16 = elf::abi::EM_AARCH64;

/// Decoding that starts in the middle of an instruction falls into step well within this distance.
const RUN_UP: usize = 128;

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
                    Some(Opcode::SYSCALL) => found.calls_kernel = true,
                    Some(Opcode::LDMXCSR | Opcode::VLDMXCSR | Opcode::FLDCW | Opcode::FLDENV) => {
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
fn instruction_at(code: &[u8], position: usize) -> Option<Opcode> {
    let (decoder, mut next) = (InstDecoder::default(), position.saturating_sub(RUN_UP));
    loop {
        let instruction = decoder.decode_slice(&code[next..]).ok();
        next += instruction.map_or(1, |it| it.len().to_const() as usize);
        if next > position {
            return instruction.map(|it| it.opcode());
        }
    }
}
