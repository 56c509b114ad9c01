//! The coupling method of a run, as its plan has settled it.

use fmi_system::{Algorithm, Ecco};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Method {
    pub algorithm: Algorithm,
    /// The order to which continuous inputs are predicted over a step.
    pub extrapolation: u8,
    /// What varies the step, if anything does. The grid then only says where steps must end.
    pub control: Option<Control>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    Error {
        /// The share of a signal's range that one step may be off by.
        tolerance: f64,
        min_step: Option<f64>,
        max_step: Option<f64>,
        /// Every model can roll back, so a step that was too long is repeated.
        repeats: bool,
    },
    Energy(Ecco),
}

impl Method {
    /// Whether one caller has to step all the models, since their steps are repeated or vary.
    pub fn needs_one_caller(&self) -> bool {
        self.control.is_some() || self.is_implicit()
    }

    pub fn is_implicit(&self) -> bool {
        self.algorithm == Algorithm::Implicit
    }

    pub fn tolerance(&self) -> Option<f64> {
        match self.control {
            Some(Control::Error { tolerance, .. }) => Some(tolerance),
            _ => None,
        }
    }

    /// The tolerance that divides the steps by about this much.
    pub fn tolerance_for(&self, divisor: f64) -> Option<f64> {
        Some(self.tolerance()? / divisor.powi(i32::from(self.extrapolation) + 1))
    }

    pub fn repeats_steps(&self) -> bool {
        matches!(self.control, Some(Control::Error { repeats: true, .. }))
    }
}
