//! What system files say about units, types, connectors and tables reaches the result.

use crate::common::{Folder, column};

fn ssd(body: &str) -> String {
    format!(
        "<SystemStructureDescription version='2.0' name='s'><System name='s'>{body}</System>
        <DefaultExperiment stopTime='0.3'/></SystemStructureDescription>"
    )
}

/// An end is `element.connector`, or the name of one of the system's own.
fn connect(from: &str, to: &str, transformation: &str) -> String {
    let [from, to] = [("start", from), ("end", to)].map(|(side, end)| match end.split_once('.') {
        Some((element, name)) => format!("{side}Element='{element}' {side}Connector='{name}'"),
        None => format!("{side}Connector='{end}'"),
    });
    format!("<Connections><Connection {from} {to}>{transformation}</Connection></Connections>")
}

#[test]
fn the_connectors_of_a_system_are_set_driven_and_recorded() {
    let folder = Folder::with(&["gain"]);
    let system = [
        "<Connectors><Connector name='drive' kind='input'/><Connector name='out' kind='output'/></Connectors>
        <Elements><Component name='a' source='gain.fmu'/></Elements>",
        &connect("drive", "a.u", "<LinearTransformation factor='2'/>"),
        &connect("a.y", "out", "<LinearTransformation offset='1'/>"),
    ];
    folder.write("s.ssd", ssd(&system.concat()));
    folder.write("in.csv", "time,drive\n0,7");
    let run = "run s.ssd --output-variable drive --output-variable a.y --output-variable out";
    for flag in ["--start-value drive=7", "--input-file in.csv"] {
        let result = folder.master(&format!("{run} {flag}")).ok();
        assert_eq!(
            result,
            "time,drive,a.y,out\n0,7,14,15\n0.1,7,14,15\n0.2,7,14,15\n0.3,7,14,15\n"
        );
    }
    folder
        .master("sweep s.ssd --vary drive=1,2 --output-variable out --output-dir cases")
        .ok();
    assert_eq!(
        column(&folder.read("cases/summary.csv"), "final(out)"),
        [3.0, 5.0]
    );
}

#[test]
fn tables_with_their_own_times_drive_models_wherever_they_run() {
    let folder = Folder::with(&["gain"]);
    let system = [
        "<Elements><Component name='t' source='t.csv' type='text/csv'/>
        <Component name='a' source='gain.fmu'/><Component name='b' source='gain.fmu'/></Elements>",
        &connect("t.v", "a.u", ""),
        &connect("t.v", "b.u", "<LinearTransformation factor='-1'/>"),
    ];
    folder.write("s.ssd", ssd(&system.concat()));
    folder.write("t.csv", "time,v\n0,0\n4,8");
    folder.write("in.csv", "time,a.b\n0,100\n2,200");
    let run = "run s.ssd --step-size 1 --stop-time 3 --input-file in.csv";
    for nodes in [1, 2] {
        let result = folder.master(&format!("{run} --nodes {nodes}")).ok();
        assert_eq!(
            result,
            "time,a.y,b.y\n0,100,0\n1,100,0\n2,102,-2\n3,204,-4\n"
        );
    }
    folder.write("t.csv", "time,v\n1700000000,0");
    folder
        .master(run)
        .expect(2, &["t.csv begins at t = 1700000000 s"]);
}

#[test]
fn whole_numbers_are_mapped_and_become_reals() {
    let folder = Folder::with(&["gain", "mixer"]);
    let invert = "<BooleanMappingTransformation><MapEntry source='true' target='false'/>
        <MapEntry source='false' target='true'/></BooleanMappingTransformation>";
    let system = [
        "<Elements><Component name='m' source='mixer.fmu'/>
        <Component name='a' source='gain.fmu'/><Component name='b' source='gain.fmu'/></Elements>",
        &connect("m.boolean", "a.u", invert),
        &connect("m.integer", "b.u", "<LinearTransformation factor='0.5'/>"),
    ];
    folder.write("s.ssd", ssd(&system.concat()));
    let result = folder
        .master("run s.ssd --algorithm gauss-seidel --stop-time 2 --nodes 3")
        .ok();
    let [flags, inverted, whole, half] =
        ["m.boolean", "a.y", "m.integer", "b.y"].map(|name| column(&result, name));
    assert_eq!(
        inverted,
        Vec::from_iter(flags.iter().map(|flag| 1.0 - flag))
    );
    assert_eq!(
        half,
        Vec::from_iter(whole.iter().map(|number| number / 2.0))
    );
    assert!(half.iter().any(|number| number.fract() != 0.0));
}

