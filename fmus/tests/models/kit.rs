//! The kit: what it refuses, what it describes, and building a model with a bare `rustc`.

use crate::{Rig, started};
use fmi_master_fmus::kit::{Description, Variable};
use fmi_master_fmus::{EXAMPLES, archive, build, build_without_std, names, parts};
use fmi_sys::{Fmu, Instance, Options, Scratch, Value};

fn open(archive: &[u8], scratch: &Scratch) -> Fmu {
    let path = scratch.path().join("model.fmu");
    std::fs::write(&path, archive).unwrap();
    Fmu::open(path).unwrap()
}

#[test]
fn every_description_has_its_library_s_start_values() {
    for name in names() {
        let mut rig = started(name, &[]);
        for variable in rig.description.variables.clone() {
            let value = rig.get(&variable.name);
            assert!(
                variable.start.is_none_or(|start| start == value),
                "{name}.{}",
                variable.name
            );
        }
    }
}

#[test]
fn built_in_models_need_no_copy_of_their_library() {
    let scratch = Scratch::new().unwrap();
    let unpacked = open(&archive("gain"), &scratch).unpack(&scratch).unwrap();
    let files = || std::fs::read_dir(scratch.path()).unwrap().count();
    let before = files();
    let _both = ["a", "b"].map(|name| Instance::new(&unpacked, name, Options::default()).unwrap());
    assert_eq!(files(), before);
}

#[test]
fn illegal_calls_are_refused_with_a_reason() {
    type Misuse = fn(&mut Instance) -> bool;
    let cases: [(Misuse, _); 5] = [
        (
            |ball| ball.set_reals(&[4], &[1.0]).is_err(),
            "cannot set value reference 4",
        ),
        (
            |ball| ball.set_reals(&[1], &[1.0]).is_err(),
            "cannot set value reference 1",
        ),
        (
            |ball| ball.get_value(0, fmi_sys::BaseType::Integer).is_err(),
            "cannot get value reference 0",
        ),
        (
            |ball| ball.do_step(1.0, 0.1).is_err(),
            "cannot step by 0.1 from 1",
        ),
        (
            |ball| ball.do_step(0.0, 0.0).is_err(),
            "cannot step by 0 from 0",
        ),
    ];
    for (is_refused, reason) in cases {
        let mut ball = started("bouncingBall", &[]);
        assert!(is_refused(&mut ball.instance));
        assert!(
            ball.last_message().starts_with(reason),
            "{}",
            ball.last_message()
        );
    }
}

#[test]
fn archives_can_be_edited() {
    let scratch = Scratch::new().unwrap();
    let edited = parts("plant")
        .fixed_step()
        .once_per_process()
        .without_binary();
    let fmu = open(&edited.zip(), &scratch);
    assert!(fmu.habits().own_process.is_some() && fmu.platforms().is_empty());
    assert!(!fmu.description.co_simulation.unwrap().can_vary_step);

    let stranger = open(
        &parts("plant").replace("fmi-master/plant", "other").zip(),
        &scratch,
    );
    assert!(Instance::new(&stranger.unpack(&scratch).unwrap(), "m", Options::default()).is_err());
}

#[test]
fn examples_hold_the_fmus_that_their_systems_name() {
    assert_eq!(
        EXAMPLES[0].files(),
        [("bouncingBall.fmu".into(), archive("bouncingBall"))]
    );
    for example in EXAMPLES.iter().filter(|example| !example.texts.is_empty()) {
        let files = example.files();
        let system = str::from_utf8(&files.last().unwrap().1).unwrap();
        let mut named: Vec<_> = system
            .split('"')
            .filter(|word| word.ends_with(".fmu"))
            .collect();
        named.dedup();
        named.push("system.toml");
        assert!(files.iter().map(|(name, _)| name).eq(named));
    }
}

#[test]
fn a_model_is_built_from_source_and_its_text_stays_text() {
    let odd = "<\"a\" & {b}\\\n>";
    let mut description = Description::new("1 odd name", odd);
    description.add(Variable::parameter(odd, odd).about(odd));
    description.add(Variable::output("mode", 2).items(&[odd, "b"]));
    description.add(Variable::parameter("limit", f64::NEG_INFINITY));
    let y = description.add(Variable::output("y", 0.0));
    let source = format!(
        "use crate::kit::*;
        struct Sine;
        impl Model for Sine {{
            fn step(&mut self, context: &mut Context, time: f64, step: f64) -> Outcome {{
                context.reals[{y}] = (time + step).sin();
                Outcome::Done
            }}
        }}
        pub fn model() -> impl Model {{ Sine }}"
    );
    let mut rig = Rig::new(&build(&description, &source).unwrap(), &[]);
    rig.step(0.5);
    assert_eq!(
        [rig.number("y"), rig.number("limit")],
        [0.5f64.sin(), f64::NEG_INFINITY]
    );
    assert_eq!(rig.get(odd), Value::String(odd.into()));
    assert_eq!(rig.variable("mode").kind.items()[0].name, odd);

    let error = build(&description, "not rust").unwrap_err();
    assert!(error.to_string().contains("model.rs"), "{error}");
}

#[test]
fn a_mistyped_or_repeated_name_is_an_error() {
    for (variable, why) in [
        (Variable::output("u", 0.0), "two variables are called u"),
        (
            Variable::output("y", 0.0).feedthrough(&["v"]),
            "y refers to v,",
        ),
        (Variable::derivative("x"), "der(x) refers to x,"),
    ] {
        let mut description = Description::new("m", "m");
        description.add(Variable::input("u", 0.0));
        description.add(variable);
        let error = build(&description, "").unwrap_err();
        assert!(error.to_string().starts_with(why), "{error}");
    }
}

#[test]
fn a_step_past_the_stop_time_is_refused() {
    let scratch = Scratch::new().unwrap();
    let unpacked = open(&archive("gain"), &scratch).unpack(&scratch).unwrap();
    let mut gain = Instance::new(&unpacked, "m", Options::default()).unwrap();
    gain.setup_experiment(None, 0.0, Some(0.3)).unwrap();
    gain.enter_initialization().unwrap();
    gain.exit_initialization().unwrap();
    // The last of these ends a rounding error after 0.3.
    for time in [0.0, 0.1, 0.2] {
        gain.do_step(time, 0.1).unwrap();
    }
    assert!(gain.do_step(0.3, 0.1).is_err());
}

#[test]
fn every_start_value_takes_effect_and_is_declared_where_it_does() {
    for name in names() {
        Rig::assert_start_values_are_declared(&archive(name));
    }
}

#[test]
fn a_model_without_std_has_the_same_maths_and_always_the_same_bytes() {
    let mut description = Description::new("m", "m");
    description.add(Variable::output("y", 0.0));
    let source = "use crate::kit::{prelude::*, *};
        struct Maths;
        impl Model for Maths {
            fn step(&mut self, context: &mut Context, _: f64, x: f64) -> Outcome {
                context.reals[0] = x.sin().atan2(x.ln()).powf(x.sqrt()) + (9.0 * x).round() % 4.0;
                Outcome::Done
            }
        }
        pub fn model() -> impl Model { Maths }";
    let [first, second] = [(); 2].map(|()| {
        build_without_std(&description, source, &[fmi_master_fmus::Platform::host()]).unwrap()
    });
    assert!(first == second);
    let x = std::hint::black_box(0.7_f64);
    let expected = x.sin().atan2(x.ln()).powf(x.sqrt()) + 2.0;
    assert_eq!(Rig::new(&first, &[]).steps(1, x).number("y"), expected);
}
