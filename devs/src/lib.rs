//! DEVS and DEV&DESS models as tables that are checked, tabulated, drawn and compiled to FMUs.

#[cfg(test)]
extern crate alloc;

mod check;
mod diagram;
mod drawing;
mod examples;
mod file;
mod generate;
mod language;
pub mod layout;
mod model;
mod read;
mod rule;
// Only a generated FMU runs this; as part of the tests, the lints see it too.
#[cfg(test)]
pub mod runtime;
mod sketch;
mod solver;
mod table;

pub use drawing::Drawing;
pub use examples::EXAMPLES;
pub use file::{GUID_PREFIX, Generated, ModelFile, cached_fmu};
#[cfg(test)]
use fmus::kit;
