//! Solves an algebraic loop, `u = g(u)`, by Newton's method. The loop is solved again at every
//! evaluation of the derivatives, so its Jacobian is kept for as long as it serves.

use nalgebra::{DMatrix, DVector, Dyn, LU};

use crate::equations::{Evaluated, Refusal};
use crate::jacobian::INCREMENT;

/// A correction below this share of a value's size is the last one.
const PRECISE: f64 = 1e-11;
/// A loop that gets no closer may keep this much noise, from single precision or an inner solver.
const NOISE: f64 = 1e-6;
const MAX_ITERATIONS: usize = 100;
const MAX_HALVINGS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unsolved {
    Refused(Refusal),
    /// It has no solution near the guess, or no single one.
    Diverged,
}

impl From<Refusal> for Unsolved {
    fn from(refusal: Refusal) -> Unsolved {
        Unsolved::Refused(refusal)
    }
}

/// Takes `u`, and gives `g(u)`.
type Around<'a> = dyn FnMut(&[f64], &mut [f64]) -> Evaluated + 'a;

pub struct Newton {
    /// The latest solution, which is the next guess.
    pub values: Vec<f64>,
    nominals: Vec<f64>,
    /// Of the Jacobian of `u - g(u)`.
    factors: Option<LU<f64, Dyn, Dyn>>,
    trial: Vec<f64>,
    /// `g(u) - u` at the values that were tried last.
    residuals: DVector<f64>,
    correction: DVector<f64>,
}

impl Newton {
    pub fn new(guess: Vec<f64>, nominals: Vec<f64>) -> Newton {
        Newton {
            trial: guess.clone(),
            residuals: DVector::zeros(guess.len()),
            correction: DVector::zeros(guess.len()),
            values: guess,
            nominals,
            factors: None,
        }
    }

    /// Drops the Jacobian, so that what follows depends on the values alone.
    pub fn forget(&mut self) {
        self.factors = None;
    }

    /// `around` gives `g(u)`. On success, its last call was with the solution.
    pub fn solve(
        &mut self,
        mut around: impl FnMut(&[f64], &mut [f64]) -> Evaluated,
    ) -> Result<(), Unsolved> {
        self.trial.clone_from(&self.values);
        self.try_out(&mut around)?;
        if self.size(&self.residuals) <= 4.0 * f64::EPSILON {
            return Ok(());
        }
        let guess = self.values.clone();
        let result = self.iterate(&mut around);
        if result.is_err() {
            (self.values, self.factors) = (guess, None);
        }
        result
    }

    fn iterate(&mut self, around: &mut Around) -> Result<(), Unsolved> {
        for _ in 0..MAX_ITERATIONS {
            let is_fresh = self.factors.is_none();
            if is_fresh {
                self.factorize(around)?;
            }
            let size = self.correct().ok_or(Unsolved::Diverged)?;
            let step = self.correction.clone();
            let must_improve = is_fresh && size > NOISE;
            let halvings = if must_improve { MAX_HALVINGS } else { 0 };
            match self.search(around, &step, size, halvings)? {
                Some(left) => {
                    self.values.clone_from(&self.trial);
                    if size <= PRECISE || left <= 4.0 * f64::EPSILON {
                        return Ok(());
                    }
                    if left > 0.1 * size {
                        self.factors = None;
                    }
                }
                None if must_improve => return Err(Unsolved::Diverged),
                None => {
                    self.trial.clone_from(&self.values);
                    self.try_out(around)?;
                    if is_fresh {
                        return Ok(());
                    }
                    self.factors = None;
                }
            }
        }
        Err(Unsolved::Diverged)
    }

    /// Tries ever smaller parts of the step, until the next correction would be smaller than it.
    /// Returns the size of that correction.
    fn search(
        &mut self,
        around: &mut Around,
        step: &DVector<f64>,
        size: f64,
        halvings: usize,
    ) -> Result<Option<f64>, Unsolved> {
        let mut share = 1.0;
        for _ in 0..=halvings {
            for (trial, (value, step)) in self.trial.iter_mut().zip(self.values.iter().zip(step)) {
                *trial = value + share * step;
            }
            if self.has_value(around)?
                && let Some(left) = self.correct()
                && (left < (1.0 - share / 4.0) * size || size <= PRECISE)
            {
                return Ok(Some(left));
            }
            share /= 2.0;
        }
        Ok(None)
    }

    /// Works out the correction that the residuals call for, and returns its size.
    fn correct(&mut self) -> Option<f64> {
        self.correction.copy_from(&self.residuals);
        let is_solved = self.factors.as_ref()?.solve_mut(&mut self.correction);
        let is_finite = self.correction.iter().all(|it| it.is_finite());
        (is_solved && is_finite).then(|| self.size(&self.correction))
    }

    fn scale(&self, index: usize) -> f64 {
        self.values[index].abs().max(self.nominals[index])
    }

    fn size(&self, changes: &DVector<f64>) -> f64 {
        let shares = changes.iter().enumerate();
        shares.fold(0.0, |most, (index, it)| {
            most.max(it.abs() / self.scale(index))
        })
    }

    fn try_out(&mut self, around: &mut Around) -> Result<(), Unsolved> {
        around(&self.trial, self.residuals.as_mut_slice())?;
        for (residual, trial) in self.residuals.iter_mut().zip(&self.trial) {
            *residual -= trial;
        }
        match self.residuals.iter().all(|it| it.is_finite()) {
            true => Ok(()),
            false => Err(Unsolved::Diverged),
        }
    }

    /// Tries the trial out, where it is no failure for the loop to have no value.
    fn has_value(&mut self, around: &mut Around) -> Evaluated<bool> {
        match self.try_out(around) {
            Err(Unsolved::Refused(Refusal::Failed)) => Err(Refusal::Failed),
            result => Ok(result.is_ok()),
        }
    }

    /// The residuals are those of `values`, before and after.
    fn factorize(&mut self, around: &mut Around) -> Result<(), Unsolved> {
        let (count, base) = (self.values.len(), self.residuals.clone());
        let mut jacobian = DMatrix::zeros(count, count);
        self.trial.clone_from(&self.values);
        for column in 0..count {
            // It is large enough for single precision, and for a guess far from the solution.
            let size = self
                .scale(column)
                .max(base[column].abs() * INCREMENT.sqrt());
            let mut increment = 1e3 * INCREMENT * size;
            self.trial[column] += increment;
            if !self.has_value(around)? {
                increment = -increment;
                self.trial[column] = self.values[column] + increment;
                self.try_out(around)?;
            }
            self.trial[column] = self.values[column];
            jacobian.set_column(column, &((&base - &self.residuals) / increment));
        }
        (self.residuals, self.factors) = (base, Some(jacobian.lu()));
        Ok(())
    }
}
