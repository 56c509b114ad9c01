//! Predicts a signal from its latest samples.

use serde::{Deserialize, Serialize};

/// A change this many times steeper than the two before it is a jump.
const JUMP: f64 = 8.0;

/// A value with its first two time derivatives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trend {
    pub value: f64,
    pub slope: f64,
    pub bend: f64,
}

impl Trend {
    pub fn held(value: f64) -> Trend {
        Trend {
            value,
            ..Trend::default()
        }
    }

    #[inline]
    pub fn value_after(self, time: f64) -> f64 {
        self.value + time * (self.slope + time / 2.0 * self.bend)
    }

    #[inline]
    pub fn after(self, time: f64) -> Trend {
        Trend {
            value: self.value_after(time),
            slope: self.slope + time * self.bend,
            ..self
        }
    }

    /// The mean from now until `time` later. On a line, that is the value in the middle.
    #[inline]
    pub fn mean_over(self, time: f64) -> f64 {
        self.value + time * (self.slope / 2.0 + time / 6.0 * self.bend)
    }

    #[inline]
    pub fn add(&mut self, factor: f64, other: Trend) {
        self.value += factor * other.value;
        self.slope += factor * other.slope;
        self.bend += factor * other.bend;
    }
}

/// The latest samples of a signal, as divided differences.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// How many, up to 3, lie on one smooth piece of the signal.
    samples: u8,
    pub time: f64,
    pub value: f64,
    interval: f64,
    slope: f64,
    curve: f64,
    /// The greater size of the latest two slopes, or 0 if the signal rests.
    steepest: f64,
}

impl History {
    /// Whether a sample of this time is news.
    #[inline]
    pub fn lacks(&self, time: f64) -> bool {
        self.samples == 0 || time > self.time
    }

    /// Whether the latest two samples differ.
    #[inline]
    pub fn is_moving(&self) -> bool {
        self.slope != 0.0
    }

    #[inline]
    pub fn is_jump(&self, time: f64, value: f64) -> bool {
        self.samples > 0 && (value - self.value).abs() > JUMP * self.steepest * (time - self.time)
    }

    /// Takes a sample. After a jump, and once the signal rests, the prediction starts anew.
    #[inline]
    pub fn push(&mut self, time: f64, value: f64) {
        let starts_anew = value == self.value || self.is_jump(time, value);
        self.push_smooth(time, value);
        if starts_anew {
            self.samples = 1;
        }
    }

    /// Takes a sample whatever it looks like, so that the trend is continuous in it.
    #[inline]
    pub fn push_smooth(&mut self, time: f64, value: f64) {
        let interval = time - self.time;
        let slope = (value - self.value) / interval;
        *self = match self.samples > 0 && slope.is_finite() {
            true => History {
                samples: (self.samples + 1).min(3),
                time,
                value,
                interval,
                slope,
                curve: (slope - self.slope) / (interval + self.interval),
                steepest: match slope == 0.0 {
                    true => 0.0,
                    false => slope.abs().max(self.slope.abs()),
                },
            },
            false => History {
                samples: 1,
                time,
                value,
                steepest: f64::INFINITY,
                ..History::default()
            },
        };
    }

    /// The polynomial through the samples, of at most this order, at the time of the latest.
    #[inline]
    pub fn trend(&self, order: u8) -> Trend {
        let (slope, bend) = match order.min(self.samples.saturating_sub(1)) {
            0 => (0.0, 0.0),
            1 => (self.slope, 0.0),
            _ => (self.slope + self.curve * self.interval, 2.0 * self.curve),
        };
        Trend {
            value: self.value,
            slope,
            bend,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(samples: &[(f64, f64)]) -> History {
        let mut history = History::default();
        for &(time, value) in samples {
            history.push(time, value);
        }
        history
    }

    #[test]
    fn a_parabola_is_continued_exactly_from_uneven_samples() {
        let parabola = |time: f64| 3.0 + 2.0 * time + 0.5 * time * time;
        let trend = history(&[0.0, 0.5, 2.0].map(|time| (time, parabola(time)))).trend(2);
        assert_eq!((trend.slope, trend.bend), (4.0, 1.0));
        assert_eq!(trend.value_after(3.0), parabola(5.0));
        assert_eq!(trend.mean_over(3.0), 16.5);
    }

    #[test]
    fn a_jump_is_not_continued_and_what_came_before_it_is_forgotten() {
        let samples = [(0.0, 0.0), (1.0, 1.0), (2.0, 2.0), (3.0, 50.0), (4.0, 48.0)];
        assert_eq!(history(&samples[..4]).trend(2), Trend::held(50.0));
        assert_eq!(history(&samples).trend(2).value_after(1.0), 46.0);
    }

    #[test]
    fn stairs_and_values_that_are_not_finite_are_held() {
        let stairs = [0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, f64::INFINITY, 4.0];
        let mut history = History::default();
        for (time, value) in stairs.into_iter().enumerate() {
            history.push(time as f64, value);
            assert_eq!(history.trend(2), Trend::held(value));
        }
    }
}
