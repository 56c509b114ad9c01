//! Rings whose nodes are started one by one.

#[cfg(unix)]
mod guests;

use std::time::Duration;

use fmi_os::local::Claim;

use crate::common::{
    Ended, Folder, NODE, Running, assert_heights, column, eventually, free_domain,
};

pub const TRANSPORTS: [&str; 3] = ["dds", "shm", "hla"];
/// Flags for a run that goes on until it is ended, and leaves the cores to other tests.
pub const ENDLESS: &str = "--real-time --step-size 0.02 --stop-time 1000";

/// A folder, and a domain of its own.
pub struct Ring {
    pub folder: Folder,
    pub domain: u16,
    pub transport: &'static str,
    /// Whether it is private, and kept apart from other tests by a prefix.
    is_private: bool,
    _claim: Claim,
}

impl Ring {
    pub fn new(transport: &'static str) -> Ring {
        let (domain, _claim) = free_domain();
        let folder = Folder::with(&["bouncingBall", "faulty", "gain", "load"]);
        Ring {
            folder,
            domain,
            transport,
            is_private: false,
            _claim,
        }
    }

    pub fn node(&self, fmu: &str, rank: usize, flags: &str) -> Running {
        let Ring {
            domain, transport, ..
        } = self;
        let apart = match (self.is_private, flags.contains("--name-prefix")) {
            (true, false) => format!("--name-prefix ring{domain}"),
            (true, true) => String::new(),
            (false, _) => format!("--domain {domain}"),
        };
        let common = format!("--rank {rank} --transport {transport} {apart}");
        self.folder
            .start(NODE, &format!("--fmu {fmu}.fmu {common} {flags}"))
    }

    pub fn ball(&self, rank: usize, flags: &str) -> Running {
        self.node("bouncingBall", rank, flags)
    }

    /// Rank 1 alone is given the size and the flags.
    pub fn balls(&self, nodes: usize, flags: &str) -> Vec<Running> {
        let first = self.ball(1, &format!("--nodes {nodes} {flags}"));
        [first]
            .into_iter()
            .chain((2..=nodes).map(|rank| self.ball(rank, "")))
            .collect()
    }

    /// The result of the same ring, launched whole.
    pub fn launched(&self, flags: &str) -> String {
        self.folder
            .master(&format!("ring --transport shm {flags}"))
            .ok()
    }
}

fn on_every_transport(test: impl Fn(Ring)) {
    for transport in TRANSPORTS {
        eprintln!("over {transport}");
        test(Ring::new(transport));
    }
    eprintln!("over dds, in private");
    test(Ring {
        is_private: true,
        ..Ring::new("dds")
    });
}

/// The nodes' own columns side by side, after every node has succeeded.
#[track_caller]
pub fn joined(nodes: impl IntoIterator<Item = Running>) -> String {
    let mut rows: Vec<String> = Vec::new();
    for result in nodes.into_iter().map(|node| node.wait().ok()) {
        if rows.is_empty() {
            rows.extend(result.lines().map(String::from));
            continue;
        }
        assert_eq!(result.lines().count(), rows.len());
        for (row, line) in rows.iter_mut().zip(result.lines()) {
            *row += &line[line.find(',').unwrap()..];
        }
    }
    rows.join("\n") + "\n"
}

pub fn await_words(node: &Running, words: &str) {
    eventually(words, || node.stderr().contains(words).then_some(()));
}

pub fn await_rows(node: &Running, rows: usize) {
    eventually("rows", || {
        (node.stdout().lines().count() > rows).then_some(())
    });
}

