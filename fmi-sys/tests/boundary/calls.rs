//! The calling sequence, and what follows each status.

use crate::probe::{Probe, assert_mentions, in_child, start, step};
use fmi_master_sys::{
    BaseType, Call, Failure, Function, Instance, Key, Options, Selection, State, Status, Stepped,
    Value, Version,
};

fn select(base: BaseType, references: &[u32]) -> Selection {
    let keys = references
        .iter()
        .map(|&reference| Key::scalar(reference, base));
    Selection::new(&Vec::from_iter(keys), Version::Two)
}

#[test]
fn values_of_every_type_go_in_and_come_back() {
    let probe = Probe::new("");
    let mut instance = probe.started();
    let text = Value::String("Grüße, \"%s\"".into());
    for value in [
        Value::Real(-0.1),
        Value::Integer(i32::MIN),
        Value::Boolean(true),
        text,
    ] {
        instance.set_value(2, &value).unwrap();
        assert_eq!(instance.get_value(2, value.base_type()), Ok(value));
    }
    instance.set_reals(&[u32::MAX], &[7.0]).unwrap();
    assert_eq!(instance.get_value(3, BaseType::Real), Ok(Value::Real(7.0)));

    let mut flags = [9.0; 2];
    select(BaseType::Boolean, &[2, 0])
        .get(&mut instance, &mut flags, &mut [], drop)
        .unwrap();
    assert_eq!(flags, [1.0, 0.0], "the FMU's true is -1");
}

#[test]
fn strings_are_copied_before_the_next_call() {
    let probe = Probe::new("#define ON_STEP memset(strings, 0, sizeof strings);");
    let mut instance = probe.started();
    let given = ["a", "", "ccc"].map(Vec::from);
    select(BaseType::String, &[0, 1, 2])
        .set(&mut instance, &[], &given, drop)
        .unwrap();
    let mut texts = ["old"; 4].map(Vec::from);
    select(BaseType::String, &[2, 1, 0, 99])
        .get(&mut instance, &mut [], &mut texts, drop)
        .unwrap();
    instance.do_step(0.0, 1.0).unwrap();
    assert_eq!(
        texts,
        ["ccc", "", "a", ""].map(Vec::from),
        "the last is a null pointer"
    );
    let error = instance
        .set_value(0, &Value::String("a\0b".into()))
        .unwrap_err();
    assert_eq!(error.failure, Failure::NulInString);
}

#[test]
fn the_experiment_arrives_as_given() {
    let probe = Probe::new(
        r#"#define ON_SETUP SAY("%d %g %g %d %.17g", has_tolerance, tolerance, start, has_stop, stop);"#,
    );
    probe
        .instance()
        .unwrap()
        .setup_experiment(Some(1e-6), 2.0, Some(0.1 + 0.2))
        .unwrap();
    probe
        .instance()
        .unwrap()
        .setup_experiment(None, -1.0, None)
        .unwrap();
    assert_eq!(
        probe.texts("said"),
        ["1 1e-06 2 1 0.30000000000000004", "0 0 -1 0 0"]
    );
}

#[test]
fn outputs_that_change_on_leaving_initialization_are_seen() {
    let probe = Probe::new("#define ON_EXIT_INITIALIZATION reals[0] = 5;");
    let mut instance = probe.instance().unwrap();
    instance.enter_initialization().unwrap();
    assert_eq!(instance.get_value(0, BaseType::Real), Ok(Value::Real(0.0)));
    instance.exit_initialization().unwrap();
    assert_eq!(instance.get_value(0, BaseType::Real), Ok(Value::Real(5.0)));
}

#[test]
fn calls_out_of_sequence_never_reach_the_fmu() {
    let probe = Probe::new("");
    let mut instance = probe.instance().unwrap();
    let failure = Failure::IllegalIn(State::Instantiated);
    let error = instance.get_reals(&[0], &mut [0.0]).unwrap_err();
    assert_eq!(
        (error.function.call, error.failure),
        (Call::GetReal, failure)
    );
    assert_eq!(instance.do_step(0.0, 1.0).unwrap_err().failure, failure);
    instance.enter_initialization().unwrap();
    assert!(instance.setup_experiment(None, 0.0, None).is_err());
    assert!(instance.terminate().is_err());
    drop(instance);
    assert_eq!(probe.texts("did"), ["fmi2FreeInstance"]);
}

