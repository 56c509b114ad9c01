use std::f64::consts::PI;

use fmi_system::{Diagnostics, System};

use crate::folder::{Folder, assert_mistakes, fmu_with};

const DEFINITIONS: &str = r#"<UnitDefinitions>
    <Unit name="furlong"><BaseUnit m="1" factor="201.168"/></Unit>
    <Unit name="rev/min"><BaseUnit s="-1" factor="0.10471975511965977"/></Unit>
    <Unit name="km"><BaseUnit/></Unit>
    <Unit name="broken"><BaseUnit m="1" factor="0"/></Unit>
    <Unit name="widgets"/></UnitDefinitions>"#;

fn connect(from: &str, to: &str, attributes: &str) -> Result<System, Diagnostics> {
    let output = format!(r#"Real unit="{from}" {attributes}"#);
    let input = format!(r#"Real start="0" unit="{to}""#);
    let variables = [
        ("y", r#"causality="output""#, output.as_str()),
        ("u", r#"causality="input""#, &input),
    ];
    let folder = Folder::new();
    folder.write("m.fmu", fmu_with(DEFINITIONS, &variables, &[]));
    folder.open(&folder.write(
        "s.toml",
        "models.a.fmu = 'm.fmu'\nconnections = [{ from = 'a.y', to = 'a.u' }]",
    ))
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
        (1.0, "bar", 0.1, "N/mm2"),
        (1.0, "kWh", 3.6e6, "N*m"),
        (1.0, "kJ/(kg.K)", 1.0, "J/g/degC"),
        (60.0, "l/min", 1e-3, "m^3/s"),
        (50.0, "%", 0.5, "1"),
        (7.0, "widgets", 7.0, "widgets"),
        (7.0, "", 7.0, "mm"),
    ] {
        let system = connect(from, to, "").unwrap_or_else(|problems| panic!("{problems}"));
        let connection = &system.connections[0];
        let result = value * connection.terms[0].factor + connection.offset;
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
        ("m", "kg", "dimensions differ"),
        ("Hz", "rad/s", "dimensions differ"),
        ("rpm", "1/min", "dimensions differ"),
        ("widgets", "m", "`widgets` is not defined"),
        ("J/kg.K", "J/(kg.K)", "convert-units = false"),
        ("m", "broken", "no usable factor"),
    ] {
        assert_mistakes(&connect(from, to, "").unwrap_err(), &[(2, reason)]);
    }
}
