//! The FMI boundary, for versions 1.0, 2.0 and 3.0: archives, model descriptions and safe instances.
//!
//! [`Fmu::open`] and [`Fmu::unpack`] run none of an FMU's code. [`Instance::new`] loads it, and
//! may do so in another process, from a serialized [`Unpacked`].

pub mod archive;
mod arrays;
mod binary;
pub mod cache;
mod call;
mod description;
mod error;
mod fmu;
mod info;
mod instance;
mod interface;
mod key;
mod load;
mod logger;
mod parse;
mod platform;
mod scratch;
mod sources;
mod steps;
mod unpacked;
mod value;
mod variable;

pub use arrays::{Array, MAX_ELEMENTS};
pub use binary::Habits;
pub use call::{Call, CallError, Failure, Function, MAX_BINARY_BYTES, State, Status};
pub use description::{BaseUnit, DefaultExperiment, ModelDescription};
pub use error::{DescriptionError, Error};
pub use fmu::Fmu;
pub use instance::{
    Completion, DiscreteUpdate, Instance, Interval, Options, Progress, Selection, Stepped,
};
pub use interface::{Capabilities, Clock, Interface, Terminal, Ticks, Version};
pub use key::Key;
pub use logger::Log;
pub use scratch::Scratch;
pub use steps::{STEP_SLACK, step_multiple, time_slack, whole_steps};
pub use unpacked::Unpacked;
pub use value::{BaseType, Value};
pub use variable::{Causality, Element, Enumeration, Initial, Item, Kind, Variability, Variable};
