//! What is done to a run from outside.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{Place, Scene, assert_nothing_is_left, everywhere, processes, rows_kept};
use crate::by_hand::{TRANSPORTS, await_rows};
use crate::common::{Ended, Folder, MASTER, Running, eventually};

/// The loop's values grow slowly enough for this many steps.
const EXPERIMENT: &str = "--step-size 0.05 --stop-time 60";

impl Scene {
    /// Starts a run in real time, and returns once it is under way.
    fn under_way(&self) -> Vec<Running> {
        let programs = self.start(&format!("{EXPERIMENT} --real-time"), "");
        await_rows(&programs[0], 4);
        programs
    }

    fn signal(&self, role: &str, signal: Signal) {
        let (id, _) = processes(&self.ring.folder)
            .into_iter()
            .find(|(_, command)| command.contains(role))
            .unwrap();
        kill_process(Pid::from_raw(id).unwrap(), signal).unwrap();
    }

    /// The name of a thread of the process that hosts the faulty model.
    fn host(&self) -> &'static str {
        match self.place {
            Place::AmongLightModels | Place::AmongHeavyModels => "thread=shared",
            Place::ByHand(_) => "thread=node2",
            _ => "thread=rig",
        }
    }

    #[track_caller]
    fn assert_rows(&self, position: usize, ended: &Ended) {
        if self.records(position) {
            let seconds = ended.stdout.lines().count() / 20 + 1;
            assert!(
                rows_kept(
                    ended,
                    &self.whole(&format!("--step-size 0.05 --stop-time {seconds}"))
                ) >= 3
            );
        }
    }
}

everywhere!(a_killed_or_frozen_node_is_named);
fn a_killed_or_frozen_node_is_named(scene: Scene) {
    let who = if scene.host().ends_with("shared") {
        "node \"shared\""
    } else {
        scene.who()
    };
    for (signal, cause) in [
        (Signal::KILL, "its process was killed by SIGKILL"),
        (Signal::STOP, "its process was frozen"),
    ] {
        let programs = scene.under_way();
        scene.signal(scene.host(), signal);
        for (position, program) in programs.into_iter().enumerate() {
            scene.assert_rows(
                position,
                &program.wait().expect(1, &[who, "stopped at t = ", cause]),
            );
        }
        assert_nothing_is_left(&scene.ring.folder);
    }
}

everywhere!(a_killed_or_frozen_supervisor_is_named:
    remote Remote, on_dds ByHand("dds"), on_shm ByHand("shm"), on_hla ByHand("hla"));
fn a_killed_or_frozen_supervisor_is_named(scene: Scene) {
    let who = if scene.place == Place::Remote {
        "node \"rig\""
    } else {
        "node2 (rank 2)"
    };
    for signal in [Signal::KILL, Signal::STOP] {
        let mut programs = scene.under_way();
        let victim = programs.remove(1);
        victim.signal(signal);
        for program in programs {
            scene.assert_rows(
                0,
                &program
                    .wait()
                    .expect(1, &[&format!("{who} has given"), "no sign of life"]),
            );
        }
        if signal == Signal::STOP {
            victim.signal(Signal::CONT);
            victim.wait().expect(1, &["no sign of life"]);
        }
        assert_nothing_is_left(&scene.ring.folder);
    }
}

everywhere!(a_killed_master_leaves_nothing);
fn a_killed_master_leaves_nothing(scene: Scene) {
    let mut programs = scene.under_way().into_iter();
    let lead = programs.next().unwrap();
    lead.signal(Signal::KILL);
    scene.assert_rows(0, &lead.wait());
    for follower in programs {
        follower.wait().expect(1, &[]);
    }
    assert_nothing_is_left(&scene.ring.folder);
}

everywhere!(an_interrupt_stops_every_node_and_flushes);
fn an_interrupt_stops_every_node_and_flushes(scene: Scene) {
    for (signal, last) in [(Signal::INT, false), (Signal::TERM, true)] {
        let programs = scene.under_way();
        let target = if last { programs.len() - 1 } else { 0 };
        programs[target].signal(signal);
        for (position, program) in programs.into_iter().enumerate() {
            let status = if position == target { 130 } else { 1 };
            scene.assert_rows(position, &program.wait().expect(status, &["interrupted"]));
        }
        assert_nothing_is_left(&scene.ring.folder);
    }
}

