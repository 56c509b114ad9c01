//! Model descriptions: defaults, oddities and mistakes.

use crate::probe::{DESCRIPTION, Probe, XML, assert_mentions};
use fmi_master_sys::{BaseUnit, Causality, Fmu, Initial, ModelDescription, Value, Variability};

const MODEL: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="Wärme" guid="g" vendorExtra="1" description="R & D">
  <CoSimulation modelIdentifier="m" canBeInstantiatedOnlyOncePerProcess="true"/>
  <UnitDefinitions>
    <Unit name="degC"><BaseUnit K="1" offset="273.15"/><DisplayUnit name="degF" factor="1.8"/></Unit>
    <Unit name="mm"><BaseUnit m="1" factor="1e-3"/></Unit>
    <Unit name="apples"/>
  </UnitDefinitions>
  <TypeDefinitions>
    <SimpleType name="Rise"><Real unit="degC" relativeQuantity="true"/></SimpleType>
    <SimpleType name="Mode"><Enumeration><Item name="off" value="0"/><Item name="on" value="5"/></Enumeration></SimpleType>
  </TypeDefinitions>
  <DefaultExperiment stopTime="2" stepSize="0"/>
  <VendorAnnotations><x:Tool><ScalarVariable name="decoy"/></x:Tool></VendorAnnotations>
  <ModelVariables>
    <ScalarVariable name="a[1,2]" valueReference="4294967295"><Real declaredType="Rise"/></ScalarVariable>
    <ScalarVariable name="der(a)" valueReference="1"><Real derivative="1" declaredType="Rise" unit="mm"/></ScalarVariable>
    <ScalarVariable name="mode" valueReference="1" causality="input"><Enumeration declaredType="Mode" start="5"/></ScalarVariable>
    <ScalarVariable name="all" valueReference="2" causality="output"><Real/></ScalarVariable>
    <ScalarVariable name="none" valueReference="3" causality="output" initial="exact"><Real start="1e3"/></ScalarVariable>
    <ScalarVariable name="some" valueReference="4" causality="output"><Boolean/><Annotations><Real/></Annotations></ScalarVariable>
    <ScalarVariable name="p" valueReference="0" causality="parameter" variability="fixed"><String start=" a &amp; b"/></ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs><Unknown index="4"/><Unknown index="5" dependencies=""/><Unknown index="6" dependencies="1 3"/><Unknown index="99"/></Outputs>
    <InitialUnknowns><Unknown index="6" dependencies="7"/></InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>"#;

fn parse(xml: &str) -> ModelDescription {
    ModelDescription::parse(xml.as_bytes()).unwrap()
}

#[test]
fn defaults_and_declared_types_apply() {
    let model = parse(MODEL);
    let [a, der, mode, _, none, _, p] = &model.variables[..] else {
        panic!("{model:?}")
    };
    assert_eq!(
        (a.causality, a.variability, a.initial),
        (
            Causality::Local,
            Variability::Continuous,
            Some(Initial::Calculated)
        )
    );
    assert_eq!(
        (a.reference, a.unit.as_deref(), a.relative_quantity),
        (u32::MAX, Some("degC"), true)
    );
    assert_eq!(der.unit.as_deref(), Some("mm"));
    assert_eq!(
        (mode.initial, mode.variability),
        (None, Variability::Discrete)
    );
    assert_eq!(
        (
            mode.kind.items()[1].name.as_str(),
            mode.kind.items()[1].value
        ),
        ("on", 5)
    );
    assert_eq!(none.start, Some(Value::Real(1000.0)));
    assert_eq!(
        (p.initial, p.start.clone()),
        (Some(Initial::Exact), Some(Value::String(" a & b".into())))
    );
    assert_eq!(
        (model.find("a[1,2]"), model.find("decoy"), model.states()),
        (Some(0), None, vec![0])
    );

    let experiment = model.default_experiment;
    assert_eq!(
        (
            experiment.start_time,
            experiment.stop_time,
            experiment.step_size
        ),
        (None, Some(2.0), None)
    );
    let capabilities = model.co_simulation.unwrap();
    assert!(capabilities.once_per_process && !capabilities.can_vary_step);
}

