//! Keeps rustdds's threads alive through a signal.
//!
//! They end for good when `epoll_wait` fails with EINTR. Linux makes it do that after any handled
//! signal, and after Ctrl-Z or a debugger even if all are blocked. The run would then hang, so
//! this `epoll_wait` takes the place of libc's, and tells those threads that nothing happened.
#![allow(unsafe_code)]

use std::ffi::c_int;

/// # Safety
/// As for `epoll_wait(2)`.
#[unsafe(no_mangle)]
unsafe extern "C" fn epoll_wait(
    epoll: c_int,
    events: *mut libc::epoll_event,
    capacity: c_int,
    timeout: c_int,
) -> c_int {
    // SAFETY: without a signal mask it is the same call, with the caller's own arguments.
    let count = unsafe { libc::epoll_pwait(epoll, events, capacity, timeout, std::ptr::null()) };
    let is_interrupted =
        count < 0 && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted;
    let is_rustdds =
        || rustix::thread::name().is_ok_and(|name| name.to_bytes().starts_with(b"RustDDS"));
    if is_interrupted && is_rustdds() {
        0
    } else {
        count
    }
}
