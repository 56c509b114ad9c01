//! Reads the XML files of an FMU, of any version, ignoring what is unknown or harmless.

mod attributes;
mod build;
mod model;
mod structure;
mod terminals;
mod variables;
mod xml;

pub(crate) use build::{BUILD_DESCRIPTION, Build, FileSet, build};
pub(crate) use model::DESCRIPTION;
pub(crate) use terminals::{TERMINALS, terminals};
