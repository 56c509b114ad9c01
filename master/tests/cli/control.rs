//! `fmi-master ctl`, and replaying its log.

use crate::common::{Folder, MASTER, Running, column, eventually};
use crate::run::system;

/// The time in a reply such as `pause at t = 0.3 s`.
fn time_in(reply: &str) -> f64 {
    let (_, rest) = reply
        .split_once("t = ")
        .unwrap_or_else(|| panic!("no time in: {reply}"));
    rest.split(' ').next().unwrap().parse().unwrap()
}

fn ctl(folder: &Folder, command: &str) -> String {
    folder.master(&format!("ctl {command}")).ok()
}

fn wait_until_past(folder: &Folder, time: f64, selector: &str) {
    eventually("the run to go on", || {
        let ended = folder.master(&format!("ctl status {selector}"));
        (ended.status == Some(0) && time_in(&ended.stdout) > time).then_some(())
    });
}

fn start(folder: &Folder, arguments: &str) -> Running {
    let run = folder.start(MASTER, arguments);
    wait_until_past(folder, 0.0, &format!("--pid {}", run.child.id()));
    run
}

#[test]
fn each_command_takes_effect_at_the_time_that_it_logs() {
    let folder = Folder::with(&["gain"]);
    let run = start(
        &folder,
        "run gain.fmu --real-time --step-size 0.01 --stop-time 1000 --output-file out.csv",
    );
    assert!(ctl(&folder, "status").starts_with("running"));
    let paused = time_in(&ctl(&folder, "pause"));
    let changed = time_in(&ctl(&folder, "set u=1.5"));
    assert_eq!(changed, paused);
    std::thread::sleep(std::time::Duration::from_millis(100));
    let status = ctl(&folder, "status");
    assert!(
        status.starts_with("paused") && time_in(&status) == changed,
        "{status}"
    );
    ctl(&folder, "resume");
    wait_until_past(&folder, changed, "");
    ctl(&folder, "stop");
    run.wait()
        .expect(0, &["stopped on command", "--replay out.commands.csv"]);

    let result = folder.read("out.csv");
    let times = column(&result, "time");
    assert_eq!(
        column(&result, "y"),
        Vec::from_iter(
            times
                .iter()
                .map(|&time| if time > changed { 1.5 } else { 0.0 })
        )
    );
    let stopped = times[times.len() - 1];
    assert_eq!(
        folder.read("out.commands.csv"),
        format!(
            "time,command,name,value\n{paused},pause,,\n{changed},set,u,1.5\n{changed},resume,,\n{stopped},stop,,\n"
        )
    );
}

#[test]
fn a_log_repeats_its_run_byte_for_byte_on_any_placement() {
    let folder = Folder::with(&["mixer"]);
    let models = [
        "a mixer",
        "b mixer step-size = 0.07",
        "c mixer step-size = 0.02",
    ];
    let connections = [
        "a.real b.real1",
        "b.string c.string1",
        "b.integer a.integer2",
        "c.level b.level2",
    ];
    folder.write("system.toml", system(&models, &connections));
    for (flags, live) in [
        ("", "--real-time=2"),
        (
            "--algorithm gauss-seidel",
            "--real-time=2 --nodes 3 --transport dds",
        ),
        ("--output-interval 1", "--nodes 3"),
    ] {
        let arguments = format!("run system.toml --step-size 0.01 --stop-time 1e7 {flags}");
        let run = start(
            &folder,
            &format!("{arguments} {live} --command-log log.csv"),
        );
        for command in [
            "set b.real2=0.30000000000000004",
            "set gain=1e-7",
            "pause",
            "set 'b.string2= =a,\"'",
            "set a.level1=high",
            "resume",
            "set c.boolean2=true",
            "set c.real1=1.234",
        ] {
            ctl(&folder, command);
        }
        wait_until_past(&folder, time_in(&ctl(&folder, "set b.string2=")) + 1.1, "");
        ctl(&folder, "stop");
        let result = run.wait().ok();
        for nodes in [1, 2] {
            let replayed = folder
                .master(&format!("{arguments} --nodes {nodes} --replay log.csv"))
                .ok();
            assert!(replayed == result, "{live}:\n{}", folder.read("log.csv"));
        }
        let stop = result.lines().last().unwrap().split(',').next().unwrap();
        folder.write(
            "log.csv",
            format!("time,command,name,value\n{stop},stop,,\n"),
        );
        assert!(folder.master(&format!("{arguments} --replay log.csv")).ok() != result);
    }
}

#[test]
fn a_ring_takes_commands_and_stops_while_paused() {
    let folder = Folder::with(&[]);
    let arguments = "ring --step-size 0.01 --stop-time 1000";
    let run = start(
        &folder,
        &format!("{arguments} --real-time=5 --command-log log.csv"),
    );
    let reply = ctl(&folder, "set e=0.95");
    for rank in 1..=3 {
        assert!(
            reply.contains(&format!("set node{rank}.e=0.95 at")),
            "{reply}"
        );
    }
    wait_until_past(&folder, time_in(&reply) + 0.5, "");
    ctl(&folder, "pause");
    ctl(&folder, "stop");
    let result = run.wait().ok();
    assert_eq!(
        folder
            .master(&format!("{arguments} --transport shm --replay log.csv"))
            .ok(),
        result
    );
}

