//! Each rule, on a model that breaks it and on one that keeps it.

use crate::{SKETCH, assert_clean, assert_finds, check};

/// A model whose phase P has two transitions on one input.
pub fn two_guards(state: &str, first: &str, second: &str) -> String {
    format!(
        r#"[atomic.M]
inputs = {{ x1 = "int" }}
state = {{ {state} }}
initial = "P"
phases.P = {{ ignore = ["x1"] }}
external = [
    {{ from = "P", on = "x1", guard = "{first}", to = "P" }},
    {{ from = "P", on = "x1", guard = "{second}", to = "P" }},
]"#
    )
}

/// A model that goes from A to B by an action.
pub fn action(state: &str, from: &str, action: &str, to: &str) -> String {
    format!(
        r#"[atomic.M]
state = {{ {state} }}
initial = "A"
phases.A = {{ advance = 1, invariant = "{from}" }}
phases.B = {{ invariant = "{to}" }}
internal = [{{ from = "A", do = "{action}", to = "B" }}]"#
    )
}

fn timed(advance: &str, internal: &str) -> String {
    format!(
        "[atomic.M]\noutputs = {{ y1 = 'int', y2 = 'int' }}\nstate = {{ v = 0 }}\ninitial = 'P'\n\
         phases.P.advance = {advance}\ninternal = [{internal}]"
    )
}

#[test]
fn cir1_figure_6() {
    let parts = [
        "error[CIR1]: AM1.TX1 and AM1.TX2",
        "both hold for v = 4;",
        "model.devs.toml:8:",
    ];
    assert_finds(&two_guards("v = 0", "v > 3", "v > 1"), 1, &parts);
    assert_clean(&two_guards("v = 0", "v > 3", "v <= 3"));
}

#[test]
fn integers_and_reals_are_told_apart() {
    assert_clean(&two_guards("v = 0", "v > 3", "v < 4"));
    assert_finds(&two_guards("v = 0.0", "v > 3", "v < 4"), 1, &["v = 3.5;"]);
    assert_finds(
        &two_guards("v = 0.0", "3 * v >= 1", "3 * v <= 1"),
        1,
        &["v = 1/3;"],
    );
    assert_clean(&two_guards("v = 0.0", "v > 0.1 + 0.2", "v <= 0.3"));
    assert_clean(&two_guards("v = 0", "v % 2 == 0", "v == 2 * msg + 1"));
    assert_clean(&two_guards(
        "v = 0, r = 0.0",
        "v < r && r < v + 1",
        "r == msg",
    ));
    assert_finds(
        &two_guards("v = 0, on = false", "on && msg < -2", "7 * v == 3 * msg"),
        1,
        &["on = true, msg = -7, v = -3"],
    );
    // A small region with slanted sides, and one whole point in it.
    let wedge = "100 * v - 77 * msg >= 1 && 45 * msg - 58 * v >= -20";
    assert_finds(
        &two_guards(
            "v = 0",
            wedge,
            "41 * v + 50 * msg <= 100 && 3 * v + 2 * msg >= 1",
        ),
        1,
        &["v = 1, msg = 1;"],
    );
    // Pugh's example: real solutions, and no whole one.
    assert_clean(&two_guards(
        "v = 0",
        "27 <= 11*v + 13*msg && 11*v + 13*msg <= 45",
        "-10 <= 7*v - 9*msg && 7*v - 9*msg <= 4",
    ));
}

#[test]
fn an_invariant_can_keep_guards_apart() {
    let model = two_guards("v = 0", "v > 3", "v > 1");
    assert_clean(&model.replace("{ ignore", "{ invariant = 'v <= 3', ignore"));
}

#[test]
fn each_instance_is_checked_with_its_own_parameters() {
    let model = two_guards("v = 0", "v > limit", "v < 2")
        .replace("initial", "parameters.limit = 3\ninitial");
    assert_clean(&model);
    let top = "top = 'C'\n[coupled.C]\nmodels.m = { model = 'M', count = 2, set = [{}, { limit = 0 }] }\n";
    assert_finds(&(top.to_owned() + &model), 1, &["[CIR1]", "v = 1;"]);
}

