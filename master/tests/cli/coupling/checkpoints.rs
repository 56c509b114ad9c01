//! A resumed run is the unbroken one.

use fmi_master::checkpoint::Checkpoint;

use super::kit::{BASIC, SOFT, error, run, write_altered, write_osp};
use super::placement::{METHODS, run_with_remotes};
use crate::common::{Folder, column};

const FILES: &str = "--output-file out.csv --checkpoint run.checkpoint";
const RESUME: &str = "--resume run.checkpoint";

/// Breaks the run twice, and moves its models each time.
pub fn assert_resumes(folder: &Folder, command: &str, [first, second]: [f64; 2]) {
    let unbroken = folder.master(&format!("{command} --stop-time 2")).ok();
    for (stop, nodes, resume) in [(first, 2, ""), (second, 1, RESUME), (2.0, 2, RESUME)] {
        let flags = format!("{FILES} --stop-time {stop} --nodes {nodes} {resume}");
        let ended = folder.master(&format!("{command} {flags}"));
        ended.expect(0, &["the run is saved"]);
    }
    assert_eq!(folder.read("out.csv"), unbroken, "{command}");
}

#[test]
fn every_method_goes_on_with_the_same_bytes_in_another_placement() {
    let folder = SOFT.folder();
    for method in METHODS.iter().chain(&[""]) {
        assert_resumes(&folder, &format!("run system.toml {method}"), [0.5, 1.234]);
    }
    write_osp(&folder, 1e-4);
    assert_resumes(&folder, "run OspSystemStructure.xml", [0.5, 1.234]);
    let slow = SOFT.folder_with(["step-size = 0.02", "step-size = 0.03"]);
    for method in &METHODS[..2] {
        let command = format!("run system.toml --output-interval 0.05 {method}");
        assert_resumes(&slow, &command, [0.08, 1.234]);
    }
}

#[test]
fn a_run_that_is_saved_tells_no_stop_time_which_an_fmu_could_keep_in_its_state() {
    let folder = SOFT.folder_with(["node = 'left'", "node = 'right'"]);
    let flags = "--stop-time 0.02 --log-fmi-calls";
    run(&folder, flags).expect(0, &["stop=Some(0.02)"]);
    let calls = run(&folder, &format!("{flags} {FILES}")).expect(0, &[]);
    assert_eq!(calls.stderr.matches("stop=None").count(), 2);
}

#[test]
fn a_ring_goes_on_with_the_same_bytes() {
    let (folder, ring) = (Folder::with(&[]), "ring --step-size 0.01");
    folder.master(&format!("{ring} {FILES} --stop-time 1")).ok();
    folder.master(&format!("{ring} {FILES} {RESUME}")).ok();
    assert_eq!(folder.read("out.csv"), folder.master(ring).ok());
}

#[test]
fn events_on_their_way_and_texts_with_line_breaks_are_kept() {
    let folder = Folder::with(&["mixer"]);
    folder.write("switch.devs.toml", include_str!("switch.devs.toml"));
    let system = r#"
        experiment.step-size = 0.1
        models.a = { devs = 'switch.devs.toml' }
        models.b = { devs = 'switch.devs.toml', step-size = 0.2 }
        models.m = { fmu = 'mixer.fmu', start-values.string1 = "one\n\"two\"" }
        connections = [{ from = 'a.tick', to = 'b.heard' }, { from = 'b.tick', to = 'a.heard' }]"#;
    folder.write("system.toml", system);
    for algorithm in ["jacobi", "gauss-seidel"] {
        let recorded = "--output-variable *.answers --output-variable m.string1";
        let command = format!("run system.toml --algorithm {algorithm} {recorded}");
        assert_resumes(&folder, &command, [0.4, 0.8]);
    }
}

#[test]
#[cfg(unix)]
fn a_run_that_was_interrupted_or_killed_goes_on_with_the_same_bytes() {
    use crate::common::{MASTER, eventually};
    use rustix::process::Signal;

    let folder = SOFT.folder();
    for method in [METHODS[0], METHODS[4]] {
        let unbroken = run(&folder, method).ok();
        for (signal, interval) in [
            (Signal::INT, ""),
            (Signal::KILL, "--checkpoint-interval 0.05"),
        ] {
            let _ = std::fs::remove_file(folder.path("run.checkpoint"));
            folder.write("out.csv", "");
            let flags = format!("{method} {FILES} {interval} --nodes 2 --real-time=0.5");
            let running = folder.start(MASTER, &format!("run system.toml {flags}"));
            eventually("rows, and a checkpoint if one is due", || {
                let is_saved = interval.is_empty() || folder.path("run.checkpoint").exists();
                (is_saved && folder.read("out.csv").lines().count() > 14).then_some(())
            });
            running.signal(signal);
            let ended = running.wait();
            if signal == Signal::INT {
                ended.expect(130, &["the run is saved"]);
            }
            let flags = format!("{method} {FILES} {RESUME} --real-time=100");
            run(&folder, &flags).expect(0, &["done from t = "]);
            assert_eq!(folder.read("out.csv"), unbroken, "{method}");
        }
    }
}

