//! One FMU, in each version.

use super::kit::{Role::*, *};
use crate::common::column;

fn height(time: f64) -> f64 {
    let (mut landed, mut speed) = (0.0 - 1.0, 2.0);
    while time > landed + speed {
        (landed, speed) = (landed + speed, speed / 2.0);
    }
    (time - landed) * (speed - (time - landed))
}

#[test]
fn a_ball_bounces_exactly_until_its_bounces_pile_up() {
    for (version, indicator) in VERSIONS.into_iter().zip(["1 of 1", "1 of 1", "`z0`"]) {
        let folder = folder(version, &[("ball", BALL)]);
        let cause = format!("it chatters: event indicator {indicator} crosses zero");
        let ended = folder.master("run ball.fmu --step-size 0.07 --stop-time 4");
        let csv = ended.expect(1, &[&cause, "stopped at t = 2.99999"]).stdout;
        assert_eq!(column(&csv, "time").last(), Some(&2.94));
        assert_follows(&csv, "h", 1e-12, height);
    }
}

#[test]
fn an_event_on_a_grid_point_is_in_that_row_and_can_end_the_run() {
    for version in VERSIONS {
        let folder = folder(version, &[("clock", CLOCK), ("ball", BALL)]);
        let csv = folder.master("run clock.fmu --stop-time 30").ok();
        assert_follows(&csv, "ticks", 1e-9, |time| 10.0 * time);
        let csv = folder.master("run clock.fmu --start-value last=3").ok();
        assert_eq!(column(&csv, "ticks"), [0.0, 1.0, 2.0, 3.0]);
        let csv = folder
            .master("run ball.fmu --step-size 0.5 --stop-time 2.5")
            .ok();
        let speeds = column(&csv, "w");
        for (row, exact) in [(2, 1.0), (4, 0.5), (5, 0.25)] {
            assert!((speeds[row] - exact).abs() < 1e-9, "{speeds:?}");
        }
    }
}

#[test]
fn a_stiff_model_keeps_to_the_tolerance_that_it_is_given() {
    let stiff = Equations {
        variables: &[("x", State, 1.0)],
        equations: "der_x = -1e8 * (x - cos(m->t)) - sin(m->t)",
        ..PLAIN
    };
    for version in VERSIONS {
        let folder = folder(version, &[("stiff", stiff), ("mass", MASS)]);
        let ended = folder
            .master("run stiff.fmu --log-fmi-calls")
            .expect(0, &[]);
        assert_follows(&ended.stdout, "x", 1e-6, f64::cos);
        assert!(ended.stderr.matches("Derivatives(").count() < 1000);
        let products = ended.stderr.matches("GetDirectionalDerivative(").count();
        assert_eq!(products > 1, version > 1);
        for tolerance in [1e-4, 1e-10] {
            let flags = format!("--start-value x=1 --step-size 1 --tolerance {tolerance}");
            let csv = folder.master(&format!("run mass.fmu {flags}")).ok();
            assert_follows(&csv, "x", tolerance, f64::cos);
        }
    }
}

#[test]
fn a_swing_beside_a_stiff_state_keeps_to_the_tolerance_over_five_periods() {
    let swing = Equations {
        variables: &[("x", State, 1.0), ("w", State, 0.0), ("y", State, 1.0)],
        equations: "der_x = w, der_w = -x, der_y = 1e6 * (x - y) + w",
        ..PLAIN
    };
    let csv = folder(2, &[("swing", swing)]).master("run swing.fmu --stop-time 32");
    assert_follows(&csv.ok(), "y", 1e-6, f64::cos);
}

#[test]
fn a_late_start_moves_the_default_stop_time() {
    let folder = folder(2, &[("lag", LAG)]);
    let csv = folder
        .master("run lag.fmu --start-time 20 --step-size 5")
        .ok();
    assert_eq!(column(&csv, "time"), [20.0, 25.0, 30.0]);
}

