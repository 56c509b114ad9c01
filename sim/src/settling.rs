//! Judges the iteration of an algebraic loop. It goes on for as long as it gets closer.

use fmi_sys::Value;

/// Enough for a loop gain of 0.999.
const MAX_SWEEPS: usize = 100_000;
/// Progress is judged by comparing stretches of at least this many sweeps.
const STRETCH: usize = 100;
/// A real has settled when it changes by no more than this share of its size.
const EXACT: f64 = 1e-15;
/// One that gets no closer may keep this much noise, from a model's solver or its single precision.
const NOISE: f64 = 1e-6;

#[derive(Debug, PartialEq)]
pub enum Progress {
    Moving,
    Settled,
    Hopeless { sweeps: usize },
}

/// One value of the loop.
struct Track {
    value: Value,
    /// Its largest finite magnitude so far.
    largest: f64,
    has_been_finite: bool,
    /// The range that it has covered in this stretch, and the width of that in the last.
    range: (f64, f64),
    last_width: f64,
}

impl Track {
    const NO_RANGE: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);
    const ANY_RANGE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

    /// Returns whether it has settled.
    fn handle_value(&mut self, new: Value) -> bool {
        let old = std::mem::replace(&mut self.value, new);
        let is_same = match (old, &self.value) {
            (old, &Value::Real(new)) if new.is_finite() => {
                (self.largest, self.has_been_finite) = (self.largest.max(new.abs()), true);
                self.range = (self.range.0.min(new), self.range.1.max(new));
                // A value that tends to zero is measured against where it has been.
                let size = new.abs().max(self.largest * NOISE);
                return matches!(old, Value::Real(old) if (new - old).abs() <= EXACT * size);
            }
            // A value that has grown to infinity stays there, but has not settled.
            (Value::Real(old), Value::Real(new)) => {
                !self.has_been_finite && old.to_bits() == new.to_bits()
            }
            (old, new) => old == *new,
        };
        if !is_same {
            self.range = Track::ANY_RANGE;
        }
        is_same
    }

    fn width(&self) -> f64 {
        (self.range.1 - self.range.0).max(0.0)
    }
}

pub struct Settling {
    tracks: Vec<Track>,
    stretch: usize,
    sweeps: usize,
}

impl Settling {
    /// `delay` is the most sweeps that a change takes to go round the loop.
    pub fn new(delay: usize) -> Settling {
        Settling {
            tracks: Vec::new(),
            stretch: STRETCH + delay,
            sweeps: 0,
        }
    }

    /// Takes the loop's values after one more sweep, always in the same order.
    pub fn handle_sweep(&mut self, values: Vec<Value>) -> Progress {
        self.sweeps += 1;
        let mut is_settled = self.sweeps > 1;
        if self.sweeps == 1 {
            let track = |value: &Value| Track {
                value: value.clone(),
                largest: 0.0,
                has_been_finite: false,
                range: Track::NO_RANGE,
                last_width: f64::INFINITY,
            };
            self.tracks = values.iter().map(track).collect();
        }
        for (track, value) in self.tracks.iter_mut().zip(values) {
            is_settled &= track.handle_value(value);
        }
        if is_settled {
            Progress::Settled
        } else if self.sweeps.is_multiple_of(self.stretch) {
            self.judge_stretch()
        } else {
            Progress::Moving
        }
    }

    fn judge_stretch(&mut self) -> Progress {
        let largest = self
            .tracks
            .iter()
            .map(|track| track.largest)
            .fold(f64::MIN_POSITIVE, f64::max);
        // A value near zero may be a difference of the large ones, and carry their rounding errors.
        let worst = |width: fn(&Track) -> f64| {
            let share = |track: &Track| width(track) / track.largest.max(largest * NOISE);
            self.tracks.iter().map(share).fold(0.0, f64::max)
        };
        let (now, before) = (worst(Track::width), worst(|track| track.last_width));
        for track in &mut self.tracks {
            (track.last_width, track.range) = (track.width(), Track::NO_RANGE);
        }
        let gets_closer = self.sweeps == self.stretch || now < 0.99 * before;
        match gets_closer {
            true if self.sweeps < MAX_SWEEPS => Progress::Moving,
            false if now <= NOISE => Progress::Settled,
            _ => Progress::Hopeless {
                sweeps: self.sweeps,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the iteration of `rule` settles, if it does.
    fn fixed_point<const N: usize>(
        mut values: [f64; N],
        mut rule: impl FnMut([f64; N]) -> [f64; N],
    ) -> Option<[f64; N]> {
        let mut settling = Settling::new(1);
        loop {
            values = rule(values);
            match settling.handle_sweep(values.map(Value::Real).into()) {
                Progress::Moving => {}
                Progress::Settled => return Some(values),
                Progress::Hopeless { sweeps } => {
                    assert!(sweeps < 1000, "it took {sweeps} sweeps to give up");
                    return None;
                }
            }
        }
    }

    #[test]
    fn a_contraction_settles_however_slow_small_or_far_away() {
        for gain in [0.0, 0.5, -0.9, 0.99, 0.999, -0.999] {
            for (start, offset) in [(0.0, 1.0), (0.0, 1e-30), (1e9, 1.0), (1.0, 0.0)] {
                let [found] = fixed_point([start], |[x]| [gain * x + offset]).unwrap();
                let exact: f64 = offset / (1.0 - gain);
                let bound = 1e-11 * exact.abs() + 1e-17 * start;
                assert!((found - exact).abs() <= bound, "{found} is not {exact}");
            }
        }
    }

    #[test]
    fn a_solver_s_noise_and_rounding_near_zero_are_no_failure() {
        let mut random = fastrand::Rng::with_seed(1);
        let noisy = |[x, _]: [f64; 2]| {
            [
                0.5 * x + 1.0 + 1e-8 * random.f64(),
                1e-15 * (random.f64() - 0.5),
            ]
        };
        let [x, _] = fixed_point([0.0; 2], noisy).unwrap();
        assert!((x - 2.0).abs() < 1e-7);
    }

    #[test]
    fn an_undefined_value_settles_with_the_rest() {
        let [x, _] = fixed_point([0.0; 2], |[x, _]| [0.5 * x + 1.0, f64::NAN]).unwrap();
        assert!((x - 2.0).abs() < 1e-14);
    }

    #[test]
    fn growth_drift_and_oscillation_are_given_up_quickly() {
        for gain in [1.0, -1.0, 1.001, 2.0, -10.0, 1e100] {
            for offset in [1.0, 1e-30] {
                assert_eq!(fixed_point([0.0], |[x]| [gain * x + offset]), None);
            }
        }
    }
}
