//! What the solver asks of a model, and why it may have to give up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Why the equations gave no answer. They keep the details for their own caller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// They have no value at this point, so a shorter step is to be tried.
    Discarded,
    Failed,
}

pub type Evaluated<T = ()> = Result<T, Refusal>;

/// How things stand after an event.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outlook {
    /// The time of the next time event.
    pub next_time: Option<f64>,
    /// Neither a state nor a derivative has jumped, so the method keeps its history.
    pub is_smooth: bool,
    pub is_terminated: bool,
}

/// Between two events, the derivatives and indicators depend on the time and the states alone.
/// No call goes back behind the last completed step.
pub trait Equations: Send {
    fn derivatives(&mut self, time: f64, states: &[f64], derivatives: &mut [f64]) -> Evaluated;

    /// An event is due when one of them changes between `> 0` and `<= 0`.
    fn indicators(&mut self, time: f64, states: &[f64], indicators: &mut [f64]) -> Evaluated;

    /// The Jacobian times `seed`. Returns false if the equations cannot give it.
    fn directional_derivatives(
        &mut self,
        _time: f64,
        _states: &[f64],
        _seed: &[f64],
        _product: &mut [f64],
    ) -> Evaluated<bool> {
        Ok(false)
    }

    /// The solution is final up to here. Returns whether the equations ask for an event.
    fn complete_step(&mut self, _time: f64, _states: &[f64]) -> Evaluated<bool> {
        Ok(false)
    }

    /// Does all that is due at this time. The first call gives the initial states.
    fn handle_event(
        &mut self,
        time: f64,
        states: &mut [f64],
        nominals: &mut [f64],
    ) -> Evaluated<Outlook>;
}

pub(crate) type Shared = Arc<Mutex<dyn Equations>>;

pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The size of the equations, and the experiment.
#[derive(Clone, Debug)]
pub struct Problem {
    pub states: usize,
    pub indicators: usize,
    /// For each derivative, the states that it depends on, if that is known.
    pub dependencies: Option<Vec<Vec<usize>>>,
    /// Relative.
    pub tolerance: f64,
    /// Take one step of the forward Euler method for each advance, and control no error.
    pub is_euler: bool,
    pub start: f64,
    /// The equations are asked about no time later than this and `slack`.
    pub stop: f64,
    /// The usual distance between the times that the solver is advanced to.
    pub interval: f64,
    /// An event that comes no more than this after such a time counts as being at it.
    pub slack: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// The equations failed, or discarded every step however short.
    Refused,
    /// The derivative of this state is NaN or infinite, however short the step.
    NotFinite { state: usize },
    /// The steps have become too short to get anywhere. This state changes fastest.
    Stalled { state: usize },
    /// Events follow each other without end, from this indicator if from any.
    Chattering { indicator: Option<usize> },
}

impl From<Refusal> for Error {
    fn from(_: Refusal) -> Error {
        Error::Refused
    }
}
