//! What generated expressions call: arithmetic that reports faults, queues and tables.

use alloc::collections::VecDeque;

use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

/// Why a model cannot go on.
pub type Result<T> = core::result::Result<T, Box<str>>;

/// The result of one of `i64`'s checked operations.
#[inline]
pub fn int(result: Option<i64>) -> Result<i64> {
    result.ok_or_else(|| "an integer overflowed, or was divided by zero".into())
}

/// A real that has been rounded.
pub fn whole(value: f64) -> Result<i64> {
    match value.abs() < i64::MAX as f64 {
        true => Ok(value as i64),
        false => Err(format!("{value:e} does not fit an integer").into()),
    }
}

/// `a <= b` in an invariant, which allows for rounding and for a located event's overshoot.
pub fn at_most(a: f64, b: f64) -> bool {
    a <= b || (a - b < 1e-9 * a.abs().max(b.abs()).max(1.0))
}

pub fn near(a: f64, b: f64) -> bool {
    at_most(a, b) && at_most(b, a)
}

/// A crossing function. Its own condition may guard it, as in `!q.is_empty() && q[0] < now`.
pub fn crossing(difference: impl FnOnce() -> Result<f64>) -> f64 {
    difference()
        .ok()
        .filter(|value| value.is_finite())
        .unwrap_or(0.0)
}

/// `a - b`, or zero while they differ by mere noise, which the integrator would chase for ever.
pub fn gap(a: f64, b: f64) -> f64 {
    let noise = 1e-10 + 1e-14 * a.abs().max(b.abs());
    a - b - (a - b).min(noise).max(-noise)
}

/// The crossing function of rounding: it is zero at each whole number.
pub fn ripple(x: f64) -> f64 {
    (core::f64::consts::PI * x).sin()
}

/// Rises unevenly with each point of a table's axis, so that no step can pass points unnoticed.
pub fn progress(axis: &[f64], at: f64) -> f64 {
    let position = interpolate(axis, at, |point| point as f64);
    1.0 + position + ripple(position) / 4.0
}

/// Stops a runaway model before it takes the machine's memory.
const MAX_QUEUE_LENGTH: usize = 10_000_000;

#[derive(Clone)]
pub struct Queue<T>(VecDeque<T>);

impl<T: Saved + Default> Saved for Queue<T> {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.0);
    }
}

impl<T: Copy> Queue<T> {
    pub fn of(items: &[T]) -> Self {
        Self(items.iter().copied().collect())
    }

    pub fn length(&self) -> i64 {
        self.0.len() as i64
    }

    pub fn push(&mut self, item: T) -> Result<()> {
        if self.0.len() == MAX_QUEUE_LENGTH {
            let why = format!("a queue has reached its limit of {MAX_QUEUE_LENGTH} items");
            return Err(why.into());
        }
        self.0.push_back(item);
        Ok(())
    }

    pub fn pop(&mut self) -> Result<T> {
        self.0
            .pop_front()
            .ok_or_else(|| "pop() found the queue empty".into())
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn item(&self, position: i64) -> Result<T> {
        Ok(self.0[self.index(position)?])
    }

    pub fn item_mut(&mut self, position: i64) -> Result<&mut T> {
        let index = self.index(position)?;
        Ok(&mut self.0[index])
    }

    fn index(&self, position: i64) -> Result<usize> {
        match (0..self.length()).contains(&position) {
            true => Ok(position as usize),
            false => Err(format!("a queue of {} has no item {position}", self.length()).into()),
        }
    }
}

/// Interpolates linearly, and holds its edge values outside its axes.
pub struct Table {
    pub x: &'static [f64],
    pub y: &'static [f64],
    pub values: &'static [f64],
}

impl Table {
    pub fn curve(&self, x: f64) -> f64 {
        self.row(0, x)
    }

    pub fn surface(&self, x: f64, y: f64) -> f64 {
        interpolate(self.y, y, |row| self.row(row, x))
    }

    fn row(&self, row: usize, x: f64) -> f64 {
        interpolate(self.x, x, |column| self.values[row * self.x.len() + column])
    }
}

fn interpolate(axis: &[f64], at: f64, value: impl Fn(usize) -> f64) -> f64 {
    let high = axis
        .partition_point(|point| *point <= at)
        .clamp(1, axis.len() - 1);
    let share = ((at - axis[high - 1]) / (axis[high] - axis[high - 1])).clamp(0.0, 1.0);
    let (a, b) = (value(high - 1), value(high));
    if share == 1.0 { b } else { a + (b - a) * share }
}
