//! Solves differential equations with events, as Model Exchange FMUs pose them. Nothing here does
//! I/O or knows of FMI: the model is whatever implements [`Equations`].

mod crossing;
mod equations;
mod evaluator;
mod integrator;
mod jacobian;
mod newton;
mod progress;
mod solver;

pub use equations::{Equations, Error, Evaluated, Outlook, Problem, Refusal};
pub use newton::{Newton, Unsolved};
pub use solver::{Advanced, Snapshot, Solver};
