//! Enumerations, mappings, and connections between different types.

use crate::folder::{Folder, assert_mistakes, equations, fmu_with, start_values};
use crate::ssp::{connection, ssd};

/// The items `1` and `2` have the numbers 3 and 4.
fn gearbox() -> Folder {
    let types = "<TypeDefinitions><SimpleType name='Gear'><Enumeration><Item name='R' value='1'/>
        <Item name='N' value='2'/><Item name='1' value='3'/><Item name='2' value='4'/></Enumeration></SimpleType>
        <SimpleType name='Way'><Enumeration><Item name='back' value='7'/><Item name='N' value='8'/></Enumeration></SimpleType>
        </TypeDefinitions>";
    let (input, output) = (
        "causality='input' variability='discrete'",
        "causality='output' variability='discrete'",
    );
    let variables = [
        ("gear", input, "Enumeration declaredType='Gear'"),
        ("way", output, "Enumeration declaredType='Way'"),
        ("n", input, "Integer"),
        ("count", output, "Integer"),
        ("on", input, "Boolean"),
        ("flag", output, "Boolean"),
        ("u", input, "Real"),
        ("y", output, "Real"),
        ("a", input, "Real"),
        ("a=b", input, "Real"),
        ("x[i=1]", input, "Real"),
        ("label", input, "String"),
    ];
    let folder = Folder::new();
    folder.write("m.fmu", fmu_with(types, &variables, &[]));
    folder
}

fn mapping(kind: &str, entries: &[(&str, &str)]) -> String {
    let entry = |(source, target): &(&str, &str)| {
        format!("<MapEntry source='{source}' target='{target}'/>")
    };
    let entries: String = entries.iter().map(entry).collect();
    format!("<{kind}MappingTransformation>{entries}</{kind}MappingTransformation>")
}

fn bound(value: &str, target: &str, transformation: &str) -> String {
    ssd(&format!(
        "<Elements><Component name='a' source='m.fmu'><ParameterBindings><ParameterBinding><ParameterValues><ParameterSet>
        <Parameters><Parameter name='p'><{value}/></Parameter></Parameters>
        <Enumerations><Enumeration name='E'><Item name='mid' value='20'/></Enumeration></Enumerations></ParameterSet></ParameterValues>
        <ParameterMapping><ParameterMapping><MappingEntry source='p' target='{target}'>{transformation}</MappingEntry>
        </ParameterMapping></ParameterMapping></ParameterBinding></ParameterBindings></Component></Elements>"
    ))
}

#[test]
fn a_number_is_never_the_name_of_an_item() {
    let folder = gearbox();
    let toml = |value| format!("models.a = {{ fmu = 'm.fmu', start-values.gear = {value} }}");
    for (file, text, expected) in [
        ("s.toml", toml("2"), "a.gear=2"),
        ("s.toml", toml("'2'"), "a.gear=4"),
        ("s.toml", toml("'3'"), "a.gear=3"),
        ("s.ssd", bound("Integer value='1'", "gear", ""), "a.gear=1"),
        (
            "s.ssd",
            bound("Enumeration value='1'", "gear", ""),
            "a.gear=3",
        ),
        (
            "s.ssd",
            bound("Enumeration name='E' value='mid'", "n", ""),
            "a.n=20",
        ),
        (
            "s.ssd",
            bound(
                "Enumeration name='E' value='mid'",
                "gear",
                &mapping("Integer", &[("20", "2")]),
            ),
            "a.gear=2",
        ),
        (
            "s.ssd",
            bound(
                "Enumeration value='N'",
                "gear",
                &mapping("Integer", &[("2", "1")]),
            ),
            "a.gear=1",
        ),
        (
            "s.ssd",
            bound(
                "Enumeration value='mid'",
                "gear",
                &mapping("Enumeration", &[("mid", "2")]),
            ),
            "a.gear=4",
        ),
    ] {
        assert_eq!(
            start_values(&folder.load(file, &text)),
            [expected],
            "{text}"
        );
    }
}

#[test]
fn a_flag_may_name_a_variable_with_an_equals_sign() {
    let folder = gearbox();
    let mut system = folder.open(&folder.path("m.fmu")).unwrap();
    for assignment in ["gear=2", "x[i=1]=3", "a=b=4", "a=5", "label=c=d"] {
        system.set_start_value(assignment).unwrap();
    }
    assert_eq!(
        start_values(&system),
        ["m.gear=2", "m.x[i=1]=3", "m.a=b=4", "m.a=5", "m.label=c=d"]
    );
}

#[test]
fn a_type_connects_to_one_that_holds_its_values() {
    let folder = gearbox();
    let toml = |from, to, more| {
        format!(
            "models.a.fmu = 'm.fmu'\nconnections = [{{ from = 'a.{from}', to = 'a.{to}'{more} }}]"
        )
    };
    for (from, to, more, expected) in [
        ("flag", "n", "", "a.n = 1 a.flag"),
        (
            "flag",
            "u",
            ", gain = 2, offset = -1",
            "a.u = 2 a.flag + -1",
        ),
        ("count", "u", ", gain = 0.5", "a.u = 0.5 a.count"),
    ] {
        assert_eq!(
            equations(&folder.load("s.toml", toml(from, to, more))),
            [expected]
        );
    }
    for (from, to, more) in [
        ("y", "n", ""),
        ("y", "on", ""),
        ("count", "on", ""),
        ("flag", "gear", ""),
        ("flag", "n", ", gain = 2"),
    ] {
        assert_mistakes(
            &folder.refuse("s.toml", toml(from, to, more)),
            &[(2, "of type")],
        );
    }
}

#[test]
fn a_mapping_on_a_connection_becomes_pairs_of_numbers() {
    let folder = gearbox();
    let system = |from, to, mapping: &str| {
        ssd(&format!(
            "<Elements><Component name='a' source='m.fmu'/></Elements>{}",
            connection(from, to, "", mapping)
        ))
    };
    for (from, to, mapping, expected) in [
        (
            "a:flag",
            "a:on",
            mapping("Boolean", &[("true", "false"), ("false", "true")]),
            [(0, 1), (1, 0)],
        ),
        (
            "a:count",
            "a:n",
            mapping("Integer", &[("5", "6"), ("-1", "0"), ("2", "2")]),
            [(-1, 0), (5, 6)],
        ),
        (
            "a:way",
            "a:gear",
            mapping("Enumeration", &[("back", "1")]),
            [(7, 3), (8, 2)],
        ),
        (
            "a:way",
            "a:gear",
            mapping("Integer", &[("7", "1"), ("8", "4")]),
            [(7, 1), (8, 4)],
        ),
    ] {
        assert_eq!(
            folder.load("s.ssd", system(from, to, &mapping)).connections[0].mapping,
            expected
        );
    }
    for (from, to, mapping, reason) in [
        (
            "a:way",
            "a:gear",
            mapping("Enumeration", &[("N", "R")]),
            "`7` is not an item of Gear",
        ),
        (
            "a:y",
            "a:u",
            mapping("Integer", &[("1", "2")]),
            "not for the type Real",
        ),
        (
            "a:count",
            "a:n",
            mapping("Integer", &[("1", "2"), ("1", "3")]),
            "mapped twice",
        ),
    ] {
        assert_mistakes(
            &folder.refuse("s.ssd", system(from, to, &mapping)),
            &[(1, reason)],
        );
    }
}
