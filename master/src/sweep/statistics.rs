//! One variable's figures over a run.

use serde::Serialize;

/// The mean and the RMS are averages over time. All four are NaN if any value was.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Statistics {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub rms: f64,
}

#[derive(Clone)]
pub struct Accumulator {
    /// It keeps its value until the next row. Otherwise the trapezoidal rule holds.
    is_held: bool,
    latest: Option<f64>,
    min: f64,
    max: f64,
    /// Of the value and of its square.
    integrals: [f64; 2],
    duration: f64,
}

impl Accumulator {
    pub fn new(is_held: bool) -> Accumulator {
        Accumulator {
            is_held,
            latest: None,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            integrals: [0.0; 2],
            duration: 0.0,
        }
    }

    /// `interval` is the time since the row before.
    #[inline]
    pub fn push(&mut self, interval: f64, value: f64) {
        if let Some(from) = self.latest.replace(value) {
            let to = if self.is_held { from } else { value };
            self.integrals[0] += interval * (from + to) / 2.0;
            self.integrals[1] += interval * (from * from + to * to) / 2.0;
            self.duration += interval;
        }
        if value.is_nan() || self.min.is_nan() {
            (self.min, self.max, self.integrals) = (f64::NAN, f64::NAN, [f64::NAN; 2]);
        } else {
            (self.min, self.max) = (self.min.min(value), self.max.max(value));
        }
    }

    /// `None` before the first row.
    pub fn finish(&self) -> Option<Statistics> {
        let (latest, min, max) = (self.latest?, self.min, self.max);
        let [mean, square] = self.integrals.map(|it| it / self.duration);
        // A constant is its own mean, whatever the rounding of the sums.
        let (mean, rms) = if min == max {
            (latest, latest.abs())
        } else {
            (mean, square.sqrt())
        };
        Some(Statistics {
            min,
            max,
            mean,
            rms,
        })
    }
}
