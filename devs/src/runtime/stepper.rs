//! One step of Dormand and Prince's 5(4) method, or of Euler's, and the curve through it.

use super::builtins::Result;
use crate::kit::prelude::*;

const NODES: [f64; 7] = [0.0, 1.0 / 5.0, 3.0 / 10.0, 4.0 / 5.0, 8.0 / 9.0, 1.0, 1.0];

/// The last row gives the solution itself.
#[rustfmt::skip]
const WEIGHTS: [&[f64]; 7] = [
    &[],
    &[1.0 / 5.0],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];

#[rustfmt::skip]
const ERROR: [f64; 7] = [
    71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0,
];

/// For the fourth-order continuous extension.
#[rustfmt::skip]
const DENSE: [f64; 7] = [
    -12715105075.0 / 11282082432.0, 0.0, 87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0, 701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0, 69997945.0 / 29380423.0,
];

/// Writes the rates at a time and state, followed by the crossing functions.
pub type Rates<'a> = &'a mut dyn FnMut(f64, &[f64], &mut [f64]) -> Result<()>;

pub struct Stepper {
    pub start: f64,
    pub end: f64,
    /// The state at `start`.
    pub origin: Vec<f64>,
    /// The stages' rates and crossing functions.
    pub stages: [Vec<f64>; 7],
    /// The largest magnitude that each crossing function has had.
    pub peaks: Vec<f64>,
    trial: Vec<f64>,
    /// Each state's coefficients between `start` and `end`.
    curve: Vec<[f64; 4]>,
}

impl Stepper {
    pub fn new(states: usize, crossings: usize) -> Self {
        Self {
            start: 0.0,
            end: 0.0,
            origin: vec![0.0; states],
            stages: core::array::from_fn(|_| vec![0.0; states + crossings]),
            peaks: vec![f64::MIN_POSITIVE; crossings],
            trial: vec![0.0; states],
            curve: vec![[0.0; 4]; states],
        }
    }

    /// Both kinds of step need `start`, `origin` and the first stage.
    pub fn euler(&mut self, end: f64) {
        self.end = end;
        for (curve, rate) in self.curve.iter_mut().zip(&self.stages[0]) {
            *curve = [(end - self.start) * rate, 0.0, 0.0, 0.0];
        }
    }

    /// Returns the error of the states, and how badly the step resolves the crossing functions.
    /// Each is acceptable up to 1.
    pub fn dormand_prince(&mut self, end: f64, tolerance: f64, rates: Rates) -> Result<(f64, f64)> {
        const ABSOLUTE: f64 = 1e-4;
        const CROSSING_TOLERANCE: f64 = 1e-7;
        self.end = end;
        let (step, states) = (end - self.start, self.origin.len());
        for stage in 1..7 {
            for i in 0..states {
                let slope = self.stages[0][i] * NODES[stage] + self.blend(WEIGHTS[stage], i);
                self.trial[i] = self.origin[i] + step * slope;
            }
            let time = self.start + NODES[stage] * step;
            rates(time, &self.trial, &mut self.stages[stage])?;
        }
        let (mut error, mut roughness) = (0.0_f64, 0.0_f64);
        for i in 0..states {
            let size = self.origin[i].abs().max(self.trial[i].abs()) + ABSOLUTE;
            let ratio = (step * self.blend(&ERROR, i)).abs() / (tolerance * size);
            error = error.max(if ratio.is_nan() { f64::INFINITY } else { ratio });
            let change = self.trial[i] - self.origin[i];
            let bend = step * self.stages[0][i] - change;
            let twist = change - step * self.stages[6][i] - bend;
            self.curve[i] = [change, bend, twist, step * self.blend(&DENSE, i)];
        }
        for j in 0..self.peaks.len() {
            // Only the first stage is on the true path; a wild trial must not set the peak.
            self.peaks[j] = self.peaks[j].max(self.stages[0][states + j].abs());
            let size = self.peaks[j].max(self.stages[6][states + j].abs());
            roughness =
                roughness.max(self.blend(&ERROR, states + j).abs() / (CROSSING_TOLERANCE * size));
        }
        Ok((error, roughness))
    }

    /// Weighs each stage's difference from the first, which keeps a constant rate exact.
    fn blend(&self, weights: &[f64], i: usize) -> f64 {
        let first = self.stages[0][i];
        weights
            .iter()
            .zip(&self.stages)
            .map(|(weight, stage)| weight * (stage[i] - first))
            .sum()
    }

    pub fn state_at(&self, time: f64, state: &mut [f64]) {
        let done = (time - self.start) / (self.end - self.start);
        let left = 1.0 - done;
        for ((value, origin), [a, b, c, d]) in state.iter_mut().zip(&self.origin).zip(&self.curve) {
            *value = origin + done * (a + left * (b + done * (c + left * d)));
        }
    }
}
