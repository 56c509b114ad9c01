//! Standard discovery messages that we send to our own participant on loopback, to make it do what
//! rustdds has no setting for.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};

use rustdds::{DomainParticipant, RTPSEntity};

use super::{ANNOUNCER, port};

// The numbers are those of the RTPS specification's wire mapping, in little-endian.
const VERSION: [u8; 2] = [2, 3];
const UNKNOWN_VENDOR: [u8; 2] = [0, 0];
const PARTICIPANT: [u8; 4] = [0, 0, 1, 0xc1];
const DETECTOR: [u8; 4] = [0, 1, 0, 0xc7];
const DATA: u8 = 0x15;
const LITTLE_ENDIAN: u8 = 1;
const HAS_INLINE_QOS: u8 = 2;
const HAS_DATA: u8 = 4;
const HAS_KEY: u8 = 8;
const PARAMETER_LIST: [u8; 4] = [0, 3, 0, 0];
const UDP_V4: u32 = 1;
const HAS_ONLY_A_DETECTOR: u32 = 2;
const DISPOSED: [u8; 4] = [0, 0, 0, 1];

const PID_SENTINEL: u16 = 0x01;
const PID_PROTOCOL_VERSION: u16 = 0x15;
const PID_VENDOR_ID: u16 = 0x16;
const PID_METATRAFFIC_UNICAST_LOCATOR: u16 = 0x32;
const PID_PARTICIPANT_GUID: u16 = 0x50;
const PID_BUILTIN_ENDPOINT_SET: u16 = 0x58;
const PID_STATUS_INFO: u16 = 0x71;

/// The way to one participant. A prompt is lost if it comes before rustdds's threads have started.
pub struct Prompter {
    /// Its discovery port.
    pub port: u16,
    guid: [u8; 16],
}

impl Prompter {
    pub fn new(participant: &DomainParticipant) -> Option<Prompter> {
        Some(Prompter {
            port: port(participant.domain_id(), participant.participant_id())?,
            guid: participant.guid().to_bytes(),
        })
    }

    /// Has it announce itself to a discovery port, as "initial peers" do in other DDS libraries, and
    /// to the places that always hear it. Port 0 is no port.
    ///
    /// It hears of a made-up participant there, and answers in 10 ms. By itself it first speaks
    /// after 100 ms.
    pub fn introduce_to(&self, port: u16) -> io::Result<()> {
        let sender = made_up_prefix(port);
        let locator = [
            &UDP_V4.to_le_bytes()[..],
            &u32::from(port).to_le_bytes(),
            &u128::from(Ipv4Addr::LOCALHOST.to_bits()).to_be_bytes(),
        ];
        let data = parameters(&[
            (PID_PROTOCOL_VERSION, &VERSION),
            (PID_VENDOR_ID, &UNKNOWN_VENDOR),
            (PID_PARTICIPANT_GUID, &[&sender[..], &PARTICIPANT].concat()),
            (PID_METATRAFFIC_UNICAST_LOCATOR, &locator.concat()),
            (PID_BUILTIN_ENDPOINT_SET, &HAS_ONLY_A_DETECTOR.to_le_bytes()),
        ]);
        self.send(&sender, HAS_DATA, &[&PARAMETER_LIST[..], &data].concat())
    }

    /// rustdds counts a participant among its own readers, and on loopback has no route to it. It
    /// would ask every peer for receipts 30 times a second, for ever, for want of that one. Hearing its own
    /// announcement undoes this.
    pub fn forget_itself(&self) -> io::Result<()> {
        let qos = parameters(&[(PID_STATUS_INFO, &DISPOSED)]);
        let key = parameters(&[(PID_PARTICIPANT_GUID, &self.guid)]);
        let content = [&qos[..], &PARAMETER_LIST, &key].concat();
        self.send(
            &made_up_prefix(u16::MAX),
            HAS_INLINE_QOS | HAS_KEY,
            &content,
        )
    }

    /// One DATA submessage, as the first of the sender's announcements.
    fn send(&self, sender: &[u8], flags: u8, content: &[u8]) -> io::Result<()> {
        // No extra flags, and 16 bytes from there to the content.
        let (layout, sequence_number) = ([0, 0, 16, 0], [0, 0, 0, 0, 1, 0, 0, 0]);
        let body = [
            &layout[..],
            &DETECTOR,
            &ANNOUNCER,
            &sequence_number,
            content,
        ]
        .concat();
        let (kind, length) = ([DATA, flags | LITTLE_ENDIAN], body.len() as u16);
        let header = [&b"RTPS"[..], &VERSION, &UNKNOWN_VENDOR, sender].concat();
        let message = [&header[..], &kind, &length.to_le_bytes(), &body].concat();
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.send_to(&message, (Ipv4Addr::LOCALHOST, self.port))?;
        Ok(())
    }
}

/// The discovery port of the participant whose announcement this is, if rustdds wrote it.
pub fn announced_port(datagram: &[u8]) -> Option<u16> {
    let start = [PID_METATRAFFIC_UNICAST_LOCATOR, 24].map(u16::to_le_bytes);
    let (words, _) = datagram.as_chunks::<4>();
    let locator = words
        .windows(3)
        .find(|words| words[0] == start.as_flattened())?;
    u32::from_le_bytes(locator[2]).try_into().ok()
}

fn made_up_prefix(number: u16) -> Vec<u8> {
    [&UNKNOWN_VENDOR[..], b"fmi-node", &number.to_le_bytes()].concat()
}

fn parameters(list: &[(u16, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(id, value) in list.iter().chain(&[(PID_SENTINEL, &[][..])]) {
        let padded = value.len().next_multiple_of(4);
        bytes.extend([id, padded as u16].map(u16::to_le_bytes).as_flattened());
        bytes.extend(value);
        bytes.resize(bytes.len() + padded - value.len(), 0);
    }
    bytes
}