#[test]
fn nodes_start_in_any_order_say_whom_they_await_and_learn_the_flags() {
    on_every_transport(|ring| {
        let third = ring.ball(3, "");
        await_words(
            &third,
            "node3 (rank 3) is waiting for node1 (rank 1), and the size of the ring",
        );
        let first = ring.ball(1, "--start-value node2.e=0.9");
        await_words(&first, "is waiting for the size of the ring");
        let fourth = ring.ball(4, "--nodes 4 --stop-time 2");
        await_words(&first, "is waiting for node2 (rank 2)");
        await_words(&third, "is waiting for node2 (rank 2)");
        let second = ring.ball(2, "--step-size 0.05 --open --stop-time 2.0");
        assert_eq!(
            joined([first, second, third, fourth]),
            ring.launched(
                "--nodes 4 --stop-time 2 --step-size 0.05 --open --start-value node2.e=0.9"
            )
        );
    });
}

#[test]
fn seven_nodes_give_the_reference_heights() {
    on_every_transport(|ring| assert_heights(&joined(ring.balls(7, "")), "ring-7"));
}

#[test]
fn many_nodes_find_each_other_without_multicast() {
    on_every_transport(|ring| {
        // More than rustdds announces itself to, and few enough for a build that is not optimized.
        let nodes = if ring.transport == "dds" && !ring.is_private {
            14
        } else {
            20
        };
        assert_eq!(
            joined(ring.balls(nodes, "")),
            ring.launched(&format!("--nodes {nodes}"))
        );
    });
}

#[test]
fn one_node_is_a_ring() {
    on_every_transport(|ring| assert_heights(&joined(ring.balls(1, "")), "ball"));
}

#[test]
fn a_disagreement_names_both_sides() {
    on_every_transport(|ring| {
        for (flag, one, other) in [("--nodes", "3", "4"), ("--step-size", "0.1", "0.25")] {
            let nodes = [
                ring.ball(1, &format!("{flag} {one}")),
                ring.ball(2, &format!("{flag} {other}")),
            ];
            let sides = [
                format!("node1 (rank 1) has {flag} {one}"),
                format!("node2 (rank 2) has {flag} {other}"),
            ];
            for node in nodes {
                assert_eq!(node.wait().expect(2, &[&sides[0], &sides[1]]).stdout, "");
            }
        }
    });
}

#[test]
fn nodes_on_shm_and_on_hla_name_the_difference() {
    let mut ring = Ring::new("shm");
    let first = ring.ball(1, "--nodes 2");
    ring.transport = "hla";
    for node in [ring.ball(2, ""), first] {
        node.wait()
            .expect(2, &["--transport shm", "--transport hla"]);
    }
}

#[test]
fn a_mistake_that_shows_only_in_the_whole_ring_ends_every_node() {
    on_every_transport(|ring| {
        for (flags, cause) in [
            ("--start-value node2.spin=1", "spin"),
            ("--start-value node9.e=1", "node9"),
        ] {
            for node in ring.balls(2, flags) {
                node.wait().expect(2, &[cause]);
            }
        }
    });
}

#[test]
fn a_rank_past_the_end_is_refused_and_the_ring_forms_without_it() {
    on_every_transport(|ring| {
        ring.ball(4, "--nodes 3")
            .wait()
            .expect(2, &["rank 4 is past the end of a ring of 3"]);
        let first = ring.ball(1, "--nodes 2");
        ring.ball(3, "")
            .wait()
            .expect(2, &["node3 (rank 3) is past the end", "--nodes 2"]);
        assert_heights(&joined([first, ring.ball(2, "")]), "ring-2");
    });
}

#[test]
fn a_rank_used_twice_is_refused() {
    on_every_transport(|ring| {
        let holder = ring.ball(2, "--nodes 3");
        await_words(&holder, "is waiting");
        ring.ball(2, "")
            .wait()
            .expect(2, &["node2 (rank 2) is used twice"]);
    });
}

