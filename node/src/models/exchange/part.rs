//! What a group does with one of its FMUs, in a form that can travel to another process.

use fmi_sim::{Fault, Key};
use fmi_sys::Call;
use serde::{Deserialize, Serialize};

/// What is done with the values that are given. Times are in seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Give {
    /// Makes the next list of variables. Lists count from 0.
    List(Vec<Key>),
    Set(usize),
    /// Sets this time, and the states.
    Point(f64),
    /// Keeps a change of the states for [`Take::Product`].
    Seed,
    ExitInitialization,
    EnterEventMode,
    EnterContinuousTimeMode,
    Save(usize),
    Restore(usize),
    Deserialize,
}

/// Where the values come from that are taken. A flag is 0 or 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Take {
    Get(usize),
    States,
    Nominals,
    Derivatives,
    Indicators,
    /// The Jacobian times the seed.
    Product,
    /// Completes a step: whether it has an event, and whether it ends the run.
    Completion,
    /// One round of an event: whether it needs another, whether it ends the run, and the time of
    /// the next time event, which may be infinite.
    Update,
    Serialized,
}

impl Take {
    pub fn call(self) -> Call {
        match self {
            Take::Get(_) => Call::GetReal,
            Take::States => Call::GetContinuousStates,
            Take::Nominals => Call::GetNominalsOfContinuousStates,
            Take::Derivatives => Call::GetDerivatives,
            Take::Indicators => Call::GetEventIndicators,
            Take::Product => Call::GetDirectionalDerivative,
            Take::Completion => Call::CompletedIntegratorStep,
            Take::Update => Call::UpdateDiscreteStates,
            Take::Serialized => Call::SerializeFMUstate,
        }
    }
}

/// A Model Exchange instance, which is in initialization at first. A fault of `give` may be put off
/// until the next `take`.
pub trait Part: Send {
    fn give(&mut self, what: &Give, numbers: &[f64], texts: &[Vec<u8>]) -> Result<(), Fault>;

    fn take(&mut self, what: Take, numbers: &mut [f64], texts: &mut [Vec<u8>])
    -> Result<(), Fault>;
}
