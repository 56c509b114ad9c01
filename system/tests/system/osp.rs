use crate::folder::{Folder, assert_mistakes, equations, start_values};

const FILE: &str = "OspSystemStructure.xml";
const GROUPS: &str = r#"<OspModelDescription><VariableGroups>
    <Generic name="outs"><Variable ref="y"/><Variable ref="y_mm"/></Generic>
    <Generic name="ins"><Variable ref="u"/><Variable ref="u_m"/></Generic>
    <LinearMechanicalPort name="left"><Force name="f"><Variable ref="y"/></Force>
        <LinearVelocity name="v"><Variable ref="u_m"/></LinearVelocity></LinearMechanicalPort>
    <LinearMechanicalPort name="right"><Force name="f2"><Variable ref="u"/></Force>
        <LinearVelocity name="v2"><Variable ref="y_m"/></LinearVelocity></LinearMechanicalPort>
    </VariableGroups></OspModelDescription>"#;

fn structure(functions: &str, connections: &[String]) -> String {
    let simulators = r#"<Simulator name="a" source="m.fmu"/><Simulator name="b" source="m.fmu"/>"#;
    format!(
        "<OspSystemStructure><Simulators>{simulators}</Simulators><Functions>{functions}</Functions>\
         <Connections>{}</Connections></OspSystemStructure>",
        connections.concat()
    )
}