#[test]
fn what_is_not_linear_is_undecided() {
    let parts = [
        "undecided[CIR1]",
        "a product of variables",
        "checked when the model runs",
    ];
    assert_finds(&two_guards("v = 0", "v * v > 4", "v > 1"), 0, &parts);
    assert_clean(&two_guards(
        "v = 0",
        "sin(v * msg) > 0",
        "sin(msg * v) <= 0",
    ));
    let looping = action(
        "v = 0, w = 0",
        "v == 0",
        "for i in 0..3 { if v > 0 { w = -1 } v += 1 }",
        "w >= 0",
    );
    assert_finds(
        &looping.replace("v == 0", "v == 0 && w == 0"),
        0,
        &["undecided[CIR3]", "loop"],
    );
}

#[test]
fn cir2_outputs_and_time_advances() {
    let outputs = |second: &str| {
        let first = "{ from = 'P', guard = 'v > 3', send.y1 = 'v', to = 'P' }";
        timed(
            "1",
            &format!("{first}, {{ from = 'P', guard = '{second}', send.y2 = 'v', to = 'P' }}"),
        )
    };
    assert_finds(
        &outputs("v > 1"),
        1,
        &[
            "[CIR1]: AM1.TY1 and AM1.TY2",
            "[CIR2]: AM1.TY1 and AM1.TY2",
            "v = 4",
        ],
    );
    assert_clean(&outputs("v < 4"));
    let advances = |second: &str| {
        let list =
            format!("[{{ guard = 'v > 3', time = 1 }}, {{ guard = '{second}', time = '2' }}]");
        timed(&list, "{ from = 'P', to = 'P' }")
    };
    assert_finds(
        &advances("v > 1"),
        1,
        &["[CIR2]: AM1.TA1 and AM1.TA2", "v = 4"],
    );
    assert_clean(&advances("v < 4"));
}

#[test]
fn cir3_actions_and_start_values() {
    assert_finds(
        &action("n = 0", "n >= 0", "n -= 1", "n >= 0"),
        1,
        &["[CIR3]: AM1.TY1", "for n = 0;", ":6:"],
    );
    assert_clean(&action("n = 0", "n >= 0", "n += 1", "n > 0"));
    assert_finds(
        &action("n = 0", "n > 0", "", "true"),
        1,
        &["[CIR3]: AM1.SP1", "start values"],
    );
    let queue = "n = 0, q = { type = 'queue<int>' }";
    assert_clean(&action(
        queue,
        "q.len() == n",
        "if n > 0 { q.pop(); n -= 1 }",
        "q.len() == n",
    ));
    assert_finds(
        &action(queue, "q.len() == n", "q.push(1)", "q.len() == n"),
        1,
        &["[CIR3]"],
    );
    assert_clean(&action("r = 0.0", "true", "r = uniform(1, 2)", "r >= 1"));
}

#[test]
fn cir3_carries_facts_through_a_phase_without_an_invariant() {
    let (status, text) = check(SKETCH);
    assert!(status == 0 && !text.contains("CIR"), "{text}");
    assert_finds(
        &SKETCH.replace("job = msg", "served -= 2"),
        1,
        &["[CIR3]: AM1.TY1"],
    );
}

#[test]
fn cir3_knows_how_a_phase_was_entered_and_why_it_timed_out() {
    let counter = |phase: &str, external: &str| {
        format!(
            "[atomic.M]\ninputs.x = 'int'\nstate.n = 0\ninitial = 'A'\n\
             phases.A = {{ invariant = 'n >= 0' }}\nphases.B = {{ {phase} }}\n\
             internal = [{{ from = 'B', do = 'n -= 1', to = 'A' }}]\n\
             external = [{{ from = 'A', on = 'x', to = 'B', {external} }}]"
        )
    };
    let guarded = "advance = [{ guard = 'n > 0', time = 1 }]";
    let draining = "guard = 'n > 0' }, { from = 'B', on = 'x', do = 'n = 0'";
    for (phase, external, status) in [
        ("advance = 1", "do = 'n += 1'", 0),
        ("advance = 1", "guard = 'n > 0'", 0),
        ("advance = 1", "guard = 'n >= 0'", 1),
        ("advance = 1", draining, 1),
        (guarded, "do = 'n = msg'", 0),
        (guarded, draining, 1),
    ] {
        assert_finds(
            &counter(phase, external),
            status,
            &[if status == 1 { "[CIR3]" } else { "" }],
        );
    }
    // The second message is not the first.
    let twice =
        "guard = 'msg > 0', do = 'n = msg' }, { from = 'B', on = 'x', do = 'n = msg', to = 'A'";
    assert_finds(&counter("advance = 1", twice), 1, &["[CIR3]: AM1.TX2"]);
}

