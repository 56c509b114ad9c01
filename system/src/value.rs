//! Values that users write, typed by the variable that they are for.

use fmi_sys::{BaseType, Causality, Initial, Kind, Value, Variability, Variable};

use crate::diagnostic::parse_number;

/// Reads `text` as a value of `variable`. An enumeration item is given by number or by name; a
/// number is never taken for a name.
pub fn parse_value(variable: &Variable, text: &str) -> Result<Value, String> {
    let base = variable.base_type();
    match &variable.kind {
        Kind::Real => match parse_number(text)? {
            number if number.is_nan() => Err(format!("`{text}` is not a number")),
            number => float(base, number),
        },
        Kind::Integer => parse_whole(base, text),
        Kind::Boolean => parse_boolean(text).map(Value::Boolean),
        Kind::String if base == BaseType::Binary => Value::from_hex(text)
            .ok_or_else(|| format!("`{text}` is not pairs of hexadecimal digits")),
        Kind::String if text.contains('\0') => Err("text cannot hold a NUL character".into()),
        Kind::String => Ok(Value::String(text.to_owned())),
        Kind::Enumeration(enumeration) => {
            let items = &enumeration.items;
            let is_name = !parse_number(text).is_ok_and(f64::is_finite);
            if let Some(item) = items
                .iter()
                .find(|item| is_name && item.name == text.trim())
            {
                return Ok(Value::Integer(item.value));
            }
            match parse_whole(base, text) {
                Ok(Value::Integer(n))
                    if items.is_empty() || items.iter().any(|item| item.value == n) =>
                {
                    Ok(Value::Integer(n))
                }
                _ => {
                    let shown = items.iter().take(20);
                    let list: Vec<_> = shown.map(|i| format!("{} ({})", i.name, i.value)).collect();
                    let (name, list) = (&enumeration.name, list.join(", "));
                    Err(format!("`{text}` is not an item of {name}, such as {list}"))
                }
            }
        }
    }
}

pub(crate) fn float(base: BaseType, number: f64) -> Result<Value, String> {
    match base.of_word(number) {
        Value::Float32(x) if x.is_infinite() && number.is_finite() => {
            Err(format!("{number:e} is too large for a Float32"))
        }
        value => Ok(value),
    }
}

fn parse_whole(base: BaseType, text: &str) -> Result<Value, String> {
    // Beyond this, a double no longer tells whole numbers apart.
    let is_exact = |x: &f64| x.fract() == 0.0 && x.abs() <= 2f64.powi(53);
    let whole = match text.trim().parse::<i128>() {
        Ok(whole) => Some(whole),
        Err(_) => Some(parse_number(text)?)
            .filter(is_exact)
            .map(|x| x as i128),
    };
    whole
        .and_then(|whole| base.whole(whole))
        .ok_or_else(|| match (base, base.range()) {
            (BaseType::Integer, _) | (_, None) => {
                format!("`{text}` is not a whole number of 32 bits")
            }
            (_, Some((least, most))) => {
                format!("`{text}` is not a whole number from {least} to {most}")
            }
        })
}

pub(crate) fn parse_boolean(text: &str) -> Result<bool, String> {
    let is = |word: &str| text.trim().eq_ignore_ascii_case(word);
    let number = text.trim().parse::<f64>().ok();
    if number == Some(1.0) || is("true") || is("yes") {
        Ok(true)
    } else if number == Some(0.0) || is("false") || is("no") {
        Ok(false)
    } else {
        Err(format!("`{text}` is not true, false, 1 or 0"))
    }
}

/// Refuses a start value that `variable` cannot have.
pub fn check_start_value(variable: &Variable, value: &Value) -> Result<(), String> {
    // Exporters write placeholders too: 0 to 0, or a range that their own start value breaks.
    let is_empty = variable
        .min
        .zip(variable.max)
        .is_some_and(|(min, max)| min >= max);
    let own_start = variable.start.as_ref();
    if !is_empty && own_start.is_none_or(|start| check_range(variable, start).is_ok()) {
        check_range(variable, value)?;
    }
    Ok(())
}

fn check_range(variable: &Variable, value: &Value) -> Result<(), String> {
    let Some(number) = value.number() else {
        return Ok(());
    };
    // Converting a unit may round a value on the limit to just beyond it.
    let precision = if let Value::Float32(_) = value {
        1e-7
    } else {
        1e-14
    };
    let slack = |limit: f64| limit.abs() * precision;
    let (side, limit) = match (variable.min, variable.max) {
        (Some(min), _) if number < min - slack(min) => ("below the minimum", min),
        (_, Some(max)) if number > max + slack(max) => ("above the maximum", max),
        _ => return Ok(()),
    };
    let unit = variable
        .unit
        .as_ref()
        .map_or(String::new(), |unit| format!(" {unit}"));
    let limit = Value::Real(limit);
    Err(format!(
        "{value}{unit} is {side} that its FMU declares, {limit}{unit}"
    ))
}

pub fn can_have_start_value(variable: &Variable) -> bool {
    check_settable(variable).is_ok()
}

/// Whether FMI lets a master give `variable` a start value, and why not.
pub(crate) fn check_settable(variable: &Variable) -> Result<(), String> {
    let reason = match (variable.causality, variable.variability, variable.initial) {
        (_, Variability::Constant, _) => "it is a constant",
        (Causality::Input, ..) | (.., Some(Initial::Exact | Initial::Approx)) => return Ok(()),
        (Causality::Independent, ..) => "it is the model's time; set the start time instead",
        _ => "the model calculates it; set the parameters that it depends on instead",
    };
    Err(reason.to_owned())
}

/// Whether FMI lets a master set `variable` between steps.
pub fn is_driven_while_stepping(variable: &Variable) -> bool {
    variable.causality == Causality::Input
        || variable.causality == Causality::Parameter
            && variable.variability == Variability::Tunable
}
