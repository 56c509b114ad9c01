//! A socket that carries messages and never blocks.

use std::io::{self, ErrorKind, Read, Write};

use fmi_os::socket::Socket;

use crate::shm::{Frames, frame};

pub struct Connection {
    socket: Socket,
    pub incoming: Frames,
    outgoing: Vec<u8>,
    pub is_closed: bool,
}

impl Connection {
    pub fn new(socket: impl Into<Socket>) -> io::Result<Connection> {
        let socket: Socket = socket.into();
        socket.set_nonblocking(true)?;
        Ok(Connection {
            socket,
            incoming: Frames::default(),
            outgoing: Vec::new(),
            is_closed: false,
        })
    }

    /// The socket, and whether there is anything to write to it.
    pub fn interest(&self) -> (&Socket, bool) {
        (&self.socket, !self.outgoing.is_empty())
    }

    pub fn read(&mut self, chunk: &mut [u8]) {
        match self.socket.read(chunk) {
            Ok(length @ 1..) => self.incoming.input().extend_from_slice(&chunk[..length]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.is_closed = true,
        }
    }

    pub fn queue(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        frame(&mut self.outgoing, write);
    }

    pub fn flush(&mut self) {
        if self.outgoing.is_empty() {
            return;
        }
        match self.socket.write(&self.outgoing) {
            Ok(length) => drop(self.outgoing.drain(..length)),
            Err(error) => self.is_closed |= error.kind() != ErrorKind::WouldBlock,
        }
    }
}
