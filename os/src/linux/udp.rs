use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::path::PathBuf;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::net::{RecvFlags, SendFlags};
use socket2::{Protocol, SockRef};

use super::signals::{every, set_mask, set_of};

/// Sends without waiting for room.
#[inline]
pub fn send(socket: &UdpSocket, datagram: &[u8], to: SocketAddrV4) -> io::Result<()> {
    rustix::net::sendto(socket, datagram, SendFlags::DONTWAIT, &to)?;
    Ok(())
}

/// The next datagram. If it `waits`, it does so for as long as the socket's read timeout.
#[inline]
pub fn receive<'a>(socket: &UdpSocket, buffer: &'a mut [u8], waits: bool) -> Option<&'a [u8]> {
    let mut flags = RecvFlags::empty();
    flags.set(RecvFlags::DONTWAIT, !waits);
    let (length, _) = rustix::net::recv(socket, &mut *buffer, flags).ok()?;
    Some(&buffer[..length])
}

/// Waits for a datagram, with a timeout that is finer than a socket's own. Returns whether one is there.
pub fn await_datagram(socket: &UdpSocket, timeout: Option<Duration>) -> bool {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    rustix::event::poll(&mut [PollFd::new(socket, PollFlags::IN)], timeout.as_ref()) == Ok(1)
}

/// Has the kernel cut what is sent into datagrams of `bytes`, and join those that arrive together.
/// With 0 it cuts nothing. Returns whether it can.
pub fn offload_segmentation(socket: &UdpSocket, bytes: usize) -> bool {
    let set = |option, value: c_int| {
        let (pointer, length) = ((&raw const value).cast(), size_of::<c_int>() as _);
        // SAFETY: the socket is open, and both options take an `int`.
        unsafe { libc::setsockopt(socket.as_raw_fd(), libc::SOL_UDP, option, pointer, length) == 0 }
    };
    set(libc::UDP_GRO, 1) && set(libc::UDP_SEGMENT, bytes as c_int)
}

/// From now on the socket sends and receives through this interface alone.
pub fn confine(socket: &UdpSocket, interface: &str) -> io::Result<()> {
    let bound = SockRef::from(socket).bind_device(Some(interface.as_bytes()));
    let cause = format!("cannot confine a socket to {interface} (Linux 5.7 or later is needed)");
    bound.map_err(|error| io::Error::other(format!("{cause}: {error}")))
}

/// Calls `open`, and also returns a handle to each UDP socket that this process opened meanwhile.
/// They are to be [confined](confine) to the interface with this address.
/// Threads that `open` starts receive no signals.
pub fn opened_by<T>(
    _interface: Ipv4Addr,
    open: impl FnOnce() -> T,
) -> io::Result<(T, Vec<UdpSocket>)> {
    let before = descriptors()?;
    let mask = set_mask(libc::SIG_BLOCK, &set_of(every()));
    let opened = open();
    set_mask(libc::SIG_SETMASK, &mask);
    let duplicate = |(_, descriptor): (PathBuf, RawFd)| {
        // SAFETY: the call fails if the descriptor has been closed, and else gives us one of our own.
        let copy = unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) };
        // SAFETY: nothing else owns the copy.
        (copy >= 0).then(|| unsafe { UdpSocket::from_raw_fd(copy) })
    };
    let is_udp =
        |socket: &UdpSocket| matches!(SockRef::from(socket).protocol(), Ok(Some(Protocol::UDP)));
    let new = descriptors()?.into_iter();
    let new = new.filter(|(identity, _)| !before.contains_key(identity));
    Ok((opened, new.filter_map(duplicate).filter(is_udp).collect()))
}

/// This process's sockets, by their identities.
fn descriptors() -> io::Result<BTreeMap<PathBuf, RawFd>> {
    let socket = |entry: std::fs::DirEntry| {
        let identity = entry.path().read_link().ok()?;
        let is_socket = identity.to_str()?.starts_with("socket:");
        is_socket.then_some((identity, entry.file_name().to_str()?.parse().ok()?))
    };
    let entries = std::fs::read_dir("/proc/self/fd")?;
    Ok(entries.flatten().filter_map(socket).collect())
}
