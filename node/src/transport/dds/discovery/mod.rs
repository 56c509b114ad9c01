//! Help for rustdds's discovery, which has no settings.
//!
//! Each participant takes the first free *place* of its domain on its host, which gives its ports.
//! Loopback carries no multicast, and there rustdds announces itself to the first twelve places.

mod herald;
mod prompts;
mod relay;

use std::net::{Ipv4Addr, UdpSocket};
use std::ops::Range;

use crate::cores::Claim;
pub use herald::Herald;
pub use prompts::Prompter;
pub use relay::Relay;

/// RTPS has ports for this many participants of one domain on one host.
const PLACES: u16 = 120;
const HEARING_PLACES: u16 = 12;
/// The relay takes one place.
pub const MAX_PARTICIPANTS: usize = PLACES as usize - 1;
pub const MAX_SECLUDED: usize = (PLACES - HEARING_PLACES) as usize;
/// Domains whose ports lie below those that Linux hands out by itself.
const LAUNCH_DOMAINS: Range<u16> = 30..100;
/// The entity that writes a participant's announcements.
const ANNOUNCER: [u8; 4] = [0, 1, 0, 0xc2];

/// The port for announcements, by the RTPS specification's default numbers. Samples use the next.
pub fn multicast_port(domain: u16) -> u16 {
    7400 + 250 * domain
}

/// The discovery port of a place.
fn port(domain: u16, place: u16) -> Option<u16> {
    multicast_port(domain).checked_add(10 + 2 * place)
}

fn bind(domain: u16, place: u16) -> Option<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, port(domain, place)?)).ok()
}

/// A domain that nobody on this host is using.
pub fn claim_domain() -> Option<(u16, Claim)> {
    LAUNCH_DOMAINS.into_iter().find_map(|domain| {
        let claim = Claim::new(&format!("domain/{domain}"))?;
        bind(domain, 0).map(|_| (domain, claim))
    })
}

/// Takes the places that hear every announcement. The participants that come after then meet only
/// those that they are introduced to, where meeting all costs the cube of their number in datagrams.
pub fn seclude(domain: u16) -> Vec<UdpSocket> {
    (0..HEARING_PLACES)
        .filter_map(|place| bind(domain, place))
        .collect()
}
