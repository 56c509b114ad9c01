//! The few C library calls that the test models make.

#![allow(unsafe_code)]

use core::ffi::{CStr, c_char, c_int, c_void};

pub use clock::{sleep, thread_cpu_micros};

// SAFETY: these are the C library's signatures, and those marked safe are sound for any argument.
unsafe extern "C" {
    pub safe fn abort() -> !;
    pub safe fn exit(status: c_int) -> !;
    fn puts(line: *const c_char) -> c_int;
    fn fflush(stream: *mut c_void) -> c_int;
}

#[cfg(unix)]
mod clock {
    use core::ffi::{c_int, c_long};

    const CLOCK_THREAD_CPUTIME_ID: c_int = 3;

    /// Seconds and nanoseconds.
    type Timespec = [c_long; 2];

    // SAFETY: these are the signatures on 64-bit Linux, and they are sound for any argument.
    unsafe extern "C" {
        safe fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int;
        safe fn nanosleep(duration: &Timespec, left: &mut Timespec) -> c_int;
    }

    pub fn thread_cpu_micros() -> f64 {
        let mut time = [0; 2];
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time);
        time[0] as f64 * 1e6 + time[1] as f64 / 1e3
    }

    /// Sleeps for the whole time, whatever signals arrive.
    pub fn sleep(seconds: f64) {
        let nanoseconds = (seconds.max(0.0) * 1e9) as c_long;
        let mut left = [nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000];
        while nanosleep(&{ left }, &mut left) != 0 {}
    }
}

#[cfg(windows)]
mod clock {
    // SAFETY: these are the signatures of the Windows API, and they are sound for any argument.
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn QueryPerformanceCounter(ticks: &mut i64) -> i32;
        safe fn QueryPerformanceFrequency(per_second: &mut i64) -> i32;
        safe fn Sleep(milliseconds: u32);
    }

    /// Windows counts a thread's time in ticks of 15 ms, so the wall clock stands in for it.
    pub fn thread_cpu_micros() -> f64 {
        let (mut ticks, mut per_second) = (0, 1);
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut per_second);
        ticks as f64 * 1e6 / per_second as f64
    }

    pub fn sleep(seconds: f64) {
        Sleep((seconds * 1e3) as u32);
    }
}

pub fn print_line(line: &CStr) {
    // SAFETY: `line` is a C string, and a null stream means every stream.
    unsafe {
        puts(line.as_ptr());
        fflush(core::ptr::null_mut());
    }
}

/// A real fault: a raised SIGSEGV would be survived by a host whose handler returns.
pub fn segfault() {
    // SAFETY: the first page is never mapped, so the write traps and changes no memory.
    unsafe { core::ptr::dangling_mut::<u64>().write_volatile(0) }
}
