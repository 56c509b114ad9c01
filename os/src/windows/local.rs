//! Sockets are on loopback. Each has a random key, in a file that only this user can read.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::OwnedHandle;
use std::path::Path;
use std::ptr::null;
use std::time::Duration;

use socket2::Socket;
use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, GetLastError};
use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;
use windows_sys::Win32::System::Threading::CreateEventW;

use super::handles::{own, wide};

#[derive(Debug)]
pub struct Claim(#[expect(dead_code, reason = "held, not read")] OwnedHandle);

impl Claim {
    pub fn new(name: &str) -> Option<Claim> {
        let name = wide(format!(r"Global\fmi-master/{}", name.replace('\\', "/")));
        // SAFETY: the name ends in a zero, and the handle is new.
        unsafe {
            let event = own(CreateEventW(null(), 0, 0, name.as_ptr())).ok()?;
            (GetLastError() != ERROR_ALREADY_EXISTS).then_some(Claim(event))
        }
    }
}

pub(super) type Key = [u8; 16];

/// The file goes away when it is closed, even by the death of its process.
pub(super) fn publish(path: &Path, port: u16) -> io::Result<(Key, File)> {
    let mut key = Key::default();
    getrandom::fill(&mut key)?;
    let mut options = File::options();
    options.write(true).create(true).truncate(true);
    let mut file = options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(path)?;
    file.write_all(&[&key[..], &port.to_le_bytes()].concat())?;
    Ok((key, file))
}

pub(super) fn look_up(path: &Path) -> io::Result<(Key, u16)> {
    let (mut file, mut key, mut port) = (File::open(path)?, Key::default(), [0; 2]);
    file.read_exact(&mut key)?;
    file.read_exact(&mut port)?;
    Ok((key, u16::from_le_bytes(port)))
}

pub struct Listener {
    socket: TcpListener,
    published: (Key, File),
}

impl Listener {
    pub fn bind(folder: &Path, name: &str) -> io::Result<Listener> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let published = publish(&folder.join(name), socket.local_addr()?.port())?;
        Ok(Listener { socket, published })
    }

    pub fn accept(&self) -> io::Result<Socket> {
        loop {
            let (mut client, mut key) = (self.socket.accept()?.0, Key::default());
            client.set_read_timeout(Some(Duration::from_secs(1)))?;
            if client.read_exact(&mut key).is_ok() && key == self.published.0 {
                client.set_read_timeout(None)?;
                return Ok(client.into());
            }
        }
    }
}

pub fn connect(folder: &Path, name: &str) -> io::Result<Socket> {
    let (key, port) = look_up(&folder.join(name))?;
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    server.write_all(&key)?;
    Ok(server.into())
}
