//! The FMI 2.0 boundary: archives, model descriptions and safe instances.
//!
//! [`Fmu::open`] and [`Fmu::unpack`] run none of an FMU's code. [`Instance::new`] loads it, and
//! may do so in another process, from a serialized [`Unpacked`].

mod api;
pub mod archive;
mod binary;
mod call;
mod description;
mod error;
mod fmu;
mod info;
mod instance;
mod load;
mod logger;
mod parse;
mod scratch;

mod steps;
mod unpacked;
mod value;
mod variable;

pub use binary::Habits;
pub use call::{Call, CallError, Failure, State, Status};
pub use description::{BaseUnit, CoSimulation, DefaultExperiment, ModelDescription};
pub use error::{DescriptionError, Error};
pub use fmu::Fmu;
pub use instance::{Instance, Options, Stepped};
pub use logger::Log;
pub use scratch::Scratch;
pub use steps::{STEP_SLACK, step_multiple, time_slack, whole_steps};
pub use unpacked::Unpacked;
pub use value::{BaseType, Value};
pub use variable::{Causality, Enumeration, Initial, Item, Kind, Variability, Variable};
