//! The rows that are kept of each run, and how far those of several runs lie apart.

use std::io;

use fmi_sim::plan::Plan;

use super::convergence::{Differences, HALVINGS};
use crate::record::Sink;

/// The most values that are kept of one run. A longer result is compared at every n-th row.
const MOST_VALUES: u64 = 1 << 23;

/// A halving of the step changes an error of fourth order 16-fold.
const BEYOND_ANY_ORDER: f64 = 32.0;

/// The rows of one run that are compared.
#[derive(Default)]
pub struct Rows {
    stride: u64,
    seen: u64,
    pub times: Vec<f64>,
    /// Row by row.
    numbers: Vec<f64>,
    pub width: usize,
}

impl Rows {
    pub fn new(plan: &Plan) -> Rows {
        let rows = plan.timing.grid.steps / plan.timing.steps_per_row + 1;
        let values = rows.saturating_mul(plan.result_width as u64 + 1);
        let columns = plan.result_columns().iter();
        Rows {
            stride: values.div_ceil(MOST_VALUES),
            width: columns.filter(|column| !column.base.is_text()).count(),
            ..Rows::default()
        }
    }

    /// Keeps the same rows of another run.
    pub fn empty_twin(&self) -> Rows {
        Rows {
            stride: self.stride,
            width: self.width,
            ..Rows::default()
        }
    }

    fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.numbers
            .iter()
            .skip(column)
            .step_by(self.width)
            .copied()
    }
}

impl Sink for Rows {
    fn row(&mut self, time: f64, numbers: &[f64], _: &[String]) -> io::Result<()> {
        if self.seen.is_multiple_of(self.stride) {
            self.times.push(time);
            self.numbers.extend_from_slice(&numbers[..self.width]);
        }
        self.seen += 1;
        Ok(())
    }
}

/// One numeric column over all runs.
pub struct Comparison {
    pub differences: Differences,
    /// Of the finest run: highest less lowest, or the size of a value that does not move.
    pub range: f64,
    /// For each run.
    pub are_finite: [bool; HALVINGS + 1],
    /// The largest difference between the first run and the finest, in each quarter of the rows.
    quarters: [f64; 4],
    /// The share of rows in which the first run and the finest differ.
    pub differing: f64,
}

impl Comparison {
    /// The first run leaves the finest's range, and does so faster than any order of convergence
    /// explains, or exponentially in time.
    pub fn blows_up(&self) -> bool {
        let ([first, second, _], [_, early, middle, late]) =
            (self.differences.successive, self.quarters);
        let is_exponential = late > 2.0 * middle && middle > 2.0 * early && early > 0.0;
        let is_far = self.differences.overall > self.range;
        self.are_finite[HALVINGS]
            && (!self.are_finite[0]
                || is_far && (first > BEYOND_ANY_ORDER * second || is_exponential))
    }

    /// As a loop without delay does whose gain is above 1: it grows with each step, however short.
    pub fn blows_up_when_finer(&self) -> bool {
        let [first, second, third] = self.differences.successive;
        let is_growing = second > BEYOND_ANY_ORDER * first && third > BEYOND_ANY_ORDER * second;
        self.are_finite[0] && first > 0.0 && is_growing && third > self.range / 2.0
    }
}

pub fn compare(runs: &[&Rows], column: usize, rows: usize, steps: f64) -> Comparison {
    let values = |run: usize| runs[run].column(column).take(rows);
    let gaps = |a: usize, b: usize| values(a).zip(values(b)).map(|(a, b)| (a - b).abs());
    let low = values(HALVINGS).fold(f64::INFINITY, f64::min);
    let high = values(HALVINGS).fold(f64::NEG_INFINITY, f64::max);
    let size = low.abs().max(high.abs());
    // Each step may round once, but over very many steps most of that cancels.
    let rounding = size * f64::EPSILON * steps.clamp(64.0, 1e6);
    let overall = gaps(0, HALVINGS).fold(0.0, f64::max);
    Comparison {
        differences: Differences {
            successive: std::array::from_fn(|run| gaps(run, run + 1).fold(0.0, f64::max)),
            overall,
            rounding,
        },
        range: [high - low, size]
            .into_iter()
            .find(|&range| range > rounding)
            .unwrap_or(overall),
        are_finite: std::array::from_fn(|run| values(run).all(f64::is_finite)),
        quarters: std::array::from_fn(|quarter| {
            let gaps = gaps(0, HALVINGS).take(rows * (quarter + 1) / 4);
            gaps.skip(rows * quarter / 4).fold(0.0, f64::max)
        }),
        differing: gaps(0, HALVINGS).filter(|&gap| gap != 0.0).count() as f64 / rows as f64,
    }
}
