use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::path::Path;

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