/// `group` is "Group" or empty; an end is `simulator.name`, or `function:name`.
fn link(group: &str, ends: [&str; 2]) -> String {
    let kind = if ends.concat().contains(':') {
        "Signal"
    } else {
        "Variable"
    };
    let ends = ends.map(|end| match (end.split_once(':'), end.split_once('.')) {
        (Some((function, name)), _) => {
            format!(r#"<Signal{group} function="{function}" name="{name}"/>"#)
        }
        (_, Some((model, name))) => {
            format!(r#"<Variable{group} simulator="{model}" name="{name}"/>"#)
        }
        _ => panic!("{end} is not an end"),
    });
    format!(
        "<{kind}{group}Connection>{}</{kind}{group}Connection>",
        ends.concat()
    )
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("M_OspModelDescription.xml", GROUPS);
    folder
}

#[test]
fn a_source_is_found_in_any_letter_case() {
    let folder = Folder::new();
    folder.write("m_ospmodeldescription.xml", GROUPS);
    let file = structure("", &[link("Group", ["a.outs", "b.ins"])]).replace("m.fmu", "./M.FMU");
    assert_eq!(folder.load(FILE, &file).connections.len(), 2);
}

#[test]
fn times_steps_and_initial_values_are_read() {
    let system = folder().load(
        FILE,
        r#"<OspSystemStructure><StartTime>1</StartTime><EndTime> 9 </EndTime><BaseStepSize>0.25</BaseStepSize>
        <Algorithm>fixedStep</Algorithm><Simulators><Simulator name="a" source="m.fmu" stepSize="0.7"><InitialValues>
        <InitialValue variable="k"><Real value="2.5"/></InitialValue>
        <InitialValue variable="label"><String value="a &amp; b"/></InitialValue></InitialValues></Simulator>
        <Simulator name="b" source="proxyfmu://localhost?file=m.fmu" stepSize="0.75"/></Simulators></OspSystemStructure>"#,
    );
    assert_eq!(start_values(&system), ["a.k=2.5", "a.label=a & b"]);
    assert_eq!(
        [system.models[0].step_size, system.models[1].step_size],
        [Some(0.5), Some(0.75)]
    );
    assert!(matches!(&system.warnings[..], [only] if only.contains("taking 2 times 0.25")));
    assert_eq!(
        (system.experiment.start_time, system.experiment.stop_time),
        (Some(1.0), Some(9.0))
    );
}

#[test]
fn causality_gives_the_direction_also_within_groups() {
    let connections = [
        link("", ["a.n", "b.count"]),
        link("Group", ["a.left", "b.right"]),
    ];
    let system = folder().load(FILE, structure("", &connections));
    assert_eq!(
        equations(&system),
        ["a.n = 1 b.count", "b.u = 1 a.y", "a.u_m = 1 b.y_m"]
    );
}

#[test]
fn functions_are_folded_into_connections() {
    let functions = r#"<LinearTransformation name="f" factor="0.001" offset="2"/><Sum name="s" inputCount="2"/>
        <VectorSum name="v" inputCount="2" dimension="2"/>"#;
    let connections = [
        link("", ["a.y_mm", "f:in"]),
        link("", ["f:out", "b.u_m"]),
        link("", ["s:out", "b.u"]),
        link("", ["a.y", "s:in[0]"]),
        link("", ["s:in[1]", "b.y"]),
        link("Group", ["a.outs", "v:in[0]"]),
        link("Group", ["b.outs", "v:in[1]"]),
        link("Group", ["v:out", "a.ins"]),
    ];
    assert_eq!(
        equations(&folder().load(FILE, structure(functions, &connections))),
        [
            "b.u_m = 0.001 a.y_mm + 2",
            "b.u = 1 a.y + 1 b.y",
            "a.u = 1 a.y + 1 b.y",
            "a.u_m = 0.001 a.y_mm + 0.001 b.y_mm"
        ]
    );
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    let sum = r#"<Sum name="s" inputCount="2"/>"#;
    for (functions, connection, reason) in [
        (
            sum,
            link("", ["a.y", "s:in[0]"]),
            "nothing is connected to `in[1]`",
        ),
        (
            r#"<Sum name="s" inputCount="0"/>"#,
            link("", ["a.y", "s:in[0]"]),
            "from 1",
        ),
        (r#"<Delay name="s"/>"#, link("", ["a.y", "s:in"]), "<Delay>"),
        ("", link("", ["A.y", "b.u"]), "did you mean `a`?"),
        ("", link("", ["a.y", "b.y"]), "not an input"),
        (
            "",
            link("Group", ["a.lfet", "b.right"]),
            "did you mean `left`?",
        ),
        ("", link("Group", ["a.left", "b.ins"]), "differ in size"),
    ] {
        assert_mistakes(
            &folder.refuse(FILE, structure(functions, &[connection])),
            &[(1, reason)],
        );
    }
    let unknown = structure("", &[]).replace(
        "<Simulators>",
        "<Algorithm>waveform</Algorithm><Simulators>",
    );
    assert_mistakes(
        &folder.refuse(FILE, unknown),
        &[(1, "not supported: the algorithm `waveform`")],
    );
    let grouped = structure("", &[link("Group", ["a.left", "b.right"])]);
    assert_mistakes(
        &Folder::new().refuse(FILE, grouped),
        &[(1, "M_OspModelDescription.xml")],
    );
}

#[test]
fn power_bonds_and_the_settings_of_ecco_are_read() {
    let settings = [
        "SafetyFactor",
        "StepSize",
        "MinimumStepSize",
        "MaximumStepSize",
        "MinimumChangeRate",
        "MaximumChangeRate",
        "ProportionalGain",
        "IntegralGain",
        "RelativeTolerance",
        "AbsoluteTolerance",
    ];
    let settings: String = (settings.iter().zip(1..))
        .map(|(name, n)| format!("<{name}>{n}</{name}>"))
        .collect();
    let half = |from, to| {
        format!(
            "<VariableConnection powerBond='p'><Variable simulator='{to}' name='u'/><Variable simulator='{from}' name='y'/></VariableConnection>"
        )
    };
    let text = |halves: String| {
        format!(
            "<OspSystemStructure><Simulators><Simulator name='a' source='m.fmu'/><Simulator name='b' source='m.fmu'/></Simulators>\
        <Connections>{halves}</Connections><EccoConfiguration>{settings}</EccoConfiguration></OspSystemStructure>"
        )
    };
    let folder = Folder::new();
    let system = folder.load("s.xml", text(half("a", "b") + &half("b", "a")));
    assert_eq!(
        system.power_bonds[0].inputs.map(|port| system.name(port)),
        ["b.u", "a.u"]
    );
    let ecco = system.experiment.ecco.unwrap();
    assert_eq!(
        [
            ecco.step_size,
            ecco.max_change_rate,
            ecco.absolute_tolerance
        ],
        [2.0, 6.0, 10.0]
    );
    assert_mistakes(
        &folder.refuse("s.xml", text(half("a", "b"))),
        &[(1, "one each way")],
    );
}

#[test]
fn a_variable_that_libcosim_lets_one_set_is_set() {
    let text = |variable| {
        format!(
            "<OspSystemStructure><Simulators><Simulator name='a' source='m.fmu'><InitialValues>\
        <InitialValue variable='{variable}'><Real value='3'/></InitialValue></InitialValues></Simulator></Simulators></OspSystemStructure>"
        )
    };
    let folder = Folder::new();
    let system = folder.load("s.xml", text("y"));
    assert_eq!(crate::folder::start_values(&system), ["a.y=3"]);
    assert!(system.warnings[0].contains("although the model calculates it"));
    assert_mistakes(
        &folder.refuse("s.xml", text("g")),
        &[(1, "it is a constant")],
    );
}
