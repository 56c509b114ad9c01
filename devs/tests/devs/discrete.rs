//! Classic DEVS: order, messages, the language, random draws, and faults at run time.

use fmi_sys::Value::{Boolean, Integer};

use crate::{assert_near, bank, example, started};

#[test]
fn the_bank_waits_as_long_as_an_mm1_queue() {
    const RUNS: i32 = 30;
    let source = example("bank.devs.toml");
    let mean_wait = |seed| {
        started(&source, &[("devs.seed", Integer(seed))])
            .steps(1, 1e6)
            .number("bank.t.mean_wait")
    };
    let waits: Vec<f64> = (0..RUNS).map(mean_wait).collect();
    let runs = f64::from(RUNS);
    let mean = waits.iter().sum::<f64>() / runs;
    let variance = waits.iter().map(|wait| (wait - mean).powi(2)).sum::<f64>() / (runs - 1.0);
    // Student's t for 99% and 29 degrees of freedom.
    let half_width = 2.756 * (variance / runs).sqrt();
    println!("mean wait {mean} +- {half_width}");
    assert!(half_width < 0.05);
    assert_near(mean, 3.0 * 3.0 / (5.0 - 3.0), half_width);
}

#[test]
fn random_results_do_not_depend_on_the_step() {
    let [long, short] = [(1, 1000.0), (8000, 0.125)].map(|(count, size)| {
        started(&example("bank.devs.toml"), &[])
            .steps(count, size)
            .number("bank.t.mean_wait")
    });
    assert_eq!(long, short);
}

#[test]
fn draws_have_their_moments() {
    let source = r#"[atomic.Dice]
        state = { u = 0.0, k = 0.0, top = 0, z = 0.0, zz = 0.0 }
        initial = "A"
        phases = { A = { advance = 0 }, B = {} }
        internal = [{ from = "A", to = "B", do = """for i in 0..100000 {
            let die = uniform_int(1, 6); let g = normal(1, 2);
            u += uniform(2, 4); k += die; top = max(top, die); z += g; zz += g * g }""" }]"#;
    let mut run = started(source, &[]);
    run.steps(1, 1.0);
    for (name, mean, deviation) in [
        ("u", 3.0, 0.58),
        ("k", 3.5, 1.71),
        ("z", 1.0, 2.0),
        ("zz", 5.0, 6.93),
    ] {
        assert_near(
            run.number(name) / 1e5,
            mean,
            4.0 * deviation / 1e5_f64.sqrt(),
        );
    }
    assert_eq!(run.number("top"), 6.0);
}

#[test]
fn ports_count_their_events_and_the_trace_names_each_transition() {
    let mut run = started(&bank(), &[("devs.trace", Boolean(true))]);
    for (count, id) in [(1, 40), (2, 41)] {
        run.set("in.count", Integer(count));
        run.set("in.msg.id", Integer(id));
        run.steps(1, 1.0);
    }
    run.steps(1, 10.0);
    let outputs = ["t.served", "out.count", "out.time", "out.msg.id"].map(|name| run.number(name));
    assert_eq!(outputs, [2.0, 2.0, 6.0, 41.0]);
    let trace = [
        "0 q AM2.TX1 in?Job { id: 40 }",
        "0 q AM2.TY1 out!Job { id: 40 }",
        "0 t AM1.TX1 in?Job { id: 40 }",
        "1 q AM2.TX1 in?Job { id: 41 }",
        "3 t AM1.TY1 done!Job { id: 40 }",
        "3 q AM2.TX2 ready?Job { id: 40 }",
        "3 q AM2.TY1 out!Job { id: 41 }",
        "3 t AM1.TX1 in?Job { id: 41 }",
        "6 t AM1.TY1 done!Job { id: 41 }",
        "6 q AM2.TX2 ready?Job { id: 41 }",
    ];
    assert_eq!(run.messages(), trace.map(|line| format!("trace {line}")));
}

#[test]
fn two_messages_in_one_step_are_refused_rather_than_merged() {
    let mut run = started(&bank(), &[]);
    run.set("in.count", Integer(2));
    run.assert_stops(1.0, &["in.count rose by 2", "shorter step"]);
}

#[test]
fn ties_follow_select_through_the_hierarchy() {
    let mut run = started(include_str!("models/arrays.devs.toml"), &[]);
    run.steps(1, 7.0);
    // 2, 3 and 2 come alone; at t = 6 it is `last`, then the array in order.
    assert_eq!(run.number("log.digits"), 2_329_123.0);
    // A transition without `to` leaves the clock running.
    assert_eq!([run.number("log.seen"), run.number("log.rang")], [6.0, 6.5]);
}

#[test]
fn many_timers_agree_with_a_plain_loop() {
    let source = include_str!("models/arrays.devs.toml");
    let mut run = started(source, &[]);
    run.steps(300, 0.1);
    let mut reached = 6.0;
    for index in 0..200 {
        let period = 1.0 + f64::from(index * 37 % 11) * 0.37;
        let timeouts = std::iter::successors(Some(period), |time| Some(time + period));
        let timeouts = timeouts.take_while(|time| *time < reached).count();
        assert_near(
            run.number(&format!("chain[{index}].reached")),
            reached,
            1e-12,
        );
        assert_eq!(
            run.number(&format!("chain[{index}].timeouts")),
            timeouts as f64
        );
        reached += 0.001 * f64::from(index);
    }
}

#[test]
fn expressions_mean_what_they_do_in_rust() {
    let mut run = started(include_str!("models/language.devs.toml"), &[]);
    assert_eq!(run.number("phase"), 6.0);
    run.steps(1, 1.0);
    for (name, expected) in [
        ("cx", 12.0),
        ("quotient", -3.0),
        ("remainder", -3.0),
        ("rounded", 309.0),
        ("mixed", 112.5 + 1.5 + 2.0 + 8.0 + 0.5),
        ("total", 617.0),
        ("looked_up", 20.25 + 6.5),
        ("outside", 50.5),
        ("mode", 2.0),
        ("flag", 1.0),
    ] {
        assert_eq!(run.number(name), expected, "{name}");
    }
}

#[test]
fn a_fault_names_its_model_time_and_element() {
    let faults: [&[&str]; 8] = [
        &["ping at t = 1, in AM2.SP1", "no internal transition"],
        &[
            "zero-time loop at t = 1: ping (AM2.",
            "), pong (AM1.",
            ") fired",
        ],
        &["ping at t = 1, in AM2.TY2", "divided by zero"],
        &["in AM2.TY3", "queue empty"],
        &["in AM2.SP3", "`n < 5` does not hold after AM2.TY4 (CIR3)"],
        &["in AM2.TY5", "AM2.TY6 both hold (CIR1)"],
        &["in AM2.TA4", "time advance is -1"],
        &["in AM2.SV3", "3000000000", "32-bit"],
    ];
    for (fault, parts) in (0..).zip(faults) {
        let source = include_str!("models/faults.devs.toml");
        started(source, &[("ping.fault", Integer(fault))]).assert_stops(1.5, parts);
    }
}

#[test]
fn tenths_neither_drift_off_the_steps_nor_break_ties() {
    let mut run = started(include_str!("models/tenths.devs.toml"), &[]);
    for step in 1..=300_000 {
        run.time = f64::from(step - 1) * 0.1;
        run.step(0.1);
        let passes = run.number("players[0].passes") + run.number("players[1].passes");
        assert_eq!([run.number("log.fasts"), passes], [f64::from(step); 2]);
    }
    assert_eq!(run.number("log.in_order"), 100_000.0);
}
