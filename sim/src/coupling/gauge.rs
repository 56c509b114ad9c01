//! Measures how far a signal is from what was predicted for it, against its own range.

use serde::{Deserialize, Serialize};

use super::trend::History;
use crate::values::Key;

/// A signal that barely moves is measured against this share of its size.
const STILL: f64 = 1e-3;
/// A difference below this may be rounding, left over from other and larger numbers.
const NOISE: f64 = 1e-11;

/// A continuous variable that is the source of a connection.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Signal {
    pub model: usize,
    pub key: Key,
    pub slot: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gauge {
    pub history: History,
    low: f64,
    high: f64,
}

impl Default for Gauge {
    fn default() -> Gauge {
        Gauge {
            history: History::default(),
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
        }
    }
}

impl Gauge {
    #[inline]
    pub fn error(&self, time: f64, value: f64, order: u8) -> f64 {
        let predicted = self
            .history
            .trend(order)
            .value_after(time - self.history.time);
        ((value - predicted).abs() - NOISE).max(0.0)
    }

    /// The range so far, with this value.
    #[inline]
    pub fn range(&self, value: f64) -> f64 {
        let range = self.high.max(value) - self.low.min(value);
        range.max(STILL * value.abs()).max(NOISE)
    }

    /// Whether the value lies strictly between those so far.
    #[inline]
    pub fn surrounds(&self, value: f64) -> bool {
        self.low < value && value < self.high
    }

    #[inline]
    pub fn push(&mut self, time: f64, value: f64) {
        self.history.push(time, value);
        if value.is_finite() {
            (self.low, self.high) = (self.low.min(value), self.high.max(value));
        }
    }
}
