//! What a model does wrong.

use super::{Place, Scene, assert_nothing_is_left, everywhere, rows_kept};
use crate::common::{ABORT, Folder, SEGFAULT};
use crate::run::system;

const EXPERIMENT: &str = "--stop-time 1";

/// Strikes in the step from t = 0.5, and expects every program to end alike.
fn strike(scene: &Scene, fault: &str, own: &str, (status, rows): (i32, usize), phrases: &[&str]) {
    let whole = scene.whole(EXPERIMENT);
    let programs = scene.start(
        &format!("{EXPERIMENT} --start-value node2.fault={fault}"),
        own,
    );
    for (position, program) in programs.into_iter().enumerate() {
        let ended = program.wait().expect(status, phrases);
        if scene.records(position) {
            // In a ring started by hand, rank 1 has finished one more step, and records it.
            let is_ahead = matches!(scene.place, Place::ByHand(_)) && position == 0;
            let kept = rows_kept(&ended, &whole);
            assert!(
                kept == rows || (is_ahead && kept == rows + 1),
                "{fault}: {ended:?}"
            );
        }
    }
    assert_nothing_is_left(&scene.ring.folder);
}

everywhere!(a_fault_is_named_and_keeps_the_finished_rows);
fn a_fault_is_named_and_keeps_the_finished_rows(scene: Scene) {
    for (fault, own, cause) in [
        (
            "segfault",
            "",
            &*format!("it crashed with {SEGFAULT} in fmi2DoStep"),
        ),
        (
            "abort",
            "",
            &format!("it crashed with {ABORT} in fmi2DoStep"),
        ),
        ("exit", "", "it called exit(0) in fmi2DoStep"),
        ("error", "", "fmi2DoStep returned Error"),
        ("fatal", "", "fmi2DoStep returned Fatal"),
        ("discard", "", "fmi2DoStep returned Discard"),
        (
            "hang",
            "--step-timeout 1",
            "it passed the --step-timeout of 1 s in fmi2DoStep",
        ),
    ] {
        let message = format!("error: {} stopped at t = 0.5 s: {cause}", scene.who());
        let last = format!("its last message: Warning: injecting fault: {fault}");
        strike(&scene, fault, own, (1, 6), &[&message, &last]);
    }
}

everywhere!(a_request_to_terminate_is_a_clean_end);
fn a_request_to_terminate_is_a_clean_end(scene: Scene) {
    for (fault, time, rows) in [("terminate", "0.55", 6), ("terminate-at-end", "0.6", 7)] {
        let message = format!("{} asked to terminate at t = {time}", scene.who());
        strike(&scene, fault, "", (0, rows), &[&message]);
    }
}

everywhere!(a_slow_step_is_not_a_death);
fn a_slow_step_is_not_a_death(scene: Scene) {
    let flags =
        format!("{EXPERIMENT} --start-value node2.fault=sleep --start-value node2.seconds=3");
    let lead = scene
        .start(&flags, "")
        .into_iter()
        .map(|program| program.wait().expect(0, &["done: 10 steps"]));
    assert_eq!(
        rows_kept(&Vec::from_iter(lead)[0], &scene.whole(EXPERIMENT)),
        11
    );
}

everywhere!(a_failed_initialization_is_named);
fn a_failed_initialization_is_named(scene: Scene) {
    let message = format!("{} stopped before its first step: fmi2", scene.who());
    for program in scene.start("--start-value node2.fault=unheard-of", "") {
        let ended = program
            .wait()
            .expect(1, &[&message, "fault unheard-of is not one of"]);
        assert_eq!(ended.stdout, "");
    }
    assert_nothing_is_left(&scene.ring.folder);
}

#[test]
fn a_model_that_could_run_far_ahead_fails_near_the_last_row() {
    let folder = Folder::with(&["faulty", "load"]);
    let models = [
        "quick faulty start-values.fault = 'error', start-values.at = 60",
        "slow load start-values.micros = 4000",
    ];
    folder.write("system.toml", system(&models, &["quick.y slow.u"]));
    let ended = folder
        .master("run system.toml --algorithm gauss-seidel --nodes 2 --stop-time 100")
        .expect(1, &["quick", "fmi2DoStep returned Error"]);
    // All 601, unless this machine stalls. With no regard to time there would be about 100.
    assert!(ended.stdout.lines().count() > 500, "{}", ended.stderr);
}
