//! The FMI 2.0 boundary: archives, model descriptions and safe instances.

pub mod archive;
mod description;
mod error;
mod fmu;
mod info;
mod parse;
mod value;
mod variable;

pub use description::{BaseUnit, CoSimulation, DefaultExperiment, ModelDescription};
pub use error::{DescriptionError, Error};
pub use fmu::Fmu;
pub use value::{BaseType, Value};
pub use variable::{Causality, Enumeration, Initial, Item, Kind, Variability, Variable};
