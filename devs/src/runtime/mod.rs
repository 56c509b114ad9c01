//! The simulator inside every generated FMU. It is compiled with the model by a bare `rustc`,
//! so it uses nothing but `core`, `alloc` and the export kit.

mod agenda;
mod arrivals;
mod builtins;
mod context;
mod departures;
mod engine;
mod flow;
mod fmu;
mod model;
mod network;
mod slots;
mod stepper;
mod trace;

pub use builtins::*;
pub use context::Context;
pub use fmu::Fmu;
pub use model::*;
