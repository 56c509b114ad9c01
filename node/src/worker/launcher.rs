//! Forks the nodes of a run from one process.
//!
//! They then have their code at the same addresses, still random for each run. Nodes that take
//! turns on a core so share its branch predictions, which takes a third off a hop.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

use crate::roles::Role;

/// A launcher's argument is this long, to leave room for that of a node.
const ARGUMENT_BYTES: usize = 64;

unsafe extern "C" {
    static program_invocation_name: *mut c_char;
}

pub fn command() -> Command {
    let padding = ARGUMENT_BYTES - Role::Launcher.argument("").len();
    Role::Launcher.command(&" ".repeat(padding))
}

/// Has the launcher at the other end of `line` fork a node with this standard input and this
/// output. Returns the id of its process.
pub fn request(mut line: &UnixStream, name: &str, streams: [BorrowedFd; 2]) -> io::Result<i32> {
    let mut argument = Role::Node.argument(name).into_bytes();
    argument.resize(ARGUMENT_BYTES, 0);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&streams));
    rustix::net::sendmsg(
        line,
        &[IoSlice::new(&argument)],
        &mut control,
        SendFlags::NOSIGNAL,
    )?;
    let mut id = [0; 4];
    line.read_exact(&mut id)?;
    match i32::from_ne_bytes(id) {
        id @ 1.. => Ok(id),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}

/// Serves the requests on standard input. Returns true in each new node, and false at their end.
pub fn serve() -> io::Result<bool> {
    let line = io::stdin();
    loop {
        let mut argument = [0; ARGUMENT_BYTES];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        rustix::net::recvmsg(
            &line,
            &mut [IoSliceMut::new(&mut argument)],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )?;
        let Some(RecvAncillaryMessage::ScmRights(streams)) = control.drain().next() else {
            return Ok(false);
        };
        let streams: Vec<OwnedFd> = streams.collect();
        let [input, output] = streams.as_slice() else {
            return Ok(false);
        };
        // SAFETY: this process has only one thread.
        let id = match unsafe { libc::fork() } {
            0 => {
                rustix::stdio::dup2_stdin(input)?;
                rustix::stdio::dup2_stdout(output)?;
                rustix::stdio::dup2_stderr(output)?;
                replace_argument(&argument);
                return Ok(true);
            }
            -1 => -io::Error::last_os_error()
                .raw_os_error()
                .unwrap_or(libc::EAGAIN),
            id => id,
        };
        rustix::io::write(line.as_fd(), &id.to_ne_bytes())?;
    }
}

/// So that `ps` tells the nodes apart.
fn replace_argument(argument: &[u8; ARGUMENT_BYTES]) {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|old| old.len() == ARGUMENT_BYTES)
    {
        // SAFETY: Linux lays the arguments end to end in writable memory, the first at this
        // address, and the second has just been measured.
        unsafe {
            let first = CStr::from_ptr(program_invocation_name).count_bytes() + 1;
            program_invocation_name
                .add(first)
                .copy_from(argument.as_ptr().cast(), ARGUMENT_BYTES);
        }
    }
}
