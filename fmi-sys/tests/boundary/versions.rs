//! What FMI 1.0 and 3.0 descriptions add, and what Model Exchange needs of each version.

use crate::probe::{Probe, XML, assert_mentions};
use fmi_master_sys::{Causality, Fmu, ModelDescription, Value};

const THREE: &str = r#"<fmiModelDescription fmiVersion="3.0" modelName="m" instantiationToken="t">
  <ModelExchange modelIdentifier="m" canGetAndSetFMUState="true" providesDirectionalDerivatives="true"/>
  <TypeDefinitions><Float64Type name="Length" unit="m" nominal="0.01"/></TypeDefinitions>
  <ModelVariables>
    <Float64 name="der(x)" valueReference="9" derivative="8"><Dimension valueReference="1"/></Float64>
    <UInt64 name="n" valueReference="1" causality="structuralParameter" start="2"/>
    <Float64 name="x" valueReference="8" declaredType="Length" initial="exact" start="5"><Dimension valueReference="1"/></Float64>
    <Int8 name="A" valueReference="2" causality="input" start="1 2 3 4 5 6"><Dimension start="2"/><Dimension start="3"/></Int8>
    <Binary name="key" valueReference="3" causality="parameter"><Start value="00FF"/><Alias name="secret"/></Binary>
  </ModelVariables>
  <ModelStructure>
    <ContinuousStateDerivative valueReference="9" dependencies="8"/><EventIndicator valueReference="8"/>
  </ModelStructure>
</fmiModelDescription>"#;

fn parse(xml: &str) -> ModelDescription {
    ModelDescription::parse(xml.as_bytes()).unwrap()
}

#[test]
fn an_array_is_a_variable_for_each_element_in_row_major_order() {
    let mut model = parse(THREE);
    let element = &model.variables[model.find("A[2,1]").unwrap()];
    assert_eq!(
        (element.element.index, &element.start),
        (3, &Some(Value::Integer(4)))
    );
    assert_eq!(
        (&model.derivatives, &model.event_indicators),
        (&vec![0, 1], &vec![3, 4])
    );

    model.restructure(&[(1, Value::UInt64(3))]).unwrap();
    let derivative = &model.variables[model.derivatives[2]];
    let state = &model.variables[derivative.derivative_of.unwrap()];
    assert_eq!(derivative.dependencies, Some(vec![4, 5, 6]));
    assert_eq!(
        (state.name.as_str(), state.nominal, model.state_count),
        ("x[3]", Some(0.01), 3)
    );
    assert_eq!(state.start, Some(Value::Real(5.0)));
}

#[test]
fn arrays_over_the_limit_are_refused_before_they_are_made() {
    let sizes = [
        ("start=\"3\"", "start=\"18446744073709551615\""),
        ("start=\"2\"/>\n", "start=\"1000001\"/>\n"),
    ];
    for (old, new) in sizes {
        let error = ModelDescription::parse(THREE.replace(old, new).as_bytes()).unwrap_err();
        assert_mentions(&error.to_string(), &["over the limit of 2000000 elements"]);
    }
}

#[test]
fn states_keep_the_order_of_the_model_structure() {
    let model = parse(
        r#"<fmiModelDescription fmiVersion="2.0" guid="g" numberOfEventIndicators="3">
        <ModelExchange modelIdentifier="m" completedIntegratorStepNotNeeded="true"/><ModelVariables>
        <ScalarVariable name="a" valueReference="0"><Real/></ScalarVariable>
        <ScalarVariable name="b" valueReference="1"><Real derivative="1"/></ScalarVariable>
        <ScalarVariable name="c" valueReference="2"><Real derivative="2"/></ScalarVariable>
        </ModelVariables><ModelStructure><Derivatives><Unknown index="3"/><Unknown index="2"/></Derivatives>
        </ModelStructure></fmiModelDescription>"#,
    );
    assert_eq!(
        (model.derivatives, model.event_indicator_count),
        (vec![2, 1], 3)
    );
    assert!(
        !model
            .model_exchange
            .unwrap()
            .needs_completed_integrator_step
    );
}

#[test]
fn version_one_is_read_in_today_s_terms() {
    let model = parse(
        r#"<fmiModelDescription fmiVersion="1.0" modelIdentifier="m" guid="g" numberOfContinuousStates="4">
        <ModelVariables>
        <ScalarVariable name="y" valueReference="0" causality="output"><Real/>
          <DirectDependency><Name> u </Name></DirectDependency></ScalarVariable>
        <ScalarVariable name="u" valueReference="1" causality="input"><Real start="0"/></ScalarVariable>
        <ScalarVariable name="p" valueReference="2" causality="internal" variability="parameter"><Real start="1"/></ScalarVariable>
        </ModelVariables></fmiModelDescription>"#,
    );
    assert!(model.model_exchange.is_some() && model.co_simulation.is_none());
    assert_eq!(
        (model.state_count, &model.variables[0].dependencies),
        (4, &Some(vec![1]))
    );
    assert_eq!(model.variables[2].causality, Causality::Parameter);
}

#[test]
fn info_shows_arrays_whole_and_terminals_by_name() {
    let terminals = br#"<fmiTerminalsAndIcons fmiVersion="3.0"><Terminals>
        <Terminal name="port" matchingRule="plug"><TerminalMemberVariable variableName="x" memberName="position"/>
        <Terminal name="data" matchingRule="bus"><TerminalMemberVariable variableName="key"/></Terminal></Terminal>
        </Terminals></fmiTerminalsAndIcons>"#;
    let probe = Probe::of(&[
        (XML, THREE.as_bytes()),
        ("terminalsAndIcons/terminalsAndIcons.xml", terminals),
    ]);
    let fmu = Fmu::open(&probe.path).unwrap();
    let members = [("position", "x"), ("data.key", "key")].map(|(a, b)| (a.into(), b.into()));
    assert_eq!(fmu.description.terminals[0].members, members);
    let text = Vec::from_iter(fmu.info_text().split_whitespace()).join(" ");
    let expected = [
        "Interfaces Model Exchange Can save its state, give directional derivatives",
        "States 2 continuous, with 2 event indicator(s) Terminals port, port.data Variables 6",
        "A Int8[2,3] input discrete 1 2 3 4 5 6",
        "secret Binary parameter fixed 00ff",
    ];
    assert_mentions(&text, &expected);
}
