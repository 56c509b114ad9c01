//! Takes a participant's announcement to those who are to hear it.
//!
//! rustdds has no initial peers, and repeats a lost announcement only after ten seconds. So we
//! catch the announcement that it writes, and send that ourselves.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use fmi_os::udp;

use super::rtps::{self, EntityId, Envelope, Guid, Prefix};
use crate::transport::domain::Domain;

const DISCOVERY_GROUP: Ipv4Addr = Ipv4Addr::new(239, 255, 0, 1);
/// rustdds itself announces a participant to this many others on loopback.
const LOOPBACK_HEARERS: usize = 12;
/// Participants are numbered in the order in which they start, so few come after this one.
const LATER_PARTICIPANTS: usize = 8;
const FIRST_REPEAT: Duration = Duration::from_millis(40);
const LONGEST_REPEAT: Duration = Duration::from_millis(300);

const ANNOUNCEMENT_WRITER: EntityId = [0, 1, 0, 0xc2];
const ANNOUNCEMENT_READER: EntityId = [0, 1, 0, 0xc7];
const UDP_V4: u32 = 1;
/// The built-in readers of participants, of writers and of readers.
const DETECTORS: u32 = 0b10_1010;
const PID_PROTOCOL_VERSION: u16 = 0x15;
const PID_VENDOR_ID: u16 = 0x16;
const PID_METATRAFFIC_UNICAST_LOCATOR: u16 = 0x32;
const PID_PARTICIPANT_GUID: u16 = 0x50;
const PID_BUILTIN_ENDPOINT_SET: u16 = 0x58;

/// A participant that we make up for a moment. rustdds announces itself to a newcomer within 10 ms,
/// where by itself it first speaks after 100 ms. It also announces its endpoints to it, so that a
/// capture names the topic of every sample even if no other program takes part.
pub const PROMPTER: Prefix = *PROMPTER_GUID.first_chunk().unwrap();
/// Its prefix, and the entity id that every participant has.
const PROMPTER_GUID: &[u8] = b"\0\0fmi-master\0\0\x01\xc1";

/// It goes on until it is dropped.
pub struct Announcer {
    has_announced: Arc<AtomicBool>,
    _stop: mpsc::Sender<()>,
}

impl Announcer {
    /// `socket` is the one that the participant sends with, and `index` its number on this host.
    pub fn start(
        domain: &Domain,
        prefix: Prefix,
        index: usize,
        socket: UdpSocket,
    ) -> io::Result<Announcer> {
        let host = domain.device().1;
        let port = domain.discovery_ports().nth(index).unwrap_or_default();
        let own = SocketAddrV4::new(host, port);
        let prompt = prompt(SocketAddrV4::new(host, socket.local_addr()?.port()));
        // With DDS Security it answers no stranger, so we listen where it announces itself anyway.
        let mut hearers = domain.discovery_ports().take(LOOPBACK_HEARERS);
        let hear = |port| UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).ok();
        let catcher = domain.credentials().and_then(|_| hearers.find_map(hear));
        let catcher = catcher.map_or_else(|| socket.try_clone(), Ok)?;
        let hearers = destinations(domain, own, index);
        // Loopback loses nothing, and a participant that starts later announces itself.
        let longest = match domain.is_on_loopback() {
            true => Duration::MAX,
            false => LONGEST_REPEAT,
        };
        udp::send(&socket, &prompt, own)?;
        let (_stop, stop) = mpsc::channel();
        let has_announced = Arc::new(AtomicBool::new(false));
        let announcer = Announcer {
            has_announced: has_announced.clone(),
            _stop,
        };
        let goes_on_after = move |pause| stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            let announcement = loop {
                match udp::receive(&catcher, &mut buffer, false) {
                    Some(datagram) if is_announcement(datagram, prefix) => break datagram.to_vec(),
                    Some(_) => {}
                    None if goes_on_after(Duration::ZERO) => {
                        if !udp::await_datagram(&catcher, Some(FIRST_REPEAT)) {
                            let _ = udp::send(&socket, &prompt, own);
                        }
                    }
                    None => return,
                }
            };
            drop((catcher, buffer));
            let mut pause = FIRST_REPEAT;
            loop {
                for &hearer in &hearers {
                    let _ = udp::send(&socket, &announcement, hearer);
                }
                has_announced.store(true, SeqCst);
                if !goes_on_after(pause) {
                    return;
                }
                if pause == FIRST_REPEAT * 4 {
                    // It acknowledges nothing, which rustdds would go on asking it to.
                    let _ = udp::send(&socket, &farewell(), own);
                }
                pause = pause.saturating_mul(2).min(longest);
            }
        })?;
        Ok(announcer)
    }

    pub fn has_announced(&self) -> bool {
        self.has_announced.load(SeqCst)
    }
}

/// The participant itself is always among them: it counts as one of its own readers, and until it
/// has heard of itself it asks every peer for acknowledgements 30 times a second.
fn destinations(domain: &Domain, own: SocketAddrV4, index: usize) -> Vec<SocketAddrV4> {
    if !domain.is_open {
        return vec![own];
    }
    if domain.peers().is_empty() && !domain.is_on_loopback() {
        let group = domain
            .multicast_port()
            .map(|port| SocketAddrV4::new(DISCOVERY_GROUP, port));
        return group.into_iter().chain([own]).collect();
    }
    let others = domain.peers().iter().filter(|&host| host != own.ip());
    let on_host = |&host: &Ipv4Addr| {
        let ports = domain.discovery_ports().take(index + LATER_PARTICIPANTS);
        ports.map(move |port| SocketAddrV4::new(host, port))
    };
    others.chain([own.ip()]).flat_map(on_host).collect()
}

fn is_announcement(datagram: &[u8], prefix: Prefix) -> bool {
    let entity = ANNOUNCEMENT_WRITER;
    rtps::parse(datagram)
        .flatten()
        .any(|data| data.envelope.writer == Guid { prefix, entity })
}

fn from_prompter(number: u64) -> Envelope {
    Envelope {
        writer: Guid {
            prefix: PROMPTER,
            entity: ANNOUNCEMENT_WRITER,
        },
        reader: ANNOUNCEMENT_READER,
        number,
    }
}

fn farewell() -> Vec<u8> {
    let mut message = Vec::new();
    from_prompter(2).write_disposal(&mut message, (PID_PARTICIPANT_GUID, PROMPTER_GUID));
    message
}

/// The announcement of the made-up participant, at this address.
fn prompt(address: SocketAddrV4) -> Vec<u8> {
    let locator = [
        &UDP_V4.to_le_bytes()[..],
        &u32::from(address.port()).to_le_bytes(),
        &u128::from(address.ip().to_bits()).to_be_bytes(),
    ];
    let mut message = Vec::new();
    from_prompter(1).write_parameters(
        &mut message,
        &[
            (PID_PROTOCOL_VERSION, &rtps::VERSION),
            (PID_VENDOR_ID, &[0, 0]),
            (PID_PARTICIPANT_GUID, PROMPTER_GUID),
            (PID_METATRAFFIC_UNICAST_LOCATOR, &locator.concat()),
            (PID_BUILTIN_ENDPOINT_SET, &DETECTORS.to_le_bytes()),
        ],
    );
    message
}
