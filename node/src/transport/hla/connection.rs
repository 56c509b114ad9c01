//! A socket that carries messages and never blocks.

use std::io::{self, ErrorKind, Read, Write};

use rustix::event::{PollFd, PollFlags};
use socket2::Socket;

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

    pub fn interest(&self) -> PollFd<'_> {
        let writing = if self.outgoing.is_empty() {
            PollFlags::empty()
        } else {
            PollFlags::OUT
        };
        PollFd::new(&self.socket, PollFlags::IN | writing)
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

/// Waits until any is ready, and tells which.
pub fn ready(mut interests: Vec<PollFd>) -> io::Result<Vec<bool>> {
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut interests, None))?;
    Ok(interests
        .iter()
        .map(|interest| !interest.revents().is_empty())
        .collect())
}
