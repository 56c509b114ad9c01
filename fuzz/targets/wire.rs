//! Everything that comes from another process. The first byte chooses what the rest is taken for.
#![no_main]

use std::collections::BTreeMap;
use std::time::Duration;

use byteorder::{BigEndian, LittleEndian};
use fmi_master::by_hand::Parcel;
use fmi_master::by_hand::roster::Roster;
use fmi_master::by_hand::status::{PROTOCOL, State, Status};
use fmi_node::protocol::{Notice, Order, decode};
use fmi_sim::samples::Samples;
use fmi_node::shm::Frames;
use fmi_node::transport::dds::rtps;
use fmi_node::transport::link::{Frame, Receipt, Receiver, Sender, Shape};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const NAMES: [&str; 6] = ["node1", "node2", "node3", "master", "rig", "node0"];
const FLAGS: [&str; 3] = ["nodes", "remote", "stop-time"];
const VALUES: [&str; 6] = ["2", "3", "0", "rig", "", "99999999999"];

fn events<T: DeserializeOwned>(mut bytes: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let event;
        (event, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(event)
    })
}

fn cdr<T: DeserializeOwned>(bytes: &[u8]) {
    let _ = cdr_encoding::from_bytes::<T, LittleEndian>(bytes);
    let _ = cdr_encoding::from_bytes::<T, BigEndian>(bytes);
}

/// A datagram, as a node takes it from its socket. `choice` gives it a valid start.
fn datagram(choice: u8, bytes: &[u8]) {
    let mut datagram = Vec::new();
    if choice & 1 == 1 {
        rtps::write_header(&mut datagram, &[0; 12]);
    }
    datagram.extend(bytes);
    let mut receiver = Receiver::new(Shape { run: 0, width: 1 }, 32);
    for data in rtps::parse(&datagram).flatten() {
        data.sample::<Receipt>();
        assert_eq!(format!("{:?}", data.frame()), format!("{:?}", data.sample::<Frame>()));
        if let Some(frame) = data.frame() {
            let (mut copied, mut serialized) = (Vec::new(), Vec::new());
            data.envelope.write_frame(&mut copied, &frame);
            data.envelope.write(&mut serialized, &frame);
            assert_eq!(copied, serialized);
            receiver.handle_frame(frame, drop);
        }
    }
}

fn messages(bytes: &[u8]) {
    let mut frames = Frames::default();
    for piece in bytes.chunks(7) {
        frames.input().extend(piece);
        while let Some(message) = frames.pop() {
            decode::<Order>(message);
            decode::<Notice>(message);
            decode::<Status>(message);
            decode::<Parcel>(message);
            Samples::default().decode(message);
        }
    }
}

#[derive(Deserialize)]
enum LinkEvent {
    Frame(Frame),
    Receipt(Receipt),
    Push(u8, u8),
    Wait(u8),
}

fn link(width: u8, bytes: &[u8]) {
    let shape = Shape {
        run: 1,
        width: 1 + usize::from(width % 8),
    };
    let (mut sender, mut receiver) = (Sender::new(shape, 32), Receiver::new(shape, 32));
    let mut now = Duration::ZERO;
    for event in events(bytes) {
        match event {
            LinkEvent::Frame(frame) => drop(receiver.handle_frame(frame, drop)),
            LinkEvent::Receipt(receipt) => drop(sender.handle_receipt(receipt, now)),
            LinkEvent::Push(samples, text) => sender.push(
                &vec![0.0; usize::from(samples) * shape.width],
                &vec![0; text.into()],
            ),
            LinkEvent::Wait(millis) => now += Duration::from_millis(millis.into()),
        }
        receiver.poll_receipt();
        while sender.poll_transmit(now).is_some() {}
    }
}

#[derive(Deserialize)]
enum RosterEvent {
    /// Names and flags come from short lists, so that statuses often bear on each other.
    Status(Status, u8, Vec<(u8, u8)>),
    Wait(u8),
    Begin,
}

fn pick(list: &[&str], choice: u8) -> String {
    list[usize::from(choice) % list.len()].into()
}

fn roster(own: u8, bytes: &[u8]) {
    let status = Status {
        protocol: PROTOCOL,
        process: 1,
        name: pick(&NAMES, own),
        ..Status::default()
    };
    let coordinator = if status.name.starts_with("node") { "node1" } else { "master" };
    let (mut roster, mut now) = (Roster::new(status, coordinator), Duration::ZERO);
    for event in events(bytes) {
        match event {
            RosterEvent::Status(mut status, name, flags) => {
                let flag = |(flag, value)| (pick(&FLAGS, flag), pick(&VALUES, value));
                status.name += &pick(&NAMES, name);
                status.given.extend(BTreeMap::from_iter(flags.into_iter().map(flag)));
                roster.handle_status(status, now);
            }
            RosterEvent::Wait(tens) => now += Duration::from_millis(10) * tens.into(),
            RosterEvent::Begin if roster.own.state == State::Joining => roster.begin(7),
            RosterEvent::Begin => {}
        }
        roster.handle_time(now);
        roster.waits_for();
        roster.is_awaited(now);
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [kind, choice, bytes @ ..] = input else {
        return;
    };
    match kind % 8 {
        0 => cdr::<Frame>(bytes),
        1 => cdr::<Receipt>(bytes),
        2 => cdr::<Status>(bytes),
        3 => cdr::<Parcel>(bytes),
        4 => messages(bytes),
        5 => link(*choice, bytes),
        6 => datagram(*choice, bytes),
        _ => roster(*choice, bytes),
    }
});
