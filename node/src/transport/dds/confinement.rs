//! Confines rustdds's sockets to one interface, from the moment that they exist.
//!
//! It binds 0.0.0.0 whichever networks it is given, and does not hand out its sockets. So this
//! `socket` takes the place of libc's.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

use socket2::{Domain, Socket, Type};

/// The interface for the UDP sockets that are being opened, if any.
fn device() -> MutexGuard<'static, Option<String>> {
    static DEVICE: Mutex<Option<String>> = Mutex::new(None);
    DEVICE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Confines every UDP socket that any thread opens during `open`. No FMU may have been loaded.
pub fn confined<T>(name: &str, open: impl FnOnce() -> T) -> io::Result<T> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    *device() = Some(name.into());
    // It gives a failure its cause, and shows that our `socket` is the one that was linked.
    let trial = Socket::new(Domain::IPV4, Type::DGRAM, None).and_then(|socket| {
        let device = socket.device()?;
        device.ok_or_else(|| io::ErrorKind::Unsupported.into())
    });
    let opened = trial.map(|_| open());
    *device() = None;
    opened.map_err(|error| {
        io::Error::other(format!(
            "cannot confine a socket to {name} (Linux 5.7 or later is needed): {error}"
        ))
    })
}

#[unsafe(no_mangle)]
extern "C" fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int {
    let [a, b, c] = [family, kind, protocol].map(c_long::from);
    // SAFETY: it is the call that libc would make, and takes no pointer.
    let descriptor = unsafe { libc::syscall(libc::SYS_socket, a, b, c) } as c_int;
    let is_udp = matches!(family, libc::AF_INET | libc::AF_INET6)
        && kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK) == libc::SOCK_DGRAM;
    if descriptor < 0 || !is_udp {
        return descriptor;
    }
    let Some(name) = &*device() else {
        return descriptor;
    };
    // SAFETY: the descriptor has just been opened, and nobody else has it.
    let socket = unsafe { Socket::from_raw_fd(descriptor) };
    // After a failure it is closed, which leaves errno as it is.
    let confined = socket.bind_device(Some(name.as_bytes()));
    confined.map_or(-1, |()| socket.into_raw_fd())
}
