//! The models for benchmarks and tests follow their documented rules.

use crate::{Rig, started};
use fmi_sys::Value::{self, Boolean, Integer, Real};

#[test]
fn direct_models_feed_through_in_initialization_and_in_a_step() {
    for (name, offset) in [("passThrough", 0.0), ("gain", 0.0), ("load", 1.0)] {
        let mut rig = Rig::initializing(&fmi_master_fmus::archive(name));
        assert_eq!(rig.variable("y").dependencies, Some(vec![0]));
        for u in [2.0, 3.0] {
            rig.set("u", Real(u));
            assert_eq!(rig.number("y"), u + offset);
        }
        rig.instance.exit_initialization().unwrap();
        rig.set("u", Real(5.0));
        rig.step(1.0);
        assert_eq!(rig.number("y"), 5.0 + offset);
    }
    assert_eq!(
        started(
            "gain",
            &[("u", Real(2.0)), ("k", Real(3.0)), ("b", Real(1.0))]
        )
        .number("y"),
        7.0
    );
}

#[test]
fn wide_has_the_width_asked_for() {
    let mut rig = Rig::new(&fmi_master_fmus::wide(5000), &[]);
    assert_eq!(rig.description.variables.len(), 10_000);
    rig.set("u[5000]", Real(2.0));
    rig.step(1.0);
    assert_eq!([rig.number("y[1]"), rig.number("y[5000]")], [1.0, 3.0]);
}

#[test]
fn the_mixer_follows_its_rule() {
    let text = |text: &str| Value::String(text.into());
    let outputs =
        |rig: &mut Rig| ["real", "integer", "boolean", "string", "level"].map(|name| rig.get(name));
    let mut rig = started(
        "mixer",
        &[
            ("seed", Integer(400)),
            ("real1", Real(8.0)),
            ("real2", Real(4.0)),
            ("integer1", Integer(-500)),
            ("integer2", Integer(6)),
            ("boolean1", Boolean(true)),
            ("string1", text("äbc")),
            ("string2", text("defgh")),
            ("level1", Integer(2)),
        ],
    );
    assert_eq!(
        outputs(&mut rig),
        [Real(0.0), Integer(900), Boolean(true), text(""), Integer(1)]
    );
    rig.step(0.5);
    assert_eq!(
        outputs(&mut rig),
        [
            Real(2.0),
            Integer(707),
            Boolean(false),
            text("7äbcdefg"),
            Integer(3)
        ]
    );
    rig.set("gain", Real(1.0));
    rig.step(0.5);
    assert_eq!(
        outputs(&mut rig),
        [
            Real(9.0),
            Integer(128),
            Boolean(true),
            text("8äbcdefg"),
            Integer(2)
        ]
    );
}
