//! The few C library calls that the test models make.

#![allow(unsafe_code)]

use core::ffi::{CStr, c_char, c_int, c_long, c_void};

const CLOCK_THREAD_CPUTIME_ID: c_int = 3;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Timespec {
    seconds: c_long,
    nanoseconds: c_long,
}

// SAFETY: these are the C library's signatures on 64-bit Linux, and those marked safe are sound
// for any argument.
unsafe extern "C" {
    pub safe fn abort() -> !;
    pub safe fn exit(status: c_int) -> !;
    safe fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int;
    safe fn nanosleep(duration: &Timespec, left: &mut Timespec) -> c_int;
    fn puts(line: *const c_char) -> c_int;
    fn fflush(stream: *mut c_void) -> c_int;
}

pub fn thread_cpu_micros() -> f64 {
    let mut time = Timespec::default();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time);
    time.seconds as f64 * 1e6 + time.nanoseconds as f64 / 1e3
}

/// Sleeps for the whole time, whatever signals arrive.
pub fn sleep(seconds: f64) {
    let nanoseconds = (seconds.max(0.0) * 1e9) as c_long;
    let mut left = Timespec {
        seconds: nanoseconds / 1_000_000_000,
        nanoseconds: nanoseconds % 1_000_000_000,
    };
    while nanosleep(&{ left }, &mut left) != 0 {}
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