#[test]
fn units_keep_their_factor_and_offset() {
    let units = parse(MODEL).units;
    let unit = |exponents, factor, offset| {
        Some(BaseUnit {
            exponents,
            factor,
            offset,
        })
    };
    assert_eq!(units["mm"], unit([0, 1, 0, 0, 0, 0, 0, 0], 0.001, 0.0));
    assert_eq!(units["degC"], unit([0, 0, 0, 0, 1, 0, 0, 0], 1.0, 273.15));
    assert_eq!(units["apples"], None);
}

#[test]
fn absent_dependencies_mean_all_and_empty_ones_none() {
    let outputs = parse(MODEL).variables.into_iter().skip(3).take(3);
    let found: Vec<_> = outputs
        .map(|v| (v.dependencies, v.initial_dependencies))
        .collect();
    assert_eq!(
        found,
        [
            (None, None),
            (Some(vec![]), Some(vec![])),
            (Some(vec![0, 2]), Some(vec![6]))
        ]
    );
}

#[test]
fn encodings_line_ends_and_prefixes_change_nothing() {
    let latin1 = MODEL
        .replace("UTF-8", "ISO-8859-1")
        .chars()
        .map(|c| c as u8)
        .collect();
    let utf16 = format!("\u{feff}{}", MODEL.replace("UTF-8", "UTF-16"));
    let forms: [Vec<u8>; 5] = [
        latin1,
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{MODEL}").into(),
        MODEL.replace('\n', "\r\n").into(),
        MODEL.replace("ModelVariables", "fmi:ModelVariables").into(),
    ];
    for form in forms {
        let model = ModelDescription::parse(&form).unwrap();
        assert_eq!(model.model_name, "Wärme");
        assert_eq!(model.variables, parse(MODEL).variables);
    }
}

#[test]
fn mistakes_are_named_with_their_line() {
    let nested = "<a>".repeat(2000);
    let cases = [
        (
            r#"fmiVersion="2.0""#,
            r#"fmiVersion="4.0""#,
            "line 2: FMI 4.0 is none of",
        ),
        (
            r#"stopTime="2""#,
            r#"stopTime="2,5""#,
            r#"line 13: stopTime="2,5""#,
        ),
        (
            r#""input""#,
            r#""inptu""#,
            r#"line 18: causality="inptu" is not one of"#,
        ),
        (
            r#" valueReference="2""#,
            "",
            "line 19: variable all has no valueReference",
        ),
        (
            r#"<Real start="1e3"/>"#,
            "",
            "line 20: variable none has no type",
        ),
        ("</fmiModelDescription>", "", "the file ends before"),
        ("<x:Tool>", &nested, "nested over 1000 deep"),
    ];
    for (old, new, message) in cases {
        let error = ModelDescription::parse(MODEL.replace(old, new).as_bytes()).unwrap_err();
        assert_mentions(&error.to_string(), &[message]);
    }
}

#[test]
fn a_description_cut_short_anywhere_is_refused() {
    assert!((0..MODEL.len()).all(|end| ModelDescription::parse(&MODEL.as_bytes()[..end]).is_err()));
}

#[test]
fn info_is_a_readable_table() {
    let fmu = Fmu::open(&Probe::of(&[(XML, DESCRIPTION)]).path).unwrap();
    let expected = "\
Model        probe
FMI version  2.0
Interfaces   Co-Simulation
Limits       fixed step size
Platforms    none
GUID         {1}
Variables    3

Name   Type     Causality  Variability  Start  Unit  Description
count  Real     output     continuous          m
alias  Real     local      continuous
gear   Integer  input      discrete     3
";
    assert_eq!(fmu.info_text(), expected);
}