#[test]
fn a_signal_to_the_whole_process_group_is_an_interrupt() {
    let folder = Folder::with(&[]);
    let whole = folder
        .master("ring --transport shm --step-size 0.05 --stop-time 60")
        .ok();
    for (transport, signal) in TRANSPORTS
        .into_iter()
        .flat_map(|name| [(name, Signal::INT), (name, Signal::TERM)])
    {
        let mut command = folder.command(
            MASTER,
            &format!("ring --transport {transport} --real-time {EXPERIMENT}"),
        );
        command.process_group(0);
        let master = folder.spawn(command);
        await_rows(&master, 3);
        kill_process_group(Pid::from_child(&master.child), signal).unwrap();
        assert!(rows_kept(&master.wait().expect(130, &["interrupted"]), &whole) >= 3);
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn the_mock_rti_and_its_ambassadors_may_die_too() {
    let scene = Scene::new(Place::Launched("hla"));
    for role in ["--mock-rti", "--mock-ambassador"] {
        let master = scene.under_way().remove(0);
        scene.signal(role, Signal::KILL);
        scene.assert_rows(
            0,
            &master
                .wait()
                .expect(1, &["the connection to the mock RTI was lost"]),
        );
        assert_nothing_is_left(&scene.ring.folder);
    }
}

#[test]
fn the_mock_rti_and_its_ambassadors_may_freeze() {
    let scene = Scene::new(Place::Launched("hla"));
    for role in ["--mock-rti", "--mock-ambassador"] {
        let master = scene.under_way().remove(0);
        scene.signal(role, Signal::STOP);
        let phrases = ["stopped at t = ", "no longer reach it", "is frozen"];
        scene.assert_rows(0, &master.wait().expect(1, &phrases));
        assert_nothing_is_left(&scene.ring.folder);
    }
}

#[test]
fn a_node_that_dies_after_its_last_step_is_noticed() {
    let folder = Folder::with(&["faulty"]);
    let flags = "--start-value node2.fault=hang --start-value node2.at=0.9 --stop-time 1 --open";
    let master = folder.start(
        MASTER,
        &format!("ring --fmu faulty.fmu --nodes 2 --transport shm {flags}"),
    );
    await_rows(&master, 9);
    let (id, _) = processes(&folder)
        .into_iter()
        .find(|(_, command)| command.contains("=node1"))
        .unwrap();
    kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).unwrap();
    master
        .wait()
        .expect(1, &["node1 stopped", "SIGKILL", "10 rows"]);
}

everywhere!(a_full_disk_ends_the_run);
fn a_full_disk_ends_the_run(scene: Scene) {
    let programs = scene.start(
        &format!("{EXPERIMENT} --real-time --output-file /dev/full"),
        "",
    );
    for program in programs {
        program
            .wait()
            .expect(1, &["cannot write to /dev/full", "No space left"]);
    }
    assert_nothing_is_left(&scene.ring.folder);
}

#[test]
fn a_disk_that_fills_in_the_middle_of_a_row_keeps_whole_rows() {
    let folder = Folder::with(&[]);
    for transport in TRANSPORTS {
        let flags = format!(
            "ring --transport {transport} --real-time=20 --stop-time 1000 --output-file result.csv"
        );
        let master = folder.start(MASTER, &flags);
        // The shared memory counts as a file too, so the limit comes once that exists.
        eventually("a row", || {
            std::fs::read(folder.path("result.csv"))
                .ok()
                .filter(|rows| !rows.is_empty())
        });
        let limit = rustix::process::Rlimit {
            current: Some(3001),
            maximum: Some(3001),
        };
        let pid = Pid::from_child(&master.child);
        rustix::process::prlimit(Some(pid), rustix::process::Resource::Fsize, limit).unwrap();
        let mut ended = master.wait().expect(1, &["cannot write to result.csv"]);
        ended.stdout = folder.read("result.csv");
        assert!(
            rows_kept(
                &ended,
                &folder.master("ring --transport shm --stop-time 1000").ok()
            ) > 20
        );
        std::fs::remove_file(folder.path("result.csv")).unwrap();
    }
}

#[test]
fn a_closed_pipe_ends_the_run() {
    let folder = Folder::with(&[]);
    for transport in TRANSPORTS {
        let mut command = folder.command(
            MASTER,
            &format!("ring --transport {transport} --stop-time 1e7"),
        );
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let rows = BufReader::new(child.stdout.take().unwrap()).lines().take(3);
        assert_eq!(
            rows.map(Result::unwrap).last().unwrap().split(',').next(),
            Some("0.1")
        );
        let status = eventually("the master to end", || child.try_wait().unwrap());
        let stderr = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert_eq!(status.code(), Some(1));
        assert!(
            stderr.contains("cannot write to standard output"),
            "{stderr}"
        );
        assert_nothing_is_left(&folder);
    }
}
