//! Paced runs. Nothing here asks the machine to be quick.

use std::time::Instant;

use crate::common::{Folder, column};
use crate::run::calls::steps;
use crate::run::{UNCONNECTED, system};

#[test]
fn lockstep_gives_the_unpaced_bytes_and_is_never_early() {
    let folder = Folder::with(&["mixer"]);
    let models = ["a mixer", "b mixer step-size = 0.3", "c mixer"];
    folder.write(
        "system.toml",
        system(
            &models,
            &[
                "a.real b.real1",
                "b.string c.string1",
                "b.integer a.integer2",
            ],
        ),
    );
    for command in ["ring", "ring --open", "run system.toml --nodes 3"] {
        let unpaced = folder
            .master(&format!("{command} --stop-time 4.05 --transport shm"))
            .ok();
        for transport in ["shm", "dds", "hla"] {
            let began = Instant::now();
            let paced = folder.master(&format!("{command} --stop-time 4.05 --transport {transport} --real-time=20 --sync-interval 0.5"));
            assert!(began.elapsed().as_secs_f64() >= 0.2);
            assert_eq!(paced.ok(), unpaced, "{command} over {transport}");
        }
    }
}

#[test]
fn an_adaptive_result_says_which_time_each_value_belongs_to() {
    let folder = Folder::with(&["faulty", "passThrough"]);
    let clock = "clock faulty start-values.fault = 'sleep', start-values.at = 0.1, start-values.seconds = 0.25";
    folder.write(
        "system.toml",
        system(
            &[clock, "copy passThrough step-size = 0.02"],
            &["clock.y copy.u"],
        ),
    );
    for transport in ["shm", "dds", "hla"] {
        let flags = format!(
            "--sync adaptive --step-size 0.01 --stop-time 0.6 --transport {transport} --log-fmi-calls"
        );
        let ended = folder
            .master(&format!("run system.toml {flags}"))
            .expect(0, &["2 nodes"]);
        let [time, value, own_time, copied] =
            ["time", "clock.y", "time(clock)", "copy.y"].map(|name| column(&ended.stdout, name));
        assert_eq!(
            time,
            Vec::from_iter((0..=60).map(|row| f64::from(row) / 100.0))
        );
        for row in 0..time.len() {
            assert!((value[row] - own_time[row]).abs() < 1e-9 && own_time[row] > time[row] - 1e-7);
        }
        assert!(own_time[60] == 0.6 && column(&ended.stdout, "time(copy)")[60] == 0.6);
        assert!(copied.is_sorted() && copied[60] > 0.0 && copied[60] <= 0.6 + 1e-9);
        let sizes = Vec::from_iter(steps(&ended.stderr, "clock").iter().map(|step| step.1));
        assert!(
            sizes.iter().any(|&size| size > 0.015) && sizes.iter().all(|&size| size <= 0.1),
            "{sizes:?}"
        );
    }
}

#[test]
fn an_adaptive_run_has_no_row_past_a_termination() {
    let flags = "--sync adaptive --real-time=2 --start-value fault=terminate";
    let ended = Folder::with(&["faulty"]).master(&format!("run faulty.fmu {flags}"));
    let result = ended.expect(0, &["asked to terminate"]).stdout;
    let [time, value] = ["time", "y"].map(|name| column(&result, name));
    assert!(
        time.len() > 5
            && time
                .iter()
                .zip(&value)
                .all(|(time, value)| *value > time - 1e-9),
        "{result}"
    );
}

#[test]
fn a_fixed_step_fmu_is_never_asked_to_vary() {
    let folder = Folder::with(&[]);
    folder.write("fixed.fmu", fmus::parts("faulty").fixed_step().zip());
    let stall = "--start-value fault=sleep --start-value at=0.05 --start-value seconds=0.2";
    let flags =
        "--sync adaptive --step-size 0.03 --sync-interval 0.1 --stop-time 0.4 --log-fmi-calls";
    let log = folder
        .master(&format!("run fixed.fmu {stall} {flags}"))
        .expect(0, &["t = 0.39 s"])
        .stderr;
    assert_eq!(
        Vec::from_iter(steps(&log, "fixed").iter().map(|step| step.1)),
        [0.03; 13]
    );
}

#[test]
fn the_greatest_lag_stops_the_run_and_names_the_late_model() {
    let folder = Folder::with(&["faulty", "gain"]);
    let models = [
        "first gain",
        "stuck faulty start-values.fault = 'hang', start-values.at = 0.2",
        "last gain",
    ];
    folder.write(
        "system.toml",
        system(
            &models,
            &[
                "first.y stuck.u",
                "stuck.y last.u",
                "last.y first.u gain = 0",
            ],
        ),
    );
    let runs = ["--nodes 1", "--nodes 3", "--sync adaptive"].map(|flags| {
        folder.start(
            crate::common::MASTER,
            &format!("run system.toml --real-time --max-lag 1.5 --stop-time 100 {flags}"),
        )
    });
    for run in runs {
        let ended = run
            .wait()
            .expect(1, &["error: stuck", "is late", "--max-lag"]);
        assert!(column(&ended.stdout, "time").starts_with(&[0.0, 0.1, 0.2]));
    }
}

#[test]
fn the_summary_and_the_timings_show_a_stall() {
    let folder = Folder::with(&["faulty"]);
    let slow = "slow faulty node = 'rig', start-values.fault = 'sleep', start-values.at = 0.1, start-values.seconds = 0.2";
    folder.write("system.toml", system(&[slow], UNCONNECTED));
    let flags = "--real-time --step-size 0.01 --stop-time 0.5 --sync-interval 0.05 --timings-file timings.csv";
    let ended = folder.master(&format!("run system.toml {flags}"));
    ended.expect(
        0,
        &["rig: ", " in 50 steps; lateness", "median", "p99", "worst"],
    );
    let timings = folder.read("timings.csv");
    let most = |name| column(&timings, name).into_iter().fold(0.0, f64::max);
    assert!(column(&timings, "time").len() >= 10 && most("time") == 0.5);
    assert!(
        column(&timings, "step_size")
            .iter()
            .all(|&size| size == 0.01)
    );
    assert!(
        most("lag") > 0.14 && most("lateness_worst") > 0.18 && most("missed_deadlines") >= 19.0,
        "{timings}"
    );
}

#[test]
fn a_pacing_flag_that_would_do_nothing_is_refused() {
    let folder = Folder::with(&["gain"]);
    for (flags, phrase) in [
        ("--max-lag 1", "--real-time"),
        ("--real-time --min-step 0.01", "--sync adaptive"),
        ("--real-time --sync-interval 0.25", "whole multiple"),
        ("--sync adaptive --min-step 2 --max-step 1", "more than"),
        ("--real-time=0", "positive"),
    ] {
        folder
            .master(&format!("run gain.fmu {flags}"))
            .expect(2, &[phrase]);
    }
}

#[test]
fn a_model_that_is_always_slow_is_named_rather_than_one_that_stalled_once() {
    let folder = Folder::with(&["faulty", "load"]);
    let once = "once faulty start-values.fault = 'sleep'";
    let models = [once, "always load start-values.micros = 15000"];
    folder.write("system.toml", system(&models, UNCONNECTED));
    let stall = "--start-value at=0 --start-value seconds=0.1";
    let flags = "--real-time --step-size 0.01 --max-lag 0.6 --stop-time 100";
    let ended = folder.master(&format!("run system.toml {stall} {flags}"));
    ended.expect(1, &["error: always", "is late"]);
}
