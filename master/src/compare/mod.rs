//! Compares a result with a reference, which may have its rows at other times.
//!
//! ```no_run
//! use fmi_master::compare::{Recording, Tolerances, compare};
//!
//! let result = Recording::read_result("result.csv".as_ref())?;
//! let reference = Recording::read_reference("reference.csv".as_ref())?;
//! compare(&result, &reference, &Tolerances::default()).check()?;
//! # Ok::<(), fmi_master::Failure>(())
//! ```
//!
//! [`Recording::new`] takes arrays instead, and a [`Collector`] takes the rows of a run.

mod arrays;
mod curve;
mod pair;
mod recording;
mod verdict;

use std::collections::HashMap;

use fmi_report as page;

use arrays::with_arrays_split;
use curve::{Curve, SAME_ROW};
use pair::Pair;
pub use recording::{Collector, ColumnValues, Recording, Signal};
pub use verdict::{Comparison, Finding, Sample, Tolerances, Variable};

/// How many variables are drawn with their bands, those that differ first.
const MOST_DRAWN: usize = 60;

/// Compares each column of the reference with the result's column of the same name.
pub fn compare(result: &Recording, reference: &Recording, tolerances: &Tolerances) -> Comparison {
    let [result, reference] = &with_arrays_split(result, reference);
    let span = |it: &Recording| Some((*it.times.first()?, *it.times.last()?));
    let spacing = |it: &Recording| {
        span(it).map_or(0.0, |(a, b)| (b - a) / (it.times.len() - 1).max(1) as f64)
    };
    let (start, end) = span(reference).unwrap_or_default();
    let row = spacing(result).max(spacing(reference));
    let slack = (tolerances.time).unwrap_or(row.min(tolerances.relative * (end - start)));
    let rounding = SAME_ROW * spacing(result).min(spacing(reference));
    let judge = |(own, theirs): (Option<&Signal>, &Signal)| {
        let word = own.and_then(|own| word_among_numbers(own, theirs));
        let pair = own.map(|own| Pair::new([own, theirs], tolerances, slack));
        Variable {
            name: theirs.name.clone(),
            tolerance: pair.as_ref().map_or(0.0, |pair| pair.tolerance),
            finding: word
                .or_else(|| Some(pair?.judge(rounding)))
                .unwrap_or(Finding::Missing),
        }
    };
    // Only a tolerance that was asked for excuses a missing row at either end.
    let reach = tolerances.time.unwrap_or(0.0) + rounding;
    Comparison {
        relative_tolerance: tolerances.relative,
        time_tolerance: slack,
        result_span: span(result),
        reference_span: (start, end),
        is_complete: !reference.signals.is_empty()
            && span(result).is_some_and(|(a, b)| a <= start + reach && b >= end - reach),
        variables: partners(result, reference).map(judge).collect(),
    }
}

/// A cell such as `N/A` makes texts of its whole column, and is what the user has to mend.
fn word_among_numbers(result: &Signal, reference: &Signal) -> Option<Finding> {
    let (signal, texts, numbers) = match (&result.values, &reference.values) {
        (ColumnValues::Texts(texts), ColumnValues::Numbers(numbers)) => (result, texts, numbers),
        (ColumnValues::Numbers(numbers), ColumnValues::Texts(texts)) => (reference, texts, numbers),
        _ => return None,
    };
    // `true` and `false` are read as numbers, as is a decimal comma.
    let is_word = |text: &String| {
        let number = text.trim().to_lowercase().replace(',', ".");
        !matches!(&*number, "" | "true" | "false") && number.parse::<f64>().is_err()
    };
    let row = texts.iter().position(is_word)?;
    numbers
        .iter()
        .any(|it| !it.is_nan())
        .then(|| Finding::NotNumeric {
            time: signal.times[row],
            text: texts[row].clone(),
            is_in_reference: std::ptr::eq(signal, reference),
        })
}

/// Each signal of the reference, after the result's of the same name.
fn partners<'a>(
    result: &'a Recording,
    reference: &'a Recording,
) -> impl Iterator<Item = (Option<&'a Signal>, &'a Signal)> {
    let bare = result.signals.iter().map(|it| (it.bare_name(), it));
    let whole = result.signals.iter().map(|it| (it.name.as_str(), it));
    let by_name: HashMap<&str, &Signal> = bare.chain(whole).collect();
    reference.signals.iter().map(move |signal| {
        let found = by_name
            .get(&*signal.name)
            .or(by_name.get(signal.bare_name()));
        (found.copied(), signal)
    })
}

/// What [`compare`] has found of these two, for [`fmi_report::Run::comparison`].
pub fn draw(
    comparison: &Comparison,
    result: &Recording,
    reference: &Recording,
) -> page::Comparison {
    let [result, reference] = &with_arrays_split(result, reference);
    let mut variables =
        Vec::from_iter(comparison.variables.iter().zip(partners(result, reference)));
    variables.sort_by_key(|(variable, _)| variable.agrees());
    let (slack, mut drawn) = (comparison.time_tolerance, Vec::new());
    for (variable, (own, theirs)) in variables {
        let own = own.filter(|_| drawn.len() < MOST_DRAWN);
        let pair = own.map(|own| Pair::new([own, theirs], &Tolerances::default(), slack));
        let curves = pair.as_ref().and_then(Pair::numeric_curves);
        drawn.push(page::Compared {
            name: variable.name.clone(),
            agrees: variable.agrees(),
            remark: variable.describe(),
            stretches: match &variable.finding {
                Finding::Differs { stretches, .. } => {
                    stretches.iter().take(1000).copied().collect()
                }
                _ => Vec::new(),
            },
            curves: curves.and_then(|it| trace(it, variable.tolerance, slack)),
        });
    }
    page::Comparison {
        agrees: comparison.agrees(),
        gist: comparison.gist(),
        tolerances: comparison.describe_tolerances(),
        variables: drawn,
    }
}

/// The result, the reference, and the lower and upper edge of the band around the reference.
fn trace([result, reference]: [Curve; 2], tolerance: f64, slack: f64) -> Option<[page::Traces; 3]> {
    let (first, last) = (*reference.times.first()?, *reference.times.last()?);
    let traces = |columns: usize, is_discrete: bool| {
        let kind = match is_discrete {
            true => page::Kind::Discrete,
            false => page::Kind::Continuous,
        };
        let column = page::Column {
            kind,
            ..page::Column::default()
        };
        page::Traces::new(vec![column; columns]).one_of(4)
    };
    let [result_rows, reference_rows] = [result, reference].map(|curve| {
        let mut traces = traces(1, curve.is_discrete);
        let rows = curve.times.iter().zip(curve.values);
        rows.for_each(|(&time, &value)| traces.push(time, &[value], &[]));
        traces
    });
    let mut times = [result.times, reference.times].concat();
    times.retain(|time| (first..=last).contains(time));
    times.sort_by(f64::total_cmp);
    times.dedup();
    let mut edges = traces(2, false);
    let bands = reference.bands(times.iter().copied(), slack);
    for (&time, band) in times.iter().zip(bands) {
        edges.push(time, &[band.0 - tolerance, band.1 + tolerance], &[]);
    }
    Some([result_rows, reference_rows, edges])
}
