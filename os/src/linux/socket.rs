use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use socket2::{Domain, Socket, Type};

/// Both ends of a stream.
pub fn pair() -> io::Result<(Socket, Socket)> {
    Socket::pair(Domain::UNIX, Type::STREAM, None)
}

/// Hands a socket to a child process as one of its standard streams.
pub fn as_stream(socket: Socket) -> Stdio {
    OwnedFd::from(socket).into()
}

/// The socket that this process was given as its standard input.
pub fn from_input() -> io::Result<Socket> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// The same, and whatever reads standard input afterwards finds it empty.
pub fn take_input() -> io::Result<Socket> {
    let socket = from_input()?;
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    Ok(socket)
}

/// The socket that this process was given as its standard output.
pub fn from_output() -> io::Result<Socket> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// Sends all the bytes. A closed socket is an error, and never a signal.
pub fn send(socket: &Socket, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let flags = rustix::net::SendFlags::NOSIGNAL;
        bytes = &bytes[rustix::io::retry_on_intr(|| rustix::net::send(socket, bytes, flags))?..];
    }
    Ok(())
}

/// Waits until any socket can be read, or be written if its flag is set, and tells which.
pub fn ready<'a>(sockets: impl Iterator<Item = (&'a Socket, bool)>) -> io::Result<Vec<bool>> {
    let interest = |(socket, writes)| match writes {
        true => PollFd::new(socket, PollFlags::IN | PollFlags::OUT),
        false => PollFd::new(socket, PollFlags::IN),
    };
    let mut interests: Vec<_> = sockets.map(interest).collect();
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut interests, None))?;
    Ok(Vec::from_iter(interests.iter().map(is_ready)))
}

/// Waits until any of the sockets can be read, and tells which. It may return early.
pub fn await_readable<const N: usize>(
    sockets: [&Socket; N],
    timeout: Option<Duration>,
) -> [bool; N] {
    let mut interests = sockets.map(|socket| PollFd::new(socket, PollFlags::IN));
    let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
    let _ = rustix::event::poll(&mut interests, timeout.as_ref());
    interests.each_ref().map(is_ready)
}

pub(super) fn is_ready(interest: &PollFd) -> bool {
    !interest.revents().is_empty()
}
