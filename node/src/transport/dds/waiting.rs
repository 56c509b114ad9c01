//! An `epoll_wait` that takes the place of libc's, and so is where rustdds's threads wait.
//!
//! It gives them work to do when they hold none of rustdds's locks. And it keeps them alive: they
//! end for good when the call fails with EINTR, which Linux makes it do after any handled signal,
//! and after Ctrl-Z or a debugger even if all are blocked.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::Arc;

pub trait Errand {
    fn run(self: Arc<Self>);
}

thread_local! {
    static ERRANDS: RefCell<Vec<Arc<dyn Errand>>> = const { RefCell::new(Vec::new()) };
}

/// Has this thread run the errand before it next waits.
pub fn before_waiting(errand: Arc<dyn Errand>) {
    ERRANDS.with_borrow_mut(|errands| errands.push(errand));
}

/// # Safety
/// As for `epoll_wait(2)`.
#[unsafe(no_mangle)]
unsafe extern "C" fn epoll_wait(
    epoll: c_int,
    events: *mut libc::epoll_event,
    capacity: c_int,
    timeout: c_int,
) -> c_int {
    while let Ok(Some(errand)) = ERRANDS.try_with(|errands| errands.borrow_mut().pop()) {
        errand.run();
    }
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
