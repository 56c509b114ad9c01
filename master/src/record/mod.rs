//! The rows of a run: joined from its nodes, and written as CSV or given to any other sink.

mod csv;
mod recorder;
mod sink;

pub use csv::{Csv, write_number};
pub(crate) use recorder::{Recorder, Signals};
pub use sink::{Recorded, Sink};
