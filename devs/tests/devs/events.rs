//! What the FMU shows of its events and its state, and how it takes events from outside.

use fmi_sys::Value::{self, Boolean, Real};
use fmus::Rig;

use crate::{assert_clean, assert_finds, bank, built, example, parse, started};

const RACE: &str = include_str!("models/race.devs.toml");

fn text(text: &str) -> Value {
    Value::String(text.into())
}

#[test]
fn events_arrive_at_their_times_and_leave_with_them() {
    let mut run = started(&bank(), &[]);
    run.set("events(in)", text("0.5 1 40; 0.75 2 41; 12 3 42;"));
    assert_eq!(run.number("devs.next_event"), f64::MAX);
    for (step, next) in [(0.25, 0.5), (0.75, 3.5)] {
        assert_eq!(run.steps(1, step).number("devs.next_event"), next);
    }
    run.steps(1, 9.0);
    assert_eq!(run.get("events(out)"), text("3.5 2.0 40;6.5 4.0 41;"));
    // The input is held, and its events are not taken twice.
    run.steps(1, 10.0);
    assert_eq!(run.get("events(out)"), text("15.0 6.0 42;"));
    run.steps(1, 10.0);
    assert_eq!(run.get("events(out)"), text(""));
}

#[test]
fn a_late_event_arrives_at_once_and_in_order() {
    let mut run = started(&bank(), &[]);
    run.steps(1, 5.0);
    run.set("events(in)", text("from 0 0 1;2 1 41;from 1 0 1;1 1 40;"));
    run.steps(1, 10.0);
    assert_eq!(run.get("events(out)"), text("8.0 2.0 40;11.0 4.0 41;"));
}

#[test]
fn text_that_is_no_event_is_refused() {
    for wrong in [
        "x",
        "1",
        "1 1",
        "1 1 0.5",
        "NaN 1 4",
        "1 -1 4",
        "from 0 0",
        "from 0 inf 1",
    ] {
        let mut run = started(&bank(), &[]);
        run.set("events(in)", text(wrong));
        run.assert_stops(1.0, &["events(in) holds", wrong]);
    }
}

#[test]
fn too_many_events_for_one_step_stop_their_reader() {
    let source = r#"[atomic.Clock]
        outputs = { out = "event" }
        initial = "ON"
        phases.ON.advance = 1
        internal = [{ from = "ON", send = { out = "" }, to = "ON" }]"#;
    let mut clock = started(source, &[]);
    assert_eq!(clock.steps(1, 2e6).number("out.count"), 2e6);
    let mut reader = started(&bank(), &[]);
    reader.set("events(in)", clock.get("events(out)"));
    reader.assert_stops(1.0, &["over 1000000 events in one step"]);
}

#[test]
fn state_events_and_timeouts_that_tie_follow_select_at_every_step_size() {
    for (select, winner) in [("a b c", "a"), ("b c a", "b"), ("c a b", "c")] {
        let select = format!("{:?}", Vec::from_iter(select.split(' ')));
        let archive = built(&RACE.replace(r#"["a", "b", "c"]"#, &select));
        for (rate, goal, time) in [(3.0, 2.1, 0.7), (0.1, 0.03, 0.3), (7.0, 7.7, 1.1)] {
            let settings = [
                ("a.rate", rate),
                ("a.goal", goal),
                ("b.time", time),
                ("c.time", time),
            ];
            for step in [1e-4, 0.01, 0.03, 0.1, 0.35, 1.0, 50.0] {
                let mut run = Rig::new(&archive, &settings.map(|(name, x)| (name, Real(x))));
                run.steps((2.0_f64 / step).ceil() as u32, step);
                let has_won = |name: &&str| run.number(&format!("{name}.won")) == 1.0;
                let winners = Vec::from_iter(["a", "b", "c"].into_iter().filter(has_won));
                assert_eq!(winners, [winner], "at {time} with steps of {step}");
            }
        }
    }
}

#[test]
fn events_that_are_merely_close_keep_their_order() {
    let mut run = started(RACE, &[("b.time", Real(0.7 - 1e-8))]);
    assert_eq!(run.steps(1, 1.0).number("b.won"), 1.0);
}

#[test]
fn the_phase_and_a_queue_s_length_can_be_read() {
    let mut run = started(&bank(), &[]);
    let items = run.variable("t.phase").kind.items();
    assert_eq!([&items[0].name, &items[1].name], ["FREE", "BUSY"]);
    run.set("events(in)", text("0.5 1 1; 0.5 2 2; 0.5 3 3"));
    for expected in [[2.0, 2.0], [2.0, 1.0], [2.0, 0.0], [1.0, 0.0]] {
        run.steps(1, 3.0);
        assert_eq!([run.number("t.phase"), run.number("q.jobs.len")], expected);
    }
    // This model has a variable of its own that is called `phase`.
    let mut run = started(include_str!("models/language.devs.toml"), &[]);
    assert_eq!([run.number("phase"), run.number("phase_")], [6.0, 1.0]);
}

#[test]
fn the_trace_shows_a_dropped_input() {
    let mut run = started(&bank(), &[("devs.trace", Boolean(true))]);
    run.set("events(in)", text("0.5 1 -4"));
    let dropped = "trace 0.5 t AM1.SP1 in?Job { id: -4 } dropped";
    assert_eq!(run.steps(1, 1.0).last_message(), dropped);
}

#[test]
fn unconnected_ports_are_warned_of() {
    assert_clean(RACE);
    let without = |couplings: &[&str]| {
        let remove = |source: String, text: &&str| source.replace(&format!("\"{text}\""), "\"\"");
        let source = couplings.iter().fold(bank(), remove);
        source.replace("\"\", ", "").replace(", \"\"", "")
    };
    let warnings = [
        "CM1: no coupling leads from `in`, so its events are dropped",
        "CM1.MO1: no coupling leads to `q.in`",
    ];
    assert_finds(&without(&["in -> q.in"]), 0, &warnings);
    let warnings = [
        "leads from `t.done`",
        "leads to `out`",
        "leads to `q.ready`",
    ];
    assert_finds(
        &without(&["t.done -> q.ready", "t.done -> out"]),
        0,
        &warnings,
    );
}

#[test]
fn every_start_value_takes_effect_and_is_declared_where_it_does() {
    let source = r#"top = "Top"
        [coupled.Top]
        outputs = { out = "real" }
        models = { b = { model = "B", count = 2 }, a = { model = "A", count = 2 } }
        couplings = ["a.twice -> b.u", "a.out -> out"]
        select = ["a", "b"]
        [atomic.A]
        outputs = { out = "real" }
        parameters = { p = 1.0, unused = 0.0 }
        state = { x = "p + uniform(0, 1)", y = 2.0, z = "x * y" }
        formulas = { twice = "2 * z" }
        initial = "ON"
        phases.ON = {}
        [atomic.B]
        signals = { u = 0.0, v = 0.0 }
        formulas = { sum = "u + v" }
        initial = "ON"
        phases.ON = {}"#;
    Rig::assert_start_values_are_declared(&built(source));
    let run = started(source, &[]);
    let known = run
        .variable("b[1].sum")
        .initial_dependencies
        .iter()
        .flatten();
    let names = Vec::from_iter(known.map(|&at| &run.description.variables[at].name));
    assert_eq!(names, ["devs.seed", "b[1].v", "a[1].p", "a[1].y"]);
}

#[test]
fn two_builds_give_the_same_bytes() {
    let generated = parse(&example("barrel.devs.toml"))
        .unwrap()
        .generate()
        .unwrap();
    assert!(generated.compile().unwrap() == built(&example("barrel.devs.toml")));
}
