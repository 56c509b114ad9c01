//! Other programs on a ring's topics: well-behaved ones written with Cyclone DDS, and faulty ones.

use std::path::Path;
use std::sync::Arc;

use fmi_master::by_hand::Peers;
use fmi_master::by_hand::status::{PROTOCOL, Status};
use fmi_node::transport::Notify;
use fmi_node::transport::dds::{Domain, Membership};
use fmi_node::transport::link::Frame;
use rustix::process::Signal;

use super::{ENDLESS, Ring, await_rows, joined};
use crate::common::{MASTER, Running, assert_heights, column, eventually, reference};

impl Ring {
    fn with_cyclone() -> Ring {
        let makefile = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/cyclone/Makefile");
        let ring = Ring::new("dds");
        let mut make = ring.folder.command("make", "-f");
        make.arg(makefile);
        ring.folder.spawn(make).wait().ok();
        ring
    }

    fn cyclone(&self, program: &str, number: usize) -> Running {
        let program = self.folder.path(program);
        let mut command = self.folder.command(
            program.to_str().unwrap(),
            &format!("{number} {}", self.domain),
        );
        command.env_remove("CYCLONEDDS_URI");
        self.folder.spawn(command)
    }

    fn membership(&self) -> Membership {
        Membership::new(Domain {
            id: self.domain,
            is_open: true,
            prefix: "fmi".into(),
            interface: None,
        })
    }
}

#[test]
#[ignore = "needs Cyclone DDS"]
fn a_cyclone_program_stands_in_for_a_node() {
    let ring = Ring::with_cyclone();
    let nodes = [
        ring.ball(1, "--nodes 3"),
        ring.cyclone("node", 2),
        ring.ball(3, ""),
    ];
    assert_heights(&joined(nodes), "ring-3");
    let nodes = [
        ring.ball(1, "--nodes 3 --open"),
        ring.cyclone("node", 2),
        ring.cyclone("node", 3),
    ];
    assert_heights(&joined(nodes), "chain-3");
}

#[test]
#[ignore = "needs Cyclone DDS"]
fn a_cyclone_node_and_the_ring_notice_each_others_end() {
    let ring = Ring::with_cyclone();
    let start = || {
        let nodes = [
            ring.ball(1, &format!("--nodes 2 {ENDLESS}")),
            ring.cyclone("node", 2),
        ];
        await_rows(&nodes[0], 3);
        nodes
    };
    let [coordinator, guest] = start();
    guest.signal(Signal::KILL);
    coordinator.wait().expect(
        1,
        &["node2 (rank 2) has given node1 (rank 1) no sign of life"],
    );
    let [coordinator, guest] = start();
    coordinator.signal(Signal::INT);
    guest.wait().expect(1, &["interrupted"]);
}

#[test]
#[ignore = "needs Cyclone DDS"]
fn a_cyclone_program_listens_to_the_heights() {
    let ring = Ring::with_cyclone();
    let listener = ring.cyclone("listen", 3);
    await_rows(&listener, 0);
    let flags = format!("ring --real-time=4 --domain {}", ring.domain);
    ring.folder.start(MASTER, &flags).wait().ok();
    let heard = eventually("the last heights", || {
        Some(listener.stdout())
            .filter(|heard| heard.matches(",100,").count() == 3 && heard.ends_with('\n'))
    });
    let [ranks, steps, heights] = ["rank", "step", "height"].map(|name| column(&heard, name));
    let expected = [1, 2, 3].map(|rank| column(&reference("ring-3"), &format!("node{rank}.h")));
    for ((rank, step), height) in ranks.into_iter().zip(steps).zip(&heights) {
        assert!((height - expected[rank as usize - 1][step as usize]).abs() <= 1e-12);
    }
    assert!(heights.len() > 100, "{heard}");
}