#[test]
fn a_checkpoint_crosses_hosts_in_both_directions() {
    let folder = SOFT.folder_with(["node = 'left'", "node = 'right'"]);
    for method in [METHODS[0], METHODS[2]] {
        run_with_remotes(
            &folder,
            &["left"],
            &format!("{method} {FILES} --stop-time 0.2"),
        );
        let flags = format!("{method} {FILES} {RESUME} --stop-time 0.4");
        run_with_remotes(&folder, &["left", "right"], &flags);
        let unbroken = run(&folder, &format!("{method} --stop-time 0.4")).ok();
        assert_eq!(folder.read("out.csv"), unbroken);
    }
}

#[test]
fn another_result_begins_at_the_checkpoint_and_the_saved_one_is_not_overwritten() {
    let folder = SOFT.folder();
    let unbroken = run(&folder, "").ok();
    run(&folder, &format!("{FILES} --stop-time 1")).ok();
    let rest = run(&folder, &format!("{RESUME} --output-variable b.v")).ok();
    assert_eq!(column(&rest, "b.v"), column(&unbroken, "b.v")[100..]);
    let saved = folder.read("out.csv");
    let flags = format!("{RESUME} --output-file out.csv");
    run(&folder, &format!("{flags} --output-variable b.v")).expect(2, &["other columns"]);
    assert_eq!(folder.read("out.csv"), saved);
    folder.write("out.csv", &saved[..saved.len() / 2]);
    run(&folder, &flags).expect(2, &["no longer has the rows"]);
    run(
        &folder,
        "--resume run.checkpoint --output-file run.checkpoint",
    )
    .expect(2, &["an input"]);
}

#[test]
fn a_damaged_or_foreign_checkpoint_and_a_model_that_cannot_be_saved_are_refused() {
    let folder = SOFT.folder();
    run(&folder, &format!("{FILES} --stop-time 1")).ok();
    for (flags, words) in [
        ("--step-size 0.005", "the step was 0.01 and is now 0.005"),
        ("--extrapolation 1", "the extrapolation was 0"),
        ("--stop-time 0.5", "give a later --stop-time"),
        ("--start-value a.m=2", "a.m cannot become 2"),
        ("--estimate-error", "leave out --resume"),
    ] {
        run(&folder, &format!("{RESUME} {flags}")).expect(2, &[words]);
    }
    let whole = std::fs::read(folder.path("run.checkpoint")).unwrap();
    for at in (0..whole.len()).step_by(7) {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        for bytes in [&flipped[..], &whole[..at]] {
            folder.write("bad", bytes);
            assert!(
                Checkpoint::read(&folder.path("bad"))
                    .unwrap_err()
                    .is_bad_input()
            );
        }
    }
    run(&folder, "--resume bad").expect(2, &["damaged"]);
    folder.write("bad", "fmi-master checkpoint 2\n");
    run(&folder, "--resume bad").expect(2, &["version 2"]);
    write_altered(&folder, "mass", "mass", &[("Position", "Place")]);
    run(&folder, RESUME).expect(2, &["the FMU of a was"]);
    run(&BASIC.folder(), FILES).expect(2, &["a, b cannot serialize"]);
}

#[test]
fn a_checkpoint_of_the_first_format_is_read() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/cli/coupling/version-1.checkpoint"
    );
    assert_eq!(Checkpoint::read(path.as_ref()).unwrap().time, 0.5);
}

/// Each was saved at t = 1 s by the first release that had checkpoints, which built other FMUs.
#[test]
fn a_stored_checkpoint_of_a_devs_model_or_of_the_ring_is_resumed() {
    let (folder, switch) = (Folder::with(&[]), include_str!("switch.devs.toml"));
    folder.write("switch.devs.toml", format!("# A later remark.\n{switch}"));
    folder.write("devs", include_bytes!("version-1-devs.checkpoint"));
    folder.write("ring", include_bytes!("version-1-ring.checkpoint"));
    let devs = "run switch.devs.toml --output-variable *";
    for (command, stored) in [(devs, "devs"), ("ring", "ring")] {
        let command = format!("{command} --step-size 0.1 --stop-time 3");
        let unbroken = folder.master(&command).ok();
        let resumed = folder.master(&format!("{command} --resume {stored}")).ok();
        assert!(resumed.lines().skip(1).eq(unbroken.lines().skip(11)));
    }
    folder.write("switch.devs.toml", switch.replace("0.377", "0.378"));
    let changed = folder.master(&format!("{devs} --step-size 0.1 --resume devs"));
    changed.expect(2, &["the FMU of switch was"]);
}

#[test]
fn a_sweep_starts_its_cases_from_a_checkpoint() {
    let folder = Folder::with(&["mass"]);
    let sweep = format!("sweep mass.fmu {RESUME} --stop-time 3 --output-dir cases --vary");
    for start in [1.0, 2.0] {
        folder
            .master(&format!("run mass.fmu {FILES} --stop-time {start}"))
            .ok();
        folder.master(&format!("{sweep} F=1,2")).ok();
        for (case, force) in [(1, 1.0), (2, 2.0)] {
            let csv = folder.read(&format!("cases/case-000{case}.csv"));
            assert_eq!(column(&csv, "time")[0], start);
            assert!(error(&csv, "x", |time| force * (1.0 - (time - start).cos())) < 1e-6);
        }
    }
    folder
        .master(&format!("{sweep} F=1,2"))
        .expect(0, &["2 of them finished earlier"]);
    folder
        .master(&format!("{sweep} m=1,2"))
        .expect(2, &["m cannot become"]);
}