#[test]
fn a_model_that_counts_milliseconds_is_stepped_in_them() {
    let folder = Folder::with(&["plant"]);
    let time = r#"<ScalarVariable name="t" valueReference="99" causality="independent"><Real unit="ms"/></ScalarVariable>"#;
    let quick =
        fmus::parts("plant").replace("</ModelVariables>", &format!("{time}</ModelVariables>"));
    folder.write("quick.fmu", quick.zip());
    let position = |arguments: &str| {
        column(
            &folder
                .master(&format!("run {arguments} --start-value F=1"))
                .ok(),
            "x",
        )
    };
    let in_seconds = position("plant.fmu --stop-time 0.7 --step-size 0.1");
    let in_milliseconds = position("quick.fmu --stop-time 0.0007 --step-size 0.0001");
    assert_eq!(in_seconds.len(), in_milliseconds.len());
    assert!(in_seconds[7] > 0.01 && (in_seconds[7] - in_milliseconds[7]).abs() < 1e-12);
    assert_eq!(position("quick.fmu").len(), position("plant.fmu").len());
}

const CHAIN: &str = "models = { a.fmu = 'gain.fmu', b.fmu = 'gain.fmu' }
    connections = [{ from = 'a.y', to = 'b.u' }]
    experiment = { start-time = 10, stop-time = 20, step-size = 1, algorithm = 'gauss-seidel' }";

#[test]
fn a_scenario_changes_inputs_parameters_and_outputs_until_its_end() {
    let folder = Folder::with(&["gain"]);
    folder.write("s.toml", CHAIN);
    let events = "defaults: { model: a, variable: u, action: override }
events:
- { time: 1, value: 5 }
- { time: 1.5, action: bias, value: 2 }
- { time: 3, variable: y, action: bias, value: 10 }
- { time: 4, variable: y, action: reset }
- { time: 5, model: b, action: bias, value: 100 }
- { time: 6, model: b, variable: k, value: 2 }
";
    folder.write("ends.yaml", format!("{events}end: 8"));
    folder.write("open.yaml", events);
    let run = "run s.toml --start-value a.u=1 --scenario";
    for nodes in [1, 2] {
        let result = folder
            .master(&format!("{run} ends.yaml --nodes {nodes}"))
            .ok();
        assert_eq!(
            column(&result, "a.y"),
            [1, 1, 5, 3, 13, 3, 3, 3, 3, 1, 1].map(f64::from)
        );
        assert_eq!(
            column(&result, "b.y"),
            [1, 1, 5, 3, 13, 3, 103, 206, 206, 1, 1].map(f64::from)
        );
    }
    let open = folder
        .master(&format!("{run} open.yaml"))
        .expect(0, &["undone at t = 17 s"]);
    assert_eq!(column(&open.stdout, "b.y")[7..9], [206.0, 1.0]);
    folder
        .master(&format!("{run} ends.yaml --output-file ends.yaml"))
        .expect(2, &["ends.yaml"]);
}

#[test]
fn a_parameter_set_gives_start_values_that_flags_override() {
    let folder = Folder::with(&["gain"]);
    folder.write("s.toml", CHAIN);
    let values = [("a.b", 3), ("b.k", 5)].map(|(name, value)| {
        format!("<Parameter name='{name}'><Real value='{value}'/></Parameter>")
    });
    folder.write(
        "p.ssv",
        format!(
            "<ParameterSet><Parameters>{}</Parameters></ParameterSet>",
            values.concat()
        ),
    );
    for (flag, expected) in [("", 15.0), ("--start-value b.k=2", 6.0)] {
        let result = folder
            .master(&format!("run s.toml {flag} --parameter-set p.ssv"))
            .ok();
        assert_eq!(column(&result, "b.y")[10], expected);
    }
}
