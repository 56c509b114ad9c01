//! How one caller steps all the models, where steps are repeated or vary.

use std::ops::Range;

use fmi_sys::Value;
use serde::{Deserialize, Serialize};

use super::control::Sensors;
use super::method::Method;
use crate::values::Key;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallerPlan {
    pub method: Method,
    /// One step, in order.
    pub parts: Vec<Part>,
    pub sensors: Sensors,
    /// For each power bond, its two inputs: the model's position here, and that among its numbers.
    pub bonds: Vec<[(usize, usize); 2]>,
    /// The times of a scenario's events, where the step varies.
    pub jumps: Vec<f64>,
    /// What those events set, in the order of time: when, and in the model at which position here.
    pub changes: Vec<(f64, usize, Key, Value)>,
}

/// Models that step together: a loop, if it has unknowns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub stages: Vec<Range<usize>>,
    pub unknowns: Vec<Unknown>,
    /// Its connections, for a message.
    pub description: String,
}

/// A signal that a model needs at the end of the step, before its source has taken that step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Unknown {
    pub source: u32,
    pub guess: u32,
}

impl Part {
    pub fn members(&self) -> Range<usize> {
        self.stages[0].start..self.stages[self.stages.len() - 1].end
    }
}
