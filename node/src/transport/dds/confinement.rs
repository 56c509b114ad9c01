//! Confines rustdds's sockets to one interface, before anything can reach them.
//!
//! It binds 0.0.0.0 whichever networks it is given, and does not hand out its sockets. So this
//! `bind` takes the place of libc's.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::BorrowedFd;
use std::sync::{Mutex, MutexGuard, PoisonError};

use socket2::{Protocol, SockRef};

pub struct Confinement {
    pub device: String,
    /// A port that rustdds is to do without.
    pub refused_port: Option<u16>,
}

fn in_force() -> MutexGuard<'static, Option<Confinement>> {
    static IN_FORCE: Mutex<Option<Confinement>> = Mutex::new(None);
    IN_FORCE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Confinement {
    /// It holds for every UDP socket that any thread binds during `open`. No FMU may be loaded yet.
    pub fn during<T>(self, open: impl FnOnce() -> T) -> io::Result<T> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let device = self.device.clone();
        *in_force() = Some(self);
        // It gives a failure its cause, and shows that our `bind` is the one that was linked.
        let trial = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).and_then(|socket| {
            let device = SockRef::from(&socket).device()?;
            device.ok_or_else(|| io::ErrorKind::Unsupported.into())
        });
        let opened = trial.map(|_| open());
        *in_force() = None;
        opened.map_err(|error| {
            io::Error::other(format!(
                "cannot confine a socket to {device} (Linux 5.7 or later is needed): {error}"
            ))
        })
    }
}

/// # Safety
/// As for `bind(2)`.
#[unsafe(no_mangle)]
unsafe extern "C" fn bind(
    socket: c_int,
    address: *const libc::sockaddr,
    length: libc::socklen_t,
) -> c_int {
    if let Some(confinement) = &*in_force() {
        // SAFETY: only Rust's own sockets are bound meanwhile, and those are open.
        let socket = unsafe { BorrowedFd::borrow_raw(socket) };
        let socket = SockRef::from(&socket);
        if matches!(socket.protocol(), Ok(Some(Protocol::UDP))) {
            // SAFETY: a UDP socket's address has its port here, in IPv4 and in IPv6.
            let port = u16::from_be(unsafe { (*address.cast::<libc::sockaddr_in>()).sin_port });
            if confinement.refused_port == Some(port) {
                // SAFETY: errno is this thread's own.
                unsafe { *libc::__errno_location() = libc::EADDRINUSE };
                return -1;
            }
            if socket
                .bind_device(Some(confinement.device.as_bytes()))
                .is_err()
            {
                return -1;
            }
        }
    }
    let (socket, length) = (c_long::from(socket), c_long::from(length));
    // SAFETY: it is the call that libc would make, with the caller's own arguments.
    unsafe { libc::syscall(libc::SYS_bind, socket, address, length) as c_int }
}
