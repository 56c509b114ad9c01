//! What an FMU's shared library says about itself, read without running any of it.

mod habits;
mod imports;
mod instructions;
mod linkage;
mod statics;
mod tables;

pub use habits::Habits;
#[cfg(unix)]
pub(crate) use instructions::MACHINE;
pub(crate) use linkage::{Linkage, file_name, is_shared_library};
pub(crate) use tables::Tables;
