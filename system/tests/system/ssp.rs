use crate::folder::{Folder, assert_mistakes, equations, fmu, fmu_with, zip};

/// A file whose root system has these contents.
pub fn ssd(system: &str) -> String {
    format!(
        r#"<ssd:SystemStructureDescription version="2.0" name="s"><ssd:System name="root">{system}</ssd:System>
        <ssd:Units><ssc:Unit name="hand"><ssc:BaseUnit m="1" factor="0.125"/></ssc:Unit></ssd:Units>
        <ssd:DefaultExperiment startTime="1" stopTime="2"><ssd:Annotations><ssc:Annotation type="com.opensimulationplatform">
        <osp:Algorithm><osp:FixedStepAlgorithm baseStepSize="0.25"/></osp:Algorithm>
        </ssc:Annotation></ssd:Annotations></ssd:DefaultExperiment></ssd:SystemStructureDescription>"#
    )
}

/// An end is `element:connector`, or `:connector` for the system's own.
pub fn connection(start: &str, end: &str, attributes: &str, children: &str) -> String {
    let [start, end] =
        [("start", start), ("end", end)].map(|(side, name)| match name.split_once(':').unwrap() {
            ("", connector) => format!(r#"{side}Connector="{connector}""#),
            (element, connector) => {
                format!(r#"{side}Element="{element}" {side}Connector="{connector}""#)
            }
        });
    format!(
        "<Connections><Connection {start} {end} {attributes}>{children}</Connection></Connections>"
    )
}

const A_AND_B: &str = r#"<Elements><Component name="a" source="m.fmu"/><Component name="b" source="m.fmu"/></Elements>"#;
const DOUBLE_PLUS_ONE: &str = r#"<ssc:LinearTransformation factor="2" offset="1"/>"#;

#[test]
fn units_convert_before_the_transformation_unless_suppressed() {
    let system = Folder::new().load(
        "s.ssd",
        ssd(&[
            A_AND_B,
            &connection("b:u_m", "a:y_mm", "", DOUBLE_PLUS_ONE),
            &connection(
                "b:y_mm",
                "a:u_m",
                r#"suppressUnitConversion="true""#,
                DOUBLE_PLUS_ONE,
            ),
        ]
        .concat()),
    );
    assert_eq!(
        equations(&system),
        ["b.u_m = 0.002 a.y_mm + 1", "a.u_m = 2 b.y_mm + 1"]
    );
    let experiment = system.experiment;
    assert_eq!(
        [
            experiment.start_time,
            experiment.stop_time,
            experiment.step_size
        ],
        [1.0, 2.0, 0.25].map(Some)
    );
}

#[test]
fn a_connector_gives_its_variable_a_unit() {
    let elements = r#"<Elements><Component name="a" source="m.fmu"><Connectors>
        <Connector name="y" kind="output"><Real unit="hand"/></Connector>
        <Connector name="y_mm" kind="output"><Real unit="km"/></Connector></Connectors></Component></Elements>"#;
    let system = Folder::new().load(
        "s.ssd",
        ssd(&[elements, &connection("a:y", "a:u_m", "", "")].concat()),
    );
    assert_eq!(equations(&system), ["a.u_m = 0.125 a.y"]);
    assert!(matches!(&system.warnings[..], [only] if only.contains("its FMU says mm")));
}

fn subsystem() -> String {
    [
        r#"<Connectors><Connector name="in" kind="input"><Real unit="hand"/></Connector>
        <Connector name="out" kind="output"/></Connectors><Elements><Component name="c" source="m.fmu"/></Elements>"#,
        &connection("c:u_m", ":in", "", DOUBLE_PLUS_ONE),
        &connection(":out", "c:y_mm", "", ""),
    ]
    .concat()
}

#[test]
fn signals_pass_through_nested_and_referenced_systems() {
    let folder = Folder::new();
    folder.write("sub dir/m.fmu", fmu());
    folder.write("sub dir/sub.ssd", ssd(&subsystem()));
    folder.write(
        "sub.ssp",
        zip(&[("B.ssd", ssd(&subsystem()).as_bytes()), ("m.fmu", &fmu())]),
    );
    for element in [
        &format!(r#"<System name="s">{}</System>"#, subsystem()),
        &format!(
            r##"<System name="t" id="T">{}</System><Component name="s" source="#T" type="application/x-ssp-definition"/>"##,
            subsystem()
        ),
        r#"<Component name="s" source="sub%20dir/sub.ssd" type="application/x-ssp-definition"/>"#,
        r#"<Component name="s" source="sub.ssp#B.ssd" type="application/x-ssp-package"/>"#,
    ] {
        let root = [
            format!(r#"<Elements><Component name="a" source="m.fmu"/>{element}</Elements>"#),
            connection("a:y_m", "s:in", "", r#"<LinearTransformation offset="8"/>"#),
            connection("a:u_m", "s:out", "", ""),
        ];
        let system = folder.load("s.ssd", ssd(&root.concat()));
        // 8 hands are 1 m, so the inner input is 2 (y + 1) + 1.
        assert_eq!(
            equations(&system),
            ["s.c.u_m = 2 a.y_m + 3", "a.u_m = 0.001 s.c.y_mm"]
        );
    }
}

#[test]
fn a_package_or_a_folder_is_opened() {
    let folder = Folder::new();
    let text = ssd(A_AND_B);
    let system = folder.load(
        "p.ssp",
        zip(&[("SystemStructure.ssd", text.as_bytes()), ("m.fmu", &fmu())]),
    );
    assert!(system.models[1].fmu.path.is_file());
    let in_folder = zip(&[("p/SystemStructure.ssd", text.as_bytes())]);
    assert_mistakes(
        &folder.refuse("q.ssp", in_folder),
        &[(0, "not their folder")],
    );
    folder.write("SystemStructure.ssd", &text);
    assert_eq!(folder.open(&folder.path("")).unwrap().models.len(), 2);
}

#[test]
fn a_package_names_only_its_own_files() {
    let text = ssd(
        r#"<Elements><Component name="a" source="../m.fmu"/><Component name="b" source="lost.fmu"/></Elements>"#,
    );
    let problems = Folder::new().refuse("p.ssp", zip(&[("SystemStructure.ssd", text.as_bytes())]));
    assert_mistakes(
        &problems,
        &[(1, "outside the archive"), (1, "p.ssp/lost.fmu")],
    );
    assert!(problems.to_string().contains("p.ssp/SystemStructure.ssd:1"));
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let folder = Folder::new();
    let element = |xml: &str| format!("<Elements>{xml}</Elements>");
    let link = |start, attributes, children| {
        [A_AND_B, &connection(start, "b:n", attributes, children)].concat()
    };
    for (system, reason) in [
        (
            element(r#"<Component name="a" source="a.mo" type="text/x-modelica"/>"#),
            "text/x-modelica",
        ),
        (element(r#"<Component name="a"/>"#), "without a source"),
        (
            element(r#"<Component name="a" source="m.fmu" implementation="ScheduledExecution"/>"#),
            "ScheduledExecution",
        ),
        (
            element(r#"<Component name="a" source="ftp:m.fmu"/>"#),
            "scheme `ftp`",
        ),
        (
            element(r#"<Component name="a" source="C:\m.fmu"/>"#),
            if cfg!(windows) {
                "C:/m.fmu: cannot open"
            } else {
                "Windows drive"
            },
        ),
        (
            link("a:count", r#"startIndices="1""#, ""),
            "no variable `count[1]`",
        ),
        (
            link("a:count", r#"supressUnitConversion="true""#, ""),
            "`suppressUnitConversion`?",
        ),
        (link("a:count", "", "<LinearTransform/>"), "unknown element"),
        (link("A:count", "", ""), "did you mean `a`?"),
        (link("a:cuont", "", ""), "did you mean `count`?"),
    ] {
        assert_mistakes(&folder.refuse("s.ssd", ssd(&system)), &[(1, reason)]);
    }
}

#[test]
fn a_loop_of_connectors_is_refused() {
    let wire = [
        r#"<Elements><Component name="a" source="m.fmu"/><System name="s"><Connectors>"#,
        r#"<Connector name="in" kind="input"/><Connector name="out" kind="output"/></Connectors>"#,
        &connection(":in", ":out", "", ""),
        "</System></Elements>",
        &connection("s:out", "s:in", "", ""),
    ];
    assert_mistakes(
        &Folder::new().refuse("s.ssd", ssd(&wire.concat())),
        &[(1, "loop of connectors")],
    );
}

#[test]
fn nesting_is_limited() {
    let folder = Folder::new();
    let nested = |depth| {
        let (open, close) = (r#"<Elements><System name="s">"#, "</System></Elements>");
        ssd(&[&open.repeat(depth), A_AND_B, &close.repeat(depth)].concat())
    };
    assert_eq!(folder.load("s.ssd", nested(63)).models.len(), 2);
    assert_mistakes(&folder.refuse("s.ssd", nested(64)), &[(1, "64 levels")]);
    assert_mistakes(
        &folder.refuse("s.ssd", nested(10_000)),
        &[(1, "limit of 256")],
    );

    let twice = |file: &str| {
        let attributes = format!(r#"source="{file}" type="application/x-ssp-definition""#);
        ssd(&format!(
            r#"<Elements><Component name="a" {attributes}/><Component name="b" {attributes}/></Elements>"#
        ))
    };
    assert_mistakes(
        &folder.refuse("s.ssd", twice("s.ssd")),
        &[(1, "contains itself")],
    );
    folder.write("0.ssd", ssd(A_AND_B));
    for level in 0..30 {
        folder.write(
            &format!("{}.ssd", level + 1),
            twice(&format!("{level}.ssd")),
        );
    }
    assert_mistakes(
        &folder.refuse("s.ssd", twice("30.ssd")),
        &[(1, "over 100000 components")],
    );
}

#[test]
fn every_truncation_of_a_file_is_refused() {
    let folder = Folder::new();
    let text = ssd(&subsystem());
    for length in 0..text.len() {
        assert_eq!(
            folder
                .refuse("s.ssd", &text[..length])
                .to_string()
                .matches("well-formed")
                .count(),
            1
        );
    }
}

#[test]
fn a_model_runs_through_the_interface_that_is_asked_for() {
    use fmi_system::InterfaceType::{CoSimulation, ModelExchange};
    let folder = Folder::new();
    folder.write(
        "both.fmu",
        fmu_with("<ModelExchange modelIdentifier='m'/>", &[], &[]),
    );
    let text = |file: &str| {
        ssd(&format!(
            "<Elements><Component name='a' source='{file}' implementation='ModelExchange'/>\
            <Component name='b' source='both.fmu' implementation='any'/><Component name='c' source='m.fmu'/></Elements>"
        ))
    };
    let chosen = |system: &fmi_system::System| {
        Vec::from_iter(system.models.iter().map(|model| model.interface_type))
    };
    let mut system = folder.load("s.ssd", text("both.fmu"));
    assert_eq!(chosen(&system), [ModelExchange, CoSimulation, CoSimulation]);
    assert!(
        system
            .choose_interface(ModelExchange)
            .unwrap()
            .unwrap()
            .contains("`c` has no Model Exchange")
    );
    assert_eq!(
        chosen(&system),
        [ModelExchange, ModelExchange, CoSimulation]
    );
    assert_mistakes(
        &folder.refuse("s.ssd", text("m.fmu")),
        &[(1, "no Model Exchange interface")],
    );
    let own = folder.load(
        "s.toml",
        "models.a = { fmu = 'both.fmu', interface-type = 'me' }",
    );
    assert_eq!(chosen(&own), [ModelExchange]);
    let common = folder.load(
        "s.toml",
        "experiment.interface-type = 'me'
        models.a.fmu = 'both.fmu'
        models.b = { fmu = 'both.fmu', interface-type = 'cs' }
        models.c.fmu = 'm.fmu'",
    );
    assert_eq!(chosen(&common), [ModelExchange, CoSimulation, CoSimulation]);
    assert!(
        folder
            .open(&folder.path("m.fmu"))
            .unwrap()
            .choose_interface(ModelExchange)
            .is_err()
    );
}

#[test]
fn a_signal_dictionary_joins_its_references_at_any_depth() {
    let folder = Folder::new();
    let entries = "<SignalDictionary version='1.0'><DictionaryEntry name='x'><Real unit='cm'/></DictionaryEntry></SignalDictionary>";
    folder.write("bus.ssb", entries);
    let reference = |dictionary, kind| {
        format!(
            "<Elements><SignalDictionaryReference name='r' dictionary='{dictionary}'>\
            <Connectors><Connector name='x' kind='{kind}'/></Connectors></SignalDictionaryReference></Elements>"
        )
    };
    let text = |definition: &str, inner_name| {
        let inner = [
            A_AND_B,
            &reference(inner_name, "output"),
            &connection("a:u", "r:x", "", ""),
            &connection("r:x", "b:u_m", "", ""),
        ];
        ssd(&[
            &format!("<SignalDictionaries><SignalDictionary name='bus' {definition}</SignalDictionary></SignalDictionaries>"),
            A_AND_B,
            &reference("bus", "input"),
            &format!("<Elements><System name='s'>{}</System></Elements>", inner.concat()),
            &connection("a:y_mm", "r:x", "", ""),
        ]
        .concat())
    };
    for definition in ["source='bus.ssb'>".to_owned(), format!(">{entries}")] {
        let system = folder.load("s.ssd", text(&definition, "bus"));
        assert_eq!(
            equations(&system),
            ["s.a.u = 0.1 a.y_mm", "s.b.u_m = 0.001 a.y_mm"]
        );
        assert_eq!(system.select(&["bus.x".into()]).unwrap()[0].factor, 0.1);
    }
    assert_mistakes(
        &folder.refuse("s.ssd", text("source='bus.ssb'>", "buss")),
        &[(1, "did you mean `bus`?")],
    );
}
