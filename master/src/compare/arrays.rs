//! Arrays that have one column, with spaces between their elements, as the FMI project writes them.

use std::borrow::Cow;
use std::collections::HashMap;

use super::recording::{ColumnValues, Recording, Signal, array_of};

/// The two, each with a column for every element that the other has one for.
pub fn with_arrays_split<'a>(a: &'a Recording, b: &'a Recording) -> [Cow<'a, Recording>; 2] {
    [split_arrays(a, b), split_arrays(b, a)]
}

/// Gives each element of such an array a column, with the name that `other` has for it.
fn split_arrays<'a>(own: &'a Recording, other: &Recording) -> Cow<'a, Recording> {
    let mut elements: HashMap<&str, Vec<&str>> = HashMap::new();
    for name in other.signals.iter().map(Signal::bare_name) {
        elements.entry(array_of(name)).or_default().push(name);
    }
    let split = |signal: &Signal| split(signal, elements.get(signal.bare_name())?);
    let arrays = Vec::from_iter(own.signals.iter().map(split));
    if arrays.iter().all(Option::is_none) {
        return Cow::Borrowed(own);
    }
    let signals = arrays.into_iter().zip(&own.signals);
    let signals = signals.flat_map(|(array, whole)| array.unwrap_or_else(|| vec![whole.clone()]));
    Cow::Owned(Recording {
        times: own.times.clone(),
        signals: signals.collect(),
    })
}

/// `None` unless each cell has a number for each of the elements.
fn split(signal: &Signal, elements: &[&str]) -> Option<Vec<Signal>> {
    let mut columns = vec![Vec::new(); elements.len()];
    match &signal.values {
        _ if elements.contains(&signal.bare_name()) => return None,
        ColumnValues::Numbers(numbers) if elements.len() == 1 => columns[0].clone_from(numbers),
        ColumnValues::Numbers(_) => return None,
        ColumnValues::Texts(cells) => {
            for cell in cells {
                let mut words = cell.split_whitespace();
                for column in &mut columns {
                    column.push(match words.next()? {
                        "false" => 0.0,
                        "true" => 1.0,
                        number => number.parse().ok()?,
                    });
                }
                words.next().is_none().then_some(())?;
            }
        }
    }
    let element = |(name, numbers): (&&str, _)| Signal {
        name: name.to_string(),
        times: signal.times.clone(),
        values: ColumnValues::Numbers(numbers),
    };
    Some(elements.iter().zip(columns).map(element).collect())
}
