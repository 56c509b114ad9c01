//! What a run puts on the wire, and what it does with datagrams that are not its own.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, UdpSocket};

use fmi_node::transport::dds::rtps::{self, Envelope};
use fmi_node::transport::link::Frame;
use rustix::process::Signal;

use super::Lab;
use crate::by_hand::{await_rows, await_words};
use crate::common::{Folder, MASTER, NODE, Running, assert_heights, eventually};

impl Lab {
    /// Captures the first host's loopback in `capture.pcap`, until [`Lab::decode`].
    fn capture(&self) -> Running {
        let capture = self.start_with(0, "dumpcap", "-i lo -f udp -w capture.pcap");
        await_words(&capture, "File: ");
        capture
    }

    /// One field of each packet that tshark finds to match the filter.
    fn decode(&self, filter: &str, field: &str) -> Vec<String> {
        let arguments = format!("-n -r capture.pcap -Y '{filter}' -T fields -e {field}");
        let decoded = self.folder.start("tshark", &arguments).wait();
        decoded.stdout.lines().map(String::from).collect()
    }

    /// The ports of the first host's sockets: those that are connected, or the others.
    fn ports(&self, connected: bool) -> Vec<u16> {
        let sockets = self.network.hosts[0].shell("ss --no-header --all --numeric --udp");
        let port = |line: &str| {
            line.split_whitespace()
                .nth(3)?
                .rsplit(':')
                .next()?
                .parse()
                .ok()
        };
        let lines = sockets
            .lines()
            .filter(|line| line.starts_with("ESTAB") == connected);
        lines.filter_map(port).collect()
    }
}

/// The topics that tshark gives the samples of a ring, in which it must find no flaw.
fn captured_topics(flags: &str) -> BTreeSet<String> {
    let lab = Lab::new(1);
    let capture = lab.capture();
    let ring = format!("ring --transport dds --real-time=20 {flags}");
    assert_heights(&lab.start_with(0, MASTER, &ring).wait().ok(), "ring-3");
    let of_writers = "rtps.sm.id == 0x15 && rtps.sm.wrEntityId.entityKind == 3";
    eventually("the capture", || {
        (lab.decode(of_writers, "_ws.col.Info").len() > 300).then_some(())
    });
    capture.signal(Signal::INT);
    capture.wait().ok();
    assert_eq!(
        lab.decode("!rtps || _ws.expert || _ws.malformed", "frame.number"),
        [""; 0]
    );
    let summaries = lab.decode(of_writers, "_ws.col.Info");
    let topics = summaries.iter().filter_map(|it| it.rsplit(' ').next());
    topics.map(String::from).collect()
}

#[test]
#[ignore = "needs root, iproute2 and tshark"]
fn tshark_knows_the_topic_of_every_sample_and_finds_no_flaw() {
    let topics = (1..=3).flat_map(|rank| ["", "_receipts"].map(|end| format!("fmi_{rank}{end}")));
    let topics = BTreeSet::from_iter(topics);
    for flags in ["", "--domain 3"] {
        // No step waits for the announcements, so on an overloaded machine they can miss a run.
        let mut seen = captured_topics(flags);
        for _ in 0..2 {
            if seen != topics {
                seen = captured_topics(flags);
            }
        }
        assert_eq!(seen, topics);
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn stray_datagrams_are_dropped_and_counted_and_a_private_participant_hears_none() {
    let lab = Lab::new(1);
    let master = lab.start_with(0, MASTER, "ring --transport dds --real-time=4");
    await_rows(&master, 2);
    let of_another_run = |reader: u8| {
        let (mut message, values) = (Vec::new(), vec![99.0]);
        let envelope = Envelope {
            writer: Default::default(),
            reader: [0, 0, reader, 4],
            number: 50,
        };
        envelope.write(
            &mut message,
            &Frame {
                run: 1,
                sequence: 50,
                step: 49,
                values,
                text: Vec::new(),
            },
        );
        message
    };
    let mut strays = Vec::from_iter((0..16).map(of_another_run));
    strays.extend([
        b"?".to_vec(),
        b"RTPS".to_vec(),
        of_another_run(1)[..60].to_vec(),
    ]);
    let (open, connected) = (lab.ports(false), lab.ports(true));
    lab.network.hosts[0].within(|| {
        for port in open.iter().chain(&connected) {
            let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
            socket.connect((Ipv4Addr::LOCALHOST, *port)).unwrap();
            let is_refused = strays.iter().any(|stray| socket.send(stray).is_err());
            assert_eq!(is_refused, connected.contains(port));
        }
    });
    // The three nodes, and the socket that the participant only sends with.
    assert_eq!(open.len(), 4);
    let counts =
        [1, 2, 3].map(|rank| format!("node{rank}: dropped 19 malformed, repeated or foreign"));
    let ended = master
        .wait()
        .expect(0, &counts.each_ref().map(String::as_str));
    assert_heights(&ended.stdout, "ring-3");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn only_the_lost_parts_of_large_samples_are_sent_again() {
    let lab = Lab::new(2);
    lab.use_wide_samples(1000);
    // With packets of one part each, it is parts that are lost, and not whole bursts.
    lab.network.hosts[0].shell("ip link set eth0 gso_max_segs 1");
    lab.network.hosts[1].drop_packets("udp dport 7402 numgen inc mod 10 == 5");
    let heard = lab.overhear(|| lab.assert_system("--stop-time 2"));
    let frames = heard
        .iter()
        .flat_map(|packet| rtps::parse(&packet[28..]).flatten());
    let parts = frames.filter_map(|data| Some((data.envelope.number, data.sample::<Frame>()?)));
    let parts = parts.filter(|(_, frame)| frame.values.len() > 100);
    let sent = BTreeSet::from_iter(parts.map(|(number, frame)| (frame.sequence, number)));
    let distinct = BTreeSet::from_iter(sent.iter().map(|(sequence, _)| sequence)).len();
    assert!(
        distinct >= 140 && (distinct + 14..2 * distinct).contains(&sent.len()),
        "{} of {distinct}",
        sent.len()
    );
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn the_last_domain_works_until_its_ports_would_wrap() {
    let lab = Lab::new(1);
    let ring = |domain: u16| {
        lab.start_with(0, MASTER, &format!("ring --domain {domain}"))
            .wait()
    };
    ring(233).expect(2, &["domains 0 to 232"]);
    let take = |index: u16| UdpSocket::bind((Ipv4Addr::LOCALHOST, 65410 + 2 * index)).unwrap();
    let mut taken = lab.network.hosts[0].within(|| Vec::from_iter((0..63).map(take)));
    ring(232).expect(2, &["domain 232 has ports for 63 participants"]);
    taken.pop();
    assert_heights(&ring(232).ok(), "ring-3");
}

#[test]
#[ignore = "needs nm"]
fn the_programs_stand_in_for_nothing_of_libc() {
    for program in [MASTER, NODE] {
        let symbols = Folder::with(&[])
            .start("nm", &format!("--dynamic {program}"))
            .wait()
            .ok();
        for name in ["bind", "epoll_wait"] {
            assert!(symbols.contains(&format!(" U {name}@")), "{name}");
        }
    }
}
