use std::fs::File;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::path::Path;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags, SocketAddrUnix,
};
use rustix::process::geteuid;
use socket2::Socket;

/// Holds a name against every other process on this host, until dropped or the process ends.
pub struct Claim(#[expect(dead_code, reason = "held, not read")] UnixDatagram);

impl Claim {
    pub fn new(name: &str) -> Option<Claim> {
        let address = SocketAddr::from_abstract_name(format!("fmi-master/{name}")).ok()?;
        UnixDatagram::bind_addr(&address).ok().map(Claim)
    }
}

/// A socket's path is limited to about 100 bytes, so it is reached through its open folder.
fn in_folder<T>(folder: &Path, name: &str, open: fn(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    open(format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()))
}

/// Takes connections from whoever can enter its folder.
pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(folder: &Path, name: &str) -> io::Result<Listener> {
        in_folder(folder, name, UnixListener::bind).map(Listener)
    }

    pub fn accept(&self) -> io::Result<Socket> {
        Ok(self.0.accept()?.0.into())
    }
}

/// Connects to the [`Listener`] of that folder and name.
pub fn connect(folder: &Path, name: &str) -> io::Result<Socket> {
    in_folder(folder, name, UnixStream::connect).map(Socket::from)
}

/// Exchanges datagrams of up to 60 kB with this user's other mailboxes, and leaves nothing behind.
pub struct Mailbox(UnixDatagram);

fn mailbox_address(name: &str) -> String {
    format!("fmi-master/{}/{name}", geteuid().as_raw())
}

impl Mailbox {
    /// Fails with [`io::ErrorKind::AddrInUse`] if the name is taken.
    pub fn open(name: &str) -> io::Result<Mailbox> {
        let address = SocketAddr::from_abstract_name(mailbox_address(name))?;
        let socket = UnixDatagram::bind_addr(&address)?;
        rustix::net::sockopt::set_socket_passcred(&socket, true)?;
        Ok(Mailbox(socket))
    }

    /// Never waits: the datagram is lost if that mailbox is absent or full.
    pub fn send(&self, to: &str, bytes: &[u8]) {
        if let Ok(address) = SocketAddrUnix::new_abstract_name(mailbox_address(to).as_bytes()) {
            let _ = rustix::net::sendto(&self.0, bytes, SendFlags::DONTWAIT, &address);
        }
    }

    /// Waits for a datagram, and returns its length.
    pub fn receive(&self, bytes: &mut [u8]) -> io::Result<usize> {
        loop {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmCredentials(1))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let message = rustix::io::retry_on_intr(|| {
                let bytes = &mut [IoSliceMut::new(bytes)];
                rustix::net::recvmsg(&self.0, bytes, &mut control, RecvFlags::CMSG_CLOEXEC)
            })?;
            let is_own = |part| matches!(part, RecvAncillaryMessage::ScmCredentials(from) if from.uid == geteuid());
            if control.drain().any(is_own) {
                return Ok(message.bytes);
            }
        }
    }
}
