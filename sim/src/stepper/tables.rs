//! Samples a node's input tables, and knows in advance their slopes, corners and jumps.

use crate::engine::Span;
use crate::grid::Grid;
use crate::sources::{NumberColumn, Ramp, Series, Table};
use crate::values::Values;

/// The share of a time within which two times are the same, but for rounding.
const ROUNDING: f64 = 2e-12;

pub struct Tables {
    pub table: Table,
    /// For each series, the row that has been reached.
    rows: Vec<usize>,
}

impl Tables {
    pub fn new(table: Table) -> Tables {
        Tables {
            rows: vec![0; table.series.len()],
            table,
        }
    }

    /// Allows an earlier time than the latest to be sampled.
    pub fn rewind(&mut self) {
        self.rows.fill(0);
    }

    #[inline]
    pub fn sample(&mut self, grid: &Grid, span: Span, slots: &mut Values) {
        if self.rows.is_empty() {
            return;
        }
        self.table.sample(span.from, &mut self.rows, slots);
        for ramp in &self.table.ramps {
            let size = match ramp.multiple {
                1 => span.size,
                many => grid.size(span.index, many),
            };
            slots.numbers[ramp.slope as usize] = self.slope(ramp, span.from, size, &slots.numbers);
        }
    }

    /// From the sampled value to that just before the end: a jump there belongs to the next step.
    fn slope(&self, ramp: &Ramp, from: f64, size: f64, slots: &[f64]) -> f64 {
        let Series { times, numbers, .. } = &self.table.series[ramp.series];
        let NumberColumn { slot, values, .. } = &numbers[ramp.column];
        let end = from + size * (1.0 - 1.0 / f64::from(1 << 20));
        let next = times.partition_point(|&time| time < end);
        let value = match (next.checked_sub(1), times.get(next)) {
            (Some(row), Some(after)) => {
                let share = (end - times[row]) / (after - times[row]);
                values[row] + (values[next] - values[row]) * share
            }
            (row, _) => values[row.unwrap_or(0)],
        };
        let slope = (value - slots[*slot as usize]) / (end - from);
        if slope.is_finite() { slope } else { 0.0 }
    }
}

/// A time at which some column does not go straight on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    pub time: f64,
    pub is_jump: bool,
}

/// Whether `later` is `time` but for rounding, in a run with about this step.
pub fn coincide(time: f64, later: f64, step: f64) -> bool {
    later - time <= ROUNDING * time.abs().max(step)
}

/// Those of the series, and further `jumps`, in the order of time.
pub fn corners<'a>(all: impl Iterator<Item = &'a Series>, jumps: &[f64], step: f64) -> Vec<Corner> {
    let is_jump = true;
    let mut corners = Vec::from_iter(jumps.iter().map(|&time| Corner { time, is_jump }));
    for series in all {
        corners.extend((0..series.times.len()).filter_map(|row| corner(series, row, step)));
    }
    corners.sort_by(|a, b| a.time.total_cmp(&b.time));
    corners.dedup_by(|later, kept| {
        let are_one = coincide(kept.time, later.time, step);
        if are_one {
            (kept.time, kept.is_jump) = (later.time, kept.is_jump || later.is_jump);
        }
        are_one
    });
    corners
}

fn corner(series: &Series, row: usize, step: f64) -> Option<Corner> {
    let times = &series.times;
    let (time, before, after) = (times[row], row.saturating_sub(1), row + 1);
    let is_sudden = coincide(times[before], time, step);
    let jumps = |column: &NumberColumn| {
        (is_sudden || !column.interpolate) && column.values[before] != column.values[row]
    };
    let bends = |NumberColumn { values, .. }: &NumberColumn| {
        let slope = |from: usize, to: usize| match to < times.len() && from < to {
            true => (values[to] - values[from]) / (times[to] - times[from]),
            false => 0.0,
        };
        let (early, late) = (slope(before, row), slope(row, after));
        let is_straight = (late - early).abs() <= 1e-9 * early.abs();
        !is_straight
    };
    let is_jump = series.numbers.iter().any(jumps)
        || (series.texts.iter()).any(|(_, texts)| texts[before] != texts[row]);
    let mut interpolated = series.numbers.iter().filter(|column| column.interpolate);
    (is_jump || interpolated.any(bends)).then_some(Corner { time, is_jump })
}
