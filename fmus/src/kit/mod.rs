//! The export kit: describe a model's variables, implement [`Model`], and get an FMI 2.0
//! co-simulation FMU from [`crate::build`].
//!
//! It uses only `core` and `alloc`, so that a bare `rustc` can compile it.

mod context;
mod description;
pub mod prelude;
mod snapshot;

pub use context::{Context, Logger, Outcome, Severity, Trend};
pub use description::{
    Capabilities, Causality, Description, Experiment, Settable, Slot, Start, Unit, Variability,
    Variable,
};
pub use snapshot::{Saved, Snapshot};

use alloc::{boxed::Box, vec::Vec};

/// A model's behaviour. Its variables live in the [`Context`].
pub trait Model {
    /// Computes everything that is calculated from start values and inputs. It is called again
    /// whenever one of those has changed during initialization.
    fn initialize(&mut self, _context: &mut Context, _start_time: f64) -> Outcome {
        Outcome::Done
    }

    /// Advances from `time` by `step`, which is positive.
    fn step(&mut self, context: &mut Context, time: f64, step: f64) -> Outcome;

    /// Computes the variables that are [`Variable::on_demand`], when the importer reads one. It
    /// need only compute those of the type of `like`.
    fn write_on_demand(&mut self, _context: &mut Context, _like: &Start) {}

    /// Visits each field that changes, for a model that declares [`Capabilities::saves_state`].
    /// The context is saved without its help, and has already been restored.
    fn visit_state(&mut self, _context: &Context, _snapshot: &mut Snapshot) {}

    /// A real output with its derivatives, up to [`Capabilities::output_derivatives`].
    fn output_trend(&self, _context: &Context, _reference: usize) -> Option<Trend> {
        None
    }
}

/// A fresh model with its variables.
pub type Definition = (Vec<Slot>, Capabilities, Box<dyn Model>);
