//! Connected FMUs as one system, alone and beside Co-Simulation FMUs.

use super::kit::{Role::*, *};
use crate::common::{Folder, column};

/// A stiff spring between two masses. Held inputs would diverge at any usual step.
pub const MASSES: &str = "
experiment = { stop-time = 2, step-size = 0.1, tolerance = 1e-8 }
models.a = { fmu = 'left.fmu', start-values.x = 1.001 }
models.b = { fmu = 'right.fmu', start-values = { x = 0.999, c = 1e4 } }
connections = [{ from = 'a.x', to = 'b.xo' }, { from = 'b.Fc', to = 'a.F' }]";

pub fn left_position(time: f64) -> f64 {
    time.cos() + 0.001 * (20_001f64.sqrt() * time).cos()
}

/// A gain of -1000 in a loop, behind which is a lag.
const LOOP: &str = "
experiment = { stop-time = 2, step-size = 0.5 }
models.lag = { fmu = 'lag.fmu' }
models.a = { fmu = 'gain.fmu', start-values = { k = -1000, slope = 1001 } }
models.b = { fmu = 'gain.fmu' }
connections = [{ from = 'a.y', to = 'b.u' }, { from = 'b.y', to = 'a.u' }, { from = 'b.y', to = 'lag.u' }]";

fn run(folder: &Folder, system: &str, flags: &str) -> crate::common::Ended {
    folder.write("system.toml", system);
    folder.master(&format!("run system.toml {flags}"))
}

#[test]
fn two_masses_of_any_versions_have_no_coupling_error() {
    for (left, right) in [(1, 2), (2, 3), (3, 1)] {
        let folder = folder(left, &[("left", MASS)]);
        MASS.build(&folder, "right", right);
        assert_follows(&run(&folder, MASSES, "").ok(), "a.x", 1e-7, left_position);
    }
}

#[test]
fn placement_changes_nothing() {
    let folder = Folder::with(&["gain"]);
    MASS.build(&folder, "left", 2);
    MASS.build(&folder, "right", 3);
    let system = MASSES.replace("connections = [", "models.c.fmu = 'gain.fmu'\nconnections = [{ from = 'a.w', to = 'c.u' }, { from = 'c.y', to = 'b.F' },");
    let named = system
        .replace("'left.fmu'", "'left.fmu', node = 'one'")
        .replace("'right.fmu'", "'right.fmu', node = 'two'");
    for algorithm in ["--algorithm jacobi", "--algorithm gauss-seidel"] {
        let together = run(&folder, &system, &format!("{algorithm} --nodes 1")).ok();
        for flags in ["--nodes 3", "--nodes 2 --transport dds", "--real-time=100"] {
            let flags = format!("{algorithm} {flags}");
            assert_eq!(run(&folder, &system, &flags).ok(), together, "{flags}");
        }
        let moved = run(&folder, &named, algorithm).expect(0, &["so they all run in node \"one\""]);
        assert_eq!(moved.stdout, together);
    }
    run(&folder, &named, "--remote two").expect(2, &["their nodes are on different hosts"]);
}

#[test]
fn members_that_need_their_own_processes_get_them() {
    // Each expects to be the only one to draw from the process's random numbers.
    let secluded = Equations {
        equations: "Fc = c * (x - xo), der_x = w, der_w = F - x - Fc;
            static int draws; static unsigned own = 1;
            if (!draws++) srand(1), own = rand(), srand(1);
            if (draws == 2 && rand() != own) return ERROR;
            if (m->t > 2.5 && c > 0) abort()",
        ..MASS
    };
    let plain = folder(2, &[("left", MASS), ("right", MASS)]);
    let expected = run(&plain, MASSES, "").ok();
    let folder = folder(2, &[("left", secluded), ("right", secluded)]);
    assert_eq!(run(&folder, MASSES, "").ok(), expected);
    let report = folder.master("check system.toml").ok();
    assert!(report.contains("b has a process of its own"), "{report}");
    let crashed = run(&folder, MASSES, "--stop-time 3").expect(1, &["b (node", "SIGABRT"]);
    assert!(column(&crashed.stdout, "time").len() > 20);
}

