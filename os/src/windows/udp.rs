use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::os::windows::io::BorrowedSocket;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use socket2::{SockRef, Type};
use windows_sys::Win32::Networking::WinSock::{AF_INET, SOCKADDR_IN, SOCKET};

use super::imports;

pub fn send(socket: &UdpSocket, datagram: &[u8], to: SocketAddrV4) -> io::Result<()> {
    match socket.send_to(datagram, to) {
        // Wine also says so while another thread is sending. Any datagram may be lost.
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(()),
        sent => sent.map(drop),
    }
}

/// A receive that times out may lose a datagram, so it is only called once one is there.
pub fn receive<'a>(socket: &UdpSocket, buffer: &'a mut [u8], waits: bool) -> Option<&'a [u8]> {
    let timeout = match waits {
        true => socket.read_timeout().ok()?,
        false => Some(Duration::ZERO),
    };
    while await_datagram(socket, timeout) {
        match socket.recv(buffer) {
            // It tells that an earlier datagram found its port closed.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => {}
            received => return Some(&buffer[..received.ok()?]),
        }
    }
    None
}

pub fn await_datagram(socket: &UdpSocket, timeout: Option<Duration>) -> bool {
    super::socket::poll([(socket, false)].into_iter(), timeout).is_ok_and(|ready| ready[0])
}

pub fn offload_segmentation(_: &UdpSocket, _: usize) -> bool {
    false
}

/// [`opened_by`] has already bound each socket that listens to the interface's address.
pub fn confine(_: &UdpSocket, _: &str) -> io::Result<()> {
    Ok(())
}

type Bind = unsafe extern "system" fn(SOCKET, *const SOCKADDR_IN, i32) -> i32;

struct Opening {
    interface: Ipv4Addr,
    sockets: Vec<UdpSocket>,
}

static OPENING: Mutex<Option<Opening>> = Mutex::new(None);
static SYSTEM_BIND: OnceLock<Option<usize>> = OnceLock::new();

fn opening() -> MutexGuard<'static, Option<Opening>> {
    OPENING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A bound socket cannot be confined, so this program's calls to `bind` pass through ours.
pub fn opened_by<T>(
    interface: Ipv4Addr,
    open: impl FnOnce() -> T,
) -> io::Result<(T, Vec<UdpSocket>)> {
    // SAFETY: our function has the type of the system's.
    let replace = || unsafe { imports::replace("ws2_32.dll", c"bind", bind as Bind as usize) };
    if SYSTEM_BIND.get_or_init(replace).is_none() {
        return Err(io::Error::other("cannot confine DDS to one interface"));
    }
    let sockets = Vec::new();
    *opening() = Some(Opening { interface, sockets });
    let opened = open();
    Ok((opened, opening().take().map_or(Vec::new(), |it| it.sockets)))
}

unsafe extern "system" fn bind(socket: SOCKET, address: *const SOCKADDR_IN, length: i32) -> i32 {
    // SAFETY: the number is the system's function, or null. The caller passes an open socket, and
    // an address of the family that it begins with.
    unsafe {
        let system: Option<Bind> = std::mem::transmute(SYSTEM_BIND.wait().unwrap_or(0));
        let Some(system) = system else { return -1 };
        let (mut opening, borrowed) = (opening(), BorrowedSocket::borrow_raw(socket as _));
        let is_udp = || {
            SockRef::from(&borrowed)
                .r#type()
                .is_ok_and(|kind| kind == Type::DGRAM)
        };
        let Some(opening) =
            (opening.as_mut()).filter(|_| (*address).sin_family == AF_INET && is_udp())
        else {
            return system(socket, address, length);
        };
        let mut address = address.read_unaligned();
        if address.sin_addr.S_un.S_addr == 0 && address.sin_port != 0 {
            address.sin_addr.S_un.S_addr = opening.interface.to_bits().to_be();
        }
        let status = system(socket, &address, length);
        if status == 0 {
            opening
                .sockets
                .extend(borrowed.try_clone_to_owned().map(UdpSocket::from));
        }
        status
    }
}