#[test]
fn cir3_sees_a_state_event_on_the_edge_of_its_invariant() {
    let model = SKETCH
        .replace("level >= 10", "level > 10")
        .replace("{ rates", "{ invariant = 'level <= 10', rates");
    assert_eq!(check(&model).0, 0);
    assert_finds(
        &model.replace("level = 0;", "level += 1;"),
        1,
        &["[CIR3]: AM3.TY1", "level = 10;"],
    );
}

#[test]
fn cir4_ports_are_declared_and_agree() {
    for (old, new, parts) in [
        (
            "on = \"in\", guard",
            "on = \"inn\", guard",
            ["AM1.TX1", "did you mean `in`?"],
        ),
        (
            "{ done = \"job\" }",
            "{ out = \"job\" }",
            ["AM1.TY1", "unknown output port `out`"],
        ),
        (
            "{ done = \"job\" }",
            "{ done = \"served\" }",
            ["AM1.TY1", "expected Job, found int"],
        ),
        (
            "q.out -> t.in",
            "q.out -> t.done",
            ["CM1.CR2", "input port of Teller `done`"],
        ),
        (
            "q.out -> t.in",
            "q.out -> t[1].in",
            ["CM1.CR2", "within 0..1"],
        ),
        ("t.done -> out", "in -> out", ["CM1.CR4", "pass straight"]),
        (
            "t.done -> out",
            "q.out -> t.in",
            ["CM1.CR4", "CM1.CR2 already"],
        ),
    ] {
        assert_finds(
            &SKETCH.replace(old, new),
            1,
            &[&["error[CIR4]"], &parts[..]].concat(),
        );
    }
}

#[test]
fn cir5_coupled_types() {
    let ready = |ty: &str| SKETCH.replace("ready = \"Job\"", &format!("ready = \"{ty}\""));
    assert_finds(
        &ready("int"),
        1,
        &[
            "[CIR5]: CM1.CR3",
            "`t.done` carries Job, but `q.ready` takes int",
        ],
    );
    assert_eq!(check(&ready("event")).0, 0);
    assert_finds(
        &SKETCH.replace("t.done -> out", "t.served -> out"),
        1,
        &["[CIR5]", "the other a signal"],
    );
}

#[test]
fn the_checklists() {
    assert_finds(
        SKETCH,
        0,
        &[
            "[CK1.2]: AM1.SP2 and AM1.PX1: BUSY ignores input `in`",
            "for msg.id = -1",
        ],
    );
    assert_finds(&timed("1", ""), 1, &["error[CK1.3]: AM1.TA1"]);
    assert_clean(&timed("inf", ""));
    assert_finds(
        &timed("1", "{ from = 'P', guard = 'v != 7', to = 'P' }"),
        0,
        &["warning[CK1.3]", "v = 7"],
    );
    assert_finds(
        &(timed("inf", "") + "\nphases.Q = {}"),
        0,
        &["[reach]: AM1.SP2", "Q is unreachable"],
    );
    assert_finds(
        &action("n = 0", "true", "n = 0.5", "true"),
        1,
        &["[CK1.6]: AM1.TY1", "expected int, found real"],
    );
    assert_finds(
        &action("n = { type = 'int', start = true }", "true", "", "true"),
        1,
        &["[CK1.6]: AM1.SV1"],
    );
    assert_finds(
        &SKETCH.replace("[\"t\", \"q\"]", "[\"t\"]"),
        0,
        &["[CK1.7]: CM1.PL1", "leaves out q"],
    );
    assert_finds(
        &SKETCH.replace("[\"t\", \"q\"]", "[\"t\", \"u\"]"),
        1,
        &["error[CK1.7]"],
    );
}
