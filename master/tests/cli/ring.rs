//! `fmi-master ring`.

use crate::common::{Folder, MASTER, assert_heights, column};

/// A ball's height after its first step of 0.1 s from rest, in ten Euler substeps.
fn first_height(start: f64, gravity: f64) -> f64 {
    start - gravity * 0.0045
}

#[test]
fn every_transport_gives_the_reference_heights_in_the_same_bytes() {
    let folder = Folder::with(&["bouncingBall"]);
    let alone = folder.master("run bouncingBall.fmu").ok();
    assert_heights(&alone.replace(",h", ",node1.h"), "ball");
    for (shape, nodes) in [
        ("ring", 2),
        ("ring", 3),
        ("ring", 5),
        ("ring", 7),
        ("chain", 3),
        ("chain", 7),
    ] {
        let open = if shape == "chain" { "--open" } else { "" };
        let [shm, dds, hla] = ["shm", "dds", "hla"].map(|transport| {
            folder
                .master(&format!(
                    "ring --nodes {nodes} {open} --transport {transport}"
                ))
                .ok()
        });
        assert_eq!(shm.lines().next().unwrap().split(',').count(), nodes + 1);
        assert_heights(&shm, &format!("{shape}-{nodes}"));
        assert!(shm == dds && shm == hla, "{shape}-{nodes}");
    }
}

#[test]
fn the_default_is_three_balls_over_dds() {
    let ended = Folder::with(&[])
        .master("ring")
        .expect(0, &["3 models in 3 nodes over dds"]);
    assert_heights(&ended.stdout, "ring-3");
}

#[test]
fn the_window_changes_no_result() {
    let folder = Folder::with(&[]);
    let chain = "ring --open --nodes 4 --step-size 0.01";
    let expected = folder.master(&format!("{chain} --transport shm")).ok();
    for (transport, window) in [
        ("shm", 1),
        ("shm", 3),
        ("dds", 1),
        ("dds", 17),
        ("hla", 2),
        ("hla", 100_000),
    ] {
        let result = folder
            .master(&format!(
                "{chain} --transport {transport} --window {window}"
            ))
            .ok();
        assert!(result == expected, "{transport}, window {window}");
    }
}

#[test]
fn the_one_real_input_and_output_are_found_and_others_can_be_chosen() {
    let folder = Folder::with(&["gain", "mixer"]);
    let ring = "ring --transport shm --stop-time 0.2";
    assert_eq!(
        folder
            .master(&format!(
                "{ring} --fmu gain.fmu --open --start-value k=2 --start-value node1.u=1.5"
            ))
            .ok(),
        "time,node1.y,node2.y,node3.y\n0,3,6,12\n0.1,3,6,12\n0.2,3,6,12\n"
    );
    // sum = 3 sum + received + 1, from a sum of 1.
    assert_eq!(
        folder
            .master(&format!(
                "{ring} --fmu mixer.fmu --nodes 2 --send integer --receive integer2"
            ))
            .ok(),
        "time,node1.integer,node2.integer\n0,1,1\n0.1,5,9\n0.2,25,53\n"
    );
}

#[test]
fn a_start_value_reaches_every_rank_or_one() {
    let flags = "--open --nodes 2 --stop-time 0.1 --start-value g=1 --start-value node2.g=4 --start-value node1.h=5";
    let result = Folder::with(&[])
        .master(&format!("ring --transport shm {flags}"))
        .ok();
    let [first, second] = ["node1.h", "node2.h"].map(|name| column(&result, name));
    assert_eq!([first[0], second[0]], [5.0, 1.0]);
    assert!((first[1] - first_height(5.0, 1.0)).abs() < 1e-12);
    assert!((second[1] - first_height(first[1], 4.0)).abs() < 1e-12);
}

