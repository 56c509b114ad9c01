//! A node under Wine may be a guest in a run of Linux processes. It then shares their clock and
//! their futexes, which only the Linux kernel has, and which Wine lets it ask for directly.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};

use super::handles::wide;

const SCHED_YIELD: usize = 24;
const GETPID: usize = 39;
const FUTEX: usize = 202;
const CLOCK_GETTIME: usize = 228;
const CLOCK_MONOTONIC: usize = 1;
const FUTEX_WAKE: usize = 1;
const FUTEX_WAIT_BITSET: usize = 9;
const LARGEST_PROCESS_ID: usize = 1 << 22;

static IS_GUEST: AtomicBool = AtomicBool::new(false);

/// Only a guest has one.
#[derive(Clone, Copy)]
pub struct Kernel(());

pub fn become_guest() -> io::Result<()> {
    // SAFETY: the names end in a zero. `getpid` takes nothing, and where Wine takes the call for
    // one to Windows, it refuses these arguments.
    let reaches_linux = unsafe {
        let system = GetModuleHandleW(wide("ntdll.dll").as_ptr());
        GetProcAddress(system, c"wine_get_version".as_ptr().cast()).is_some()
            && (1..=LARGEST_PROCESS_ID).contains(&call(GETPID, [0; 6]))
    };
    IS_GUEST.store(reaches_linux, Relaxed);
    let refusal = || io::Error::other("this Wine keeps its programs from calling the Linux kernel");
    kernel().map(drop).ok_or_else(refusal)
}

#[inline]
pub fn kernel() -> Option<Kernel> {
    IS_GUEST.load(Relaxed).then_some(Kernel(()))
}

/// # Safety
/// The kernel is Linux, and the arguments are sound for that call.
#[inline]
unsafe fn call(number: usize, [a, b, c, d, e, f]: [usize; 6]) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller's promise. The kernel changes no other register.
    unsafe {
        let result;
        std::arch::asm!(
            "syscall", inlateout("rax") number => result,
            in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d, in("r8") e, in("r9") f,
            lateout("rcx") _, lateout("r11") _,
        );
        result
    }
    #[cfg(not(target_arch = "x86_64"))]
    0
}

impl Kernel {
    pub fn now(self) -> Duration {
        let mut time = [0u64; 2];
        let place = time.as_mut_ptr().expose_provenance();
        // SAFETY: the call fills in the seconds and the nanoseconds.
        unsafe { call(CLOCK_GETTIME, [CLOCK_MONOTONIC, place, 0, 0, 0, 0]) };
        Duration::new(time[0], time[1] as u32)
    }

    pub fn yield_now(self) {
        // SAFETY: it takes nothing.
        unsafe { call(SCHED_YIELD, [0; 6]) };
    }

    pub fn wait(self, word: &AtomicU32, expected: u32, deadline: Option<Duration>) {
        let time = deadline.map(|at| [at.as_secs().min(1 << 40), at.subsec_nanos().into()]);
        let time = time
            .as_ref()
            .map_or(0, |it| it.as_ptr().expose_provenance());
        let (word, any) = (word.as_ptr().expose_provenance(), u32::MAX as usize);
        // SAFETY: the word and the time outlive the call.
        unsafe {
            call(
                FUTEX,
                [word, FUTEX_WAIT_BITSET, expected as usize, time, 0, any],
            )
        };
    }

    pub fn wake(self, word: &AtomicU32) {
        // SAFETY: the word outlives the call.
        unsafe {
            call(
                FUTEX,
                [word.as_ptr().expose_provenance(), FUTEX_WAKE, 1, 0, 0, 0],
            )
        };
    }
}
