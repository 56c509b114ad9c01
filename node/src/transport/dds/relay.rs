//! Help for rustdds's discovery, which has no settings.
//!
//! Loopback carries no multicast. There rustdds announces itself to the first twelve participants
//! of a domain only, so the later ones never meet. The [`Relay`] takes the twelfth place, and passes
//! announcements on to the rest.
//!
//! On a network, a lost announcement is followed by the next one ten seconds later. The [`Herald`]
//! repeats it sooner.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use socket2::{Socket, Type};

use crate::cores::Claim;

/// RTPS has ports for 120 participants of one domain on one host; the relay takes one.
pub const MAX_PARTICIPANTS: usize = 119;
const RELAY_PLACE: u16 = 11;
/// Domains whose ports lie below those that Linux hands out by itself.
const LAUNCH_DOMAINS: Range<u16> = 30..100;
const DISCOVERY_GROUP: Ipv4Addr = Ipv4Addr::new(239, 255, 0, 1);
/// The entity that writes a participant's announcements.
const ANNOUNCER: [u8; 4] = [0, 1, 0, 0xc2];
const REPEAT_EVERY: Duration = Duration::from_millis(300);

/// The discovery port of a participant, from the RTPS specification's default port numbers.
fn port(domain: u16, participant: u16) -> Option<u16> {
    (7410 + 250 * domain).checked_add(2 * participant)
}

fn bind(domain: u16, participant: u16) -> Option<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, port(domain, participant)?)).ok()
}

/// A domain that nobody on this host is using.
pub fn claim_domain() -> Option<(u16, Claim)> {
    LAUNCH_DOMAINS.into_iter().find_map(|domain| {
        let claim = Claim::new(&format!("domain/{domain}"))?;
        bind(domain, 0).map(|_| (domain, claim))
    })
}

pub struct Relay {
    socket: Arc<UdpSocket>,
    stopped: Arc<AtomicBool>,
}

impl Relay {
    /// Returns `None` if another process already has the place.
    pub fn start(domain: u16) -> Option<Relay> {
        let relay = Relay {
            socket: Arc::new(bind(domain, RELAY_PLACE)?),
            stopped: Arc::default(),
        };
        let (socket, stopped) = (relay.socket.clone(), relay.stopped.clone());
        std::thread::spawn(move || {
            let mut datagram = vec![0; 1 << 16];
            while let (Ok(length), false) = (socket.recv(&mut datagram), stopped.load(Relaxed)) {
                for port in (RELAY_PLACE + 1..=MAX_PARTICIPANTS as u16)
                    .filter_map(|place| port(domain, place))
                {
                    let _ = socket.send_to(&datagram[..length], (Ipv4Addr::LOCALHOST, port));
                }
            }
        });
        Some(relay)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.stopped.store(true, Relaxed);
        // It wakes the thread, although it reports that the socket is not connected.
        let _ = socket2::SockRef::from(&*self.socket).shutdown(std::net::Shutdown::Read);
    }
}

/// Hears a participant's first announcement, and repeats it.
pub struct Herald {
    socket: UdpSocket,
    group: SocketAddrV4,
}

impl Herald {
    /// Call it before the participant exists, so that its announcement is not missed.
    pub fn listen(domain: u16, device: &str, address: Ipv4Addr) -> io::Result<Herald> {
        let group = SocketAddrV4::new(DISCOVERY_GROUP, 7400 + 250 * domain);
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
