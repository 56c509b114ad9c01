//! Plans and steps a system of models. Nothing here does I/O or calls the operating system: the
//! caller says what has arrived and what time it is.

pub mod coupling;
pub mod engine;
pub mod exchange;
mod failure;
mod fault;
pub mod grid;
pub mod initialization;
pub mod model;
pub mod modifier;
pub mod plan;
pub mod proxy;
pub mod samples;
pub mod schedule;
pub mod settings;
mod settling;
mod simulation;
mod snapshot;
pub mod sources;
pub mod stepper;
pub mod time_server;
pub mod values;
pub mod words;

pub use failure::Failure;
pub use fault::{Fault, NotFinite};
pub use model::{Model, Stepped};
pub use simulation::Simulation;
pub use snapshot::Snapshot;
pub use values::{Key, Values};
