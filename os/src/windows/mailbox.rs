use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::path::PathBuf;

use super::local::{Claim, Key, look_up, publish};

pub struct Mailbox {
    socket: UdpSocket,
    published: (Key, File),
    _name: Claim,
}

/// In the user's own temporary folder.
fn mailbox_file(name: &str) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    std::env::temp_dir().join(format!("fmi-mailbox-{:x}", hasher.finish()))
}

impl Mailbox {
    pub fn open(name: &str) -> io::Result<Mailbox> {
        let file = mailbox_file(name);
        let name = Claim::new(&file.to_string_lossy()).ok_or(io::ErrorKind::AddrInUse)?;
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket2::SockRef::from(&socket).set_recv_buffer_size(1 << 20)?;
        Ok(Mailbox {
            published: publish(&file, socket.local_addr()?.port())?,
            socket,
            _name: name,
        })
    }

    pub fn send(&self, to: &str, bytes: &[u8]) {
        if let Ok((key, port)) = look_up(&mailbox_file(to)) {
            let _ = (self.socket).send_to(&[bytes, &key].concat(), (Ipv4Addr::LOCALHOST, port));
        }
    }

    pub fn receive(&self, bytes: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.socket.recv(bytes) {
                Ok(length) if bytes[..length].ends_with(&self.published.0) => {
                    return Ok(length - size_of::<Key>());
                }
                // A reset tells that an earlier datagram found its port closed.
                Err(error) if error.kind() != io::ErrorKind::ConnectionReset => return Err(error),
                _ => {}
            }
        }
    }
}