#[test]
fn a_ball_whose_height_is_local_needs_no_flag() {
    let folder = Folder::with(&[]);
    folder.write(
        "local.fmu",
        fmus::parts("bouncingBall")
            .replace(r#"causality="output""#, r#"causality="local""#)
            .zip(),
    );
    assert_heights(&folder.master("ring --fmu local.fmu").ok(), "ring-3");
    let alone = folder.master("run local.fmu").ok();
    assert!(alone.starts_with("time,h,v\n"), "its states are recorded");
}

#[test]
fn bad_input_gets_its_cause_its_remedy_and_status_2() {
    let folder = Folder::with(&["plant", "gain"]);
    let ball = || fmus::parts("bouncingBall");
    let version = |version: &str| {
        ball().replace(r#"fmiVersion="2.0""#, &format!(r#"fmiVersion="{version}""#))
    };
    let mut windows = ball();
    windows.files[0].0 = "binaries/win32/bouncingBall.dll".into();
    folder.write("windows.fmu", windows.zip());
    folder.write("cut.fmu", &ball().zip()[..2000]);
    folder.write("four.fmu", version("4.0").zip());
    folder.write("result.csv", "kept");
    for (flags, phrases) in [
        ("--fmu missing.fmu", ["missing.fmu", "check the path"]),
        ("--fmu cut.fmu", ["cut.fmu", "again"]),
        ("--fmu windows.fmu", ["win32", "binary: binaries/"]),
        ("--fmu four.fmu", ["FMI 4.0", "1.0, 2.0 and 3.0"]),
        ("--interface-type me", ["no Model Exchange", "leave out"]),
        ("--send height", ["`height`", "its real outputs: h"]),
        ("--receive height", ["`height`", "--receive"]),
        ("--fmu plant.fmu", ["--send", "x, v"]),
        (
            "--fmu plant.fmu --send x",
            ["dimensions", "--send and --receive"],
        ),
        (
            "--fmu gain.fmu --receive y",
            ["calculates it", "an input or a state"],
        ),
        ("--send g --receive g", ["is fixed", "--send and --receive"]),
        ("--start-value node2.ee=1", ["`ee`", "node2.e"]),
        ("--output-variable height", ["`height`", "node1"]),
        ("--nodes 0", ["--nodes", "count from 1"]),
        ("--step-size 0", ["--step-size", "positive"]),
        ("--stop-time -1", ["before the start", "--stop-time"]),
        ("--domain 233", ["--domain", "0 to 232"]),
    ] {
        println!("{flags}");
        folder
            .master(&format!("ring {flags} --output-file result.csv"))
            .expect(2, &phrases);
        assert_eq!(folder.read("result.csv"), "kept");
    }
}

#[test]
fn rings_that_start_at_once_keep_apart() {
    let folder = Folder::with(&[]);
    for transport in ["dds", "shm", "hla"] {
        let start = |nodes| {
            (
                nodes,
                folder.start(
                    MASTER,
                    &format!("ring --nodes {nodes} --transport {transport} --real-time=25"),
                ),
            )
        };
        for (nodes, ring) in [2, 3].map(start) {
            assert_heights(&ring.wait().ok(), &format!("ring-{nodes}"));
        }
    }
}

#[test]
fn a_ring_may_have_more_nodes_than_a_dds_domain_has_places() {
    for (nodes, transport) in [(256, "shm"), (125, "dds")] {
        let ring = format!("ring --nodes {nodes} --transport {transport}");
        let result = Folder::with(&[])
            .master(&format!("{ring} --start-value h=100 --stop-time 0.1"))
            .ok();
        let mut height = 100.0;
        for rank in 1..=nodes {
            height = first_height(height, 9.81);
            assert!((column(&result, &format!("node{rank}.h"))[1] - height).abs() < 1e-10);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_ring_goes_on_after_its_terminal_has_suspended_it() {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::CommandExt;

    let folder = Folder::with(&[]);
    for transport in ["dds", "shm", "hla"] {
        let ring = format!("ring --transport {transport} --real-time=10");
        let mut command = folder.command(MASTER, &ring);
        command.process_group(0);
        let run = folder.spawn(command);
        crate::common::eventually("a few rows", || run.stdout().lines().nth(3).map(drop));
        for signal in [Signal::STOP, Signal::CONT] {
            kill_process_group(Pid::from_child(&run.child), signal).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        assert_heights(&run.wait().ok(), "ring-3");
    }
}