#[test]
fn a_running_ring_turns_newcomers_away_and_goes_on() {
    on_every_transport(|ring| {
        let nodes = ring.balls(2, ENDLESS);
        await_rows(&nodes[1], 2);
        for (rank, cause) in [(1, "used twice"), (2, "used twice"), (3, "past the end")] {
            let name = format!("node{rank} (rank {rank})");
            ring.ball(rank, "").wait().expect(2, &[&name, cause]);
        }
        await_rows(&nodes[1], nodes[1].stdout().lines().count() + 10);
        ring.folder.master("ctl stop").ok();
        let whole = ring.launched("--nodes 2 --step-size 0.02 --stop-time 200");
        for (node, name) in nodes.into_iter().zip(["node1.h", "node2.h"]) {
            let Ended { stdout, .. } = node.wait().expect(0, &["stopped on command"]);
            assert!(column(&whole, name).starts_with(&column(&stdout, name)));
        }
    });
}

#[test]
fn a_node_gives_up_after_the_timeout_and_can_be_started_again() {
    on_every_transport(|ring| {
        let first = ring.ball(1, "--nodes 3");
        let gave_up = ring.ball(2, "--timeout 1.5 --nodes 3").wait();
        gave_up.expect(
            1,
            &[
                "node2 (rank 2) gave up after 1.5 s",
                "node3 (rank 3)",
                "--timeout",
            ],
        );
        assert_heights(
            &joined([first, ring.ball(2, ""), ring.ball(3, "")]),
            "ring-3",
        );
    });
}

#[test]
fn ranks_run_different_fmus_through_real_inputs() {
    on_every_transport(|ring| {
        let result = joined([
            ring.ball(1, "--nodes 3 --open"),
            ring.node("gain", 2, "--start-value k=2 --start-value b=1"),
            ring.node("faulty", 3, ""),
        ]);
        let [times, h, gained, shifted] =
            ["time", "node1.h", "node2.y", "node3.y"].map(|name| column(&result, name));
        assert_eq!(h, column(&ring.launched("--nodes 1 --open"), "node1.h"));
        for row in 0..times.len() {
            assert_eq!(gained[row], 2.0 * h[row] + 1.0);
            assert!((shifted[row] - gained[row] - times[row]).abs() < 1e-12);
        }
    });
}

#[test]
fn two_rings_are_kept_apart_by_a_prefix() {
    on_every_transport(|ring| {
        let start = |nodes: usize, prefix: &str| {
            let flags = format!("--nodes {nodes} --name-prefix {prefix}");
            Vec::from_iter((1..=nodes).map(|rank| ring.ball(rank, &flags)))
        };
        let (two, three) = (start(2, "two"), start(3, "three"));
        assert_heights(&joined(two), "ring-2");
        assert_heights(&joined(three), "ring-3");
    });
}

#[test]
fn each_rank_may_start_its_next_run_as_soon_as_it_has_ended() {
    on_every_transport(|ring| {
        std::thread::scope(|scope| {
            for rank in 1..=3 {
                let ring = &ring;
                scope.spawn(move || {
                    for _ in 0..4 {
                        assert_heights(&ring.ball(rank, "--nodes 3").wait().ok(), "ring-3");
                    }
                });
            }
        });
    });
}

#[test]
fn real_time_given_on_one_node_paces_them_all() {
    on_every_transport(|ring| {
        let began = std::time::Instant::now();
        let nodes = [
            ring.ball(1, "--nodes 3"),
            ring.ball(2, "--real-time=8"),
            ring.ball(3, ""),
        ];
        nodes
            .iter()
            .for_each(|node| await_words(node, " in 100 steps; lateness"));
        assert!(began.elapsed() >= Duration::from_millis(1250));
        assert_heights(&joined(nodes), "ring-3");
    });
}

#[cfg(unix)]
#[test]
fn a_ring_in_a_domain_goes_on_after_it_was_suspended() {
    use rustix::process::Signal;

    let ring = Ring::new("dds");
    let nodes = ring.balls(3, "--real-time=3");
    await_rows(&nodes[2], 3);
    for signal in [Signal::STOP, Signal::CONT] {
        nodes.iter().for_each(|node| node.signal(signal));
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_heights(&joined(nodes), "ring-3");
}
