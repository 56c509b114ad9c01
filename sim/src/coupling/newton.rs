//! Finds the values that a loop gives back unchanged, by Broyden's method. What it learns of the
//! loop is kept from one solution to the next, so a linear loop soon takes two evaluations.

use serde::{Deserialize, Serialize};

/// The matrix is dense, so this bounds its memory and the time of an update.
pub const MOST_UNKNOWNS: usize = 1000;
const MOST_ITERATIONS: usize = 60;
const MOST_HALVINGS: usize = 20;
/// A residual of this share that gets no smaller is the noise of a model's own solver.
const NOISE: f64 = 1e-6;
/// The share by which an unknown is moved to measure its effect.
const PROBE: f64 = 1e-5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Newton {
    /// The inverse of the residual's Jacobian, row by row. Empty until it has been measured.
    inverse: Vec<f64>,
    /// The largest size of each unknown in any solution so far.
    sizes: Vec<f64>,
    #[serde(skip)]
    work: [Vec<f64>; 7],
}

/// The residual at a point is what the loop gives back less what it was given.
struct Search<'a, F> {
    evaluate: F,
    evaluations: u32,
    inverse: &'a mut Vec<f64>,
    /// Scratch, for an update of the inverse.
    column: &'a mut [f64],
    row: &'a mut [f64],
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, it| it.abs().max(most))
}

/// The largest share that a value has of its scale. NaN counts as infinite.
fn norm(values: &[f64], scales: &[f64]) -> f64 {
    let shares = values
        .iter()
        .zip(scales)
        .map(|(it, scale)| it.abs() / scale);
    shares.fold(0.0, |most, share| share.min(f64::INFINITY).max(most))
}

impl<E, F: FnMut(&[f64], &mut [f64]) -> Result<(), E>> Search<'_, F> {
    fn residual(&mut self, point: &[f64], residual: &mut [f64]) -> Result<(), E> {
        self.evaluations += 1;
        (self.evaluate)(point, residual)?;
        residual.iter_mut().zip(point).for_each(|(it, x)| *it -= x);
        Ok(())
    }

    fn newton_step(&self, residual: &[f64], step: &mut [f64]) {
        for (step, row) in step.iter_mut().zip(self.inverse.chunks(residual.len())) {
            *step = -dot(row, residual);
        }
    }

    /// Makes the matrix agree with what a step has done to the residual.
    fn learn(&mut self, step: &[f64], [before, after]: [&[f64]; 2], scales: &[f64]) {
        let size = step.len();
        self.row.fill(0.0);
        for (index, row) in self.inverse.chunks(size).enumerate() {
            let weight = step[index] / scales[index] / scales[index];
            if weight != 0.0 {
                (self.row.iter_mut().zip(row)).for_each(|(sum, it)| *sum += weight * it);
            }
        }
        let times_change = |row: &[f64]| -> f64 {
            let changes = after.iter().zip(before).map(|(a, b)| a - b);
            row.iter()
                .zip(changes)
                .map(|(it, change)| it * change)
                .sum()
        };
        let divisor = times_change(self.row);
        for (index, row) in self.inverse.chunks(size).enumerate() {
            self.column[index] = (step[index] - times_change(row)) / divisor;
        }
        if self.column.iter().all(|it| it.is_finite()) {
            for (row, factor) in self.inverse.chunks_mut(size).zip(&*self.column) {
                (row.iter_mut().zip(&*self.row)).for_each(|(it, other)| *it += factor * other);
            }
        }
    }

    /// Measures the matrix anew, by moving one unknown at a time.
    fn measure(&mut self, point: &[f64], residual: &[f64], scales: &[f64]) -> Result<(), E> {
        let size = point.len();
        self.inverse.clear();
        self.inverse.resize(size * size, 0.0);
        (self.inverse.iter_mut().step_by(size + 1)).for_each(|diagonal| *diagonal = -1.0);
        let (mut moved, mut step, mut after) = (point.to_vec(), vec![0.0; size], vec![0.0; size]);
        for index in 0..size {
            moved[index] += PROBE * scales[index];
            step[index] = moved[index] - point[index];
            self.residual(&moved, &mut after)?;
            self.learn(&step, [residual, &after], scales);
            (moved[index], step[index]) = (point[index], 0.0);
        }
        Ok(())
    }
}

impl Newton {
    /// Whether it can go on with a loop of so many unknowns.
    pub fn fits(&self, unknowns: usize) -> bool {
        [0, unknowns * unknowns].contains(&self.inverse.len())
    }

