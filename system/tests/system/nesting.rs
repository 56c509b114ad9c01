//! A signal that passes through nested systems arrives as it would along one direct connection.

use fastrand::Rng;

use crate::folder::{Folder, fmu_with};
use crate::ssp::{connection, ssd};

/// Name, and `kelvin = factor * value + offset`.
const UNITS: [(&str, f64, f64); 4] = [
    ("K", 1.0, 0.0),
    ("mK", 1e-3, 0.0),
    ("degC", 1.0, 273.15),
    ("degF", 5.0 / 9.0, 459.67 * 5.0 / 9.0),
];

struct Case {
    is_relative: bool,
    /// The units of the source, of each connector on the way, and of the target.
    units: Vec<Option<usize>>,
    /// The factor and offset of each connection.
    steps: Vec<(f64, f64)>,
    /// How many systems enclose the source; the other connectors lead to the target.
    source_depth: usize,
}

impl Case {
    fn random(rng: &mut Rng) -> Self {
        let connectors = rng.usize(1..=5);
        let mut units: Vec<_> = (0..connectors + 2)
            .map(|_| rng.bool().then(|| rng.usize(..4)))
            .collect();
        for end in [0, connectors + 1] {
            units[end] = (rng.u8(..8) > 0).then(|| rng.usize(..4));
        }
        let mut step = || match rng.u8(..3) {
            0 => (f64::from(rng.i8(1..5)), f64::from(rng.i8(-9..9))),
            _ => (1.0, 0.0),
        };
        Self {
            steps: (0..=connectors).map(|_| step()).collect(),
            units,
            is_relative: rng.bool(),
            source_depth: rng.usize(..=connectors),
        }
    }

    /// The factor and offset of the one connection that does the same, worked out in the unit of
    /// the target: a transformation counts in the first unit at or after its connection's end.
    fn flattened(&self) -> (f64, f64) {
        let last = self.units.iter().flatten().next_back();
        let result = |x: f64| {
            self.steps
                .iter()
                .enumerate()
                .fold(x, |x, (index, (factor, offset))| {
                    let unit = self.units[index + 1..].iter().flatten().next().or(last);
                    self.convert(factor * self.convert(x, last, unit) + offset, unit, last)
                })
        };
        (result(1.0) - result(0.0), result(0.0))
    }

    fn convert(&self, x: f64, from: Option<&usize>, to: Option<&usize>) -> f64 {
        let Some((from, to)) = from.zip(to).map(|(a, b)| (UNITS[*a], UNITS[*b])) else {
            return x;
        };
        let offset = if self.is_relative { 0.0 } else { from.2 - to.2 };
        (x * from.1 + offset) / to.1
    }

    fn transformation((factor, offset): (f64, f64)) -> String {
        format!("<LinearTransformation factor='{factor}' offset='{offset}'/>")
    }

    fn connector(name: &str, kind: &str, unit: Option<usize>) -> String {
        let unit = unit.map_or("", |unit| UNITS[unit].0);
        format!(
            "<Connectors><Connector name='{name}' kind='{kind}'><Real unit='{unit}'/></Connector></Connectors>"
        )
    }

    /// An FMU as the element `name`, with the variable of this kind at `place` on the path.
    fn model(&self, name: &str, kind: &str, place: usize) -> (String, String) {
        let unit = self.units[place].map_or("none", |unit| UNITS[unit].0);
        let variable = format!("{name}:{kind}_{unit}_{}", self.is_relative);
        (
            format!("<Component name='{name}' source='t.fmu'/>"),
            variable,
        )
    }

    /// Puts an element into a system for each of `places`, written inline or in a file of its own.
    fn wrap(
        &self,
        name: &str,
        kind: &str,
        end: usize,
        places: &[usize],
        folder: &Folder,
        rng: &mut Rng,
    ) -> (String, String) {
        places
            .iter()
            .fold(self.model(name, kind, end), |(element, inner), &place| {
                let step = self.steps[if kind == "output" { place - 1 } else { place }];
                let link = connection(&inner, ":c", "", &Self::transformation(step));
                let body = |unit| {
                    format!(
                        "{}<Elements>{element}</Elements>{link}",
                        Self::connector("c", kind, unit)
                    )
                };
                let unit = self.units[place];
                let (inside, outside) = match rng.u8(..4) {
                    0 => {
                        return (
                            format!("<System name='{name}'>{}</System>", body(unit)),
                            format!("{name}:c"),
                        );
                    }
                    1 => (unit, None),
                    2 => (None, unit),
                    _ => (unit, unit),
                };
                folder.write(&format!("{place}.ssd"), ssd(&body(inside)));
                let connector = Self::connector("c", kind, outside);
                let reference = format!("source='{place}.ssd' type='application/x-ssp-definition'");
                (
                    format!("<Component name='{name}' {reference}>{connector}</Component>"),
                    format!("{name}:c"),
                )
            })
    }
}

fn thermometer() -> Vec<u8> {
    let mut variables = Vec::new();
    for kind in ["input", "output"] {
        for unit in ["none", "K", "mK", "degC", "degF"] {
            for is_relative in [false, true] {
                let name = format!("{kind}_{unit}_{is_relative}");
                let unit = unit.replace("none", "");
                let real = format!("Real unit='{unit}' relativeQuantity='{is_relative}'");
                variables.push([name, format!("causality='{kind}'"), real]);
            }
        }
    }
    let variables = Vec::from_iter(variables.iter().map(|[a, b, c]| (&**a, &**b, &**c)));
    fmu_with("", &variables, &[])
}

#[test]
fn a_nested_system_equals_the_flattened_one() {
    let folder = Folder::new();
    folder.write("t.fmu", thermometer());
    let mut checked = 0;
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::random(rng);
        let target = case.units.len() - 1;
        // Without a unit at either end, nothing says whether the value is a difference.
        if case.is_relative && case.units[0].or(case.units[target]).is_none() {
            continue;
        }
        let load = |(a, from): (String, String), (b, to): (String, String), step| {
            let link = connection(&from, &to, "", &Case::transformation(step));
            let system = folder.load("s.ssd", ssd(&format!("<Elements>{a}{b}</Elements>{link}")));
            let [connection] = &system.connections[..] else {
                panic!("seed {seed}")
            };
            (connection.terms[0].factor, connection.offset)
        };
        let outwards = Vec::from_iter(1..=case.source_depth);
        let inwards = Vec::from_iter((case.source_depth + 1..target).rev());
        let nested = load(
            case.wrap("a", "output", 0, &outwards, &folder, rng),
            case.wrap("b", "input", target, &inwards, &folder, rng),
            case.steps[case.source_depth],
        );
        // An end without a unit takes that of the nearest connector.
        let mut flat = Case {
            units: case.units.clone(),
            steps: Vec::new(),
            ..case
        };
        flat.units[0] = case.units.iter().flatten().next().copied();
        flat.units[target] = case.units.iter().flatten().next_back().copied();
        let flat = load(
            flat.model("a", "output", 0),
            flat.model("b", "input", target),
            case.flattened(),
        );
        let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-7 * a.abs().max(1.0);
        assert!(
            is_near(nested.0, flat.0) && is_near(nested.1, flat.1),
            "seed {seed}: {nested:?}, but flat {flat:?}"
        );
        checked += 1;
    }
    assert!(checked > 400);
}
