//! Rates and state events, against closed forms.

use std::f64::consts::TAU;

use fmi_sys::Value::{Boolean, Integer, Real};

use crate::{SKETCH, assert_near, example, started};

const FLOWS: &str = include_str!("models/flows.devs.toml");

#[test]
fn event_times_match_their_closed_forms_at_any_step() {
    let fall = (2.0 / 9.81_f64).sqrt();
    for (count, size) in [(1, 40.0), (13, 40.0 / 13.0), (4000, 0.01)] {
        let mut run = started(FLOWS, &[]);
        run.steps(count, size);
        assert_near(run.number("decay.at"), 10_f64.ln() / 0.7, 1e-8);
        assert_near(
            run.number("ball.at"),
            fall * (1.0 + 2.0 * (0.7 + 0.49 + 0.343)),
            1e-8,
        );
        assert_near(run.number("apex.at"), 1.0 - 2e-7_f64.sqrt(), 1e-8);
        assert_near(run.number("drain.at"), 4.0, 1e-6);
        assert_eq!(run.number("wave.peaks"), 32.0);
        assert_near(
            run.number("wave.at"),
            (0.99_f64.asin() + 31.0 * TAU) / 5.0,
            1e-8,
        );
        assert_near(run.number("gauge.at"), 3.5, 1e-8);
        assert_near(run.number("tank.level"), 7.0, 1e-8);
    }
}

#[test]
fn a_decay_to_a_millionth_is_timed_as_well() {
    let mut run = started(FLOWS, &[("decay.floor", Real(1e-6))]);
    assert_near(
        run.steps(1, 30.0).number("decay.at"),
        1e6_f64.ln() / 0.7,
        1e-6,
    );
}

#[test]
fn euler_takes_the_communication_step() {
    let mut run = started(
        &FLOWS.replace("-sqrt(level)", "0").replace("-9.81", "0"),
        &[("devs.euler", Boolean(true))],
    );
    run.set("inflow", Real(0.0));
    assert_near(run.steps(2, 0.1).number("decay.x"), 0.93 * 0.93, 1e-15);
}

#[test]
fn endless_bouncing_is_named() {
    let mut run = started(FLOWS, &[("ball.bounces", Integer(i32::MAX))]);
    run.assert_stops(3.0, &["zero-time loop at t = 2.55", "ball (AM2.TY1)"]);
}

#[test]
fn barrels_fill_on_time_and_wait_for_the_valve() {
    let mut run = started(&example("barrel.devs.toml"), &[]);
    assert_eq!(run.steps(1, 15.0).number("barrel.count"), 2.0);
    assert_near(run.number("barrel.time"), 20.0 / 1.5, 1e-9);
    assert_near(run.number("barrel.msg"), 10.0, 1e-9);
    run.set("valve.count", Integer(1));
    assert_near(run.steps(3, 1.0).number("level"), 2.5, 1e-9);
    run.set("valve.count", Integer(2));
    run.set("valve.msg", Boolean(true));
    run.set("inflow", Real(3.0));
    assert_near(
        run.steps(1, 4.0).number("barrel.time"),
        18.0 + 7.5 / 3.0,
        1e-9,
    );
}

#[test]
fn an_event_on_a_communication_point_belongs_to_the_step_that_reaches_it() {
    for (count, size) in [(100, 0.1), (1000, 0.01), (10, 1.0), (30, 1.0 / 3.0)] {
        let mut run = started(SKETCH, &[]);
        for barrels in 1..20 {
            assert_eq!(
                run.steps(count - 1, size).number("barrels"),
                f64::from(barrels - 1)
            );
            assert_eq!(run.steps(1, size).number("barrels"), f64::from(barrels));
            assert_near(run.number("level"), 0.0, 1e-9);
        }
    }
}

#[test]
fn a_rate_that_is_not_a_number_stops_the_run() {
    let mut run = started(FLOWS, &[]);
    run.set("inflow", Real(f64::NAN));
    run.assert_stops(1.0, &["tank at t = 0", "NaN"]);
}

#[test]
fn nothing_brief_is_stepped_over() {
    let sunshine = 16.0 * 2.0 * 0.99_f64.acos();
    let cases = [
        (0.0, 0.75),
        (0.0, 1.0),
        (0.0, 1.0),
        (0.0, 500.0),
        (1.0, 16.0),
        (1.0, sunshine),
        (0.0, 50.0 - 200_f64.sin() / 4.0),
    ];
    for (kind, (speed, total)) in (0..).zip(cases) {
        for (count, size) in [(1, 100.0), (2, 50.0), (7, 100.0 / 7.0), (1000, 0.1)] {
            let start_values = [("m.kind", Integer(kind)), ("sun.speed", Real(speed))];
            let mut run = started(include_str!("models/brief.devs.toml"), &start_values);
            assert_near(run.steps(count, size).number("m.total"), total, 1e-6);
        }
    }
}