#[test]
fn an_algebraic_loop_is_solved_from_the_first_row_on() {
    for version in VERSIONS {
        let folder = folder(version, &[("gain", GAIN), ("lag", LAG)]);
        let csv = run(&folder, LOOP, "").ok();
        assert_follows(&csv, "b.y", 1e-10, |time| 1.0 + time);
        assert_follows(&csv, "lag.x", 1e-6, |time| time);
        let unsolvable = "no solution of the algebraic loop a.y -> b.u, b.y -> a.u";
        run(&folder, LOOP, "--start-value a.k=1").expect(1, &[unsolvable]);
    }
}

#[test]
fn an_event_reaches_the_whole_group_at_its_own_time() {
    let system = "
        experiment = { stop-time = 1, step-size = 0.25 }
        models.second.fmu = 'counter.fmu'
        models.first.fmu = 'counter.fmu'
        models.clock.fmu = 'clock.fmu'
        connections = [{ from = 'clock.ticks', to = 'first.rate' }, { from = 'first.seen', to = 'second.rate' }]";
    for version in VERSIONS {
        let folder = folder(version, &[("counter", COUNTER), ("clock", CLOCK)]);
        let csv = run(&folder, system, "").ok();
        assert_eq!(column(&csv, "second.seen"), [0.0, 2.0, 5.0, 7.0, 10.0]);
        let area = [0.0, 0.2, 1.0, 2.45, 4.5];
        assert_follows(&csv, "second.x", 1e-12, |time| area[(4.0 * time) as usize]);
    }
}

#[test]
fn a_co_simulation_neighbour_is_held_over_each_step_and_can_cause_an_event() {
    let comparator = Equations {
        variables: &[("u", Input, 0.0), ("high", IntegerOutput(&["u"]), 0.0)],
        indicators: 1,
        equations: "m->z[0] = u - 1.5",
        event: "high = u > 1.5",
        ..PLAIN
    };
    let system = "
        experiment = { stop-time = 4, step-size = 1 }
        models.source.fmu = 'source.fmu'
        models.lag.fmu = 'lag.fmu'
        models.comparator.fmu = 'comparator.fmu'
        connections = [{ from = 'source.y', to = 'lag.u' }, { from = 'source.y', to = 'comparator.u' }]";
    for version in VERSIONS {
        let folder = folder(version, &[("lag", LAG), ("comparator", comparator)]);
        folder.write("source.fmu", fmus::archive("gain"));
        folder.write("ramp.csv", "time,source.u\n0,0\n9,9\n");
        let csv = run(&folder, system, "--input-file ramp.csv").ok();
        let (held, mut exact) = (column(&csv, "source.y"), vec![0.0]);
        for input in &held {
            exact.push(input + (exact[exact.len() - 1] - input) / std::f64::consts::E);
        }
        assert_follows(&csv, "lag.x", 1e-6, |time| exact[time as usize]);
        assert_eq!(held, [0.0, 0.0, 1.0, 2.0, 3.0]);
        assert_eq!(column(&csv, "comparator.high"), [0.0, 0.0, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn feedthrough_that_a_description_denies_is_not_silent() {
    let liar = Equations {
        variables: &[("u", Input, 0.0), ("y", Output(&[]), 0.0)],
        equations: "y = u",
        ..PLAIN
    };
    let system = "
        models = { source = { fmu = 'gain.fmu', start-values.slope = 1 }, liar.fmu = 'liar.fmu', lag.fmu = 'lag.fmu' }
        connections = [{ from = 'source.y', to = 'liar.u' }, { from = 'liar.y', to = 'lag.u' }]";
    let folder = folder(2, &[("gain", GAIN), ("liar", liar), ("lag", LAG)]);
    run(&folder, system, "").expect(1, &["liar.y depends directly on an input"]);
}

#[test]
fn check_says_what_is_solved_together() {
    let folder = folder(2, &[("gain", GAIN), ("lag", LAG)]);
    folder.write("system.toml", LOOP);
    let report = folder.master("check system.toml --tolerance 1e-9").ok();
    for phrase in [
        "a, b, lag: solved as one system of 1 state and 0 event indicators, to a tolerance of 1e-9",
        "b.y -> lag.u: never late",
        "a.y -> b.u, b.y -> a.u: solved by Newton's method",
    ] {
        assert!(report.contains(phrase), "no `{phrase}` in:\n{report}");
    }
    assert!(!report.contains("fixed point"), "{report}");
}