#[test]
fn a_wrong_command_is_refused_and_the_run_goes_on() {
    let folder = Folder::with(&["mixer"]);
    folder
        .master("ctl status")
        .expect(1, &["no such simulation"]);
    folder.write("system.toml", system(&["a mixer"], &["a.real a.real1"]));
    folder.write("in.csv", "time,a.real2\n0,1\n");
    let run = start(
        &folder,
        "run system.toml --real-time --stop-time 1000 --input-file in.csv --command-log log.csv",
    );
    for (assignment, phrase) in [
        ("a.real1=1", "a connection sets it"),
        ("a.real2=1", "the input file sets it"),
        ("a.seed=1", "only inputs and tunable parameters"),
        ("a.gian=1", "did you mean `a.gain`?"),
        ("a.integer1=0.5", "not a whole number"),
        ("a.gain", "NAME=VALUE"),
    ] {
        folder
            .master(&format!("ctl set {assignment}"))
            .expect(2, &[phrase]);
    }
    assert_eq!(folder.read("log.csv"), "");

    let other = start(&folder, "run mixer.fmu --real-time --stop-time 1000");
    folder
        .master("ctl stop")
        .expect(2, &["--pid", &run.child.id().to_string()]);
    for run in [run, other] {
        ctl(&folder, &format!("stop --pid {}", run.child.id()));
        run.wait().ok();
    }
}

#[test]
fn a_log_written_by_hand_is_read_and_its_mistakes_are_located() {
    let folder = Folder::with(&["gain"]);
    let replay = |command: &str, log: &str| {
        folder.write("log.csv", log);
        folder.master(&format!("{command} gain.fmu --replay log.csv"))
    };
    let result = replay(
        "run",
        "Time;Command;Name;Value\r\n0,2;set;u;2,5\r\n0,1;SET;u;1\r\n0,3;stop;;\r\n",
    )
    .ok();
    assert_eq!(result, "time,y\n0,0\n0.1,0\n0.2,1\n0.3,2.5\n");
    // Nothing happens before its time.
    let result = replay(
        "run",
        "time,command,name,value\n0.15,set,u,1\n0.35,stop,,\n",
    )
    .ok();
    assert_eq!(result, "time,y\n0,0\n0.1,0\n0.2,0\n0.3,1\n0.4,1\n");
    replay("run", "time,command,name,value\n0,set,u,1\n1,set,y,1\n")
        .expect(2, &["log.csv:3", "only inputs"]);
    replay("check", "time,command,name,value\n0,halt,,\n")
        .expect(1, &["log.csv:2", "`halt` is no command"]);
}

#[test]
fn a_pause_is_logged_at_the_time_at_which_slow_models_hold() {
    let folder = Folder::with(&["faulty", "gain"]);
    let models = ["a faulty", "b gain", "c faulty"];
    folder.write("system.toml", system(&models, &["a.y b.u", "b.y c.u"]));
    for flags in [
        "--nodes 1",
        "--nodes 3",
        "--nodes 3 --algorithm gauss-seidel",
    ] {
        let slow = "--start-value a.fault=sleep --stop-time 1e9 --command-log log.csv";
        let run = folder.start(MASTER, &format!("run system.toml {flags} {slow}"));
        eventually("the slow step", || {
            run.stderr().contains("injecting").then_some(())
        });
        // The first pause comes within that step, and the second while the nodes run freely.
        for patience in [1200, 100] {
            let paused = time_in(&ctl(&folder, "pause"));
            std::thread::sleep(std::time::Duration::from_millis(patience));
            assert_eq!(time_in(&ctl(&folder, "status")), paused, "{flags}");
            assert_eq!(time_in(&ctl(&folder, "resume")), paused, "{flags}");
        }
        ctl(&folder, "stop");
        run.wait().ok();
    }
}

#[test]
fn a_replayed_command_past_the_stop_time_is_a_warning() {
    let folder = Folder::with(&["gain"]);
    let log = "time,command,name,value\n0.9,set,u,1\n1,set,u,2\n7,set,u,3\n8,pause,,\n9,stop,,\n";
    folder.write("log.csv", log);
    let warning = "`set u=2 at t = 1 s` has no effect";
    let ended = folder.master("run gain.fmu --stop-time 1 --replay log.csv");
    let result = ended
        .expect(0, &[warning, "2 more commands", "done: 10 steps"])
        .stdout;
    assert!(result.ends_with("0.9,0\n1,1\n"), "{result}");
    assert!(
        folder
            .master("check gain.fmu --stop-time 1 --replay log.csv")
            .ok()
            .contains(warning)
    );
    assert!(
        !folder
            .master("run gain.fmu --replay log.csv")
            .stderr
            .contains("warning")
    );
}

#[test]
fn the_automatic_log_replaces_no_input_and_no_other_runs_log() {
    let folder = Folder::with(&["gain"]);
    let replayed = "time,command,name,value\n0,set,u,1\n";
    folder.write("out.commands.csv", replayed);
    let arguments = "run gain.fmu --real-time --stop-time 1000 --replay out.commands.csv";
    let runs = ["csv", "txt"]
        .map(|ending| start(&folder, &format!("{arguments} --output-file out.{ending}")));
    for (run, value) in runs.iter().zip(2..) {
        ctl(&folder, &format!("set u={value} --pid {}", run.child.id()));
    }
    for (run, number) in runs.into_iter().zip(2..) {
        ctl(&folder, &format!("stop --pid {}", run.child.id()));
        let log = format!("out.commands-{number}.csv");
        run.wait().expect(0, &[&log]);
        assert!(folder.read(&log).contains(&format!("set,u,{number}\n")));
    }
    assert_eq!(folder.read("out.commands.csv"), replayed);
}
