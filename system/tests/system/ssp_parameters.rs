use crate::folder::{Folder, assert_mistakes, fmu_with, start_values};
use crate::ssp::{connection, ssd};

/// Each parameter is a name and a type element, such as `Real value="1"`.
fn set(parameters: &[(&str, &str)]) -> String {
    let list: String = parameters
        .iter()
        .map(|(name, value)| format!(r#"<Parameter name="{name}"><{value}/></Parameter>"#))
        .collect();
    format!(
        r#"<ParameterSet version="1.0"><Parameters>{list}</Parameters><Units><Unit name="span"><BaseUnit m="1" factor="0.25"/></Unit></Units></ParameterSet>"#
    )
}

fn binding(attributes: &str, children: &str) -> String {
    format!(
        "<ParameterBindings><ParameterBinding {attributes}>{children}</ParameterBinding></ParameterBindings>"
    )
}

fn inline(parameters: &[(&str, &str)]) -> String {
    binding(
        "",
        &format!("<ParameterValues>{}</ParameterValues>", set(parameters)),
    )
}

fn component(children: &str) -> String {
    format!(r#"<Elements><Component name="a" source="m.fmu">{children}</Component></Elements>"#)
}

#[test]
fn outer_and_later_bindings_take_precedence() {
    let [one, two, three, four] = [1, 2, 3, 4].map(|n| format!(r#"Real value="{n}""#));
    let innermost =
        inline(&[("u", &one), ("k", &one), ("tune", &one), ("h", &one)]) + &inline(&[("k", &two)]);
    let middle = inline(&[("a.tune", &three), ("a.h", &three)]) + &component(&innermost);
    let root = inline(&[("s.a.h", &four), ("s.a.absent", &four)])
        + &format!(r#"<Elements><System name="s">{middle}</System></Elements>"#);
    let system = Folder::new().load("s.ssd", ssd(&root));
    assert_eq!(
        start_values(&system),
        ["s.a.u=1", "s.a.k=2", "s.a.tune=3", "s.a.h=4"]
    );
    assert!(
        matches!(&system.warnings[..], [only] if only.contains("`s.a.absent` matches no variable"))
    );
}

#[test]
fn a_file_is_bound_with_a_prefix_and_its_units() {
    let folder = Folder::new();
    let parameters = [
        ("body.length", r#"Float64 value="2" unit="span""#),
        ("gear", r#"Enumeration value="high""#),
    ];
    folder.write("values/p.ssv", set(&parameters));
    let system = folder.load(
        "s.ssd",
        ssd(&(binding(r#"source="values/p.ssv" prefix="a.""#, "") + &component(""))),
    );
    assert_eq!(start_values(&system), ["a.body.length=0.5", "a.gear=5"]);
}

#[test]
fn a_mapping_renames_transforms_and_drops() {
    let folder = Folder::new();
    let parameters = [
        ("L", r#"Real value="500" unit="mm""#),
        ("N", r#"Integer value="1""#),
        ("k", r#"Real value="9""#),
    ];
    folder.write("p.ssv", set(&parameters));
    folder.write(
        "p.ssm",
        r#"<ParameterMapping version="1.0">
        <MappingEntry source="x.L" target="body.length"><LinearTransformation factor="2" offset="1"/></MappingEntry>
        <MappingEntry source="x.L" target="u_m" suppressUnitConversion="true"/>
        <MappingEntry source="x.N" target="n"><IntegerMappingTransformation><MapEntry source="1" target="2"/>
        <MapEntry source="2" target="3"/></IntegerMappingTransformation></MappingEntry>
        <MappingEntry source="" target="tune"/></ParameterMapping>"#,
    );
    let bound = binding(
        r#"source="p.ssv" prefix="x.""#,
        r#"<ParameterMapping source="p.ssm"/>"#,
    );
    let system = folder.load("s.ssd", ssd(&component(&bound)));
    assert_eq!(
        start_values(&system),
        ["a.u_m=500", "a.body.length=2", "a.n=2"]
    );
}

#[test]
fn a_system_parameter_reaches_the_models_connected_to_it() {
    let inner = [
        r#"<Connectors><Connector name="L" kind="parameter"><Real unit="hand"/></Connector></Connectors>"#,
        &inline(&[("L", r#"Real value="16""#)]),
        &component(&inline(&[("body.length", r#"Real value="7""#)])),
        &connection(":L", "a:body.length", "", ""),
    ]
    .concat();
    let folder = Folder::new();
    let load = |outer: &[(&str, &str)]| {
        let root =
            inline(outer) + &format!(r#"<Elements><System name="s">{inner}</System></Elements>"#);
        start_values(&folder.load("s.ssd", ssd(&root)))
    };
    assert_eq!(load(&[]), ["s.a.body.length=2"]);
    assert_eq!(
        load(&[("s.L", r#"Real value="1" unit="span""#)]),
        ["s.a.body.length=0.25"]
    );
    assert_eq!(
        load(&[("s.a.body.length", r#"Real value="3""#)]),
        ["s.a.body.length=3"]
    );
}

#[test]
fn a_parameter_set_is_found_within_the_fmu() {
    let folder = Folder::new();
    let values = set(&[("u", r#"Real value="3""#)]);
    let variables = [("u", r#"causality="input""#, r#"Real start="0""#)];
    folder.write(
        "m.fmu",
        fmu_with("", &variables, &[("extra/p.ssv", values.as_bytes())]),
    );
    let system = folder.load(
        "s.ssd",
        ssd(&component(&binding(
            r#"source="extra/p.ssv" sourceBase="component""#,
            "",
        ))),
    );
    assert_eq!(start_values(&system), ["a.u=3"]);
}

#[test]
fn a_range_is_checked_in_the_unit_of_the_variable() {
    let folder = Folder::new();
    let variables = [(
        "u",
        r#"causality="input""#,
        r#"Real start="0" unit="m" max="0.7""#,
    )];
    folder.write("m.fmu", fmu_with("", &variables, &[]));
    let bound = |value| ssd(&component(&inline(&[("u", value)])));
    let on_the_limit = folder.load("s.ssd", bound(r#"Real value="700" unit="mm""#));
    assert_eq!(
        start_values(&on_the_limit),
        [format!("a.u={}", 700.0 * 1e-3)]
    );
    let problems = folder.refuse("s.ssd", bound(r#"Real value="0.5" unit="km""#));
    assert_mistakes(&problems, &[(1, "500 m is above the maximum")]);
}

#[test]
fn wrong_bindings_are_refused() {
    let folder = Folder::new();
    for (bound, reason) in [
        (inline(&[("g", r#"Real value="1""#)]), "a constant"),
        (
            inline(&[("body.length", r#"Real value="1" unit="kg""#)]),
            "dimensions differ",
        ),
        (
            inline(&[("k", r#"Real value="1 2"/><Dimension size="2""#)]),
            "holds one value",
        ),
        (binding(r#"source="lost.ssv""#, ""), "lost.ssv"),
        (
            binding(r#"source="p.cdf" type="application/x-cdf""#, ""),
            "application/x-cdf",
        ),
    ] {
        assert_mistakes(
            &folder.refuse("s.ssd", ssd(&component(&bound))),
            &[(1, reason)],
        );
    }
}

#[test]
fn a_parameter_set_on_its_own_becomes_assignments() {
    let folder = Folder::new();
    folder.write("other.fmu", crate::folder::fmu());
    let system = folder.load(
        "s.toml",
        "models = { a.fmu = 'm.fmu', b.fmu = 'other.fmu' }",
    );
    let read = |parameters: &[(&str, &str)]| {
        let parameters = parameters
            .iter()
            .map(|(name, value)| format!("<Parameter name='{name}'><{value}/></Parameter>"));
        let text = format!(
            "<ParameterSet><Parameters>{}</Parameters></ParameterSet>",
            String::from_iter(parameters)
        );
        fmi_system::read_parameter_set(&folder.write("p.ssv", text), &system)
    };
    let (assignments, warnings) = read(&[
        ("a.body.length", "Real value='250' unit='mm'"),
        ("b.gear", "Enumeration value='high'"),
        ("k", "Real value='1'"),
    ])
    .unwrap();
    assert_eq!(assignments, ["a.body.length=0.25", "b.gear=5"]);
    assert!(matches!(&warnings[..], [only] if only.contains("`k` matches no variable")));
    assert_mistakes(
        &read(&[("c.k", "Real value='1'")]).unwrap_err(),
        &[(1, "no parameter of this set")],
    );
    assert_mistakes(
        &read(&[("a.body.length", "Real value='1' unit='kg'")]).unwrap_err(),
        &[(1, "dimensions differ")],
    );
}
