//! What an instance knows beyond its own variables: its clock, its random stream, and which
//! element of its table is running.

use core::cell::Cell;

use super::builtins::Result;
use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

/// `time + wait`, and what rounding took from that sum.
#[inline(always)]
pub fn later(time: f64, wait: f64) -> (f64, f64) {
    let sum = time + wait;
    (sum, wait - (sum - time))
}

/// The last time that counts as `time`: three advances of 0.1 tie with one of 0.3.
pub fn instant_of(time: f64) -> f64 {
    time + 4.0 * f64::EPSILON * time.abs()
}

#[derive(Default)]
pub struct Context {
    pub now: f64,
    pub(super) entered: f64,
    /// What rounding took from the time of its timeout.
    pub(super) lost: f64,
    /// The instance's position in its array.
    pub index: i64,
    random: Cell<u64>,
    /// The trace ID to blame for a fault.
    pub(super) element: Cell<&'static str>,
    /// The trace ID of the latest transition.
    pub(super) fired: Cell<&'static str>,
}

impl Context {
    /// The stream follows from the instance's name, so other instances never disturb it.
    pub(super) fn new(now: f64, index: usize, seed: i32, name: &str) -> Self {
        let context = Self {
            now,
            entered: now,
            index: index as i64,
            ..Self::default()
        };
        context.random.set(seed as u64);
        for bytes in name.as_bytes().chunks(8) {
            let word = bytes
                .iter()
                .fold(0, |word, byte| word << 8 | u64::from(*byte));
            context.random.set(context.next_bits() ^ word);
        }
        context
    }

    #[inline]
    pub fn elapsed(&self) -> f64 {
        self.now - self.entered
    }

    /// The time `advance` after now, from which rounding took `lost`. Carrying that on, as
    /// Kahan's sum does, keeps a million advances of 0.1 from drifting off the tenths.
    #[inline(always)]
    pub(super) fn timeout(&mut self, advance: f64, lost: f64) -> f64 {
        if advance == 0.0 || advance == f64::INFINITY {
            self.lost = lost;
            return self.now + advance;
        }
        let due;
        (due, self.lost) = later(self.now, advance + lost);
        due
    }

    #[inline]
    pub fn at(&self, id: &'static str) {
        self.element.set(id);
    }

    #[inline]
    pub fn fire(&self, id: &'static str) {
        self.at(id);
        self.fired.set(id);
    }

    /// The position of the guard that holds, if one does. Two break `rule`.
    #[inline]
    pub fn only(&self, rule: &str, guards: &[(&'static str, bool)]) -> Result<Option<usize>> {
        let mut holding = guards.iter().enumerate().filter(|(_, guard)| guard.1);
        match (holding.next(), holding.next()) {
            (Some((_, first)), Some((_, second))) => Err(self.overlap(rule, first.0, second.0)),
            (first, _) => Ok(first.map(|(position, _)| position)),
        }
    }

    #[cold]
    fn overlap(&self, rule: &str, first: &'static str, second: &str) -> Box<str> {
        self.at(first);
        format!("its guard and that of {second} both hold ({rule})").into()
    }

    #[cold]
    pub fn broken(&self, invariant: &str) -> Box<str> {
        let since = match self.fired.get() {
            "" => "the start",
            id => id,
        };
        format!("the invariant `{invariant}` does not hold after {since} (CIR3)").into()
    }

    /// SplitMix64.
    fn next_bits(&self) -> u64 {
        let mut bits = self.random.get().wrapping_add(0x9e37_79b9_7f4a_7c15);
        self.random.set(bits);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// Uniform in (0, 1).
    fn fraction(&self) -> f64 {
        ((self.next_bits() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    pub fn uniform(&self, low: f64, high: f64) -> Result<f64> {
        match low <= high {
            true => Ok(low + (high - low) * self.fraction()),
            false => Err(format!("uniform({low}, {high}) has an empty range").into()),
        }
    }

    pub fn uniform_int(&self, low: i64, high: i64) -> Result<i64> {
        if low > high {
            return Err(format!("uniform_int({low}, {high}) has an empty range").into());
        }
        let choices = u128::from(high.abs_diff(low)) + 1;
        Ok(low.wrapping_add(((u128::from(self.next_bits()) * choices) >> 64) as i64))
    }

    pub fn exponential(&self, mean: f64) -> Result<f64> {
        match mean >= 0.0 {
            true => Ok(-mean * self.fraction().ln()),
            false => Err(format!("exponential({mean}) needs a mean of zero or more").into()),
        }
    }

    /// The Box-Muller transform.
    pub fn normal(&self, mean: f64, deviation: f64) -> Result<f64> {
        let radius = (-2.0 * self.fraction().ln()).sqrt();
        match deviation >= 0.0 {
            true => {
                Ok(mean + deviation * radius * (core::f64::consts::TAU * self.fraction()).cos())
            }
            false => {
                Err(format!("normal({mean}, {deviation}) needs a deviation of zero or more").into())
            }
        }
    }
}

impl Saved for Context {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.now);
        snapshot.visit(&mut self.entered);
        snapshot.visit(&mut self.lost);
        snapshot.visit(self.random.get_mut());
        if snapshot.is_restoring() {
            self.fired.set("the state was restored");
        }
    }
}
