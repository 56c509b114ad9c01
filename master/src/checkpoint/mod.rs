//! Saves a run to a file, and goes on from one.

mod file;
mod origin;
mod result;
mod writer;

pub use file::Checkpoint;
pub(crate) use writer::Writer;
