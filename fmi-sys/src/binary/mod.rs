//! What an FMU's shared library says about itself, read without running any of it.

mod habits;
mod imports;
mod instructions;
mod statics;
mod tables;

pub use habits::Habits;
pub(crate) use statics::may_have_statics;
pub(crate) use tables::Tables;