#[test]
fn an_instance_is_terminated_once_and_then_freed() {
    let probe = Probe::new("");
    probe.started().terminate().unwrap();
    drop(probe.started());
    assert_eq!(
        probe.texts("did"),
        ["fmi2Terminate", "fmi2FreeInstance"].repeat(2)
    );
}

#[test]
fn each_failure_allows_only_its_own_clean_up() {
    let cases: [(_, _, &[&str]); 5] = [
        (
            "DISCARD",
            Status::Discard,
            &["fmi2Terminate", "fmi2FreeInstance"],
        ),
        ("ERROR", Status::Error, &["fmi2FreeInstance"]),
        ("FATAL", Status::Fatal, &[]),
        ("PENDING", Status::Pending, &[]),
        ("77", Status::Fatal, &[]),
    ];
    for (returned, status, clean_up) in cases {
        // The probe leaves its answer to fmi2Terminated unwritten.
        let probe = Probe::new(&format!("#define ON_STEP return {returned};"));
        let mut instance = probe.started();
        let error = instance.do_step(0.0, 1.0).unwrap_err();
        assert_eq!(error.to_string(), format!("fmi2DoStep returned {status}"));
        assert!(instance.do_step(0.0, 1.0).is_err());
        drop(instance);
        assert_eq!(probe.texts("did")[1..], *clean_up, "after {returned}");
    }
}

#[test]
fn a_request_to_terminate_is_a_clean_end() {
    let probe = Probe::new(
        "#define ON_STEP reals[1] = t + h / 4; return DISCARD;\n#define ON_BOOLEAN_STATUS *value = 1;",
    );
    let mut instance = probe.started();
    assert_eq!(
        instance.do_step(2.0, 1.0),
        Ok(Stepped::Terminated { time: 2.25 })
    );
    assert_eq!(instance.get_value(1, BaseType::Real), Ok(Value::Real(2.25)));
    instance.terminate().unwrap();
}

#[test]
fn a_warning_is_shown_once_and_the_run_goes_on() {
    let probe = Probe::new("#define ON_STEP reals[0] += 1; return WARNING;");
    let mut instance = probe.started();
    assert_eq!([step(&mut instance), step(&mut instance)], [1.0, 2.0]);
    assert_eq!(
        probe.messages(""),
        [(Status::Warning, "fmi2DoStep returned Warning".into())]
    );
}

#[test]
fn only_the_functions_that_are_called_are_required() {
    let probe = Probe::new("#define BARE");
    let mut instance = probe.started();
    assert_eq!(step(&mut instance), 1.0);
    select(BaseType::Integer, &[])
        .set(&mut instance, &[], &[], drop)
        .unwrap();
    let error = instance.set_value(0, &Value::Integer(1)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "fmi2SetInteger is missing from the FMU's library"
    );
    instance.terminate().unwrap();

    assert_mentions(
        &Probe::new("#define fmi2DoStep other").refusal(),
        &["no function fmi2DoStep"],
    );
}

#[test]
fn a_function_survives_as_a_number() {
    let function = Function {
        version: Version::Three,
        ..Probe::new("").started().function(Call::GetReal)
    };
    assert_eq!(
        Function::from_bits(function.to_bits()).unwrap().to_string(),
        "fmi3GetFloat64"
    );
    assert_eq!(Function::from_bits(0), None);
}

#[test]
fn the_trace_shows_arguments_and_statuses() {
    let Some(output) = in_child(&[]) else {
        let probe = Probe::new("#define ON_STEP return ERROR;");
        let options = Options {
            trace_calls: true,
            ..Options::default()
        };
        let mut instance = start(Instance::new(&probe.unpack().unwrap(), "m", options).unwrap());
        instance.set_value(1, &Value::String("hi".into())).unwrap();
        instance.get_reals(&[0, 1], &mut [9.0; 2]).unwrap();
        instance.do_step(0.0, 0.5).unwrap_err();
        return;
    };
    let expected = "m: fmi2ExitInitializationMode() -> OK
m: fmi2SetString(references=[1], values=[\"hi\"]) -> OK
m: fmi2GetReal(references=[0, 1], values=[0.0, 0.0]) -> OK
m: fmi2DoStep(time=0.0, step=0.5) -> Error
m: fmi2FreeInstance() -> done";
    assert_mentions(
        &String::from_utf8_lossy(&output.stderr),
        &["m: fmi2Instantiate(guid=", expected],
    );
}
