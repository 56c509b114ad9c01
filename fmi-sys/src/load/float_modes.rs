//! Gives a library its own rounding mode, flush-to-zero and floating-point traps.

#![allow(unsafe_code)]

/// The control registers of a thread's SSE and x87 units.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatModes {
    sse: u32,
    x87: u16,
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
        modes
    }

    fn install(&self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: both values were read from these registers, and no arithmetic of ours runs under
        // a library's. An x87 flag that another raised would trap here if this one unmasks it.
        unsafe {
            let (sse, x87) = (&raw const self.sse, &raw const self.x87);
            std::arch::asm!("fnclex", "ldmxcsr [{}]", "fldcw [{}]", in(reg) sse, in(reg) x87, options(nostack));
        }
    }
}
