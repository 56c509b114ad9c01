use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::windows::io::{
    AsRawHandle, AsRawSocket, FromRawHandle, FromRawSocket, IntoRawSocket, OwnedHandle,
};
use std::process::Stdio;
use std::time::Duration;

use socket2::Socket;
use windows_sys::Win32::Networking::WinSock::{
    FROM_PROTOCOL_INFO, INVALID_SOCKET, POLLRDNORM, POLLWRNORM, WSA_FLAG_NO_HANDLE_INHERIT,
    WSA_FLAG_OVERLAPPED, WSADATA, WSADuplicateSocketW, WSAPOLLFD, WSAPROTOCOL_INFOW, WSAPoll,
    WSASocketW, WSAStartup,
};

use super::clock::milliseconds;
use super::handles::check;

pub fn pair() -> io::Result<(Socket, Socket)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let near = TcpStream::connect(listener.local_addr()?)?;
    loop {
        let (far, from) = listener.accept()?;
        if from == near.local_addr()? {
            near.set_nodelay(true)?;
            far.set_nodelay(true)?;
            return Ok((near.into(), far.into()));
        }
    }
}

pub fn as_stream(socket: Socket) -> Stdio {
    // SAFETY: a socket is a handle, and this one is given up.
    unsafe { OwnedHandle::from_raw_handle(socket.into_raw_socket() as _) }.into()
}

/// A handle has to be introduced to the socket library before it counts as a socket.
fn inherited(stream: &impl AsRawHandle) -> io::Result<Socket> {
    let (mut description, given) = (WSAPROTOCOL_INFOW::default(), FROM_PROTOCOL_INFO);
    let flags = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;
    // SAFETY: the calls only fill in or read the structures, and the socket is new.
    unsafe {
        WSAStartup(0x202, &mut WSADATA::default());
        let handle = stream.as_raw_handle() as _;
        check((WSADuplicateSocketW(handle, std::process::id(), &mut description) == 0).into())?;
        let socket = WSASocketW(given, given, given, &description, 0, flags);
        check((socket != INVALID_SOCKET).into())?;
        Ok(Socket::from_raw_socket(socket as _))
    }
}

pub fn from_input() -> io::Result<Socket> {
    inherited(&io::stdin())
}

pub fn take_input() -> io::Result<Socket> {
    let socket = from_input()?;
    super::host::Supervisor::adopt().map(|_| socket)
}

pub fn from_output() -> io::Result<Socket> {
    inherited(&io::stdout())
}

pub fn send(mut socket: &Socket, bytes: &[u8]) -> io::Result<()> {
    socket.write_all(bytes)
}

pub fn ready<'a>(sockets: impl Iterator<Item = (&'a Socket, bool)>) -> io::Result<Vec<bool>> {
    poll(sockets, None)
}

pub fn await_readable<const N: usize>(
    sockets: [&Socket; N],
    timeout: Option<Duration>,
) -> [bool; N] {
    let ready = poll(sockets.map(|socket| (socket, false)).into_iter(), timeout);
    std::array::from_fn(|index| ready.as_ref().is_ok_and(|ready| ready[index]))
}

pub(super) fn poll<'a, S: AsRawSocket + 'a>(
    sockets: impl Iterator<Item = (&'a S, bool)>,
    timeout: Option<Duration>,
) -> io::Result<Vec<bool>> {
    let interest = |(socket, writes): (&S, bool)| WSAPOLLFD {
        fd: socket.as_raw_socket() as _,
        events: POLLRDNORM | if writes { POLLWRNORM } else { 0 },
        revents: 0,
    };
    let mut interests: Vec<_> = sockets.map(interest).collect();
    // SAFETY: the sockets are open, and the count is that of the entries.
    check(
        (unsafe {
            WSAPoll(
                interests.as_mut_ptr(),
                interests.len() as u32,
                milliseconds(timeout) as i32,
            )
        } >= 0)
            .into(),
    )?;
    Ok(Vec::from_iter(interests.iter().map(|it| it.revents != 0)))
}
