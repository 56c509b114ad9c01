//! Gives a library its own rounding mode, flush-to-zero and floating-point traps.

#![allow(unsafe_code)]

/// The control registers of a thread's floating-point units.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatModes {
    #[cfg(target_arch = "x86_64")]
    sse: u32,
    #[cfg(target_arch = "x86_64")]
    x87: u16,
    #[cfg(target_arch = "aarch64")]
    fpcr: u64,
}

impl FloatModes {
    /// Runs foreign code under these modes, keeps what it makes of them, and restores the caller's.
    #[inline(never)]
    pub fn during<T>(&mut self, foreign: impl FnOnce() -> T) -> T {
        let callers = FloatModes::current();
        self.install();
        let result = foreign();
        *self = FloatModes::current();
        callers.install();
        result
    }

    pub fn current() -> FloatModes {
        let mut modes = FloatModes::default();
        #[cfg(target_arch = "x86_64")]
        // SAFETY: each instruction writes one field, of its register's size.
        unsafe {
            let (sse, x87) = (&raw mut modes.sse, &raw mut modes.x87);
            std::arch::asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) sse, in(reg) x87, options(nostack));
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only reads the register.
        unsafe {
            std::arch::asm!("mrs {}, fpcr", out(reg) modes.fpcr, options(nostack));
        }
        modes
    }

    fn install(&self) {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the value was read from this register, and no arithmetic of ours runs under a
        // library's.
        unsafe {
            std::arch::asm!("msr fpcr, {}", in(reg) self.fpcr, options(nostack));
        }
        #[cfg(target_arch = "x86_64")]
        // SAFETY: both values were read from these registers, and no arithmetic of ours runs under
        // a library's. An x87 flag that another raised would trap here if this one unmasks it.
        unsafe {
            let (sse, x87) = (&raw const self.sse, &raw const self.x87);
            std::arch::asm!("fnclex", "ldmxcsr [{}]", "fldcw [{}]", in(reg) sse, in(reg) x87, options(nostack));
        }
    }
}
