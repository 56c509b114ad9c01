//! What a signal's rows say of its value at any time. No I/O.

use std::collections::VecDeque;

/// A time within this share of an interval from a row is that row's, and differs only by rounding.
pub const SAME_ROW: f64 = 1e-4;

/// The lowest and highest of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band(pub f64, pub f64);

impl Band {
    pub const EMPTY: Band = Band(f64::INFINITY, f64::NEG_INFINITY);

    pub fn with(self, value: f64) -> Band {
        Band(self.0.min(value), self.1.max(value))
    }

    /// How far the two are apart, or 0 if they meet.
    pub fn gap(self, other: Band) -> f64 {
        match self.0 <= other.1 && other.0 <= self.1 {
            true => 0.0,
            false => (self.0 - other.1).max(other.0 - self.1),
        }
    }
}

/// At least one row, and no NaN.
#[derive(Clone, Copy)]
pub struct Curve<'a> {
    pub times: &'a [f64],
    pub values: &'a [f64],
    /// It changes in steps, at any time between two rows.
    pub is_discrete: bool,
}

impl Curve<'_> {
    /// The row before `time`, and how far `time` lies towards the next, if it is between two rows.
    fn locate(&self, time: f64) -> (usize, f64) {
        let before = self
            .times
            .partition_point(|&it| it <= time)
            .saturating_sub(1);
        match self.times.get(before + 1) {
            Some(&next) if self.times[before] < time => (
                before,
                (time - self.times[before]) / (next - self.times[before]),
            ),
            _ => (before, 0.0),
        }
    }

    /// On the straight line between the rows.
    pub fn at(&self, time: f64) -> f64 {
        let (row, share) = self.locate(time);
        let (from, to) = (self.values[row], *self.values.get(row + 1).unwrap_or(&0.0));
        match share > 0.0 && !self.is_discrete && (to - from).is_finite() {
            true => from + share * (to - from),
            false => self.values[row + usize::from(share > 1.0 - SAME_ROW)],
        }
    }

    /// The first and last row that stand within `slack` of `time`, or else the two around it.
    pub fn rows_near(&self, time: f64, slack: f64) -> (usize, usize, bool) {
        let snap = |time: f64| match self.locate(time) {
            (row, share) if share > 1.0 - SAME_ROW => self.times[row + 1],
            (row, share) if share < SAME_ROW => self.times[row],
            _ => time,
        };
        let (from, to) = (snap(time - slack), snap(time + slack));
        let first = self.times.partition_point(|&it| it < from);
        let end = self.times.partition_point(|&it| it <= to);
        match first < end {
            true => (first, end - 1, true),
            false => (first - 1, first, false),
        }
    }

    /// The values that the signal may have at a time between two rows. They leave the straight line
    /// by as much as the neighbouring rows show that it bends or jumps there.
    fn between_rows(&self, time: f64) -> Band {
        let ((row, share), line) = (self.locate(time), self.at(time));
        if !(SAME_ROW..=1.0 - SAME_ROW).contains(&share) {
            return Band(line, line);
        }
        let length = |row: usize| Some(self.times.get(row.checked_add(1)?)? - self.times[row]);
        let slope = |row: usize| {
            let length = length(row)?;
            Some((self.values[row + 1] - self.values[row]) / length).filter(|it| it.is_finite())
        };
        let (Some(own), Some(width), false) = (slope(row), length(row), self.is_discrete) else {
            return Band::EMPTY
                .with(self.values[row])
                .with(self.values[row + 1]);
        };
        // By how much this interval rises more than each neighbour would, and the curvature of that.
        let surplus = |other: usize| {
            let rise = (own - slope(other)?) * width;
            Some((rise, rise.abs() * 2.0 * width / (width + length(other)?)))
        };
        let (before, after) = (surplus(row.wrapping_sub(1)), surplus(row + 1));
        let (Some(before), Some(after)) = (before.or(after), after.or(before)) else {
            return Band(line, line);
        };
        let jump = match before.0 * after.0 > 0.0 {
            true => before.0.abs().min(after.0.abs()).copysign(before.0),
            false => 0.0,
        };
        let bend = share * (1.0 - share) * (before.1 + after.1 - 2.0 * jump.abs()).max(0.0);
        let jumped = Band(line, line)
            .with(line - share * jump)
            .with(line + (1.0 - share) * jump);
        Band(jumped.0 - bend, jumped.1 + bend)
    }

    /// For each of the rising `times`, the values that the signal takes within `slack` of it.
    pub fn bands(self, times: impl Iterator<Item = f64>, slack: f64) -> impl Iterator<Item = Band> {
        // Rows in the window that are lower, and higher, than all after them.
        let (mut lows, mut highs, mut next) = (VecDeque::new(), VecDeque::new(), 0);
        times.map(move |time| {
            let mut band = self.between_rows(time);
            if slack > 0.0 {
                band = band.with(self.at(time - slack)).with(self.at(time + slack));
            }
            let (first, last, true) = self.rows_near(time, slack) else {
                return band;
            };
            for (extremes, sign) in [(&mut lows, 1.0), (&mut highs, -1.0)] {
                for row in next.max(first)..=last {
                    let is_passed = |&it: &usize| sign * self.values[it] >= sign * self.values[row];
                    while extremes.back().is_some_and(is_passed) {
                        extremes.pop_back();
                    }
                    extremes.push_back(row);
                }
                while extremes.front().is_some_and(|&row| row < first) {
                    extremes.pop_front();
                }
                band = band.with(self.values[extremes[0]]);
            }
            next = last + 1;
            band
        })
    }

    /// Each time that has rows, with their values.
    pub fn instants(self) -> impl Iterator<Item = (f64, Band)> + Clone {
        let groups = self.times.chunk_by(|a, b| a == b);
        groups.scan(0, move |row, group| {
            let values = self.values[*row..*row + group.len()].iter();
            *row += group.len();
            Some((
                group[0],
                values.fold(Band::EMPTY, |band, &it| band.with(it)),
            ))
        })
    }
}