    /// Moves `point` to where `evaluate` gives it back, to within this share of each value. Returns
    /// how many evaluations that took, of which the last was at `point`, or `None` if it failed.
    pub fn solve<E>(
        &mut self,
        point: &mut [f64],
        tolerance: f64,
        evaluate: impl FnMut(&[f64], &mut [f64]) -> Result<(), E>,
    ) -> Result<Option<u32>, E> {
        let size = point.len();
        self.sizes.resize(size, 0.0);
        self.work.iter_mut().for_each(|it| it.resize(size, 0.0));
        let [residual, after, step, trial, scales, column, row] = &mut self.work;
        let mut search = Search {
            evaluate,
            evaluations: 0,
            inverse: &mut self.inverse,
            column,
            row,
        };
        search.residual(point, residual)?;
        // Whether the matrix was measured at this very point, and whether to do that next.
        let (mut is_measured, mut is_stale) = (false, search.inverse.is_empty());
        let mut is_noise = false;
        set_scales(scales, &self.sizes, point, residual);
        let first_scale = largest(scales);
        for _ in 0..MOST_ITERATIONS {
            set_scales(scales, &self.sizes, point, residual);
            let before = norm(residual, scales);
            if is_stale && before > 0.0 && !is_noise {
                search.measure(point, residual, scales)?;
                is_measured = true;
            }
            search.newton_step(residual, step);
            let is_close = before <= tolerance && norm(step, scales) <= tolerance;
            if !is_measured && (is_close || is_noise || before == 0.0) {
                // Far enough out, a loop with a gain of 1 and no solution seems to have one.
                if largest(residual) > first_scale / 1e3 || largest(point) > first_scale * 1e12 {
                    break;
                }
                for (size, value) in self.sizes.iter_mut().zip(point) {
                    *size = size.max(value.abs());
                }
                return Ok(Some(search.evaluations));
            }
            // A trial is better if the residual is smaller, or the step that it calls for.
            let (reach, mut halvings) = (norm(step, scales), 0);
            let gain = loop {
                for ((trial, value), step) in trial.iter_mut().zip(&*point).zip(&*step) {
                    *trial = value + step;
                }
                if !trial.iter().all(|value| value.is_finite()) {
                    break f64::INFINITY;
                }
                search.residual(trial, after)?;
                let left = norm(after, scales);
                let gain = (left / before).min(f64::MAX);
                if gain < 1.0 || !is_measured || left <= NOISE || halvings == MOST_HALVINGS {
                    is_noise = gain > 0.5 && left.max(reach) <= NOISE;
                    break gain;
                }
                step.iter_mut().for_each(|step| *step /= 2.0);
                halvings += 1;
            };
            if gain < 1.0 || is_noise {
                if !is_noise {
                    search.learn(step, [residual, after], scales);
                }
                point.copy_from_slice(trial);
                std::mem::swap(residual, after);
                (is_measured, is_stale) = (false, gain > 0.5);
            } else if is_measured {
                break;
            } else {
                is_stale = true;
            }
        }
        self.inverse.clear();
        Ok(None)
    }
}

/// What each unknown is measured against. One near zero may carry the rounding of the others.
fn set_scales(scales: &mut [f64], sizes: &[f64], point: &[f64], residual: &[f64]) {
    for (index, scale) in scales.iter_mut().enumerate() {
        let given_back = point[index] + residual[index];
        *scale = sizes[index].max(point[index].abs()).max(given_back.abs());
    }
    let least = largest(scales).max(1e-100) * NOISE;
    scales.iter_mut().for_each(|it| *it = it.max(least));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn solve<const N: usize>(
        newton: &mut Newton,
        mut point: [f64; N],
        mut rule: impl FnMut([f64; N]) -> [f64; N],
    ) -> Option<([f64; N], u32)> {
        let mut last = point;
        let evaluate = |given: &[f64], back: &mut [f64]| {
            last.copy_from_slice(given);
            back.copy_from_slice(&rule(last));
            Ok::<(), ()>(())
        };
        let evaluations = newton.solve(&mut point, 1e-10, evaluate).unwrap()?;
        assert_eq!(last, point);
        Some((point, evaluations))
    }

    #[test]
    fn a_linear_loop_of_any_gain_and_size_is_solved_and_then_takes_few_evaluations() {
        for gain in [0.0, 0.5, 0.9999, 1.001, -1.0, 2.0, -50.0, 1e6, -1e9] {
            for size in [1.0, 1e-20, 1e12] {
                let newton = &mut Newton::default();
                for round in 1..6 {
                    let offset = size * f64::from(round);
                    let rule = |[a, b]: [f64; 2]| [gain * b + offset, a];
                    let ([a, _], evaluations) = solve(newton, [0.0; 2], rule).unwrap();
                    let exact = offset / (1.0 - gain);
                    assert!((a / exact - 1.0).abs() < 1e-8, "{gain}: {a} is not {exact}");
                    // A huge gain magnifies rounding, which takes one more step to remove.
                    let most = if f64::abs(gain) < 1e6 { 3 } else { 4 };
                    assert!(round < 3 || evaluations <= most, "{gain}: {evaluations}");
                }
            }
        }
    }

    #[test]
    fn steep_curves_saturation_and_noise_are_solved() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noisy = |x: f64| 3.0 - 2.0 * x + 1e-8 * random.f64();
        let rules: [&mut dyn FnMut(f64) -> f64; 4] = [
            &mut |x| 11.0 - 10.0 * x.powi(3),
            &mut |x| 1.0 - 100.0 * (x - 1.0).atan(),
            &mut |x| (20.0 * (1.05 - x)).clamp(-5.0, 5.0),
            &mut noisy,
        ];
        for rule in rules {
            for start in [-3.0, 0.0, 8.0] {
                let ([x], _) = solve(&mut Newton::default(), [start], |[x]| [rule(x)]).unwrap();
                assert!((x - 1.0).abs() < 1e-7, "{x} from {start}");
            }
        }
    }

    #[test]
    fn a_loop_without_a_solution_is_given_up() {
        let rules: [fn(f64) -> f64; 4] =
            [|x| x + 1.0, |x| x * x + 1.0, |x| -x.signum(), |_| f64::NAN];
        for rule in rules {
            assert_eq!(solve(&mut Newton::default(), [0.5], |[x]| [rule(x)]), None);
        }
    }
}
