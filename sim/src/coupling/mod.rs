//! The numerics of coupling: predicting inputs over a step, iterating loops, and choosing steps.

mod abilities;
pub mod caller;
pub mod control;
pub mod ecco;
pub mod extrapolation;
mod findings;
mod gauge;
mod method;
pub mod newton;
pub mod trend;
pub mod watch;

pub use abilities::{Abilities, culprits};
pub use findings::{Excess, Findings, Moment};
pub use gauge::Signal;
pub use method::{Control, Method};