#[test]
#[ignore = "needs Cyclone DDS"]
fn a_cyclone_program_that_is_already_listening_hears_a_run_of_a_few_milliseconds() {
    let ring = Ring::with_cyclone();
    let listener = ring.cyclone("listen", 3);
    await_rows(&listener, 0);
    let flags = format!("ring --stop-time 1 --domain {}", ring.domain);
    ring.folder.start(MASTER, &flags).wait().ok();
    await_rows(&listener, 3 * 11);
}

#[test]
fn malformed_foreign_and_repeated_samples_never_move_a_step() {
    let ring = Ring::new("dds");
    let participant = ring.membership().participant().unwrap();
    let notify: Notify = Arc::new(|| {});
    let reader = participant.reader::<Frame>("1", "Sample", &notify).unwrap();
    let writer = participant.writer::<Frame>("1", "Sample").unwrap();
    let [truncated, no_status] = [("1", "Sample"), ("status", "Status")]
        .map(|(topic, type_name)| participant.writer::<u32>(topic, type_name).unwrap());
    let no_receipt = participant.writer::<u8>("1_receipts", "Receipt").unwrap();

    let mut nodes = ring.balls(2, "--real-time=4");
    let mut seen: Vec<Frame> = Vec::new();
    eventually("the ring to end", || {
        let before = seen.len();
        reader.take(|frame, _| {
            let is_new = seen
                .last()
                .is_none_or(|last| frame.sequence > last.sequence);
            seen.extend(is_new.then_some(frame));
        });
        // Rank 1 steps again only after rank 2 has used its sample, so the last but one is late.
        if let [.., late, latest] = &seen[..]
            && seen.len() > before
            && late.sequence > 1
        {
            let values = vec![99.0];
            let next = Frame {
                sequence: latest.sequence + 1,
                step: latest.step + 1,
                values: values.clone(),
                ..latest.clone()
            };
            for frame in [
                latest.clone(),
                Frame {
                    values,
                    ..late.clone()
                },
                Frame {
                    run: next.run ^ 1,
                    ..next.clone()
                },
                Frame {
                    step: 0,
                    ..next.clone()
                },
                Frame {
                    values: Vec::new(),
                    ..next.clone()
                },
                Frame {
                    sequence: u64::MAX,
                    ..next
                },
            ] {
                writer.write(frame);
            }
            truncated.write(7);
            no_status.write(7);
            no_receipt.write(7);
        }
        nodes[0].child.try_wait().unwrap()
    });
    for (node, name) in nodes.into_iter().zip(["node1", "node2"]) {
        let dropped = format!("{name}: dropped");
        let ended = node.wait().expect(
            0,
            &[
                &dropped,
                "malformed, repeated or foreign datagrams",
                "malformed control messages",
            ],
        );
        assert_heights(&ended.stdout, "ring-2");
    }
}

#[test]
fn another_protocol_version_or_release_is_named() {
    let ring = Ring::new("dds");
    let other = |name: &str| Status {
        protocol: PROTOCOL + 1,
        process: 1,
        name: name.into(),
        ..Status::default()
    };
    let versions = format!("speaks protocol version {}, but", PROTOCOL + 1);
    let peer = Peers::join(other("node2"), "node1", &ring.membership(), true).unwrap();
    ring.ball(1, "--nodes 2")
        .wait()
        .expect(2, &["node2 (rank 2)", &versions]);
    peer.announce(|roster| roster.own.protocol = PROTOCOL);
    ring.ball(1, "--nodes 2")
        .wait()
        .expect(2, &["node2 (rank 2) is of release 0.1.0, but"]);
    ring.folder
        .write("system.toml", "[models.a]\nfmu = 'gain.fmu'\nnode = 'rig'");
    peer.announce(|roster| roster.own = other("rig"));
    let flags = format!("run system.toml --remote rig --domain {}", ring.domain);
    ring.folder.master(&flags).expect(
        2,
        &[
            "node \"rig\"",
            &versions,
            &format!("the master speaks protocol version {PROTOCOL}"),
        ],
    );
}
