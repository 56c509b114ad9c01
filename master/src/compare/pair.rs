//! One variable in the result and in the reference.
//!
//! Each row of either must lie in the band around the other, so neither can hide a spike between
//! the rows of the other.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexSet;

use super::curve::{Band, Curve};
use super::recording::{ColumnValues, Signal};
use super::verdict::{Finding, Sample, Tolerances};

/// What rounding may leave of a reference that is zero throughout, and so has no scale.
const ZERO: f64 = 1e-12;
/// A signal whose range is a smaller share of its size is a constant.
const FLAT: f64 = 1e-9;

pub struct Pair<'a> {
    /// Of the result, then of the reference. Texts are numbered.
    times: [&'a [f64]; 2],
    values: [Cow<'a, [f64]>; 2],
    /// If either has texts: all of them, by their numbers.
    texts: Option<IndexSet<String>>,
    is_discrete: bool,
    pub tolerance: f64,
    slack: f64,
}

impl<'a> Pair<'a> {
    /// `slack` is the tolerance in time.
    pub fn new(signals: [&'a Signal; 2], tolerances: &Tolerances, slack: f64) -> Pair<'a> {
        let mut texts = IndexSet::<String>::new();
        let mut number = |text: &str| {
            let known = texts.get_index_of(text);
            known.unwrap_or_else(|| texts.insert_full(text.into()).0) as f64
        };
        let is_text = signals
            .iter()
            .any(|it| matches!(it.values, ColumnValues::Texts(_)));
        let values: [Cow<[f64]>; 2] = signals.map(|signal| match &signal.values {
            ColumnValues::Texts(texts) => texts.iter().map(|it| number(it)).collect(),
            ColumnValues::Numbers(numbers) if !is_text => Cow::Borrowed(numbers.as_slice()),
            // In a file, an empty text looks like a missing number.
            ColumnValues::Numbers(numbers) => {
                let text = |it: &f64| match it.is_nan() {
                    true => String::new(),
                    false => it.to_string(),
                };
                numbers.iter().map(|it| number(&text(it))).collect()
            }
        });
        let finite = values[1].iter().filter(|it| it.is_finite());
        let Band(low, high) = finite.fold(Band::EMPTY, |band, &it| band.with(it));
        let size = low.abs().max(high.abs());
        let scale = if high - low > FLAT * size {
            high - low
        } else {
            size
        };
        let relative = match scale.is_finite() && scale > 0.0 {
            true => tolerances.relative * scale,
            false => tolerances.relative.min(ZERO),
        };
        Pair {
            times: signals.map(|signal| &*signal.times),
            is_discrete: values
                .iter()
                .flat_map(|it| it.iter())
                .all(|it| *it == it.trunc()),
            values,
            texts: is_text.then_some(texts),
            tolerance: if is_text {
                0.0
            } else {
                relative.max(tolerances.absolute)
            },
            slack,
        }
    }

    /// The result's and the reference's, if they are numbers.
    pub fn numeric_curves(&self) -> Option<[Curve<'_>; 2]> {
        self.texts.is_none().then(|| self.curves())
    }

    fn curves(&self) -> [Curve<'_>; 2] {
        [0, 1].map(|side| Curve {
            times: self.times[side],
            values: &self.values[side],
            is_discrete: self.is_discrete,
        })
    }

    /// `reach` is how far beyond its first and last row a signal still counts.
    pub fn judge(&self, reach: f64) -> Finding {
        let [result, reference] = self.curves();
        for (curve, is_in_reference) in [(result, false), (reference, true)] {
            if let Some(row) = curve.values.iter().position(|value| value.is_nan()) {
                let time = curve.times[row];
                return Finding::NotANumber {
                    time,
                    is_in_reference,
                };
            }
        }
        let mut deviations = self.deviations(result, reference, reach);
        deviations.extend(self.deviations(reference, result, reach));
        deviations.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Of equal ones, the first is named.
        let worst = deviations.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some(&(time, deviation)) = worst else {
            return Finding::NoSamples;
        };
        if deviation <= self.tolerance {
            return Finding::Agrees { deviation };
        }
        let instants = deviations.chunk_by(|a, b| a.0 == b.0);
        let is_outside = |rows: &[(f64, f64)]| rows.iter().any(|it| it.1 > self.tolerance);
        let instants = Vec::from_iter(instants.map(|rows| (rows[0].0, is_outside(rows))));
        let stretches = instants.chunk_by(|a, b| a.1 == b.1).filter(|it| it[0].1);
        let sample = |curve: Curve| match &self.texts {
            Some(texts) => Sample::Text(texts[curve.at(time) as usize].clone()),
            None => Sample::Number(curve.at(time)),
        };
        Finding::Differs {
            stretches: stretches.map(|it| (it[0].0, it[it.len() - 1].0)).collect(),
            time,
            result: sample(result),
            reference: sample(reference),
            deviation,
        }
    }

    /// For each time of `own` that `other` covers, how far it is from all that `other` may be then.
    fn deviations(&self, own: Curve, other: Curve, reach: f64) -> Vec<(f64, f64)> {
        let Some((first, last)) = other.times.first().zip(other.times.last()) else {
            return Vec::new();
        };
        let instants = own.instants();
        let instants = instants.filter(|(time, _)| (first - reach..=last + reach).contains(time));
        if self.texts.is_none() {
            let bands = other.bands(instants.clone().map(|(time, _)| time), self.slack);
            let gaps = instants
                .zip(bands)
                .map(|((time, own), band)| (time, own.gap(band)));
            return gaps.collect();
        }
        let mut rows_of: HashMap<u64, Vec<usize>> = HashMap::new();
        for (row, text) in other.values.iter().enumerate() {
            rows_of.entry(text.to_bits()).or_default().push(row);
        }
        let deviation = |(time, Band(one, another)): (f64, Band)| {
            let (a, b, _) = other.rows_near(time, 0.0);
            let (c, d, _) = other.rows_near(time, self.slack);
            let occurs = |text: f64| {
                let rows = rows_of.get(&text.to_bits()).map_or(&[][..], Vec::as_slice);
                let next = rows.get(rows.partition_point(|&row| row < a.min(c)));
                next.is_some_and(|&row| row <= b.max(d))
            };
            (time, f64::from(!occurs(one) && !occurs(another)))
        };
        instants.map(deviation).collect()
    }
}
