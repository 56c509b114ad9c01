use std::f64::consts::PI;

use fmi_system::{Diagnostics, System};

use crate::folder::{Folder, assert_mistakes, fmu_with};

const DEFINITIONS: &str = r#"<UnitDefinitions>
    <Unit name="furlong"><BaseUnit m="1" factor="201.168"/></Unit>
    <Unit name="rev/min"><BaseUnit s="-1" factor="0.10471975511965977"/></Unit>
    <Unit name="km"><BaseUnit/></Unit>
    <Unit name="broken"><BaseUnit m="1" factor="0"/></Unit>
    <Unit name="widgets"/></UnitDefinitions>"#;

/// Connects two FMUs. Each end is a unit's name, and the attributes of its `BaseUnit` or more of
/// those of its variable.
fn connect_defined(from: [&str; 3], to: [&str; 3]) -> Result<System, Diagnostics> {
    let folder = Folder::new();
    for (file, causality, [name, base, more]) in [("a.fmu", "output", from), ("b.fmu", "input", to)]
    {
        let definitions = match base {
            "" => DEFINITIONS.to_owned(),
            _ => format!(
                r#"<UnitDefinitions><Unit name="{name}"><BaseUnit {base}/></Unit></UnitDefinitions>"#
            ),
        };
        let (causality, kind) = (
            format!(r#"causality="{causality}""#),
            format!(r#"Real unit="{name}" {more}"#),
        );
        folder.write(
            file,
            fmu_with(&definitions, &[("x", &causality, &kind)], &[]),
        );
    }
    let text = "models = { a.fmu = 'a.fmu', b.fmu = 'b.fmu' }\nconnections = [{ from = 'a.x', to = 'b.x' }]";
    folder.open(&folder.write("s.toml", text))
}

fn connect(from: &str, to: &str, attributes: &str) -> Result<System, Diagnostics> {
    connect_defined([from, "", attributes], [to, "", attributes])
}

fn arrives(system: &System, value: f64) -> f64 {
    let connection = &system.connections[0];
    value * connection.terms[0].factor + connection.offset
}

#[test]
fn known_quantities_convert() {
    for (value, from, expected, to) in [
        (1500.0, "mm", 1.5, "m"),
        (1.0, "furlong", 660.0, "ft"),
        (2.0, "km", 2000.0, "[m]"),
        (20.0, "degC", 293.15, "K"),
        (212.0, "degF", 100.0, "°C"),
        (36.0, "km/h", 10.0, "m.s-1"),
        (60.0, "rpm", 2.0 * PI, "rad/s"),
        (60.0, "rev/min", 360.0, "deg/s"),
        (3.0, "rad/s", 3.0, "1/s"),
        (20.0, "Hz", 40.0 * PI, "rad/s"),
        (3000.0, "rpm", 0.05, "kHz"),
        (2.0, "Hz", 120.0, "1/min"),
        (1.0, "bar", 0.1, "N/mm2"),
        (1.0, "kWh", 3.6e6, "N*m"),
        (1.0, "kJ/(kg.K)", 1.0, "J/g/degC"),
        (60.0, "l/min", 1e-3, "m^3/s"),
        (50.0, "%", 0.5, "1"),
        (7.0, "widgets", 7.0, "widgets"),
        (7.0, "", 7.0, "mm"),
    ] {
        let system = connect(from, to, "").unwrap_or_else(|problems| panic!("{problems}"));
        let result = arrives(&system, value);
        assert!(
            (result / expected - 1.0).abs() < 1e-12,
            "{value} {from} gave {result} {to}"
        );
    }
}

#[test]
fn a_temperature_difference_has_no_offset() {
    let system = connect("degC", "K", r#"relativeQuantity="true""#).unwrap();
    assert_eq!(system.connections[0].offset, 0.0);
}

#[test]
fn units_that_cannot_be_related_are_refused() {
    for (from, to, reason) in [
        (
            "mm",
            "kg",
            "`mm` (0.001 m) to `kg` (1 kg): their dimensions differ",
        ),
        ("1/min", "rad/s", "2 pi"),
        ("rpm", "1/min", "2 pi"),
        ("widgets", "m", "`widgets` is not defined"),
        ("J/kg.K", "J/(kg.K)", "convert-units = false"),
        ("m", "broken", "no usable factor"),
    ] {
        assert_mistakes(&connect(from, to, "").unwrap_err(), &[(2, reason)]);
    }
}

#[test]
fn a_name_with_one_meaning_keeps_it_against_its_definition() {
    for (value, [name, base], expected, to, shown) in [
        (20.0, ["degC", "K='1'"], 293.15, "K", "defines it as 1 K"),
        (
            50.0,
            ["degF", "K='1' factor='0.5555555555555556'"],
            10.0,
            "degC",
            "as 0.5555556 K",
        ),
        (
            180.0,
            ["deg", "rad='1' factor='57.29578'"],
            PI,
            "rad",
            "as 57.29578 rad",
        ),
        (
            2.0,
            ["bar", "kg='1' m='1' factor='1e5'"],
            2e5,
            "Pa",
            "as 100000 kg.m",
        ),
        (5.0, ["kg/m3", "kg='1' m='3'"], 5.0, "g/l", "as 1 kg.m3"),
        (
            15.0,
            ["deg", "rad='1' factor='57.29578'"],
            15.0,
            "deg",
            "as 57.29578 rad",
        ),
    ] {
        let system = connect_defined([name, base, ""], [to, "", ""]).unwrap();
        assert!(
            (arrives(&system, value) / expected - 1.0).abs() < 1e-12,
            "{name}"
        );
        assert!(
            matches!(&system.warnings[..], [only] if only.contains(shown)),
            "{:?}",
            system.warnings
        );
    }
}

#[test]
fn a_name_with_several_meanings_follows_its_definition() {
    for ([name, base], factor, to) in [
        (["nm", "m='1' factor='1852'"], 1.852, "km"),
        (["t", "kg='1' factor='907.18474'"], 907.18474, "kg"),
        (["g", "m='1' s='-2' factor='9.81'"], 9.81, "m/s2"),
        (
            ["nm/h", "m='1' s='-1' factor='0.5144444444444445'"],
            1.0,
            "knot",
        ),
        // These do not contradict their names.
        (["rad/s", "s='-1'"], 30.0 / PI, "rpm"),
        (
            ["Hz", "s='-1' rad='1' factor='6.283185307179586'"],
            1.0,
            "Hz",
        ),
        (
            ["Nm/deg", "kg='1' m='2' s='-2' factor='57.29578'"],
            180.0 / PI,
            "N.m/rad",
        ),
    ] {
        let system = connect_defined([name, base, ""], [to, "", ""]).unwrap();
        assert!(
            (arrives(&system, 1.0) / factor - 1.0).abs() < 1e-12,
            "{name}"
        );
        assert_eq!(system.warnings, [""; 0]);
    }
    let gallons = ["0.003785", "0.004546"].map(|factor| format!("m='3' factor='{factor}'"));
    let system = connect_defined(["gal", &gallons[0], ""], ["gal", &gallons[1], ""]).unwrap();
    assert_eq!(arrives(&system, 1.0), 0.003785 / 0.004546);
    assert!(system.warnings[0].contains("two definitions"));
}

#[test]
fn an_absolute_quantity_does_not_meet_a_relative_one() {
    let relative = "relativeQuantity='true'";
    for (from, to, reason) in [
        ("", relative, "an absolute quantity"),
        (relative, "", "a relative quantity"),
    ] {
        let problems = connect_defined(["K", "", from], ["degC", "", to]).unwrap_err();
        assert_mistakes(&problems, &[(2, reason)]);
    }
}

#[test]
fn a_sum_of_temperatures_gets_one_offset() {
    let folder = Folder::new();
    let output = "causality='output'";
    let variables = [
        ("c", output, "Real unit='degC'"),
        ("k", output, "Real unit='K'"),
        ("dF", output, "Real unit='degF' relativeQuantity='true'"),
        ("u", "causality='input'", "Real unit='K'"),
    ];
    folder.write("m.fmu", fmu_with("", &variables, &[]));
    let sum = |first: &str, second: &str| {
        let signals = [(first, "in[0]"), (second, "in[1]"), ("u", "out")].map(|(variable, signal)| {
            format!("<SignalConnection><Variable simulator='a' name='{variable}'/><Signal function='s' name='{signal}'/></SignalConnection>")
        });
        let text = format!(
            "<OspSystemStructure><Simulators><Simulator name='a' source='m.fmu'/></Simulators>\
            <Functions><Sum name='s' inputCount='2'/></Functions><Connections>{}</Connections></OspSystemStructure>",
            signals.concat()
        );
        folder.open(&folder.write("s.xml", text))
    };
    for (first, second) in [("c", "c"), ("dF", "c")] {
        assert_eq!(sum(first, second).unwrap().connections[0].offset, 273.15);
    }
    assert_mistakes(&sum("c", "k").unwrap_err(), &[(1, "different zeros")]);
}

#[test]
fn the_independent_variable_gives_a_model_its_unit_of_time() {
    let folder = Folder::new();
    let open = |unit: &str, others: &str| {
        let kind = format!("Real unit='{unit}'");
        folder.write(
            "t.fmu",
            fmu_with("", &[("time", "causality='independent'", &kind)], &[]),
        );
        folder.open(&folder.write("s.toml", format!("models.a.fmu = 't.fmu'\n{others}")))
    };
    for (unit, scale) in [("ms", 1000.0), ("h", 1.0 / 3600.0), ("s", 1.0), ("", 1.0)] {
        assert_eq!(open(unit, "").unwrap().models[0].time_scale, scale);
    }
    assert!(open("deg", "").unwrap().warnings[0].contains("no unit of time"));
    assert_mistakes(
        &open("deg", "models.b.fmu = 'm.fmu'").unwrap_err(),
        &[(1, "no unit of time")],
    );
}
