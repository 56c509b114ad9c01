//! Discovery on loopback, which carries no multicast.
//!
//! There rustdds announces itself to the first twelve participants of a domain only, so the later
//! ones never meet. The relay takes the twelfth place, and passes announcements on to the rest.

use std::net::{Ipv4Addr, UdpSocket};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::cores::Claim;

/// RTPS has ports for 120 participants of one domain on one host; the relay takes one.
pub const MAX_PARTICIPANTS: usize = 119;
const RELAY_PLACE: u16 = 11;
/// Domains whose ports lie below those that Linux hands out by itself.
const LAUNCH_DOMAINS: Range<u16> = 30..100;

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