#[test]
fn euler_s_method_takes_the_steps_that_it_is_given() {
    let fmus = [("lag", LAG), ("ball", BALL), ("clock", CLOCK)];
    let folder = folder(2, &fmus);
    let run = |fmu: &str| {
        folder
            .master(&format!(
                "run {fmu} --solver euler --step-size 0.5 --stop-time 2"
            ))
            .ok()
    };
    assert_eq!(
        column(&run("lag.fmu --start-value x=8"), "x"),
        [8.0, 4.0, 2.0, 1.0, 0.5]
    );
    assert_eq!(column(&run("ball.fmu"), "w"), [0.0, -1.0, -2.0, 1.5, 0.5]);
    assert_eq!(
        column(&run("clock.fmu"), "ticks"),
        [0.0, 5.0, 10.0, 15.0, 20.0]
    );
}

#[test]
fn nominals_discards_and_step_events_are_heeded() {
    let tiny = Equations {
        variables: &[("x", State, 1e-15)],
        nominal: 1e-15,
        equations: "if (x < 0) return DISCARD; der_x = -40 * x",
        ..PLAIN
    };
    // It changes to another unit whenever a step has left its state too large.
    let rescaling = Equations {
        variables: &[
            ("x", State, 1.0),
            ("unit", Parameter, 1.0),
            ("y", Output(&[]), 0.0),
        ],
        equations: "der_x = x, y = x * unit",
        completed: "m->has_step_event = x > 2",
        event: "if (x > 2) x /= 2, unit *= 2, m->again = true",
        ..PLAIN
    };
    for version in VERSIONS {
        let folder = folder(version, &[("tiny", tiny), ("rescaling", rescaling)]);
        let csv = folder.master("run tiny.fmu --stop-time 2").ok();
        assert_follows(&csv, "x", 1e-21, |time| 1e-15 * (-40.0 * time).exp());
        let csv = folder.master("run rescaling.fmu --stop-time 5").ok();
        assert_follows(&csv, "y", 1e-4, f64::exp);
        assert!(column(&csv, "x").iter().all(|&x| x < 2.5));
    }
}

#[test]
fn what_cannot_be_solved_is_named_and_the_rows_before_it_stay() {
    let one_state = |equations, event| Equations {
        variables: &[("x", State, 1.0)],
        equations,
        event,
        ..PLAIN
    };
    let cases = [
        (
            one_state("der_x = 1; if (m->t > 0.95) return DISCARD", ""),
            "returned Discard, and no shorter step helps",
        ),
        (
            one_state("der_x = sqrt(0.95 - m->t)", ""),
            "state `x` or its derivative is NaN or infinite",
        ),
        (one_state("der_x = x * x / 0.95", ""), "state `x` "),
        (
            one_state("der_x = 1", "m->next = 0.95; m->again = m->t > 0"),
            "an event does not end: it asks for one round after another",
        ),
        (
            one_state("der_x = 1", "m->next = m->t > 0 ? m->t + 1e-13 : 0.95"),
            "it chatters: it asks for one event after another",
        ),
    ];
    for (equations, cause) in cases {
        let ended = folder(2, &[("bad", equations)]).master("run bad.fmu");
        let csv = ended.expect(1, &[cause, "stopped at t = 0.9"]).stdout;
        assert_eq!(column(&csv, "time").last(), Some(&0.9), "{cause}");
    }
}

#[test]
fn a_table_is_a_function_of_time_between_the_steps_too() {
    for version in VERSIONS {
        let folder = folder(
            version,
            &[("lag", LAG), ("counter", COUNTER), ("gain", GAIN)],
        );
        folder.write("ramp.csv", "time,u\n0,0\n1.25,1.25\n1.25,0\n3,0\n3,7\n");
        let flags = "--input-file ramp.csv --step-size 1 --stop-time 3";
        let ramp = |time: f64| time - 1.0 + (-time).exp();
        let csv = folder.master(&format!("run lag.fmu {flags}")).ok();
        assert_follows(&csv, "x", 1e-6, |time| match time < 1.25 {
            true => ramp(time),
            false => ramp(1.25) * (1.25 - time).exp(),
        });
        let csv = folder.master(&format!("run gain.fmu {flags}")).ok();
        assert_eq!(column(&csv, "y"), [0.0, 1.0, 0.0, 7.0]);

        folder.write("ramp.csv", "time,rate\n0,1\n0.25,5\n2,-1\n");
        let csv = folder.master(&format!("run counter.fmu {flags}")).ok();
        assert_eq!(column(&csv, "seen"), [1.0, 5.0, -1.0, -1.0]);
        assert_follows(&csv, "x", 1e-12, |time| [0.0, 4.0, 9.0, 8.0][time as usize]);
    }
}
