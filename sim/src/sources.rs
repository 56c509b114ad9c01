//! Where the values of inputs come from: slots, and the tables that fill some of them.

use serde::{Deserialize, Serialize};

use crate::values::Values;

/// Where an input's value comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    Slot(u32),
    Linear {
        terms: Vec<(u32, f64)>,
        offset: f64,
    },
    /// The slot's value, or what [`mapped`] replaces it by.
    Mapped {
        slot: u32,
        pairs: Vec<(i64, i64)>,
    },
    /// Each sender's heading, and the text slot in which its events wait. The input takes them all.
    Events(Vec<(String, u32)>),
}

impl Source {
    /// The slot of each term of a number.
    pub fn slots(&self) -> Vec<u32> {
        match self {
            Source::Slot(slot) | Source::Mapped { slot, .. } => vec![*slot],
            Source::Linear { terms, .. } => terms.iter().map(|term| term.0).collect(),
            Source::Events(_) => Vec::new(),
        }
    }

    /// Has one term of a number read from another slot.
    pub fn redirect(&mut self, term: usize, to: u32) {
        match self {
            Source::Slot(slot) | Source::Mapped { slot, .. } => *slot = to,
            Source::Linear { terms, .. } => terms[term].0 = to,
            Source::Events(_) => {}
        }
    }

    #[inline]
    pub fn number(&self, numbers: &[f64]) -> f64 {
        match self {
            Source::Slot(slot) => numbers[*slot as usize],
            Source::Linear { terms, offset } => linear(
                terms
                    .iter()
                    .map(|&(slot, factor)| (numbers[slot as usize], factor)),
                *offset,
            ),
            Source::Mapped { slot, pairs } => mapped(pairs, numbers[*slot as usize]),
            Source::Events(_) => unreachable!("events are text"),
        }
    }
}

/// The replacement for a whole number, among `pairs` that ascend, or else the number itself.
pub fn mapped(pairs: &[(i64, i64)], number: f64) -> f64 {
    let found = pairs.binary_search_by_key(&(number as i64), |pair| pair.0);
    found.map_or(number, |position| pairs[position].1 as f64)
}

/// The value of a connection with these values and factors.
#[inline]
pub fn linear(terms: impl Iterator<Item = (f64, f64)>, offset: f64) -> f64 {
    terms.map(|(value, factor)| value * factor).sum::<f64>() + offset
}

/// A node's columns of the input file and of the system's own tables.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub series: Vec<Series>,
    pub ramps: Vec<Ramp>,
}

/// An interpolated column whose slope over each step is put into a slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ramp {
    pub series: usize,
    pub column: usize,
    pub slope: u32,
    /// Base steps for each step of the model that it feeds.
    pub multiple: u64,
}

/// Columns that share their times, of which there is at least one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series {
    pub times: Vec<f64>,
    pub numbers: Vec<NumberColumn>,
    pub texts: Vec<(u32, Vec<Vec<u8>>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NumberColumn {
    pub slot: u32,
    pub interpolate: bool,
    pub values: Vec<f64>,
}

impl Table {
    /// Samples each series. `rows` has a position for each.
    #[inline]
    pub fn sample(&self, time: f64, rows: &mut [usize], values: &mut Values) {
        for (series, row) in self.series.iter().zip(rows) {
            series.sample(time, row, values);
        }
    }
}

impl Series {
    /// Fills the columns' slots with their values at `time`. `row` remembers the position: time only
    /// moves forward.
    #[inline]
    pub fn sample(&self, time: f64, row: &mut usize, values: &mut Values) {
        while self.times.get(*row + 1).is_some_and(|&next| next <= time) {
            *row += 1;
        }
        self.fill(time, *row, values);
    }

    /// The same, for a time from this row's up to the next one's, even if there is a jump there.
    #[inline]
    pub fn fill(&self, time: f64, row: usize, values: &mut Values) {
        let before = self.times[row];
        let after = self.times.get(row + 1).filter(|_| before < time);
        for column in &self.numbers {
            let held = column.values[row];
            values.numbers[column.slot as usize] = match after {
                Some(after) if column.interpolate => {
                    held + (column.values[row + 1] - held) * ((time - before) / (after - before))
                }
                _ => held,
            };
        }
        for (slot, texts) in &self.texts {
            values.texts[*slot as usize].clone_from(&texts[row]);
        }
    }
}
