//! Makes a participant on loopback announce itself to a given place, as "initial peers" do in
//! other DDS libraries.
//!
//! It is sent the announcement of a made-up participant at that place's port, and answers there
//! within 10 ms. By itself it would first speak after 100 ms.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};

use super::{ANNOUNCER, port};

// The numbers are those of RTPS 2.3, sections 9.3 to 9.6. All that follows is little-endian.
const VERSION: [u8; 2] = [2, 3];
const UNKNOWN_VENDOR: [u8; 2] = [0, 0];
const PARTICIPANT: [u8; 4] = [0, 0, 1, 0xc1];
const DETECTOR: [u8; 4] = [0, 1, 0, 0xc7];
/// A DATA submessage, and its flags: little-endian, with a payload.
const DATA: [u8; 2] = [0x15, 0b101];
const PARAMETER_LIST: [u8; 4] = [0, 3, 0, 0];
const UDP_V4: u32 = 1;
const HAS_ONLY_A_DETECTOR: u32 = 0b10;

const PID_SENTINEL: u16 = 0x01;
const PID_PROTOCOL_VERSION: u16 = 0x15;
const PID_VENDOR_ID: u16 = 0x16;
const PID_METATRAFFIC_UNICAST_LOCATOR: u16 = 0x32;
const PID_PARTICIPANT_GUID: u16 = 0x50;
const PID_BUILTIN_ENDPOINT_SET: u16 = 0x58;

pub fn introduce(domain: u16, own_place: u16, other_place: u16) -> io::Result<()> {
    let port = |place| port(domain, place).ok_or(io::ErrorKind::AddrNotAvailable);
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    let own = (Ipv4Addr::LOCALHOST, port(own_place)?);
    socket
        .send_to(&announcement(port(other_place)?), own)
        .map(drop)
}

fn announcement(port: u16) -> Vec<u8> {
    let prefix = [&UNKNOWN_VENDOR[..], b"fmi-port", &port.to_le_bytes()].concat();
    let address = u128::from(Ipv4Addr::LOCALHOST.to_bits()).to_be_bytes();
    let locator = [
        &UDP_V4.to_le_bytes()[..],
        &u32::from(port).to_le_bytes(),
        &address,
    ];
    let parameters: [(u16, &[u8]); 6] = [
        (PID_PROTOCOL_VERSION, &VERSION),
        (PID_VENDOR_ID, &UNKNOWN_VENDOR),
        (PID_PARTICIPANT_GUID, &[&prefix[..], &PARTICIPANT].concat()),
        (PID_METATRAFFIC_UNICAST_LOCATOR, &locator.concat()),
        (PID_BUILTIN_ENDPOINT_SET, &HAS_ONLY_A_DETECTOR.to_le_bytes()),
        (PID_SENTINEL, &[]),
    ];
    // No extra flags, and 16 bytes from here to the payload; then sequence number 1.
    let (layout, sequence) = ([0, 0, 16, 0], [0, 0, 0, 0, 1, 0, 0, 0]);
    let mut body = [
        &layout[..],
        &DETECTOR,
        &ANNOUNCER,
        &sequence,
        &PARAMETER_LIST,
    ]
    .concat();
    for (id, value) in parameters {
        let padded = value.len().next_multiple_of(4);
        body.extend([id, padded as u16].map(u16::to_le_bytes).as_flattened());
        body.extend(value);
        body.resize(body.len() + padded - value.len(), 0);
    }
    let length = (body.len() as u16).to_le_bytes();
    [
        &b"RTPS"[..],
        &VERSION,
        &UNKNOWN_VENDOR,
        &prefix,
        &DATA,
        &length,
        &body,
    ]
    .concat()
}
