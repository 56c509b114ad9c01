//! The meaning of unit names such as `mm` or `kN.m/rad`.

use std::f64::consts::PI;

use super::scale::Scale;

/// Longer names are not real units, and the bound also limits the nesting of parentheses.
const LONGEST_NAME: usize = 64;

/// Symbols that also stand for something else than here: `nm` and `Nm` for the nautical mile, `g`
/// for gravity, `t` and `T` for several tons, `C` and `F` for temperatures, `lb` for a force, `pH`
/// for acidity, `S` and `H` for second and hour, `kn` for kN, `mi` for other miles, and `-` for any
/// unit that the author left open.
const AMBIGUOUS: [&str; 14] = [
    "nm", "Nm", "g", "t", "T", "C", "F", "lb", "pH", "S", "H", "kn", "mi", "-",
];

const PREFIXES: [(&str, f64); 13] = [
    ("T", 1e12),
    ("G", 1e9),
    ("M", 1e6),
    ("k", 1e3),
    ("h", 1e2),
    ("d", 1e-1),
    ("c", 1e-2),
    ("m", 1e-3),
    ("u", 1e-6),
    ("\u{b5}", 1e-6),
    ("\u{3bc}", 1e-6),
    ("n", 1e-9),
    ("p", 1e-12),
];

pub(super) fn parse(name: &str) -> Option<Scale> {
    let name = name.trim();
    let bracketed = name.strip_prefix('[').and_then(|n| n.strip_suffix(']'));
    let name = bracketed.unwrap_or(name);
    if name.len() > LONGEST_NAME {
        return None;
    }
    // Only a temperature that stands alone has an offset: in `W/degC` it is a difference.
    symbol(name).or_else(|| {
        let name = name.replace('²', "2").replace('³', "3");
        let mut rest = name.as_str();
        expression(&mut rest).filter(|_| rest.is_empty())
    })
}

fn expression(rest: &mut &str) -> Option<Scale> {
    let mut product = power(rest)?;
    while let Some(after) = rest.strip_prefix(['.', '*', '·', ' ']) {
        *rest = after;
        product = product.times(power(rest)?, 1);
    }
    // No product may follow a quotient: people mean different things by `J/kg.K`.
    while let Some(after) = rest.strip_prefix('/') {
        *rest = after;
        product = product.times(power(rest)?, -1);
    }
    Some(product)
}

fn power(rest: &mut &str) -> Option<Scale> {
    if let Some(after) = rest.strip_prefix('1') {
        *rest = after;
        return Some(Scale::ONE);
    }
    let base = if let Some(after) = rest.strip_prefix('(') {
        *rest = after;
        let inner = expression(rest)?;
        *rest = rest.strip_prefix(')')?;
        inner
    } else {
        symbol(take(rest, |c| c.is_alphabetic() || c == '°' || c == '%'))?
    };
    *rest = rest.strip_prefix('^').unwrap_or(rest);
    let exponent = match take(rest, |c| c.is_ascii_digit() || c == '-') {
        "" => 1,
        digits => digits.parse::<i8>().ok()?,
    };
    Some(Scale::ONE.times(base, exponent.into()))
}

fn take<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn symbol(name: &str) -> Option<Scale> {
    let scale = customary(name).or_else(|| metric(name)).or_else(|| {
        PREFIXES
            .iter()
            .find_map(|(prefix, factor)| Some(metric(name.strip_prefix(prefix)?)?.scaled(*factor)))
    })?;
    let is_ambiguous = AMBIGUOUS.contains(&name);
    Some(Scale {
        is_ambiguous,
        ..scale
    })
}

/// Units that take a prefix.
fn metric(name: &str) -> Option<Scale> {
    let (factor, definition) = match name {
        "g" => return Some(Scale::base(0).scaled(1e-3)),
        "m" => return Some(Scale::base(1)),
        "s" => return Some(Scale::base(2)),
        "A" => return Some(Scale::base(3)),
        "K" => return Some(Scale::base(4)),
        "mol" => return Some(Scale::base(5)),
        "cd" => return Some(Scale::base(6)),
        "rad" => return Some(Scale::base(7)),
        "Hz" | "hertz" | "Hertz" => {
            return Some(Scale {
                cycles: 1,
                ..parse("1/s")?
            });
        }
        "N" => (1.0, "kg.m/s2"),
        "Pa" => (1.0, "N/m2"),
        "bar" => (1e5, "Pa"),
        "J" | "Nm" => (1.0, "N.m"),
        "Ns" => (1.0, "N.s"),
        "W" | "VA" | "var" => (1.0, "J/s"),
        "Wh" => (3600.0, "J"),
        "C" => (1.0, "A.s"),
        "Ah" => (3600.0, "C"),
        "V" => (1.0, "W/A"),
        "Ohm" | "ohm" | "Ω" => (1.0, "V/A"),
        "S" => (1.0, "A/V"),
        "F" => (1.0, "C/V"),
        "Wb" => (1.0, "V.s"),
        "T" => (1.0, "Wb/m2"),
        "H" => (1.0, "Wb/A"),
        "l" | "L" => (1e-3, "m3"),
        _ => return None,
    };
    Some(parse(definition)?.scaled(factor))
}

/// Units that take no prefix.
fn customary(name: &str) -> Option<Scale> {
    let temperature = |factor, offset| {
        Some(Scale {
            factor,
            offset,
            ..metric("K")?
        })
    };
    let (factor, definition) = match name {
        "degC" | "°C" | "℃" | "Celsius" | "celsius" => return temperature(1.0, 273.15),
        "degF" | "°F" | "℉" | "Fahrenheit" | "fahrenheit" => {
            return temperature(5.0 / 9.0, 459.67 * 5.0 / 9.0);
        }
        "-" => (1.0, "1"),
        "%" | "percent" => (0.01, "1"),
        "sec" | "second" | "seconds" => (1.0, "s"),
        "msec" | "millisecond" | "milliseconds" => (1.0, "ms"),
        "radian" | "radians" => (1.0, "rad"),
        "Kelvin" | "kelvin" => (1.0, "K"),
        "min" | "minute" | "minutes" => (60.0, "s"),
        "h" | "hr" | "hour" | "hours" => (3600.0, "s"),
        "d" | "day" | "days" => (86400.0, "s"),
        "deg" | "°" | "degree" | "degrees" => (PI / 180.0, "rad"),
        "rev" => (2.0 * PI, "rad"),
        "rpm" | "RPM" => (PI / 30.0, "rad/s"),
        "t" => (1000.0, "kg"),
        "in" => (0.0254, "m"),
        "ft" => (0.3048, "m"),
        "mi" => (1609.344, "m"),
        "kph" => (1.0, "km/h"),
        "mph" => (1.0, "mi/h"),
        "kn" | "knot" | "knots" => (1852.0, "m/h"),
        "lb" | "lbm" => (0.453_592_37, "kg"),
        "lbf" => (4.448_221_615_260_5, "N"),
        "psi" => (1.0, "lbf/in2"),
        "atm" => (101_325.0, "Pa"),
        _ => return None,
    };
    Some(parse(definition)?.scaled(factor))
}
