//! On a network, a lost announcement is followed by the next one ten seconds later. The herald
//! repeats it sooner.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use socket2::{Socket, Type};

use super::{ANNOUNCER, multicast_port};

const DISCOVERY_GROUP: Ipv4Addr = Ipv4Addr::new(239, 255, 0, 1);
const REPEAT_EVERY: Duration = Duration::from_millis(300);

/// Hears a participant's first announcement, and repeats it.
pub struct Herald {
    socket: UdpSocket,
    group: SocketAddrV4,
}

impl Herald {
    /// Call it before the participant exists, so that its announcement is not missed.
    pub fn listen(domain: u16, device: &str, address: Ipv4Addr) -> io::Result<Herald> {
        let group = SocketAddrV4::new(DISCOVERY_GROUP, multicast_port(domain));
        let socket = Socket::new(socket2::Domain::IPV4, Type::DGRAM, None)?;
        socket.bind_device(Some(device.as_bytes()))?;
        socket.set_reuse_address(true)?;
        socket.bind(&group.into())?;
        socket.join_multicast_v4(group.ip(), &address)?;
        socket.set_multicast_if_v4(&address)?;
        let socket = socket.into();
        Ok(Herald { socket, group })
    }

    /// `prefix` is that of the participant's GUID. It goes on until the result is dropped.
    pub fn repeat(self, prefix: [u8; 12]) -> mpsc::Sender<()> {
        let (guard, stop) = mpsc::channel();
        std::thread::spawn(move || -> io::Result<()> {
            let mut buffer = vec![0; 1 << 16];
            let announcement = loop {
                let length = self.socket.recv(&mut buffer)?;
                let datagram = &buffer[..length];
                let is_own = datagram.get(8..20) == Some(&prefix);
                if is_own && datagram.chunks(4).any(|word| word == ANNOUNCER) {
                    break datagram;
                }
            };
            // It has no more to hear.
            socket2::SockRef::from(&self.socket).set_recv_buffer_size(0)?;
            while stop.recv_timeout(REPEAT_EVERY) == Err(RecvTimeoutError::Timeout) {
                let _ = self.socket.send_to(announcement, self.group);
            }
            Ok(())
        });
        guard
    }
}
