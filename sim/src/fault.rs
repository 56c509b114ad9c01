//! Why a model or its node could not go on.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

use crate::values::Key;

/// A model gives the cause. The node that steps it adds who and when.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fault {
    pub model: Option<usize>,
    /// The simulation time, once stepping has begun.
    pub time: Option<f64>,
    /// The last point of the grid that the node reached.
    pub point: u64,
    pub cause: String,
    /// The variable of the model that the cause is said of.
    pub variable: Option<Key>,
    pub last_messages: Vec<String>,
    /// The cause lies in what the user gave, not in the run.
    pub bad_input: bool,
    /// The model discarded a step. It can go on from a restored state, with a shorter one.
    pub is_discard: bool,
}

impl Fault {
    pub fn new(cause: impl Display) -> Fault {
        Fault {
            cause: cause.to_string(),
            ..Fault::default()
        }
    }

    /// A connection was about to carry NaN, from or into this variable.
    pub fn not_a_number(variable: Key) -> Fault {
        let remedy =
            "look for a division by zero or an unstable loop, or give --allow-nan to let it travel";
        Fault {
            variable: Some(variable),
            ..Fault::new(format!("is NaN, and it is connected\n  {remedy}"))
        }
    }

    /// Blames the model at this position in the system, unless the fault names one already.
    pub fn of(mut self, model: usize) -> Fault {
        self.model.get_or_insert(model);
        self
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault {
            bad_input: error.kind() == io::ErrorKind::InvalidInput,
            ..Fault::new(error)
        }
    }
}

/// The first time that a variable was NaN or infinite, where that did not end the run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NotFinite {
    pub model: usize,
    pub variable: Key,
    pub time: f64,
    pub value: f64,
}
