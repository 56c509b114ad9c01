//! The rows of a run: joined from its nodes, and written as CSV or given to any other sink.

mod columns;
mod csv;
mod forms;
mod line;
mod output_file;
mod recorder;
mod sink;

pub use columns::{Columns, Series};
pub use csv::Csv;
pub(crate) use forms::Forms;
pub use line::{Cell, write_line, write_number};
pub use output_file::OutputFile;
pub(crate) use recorder::{Recorder, Signals};
pub use sink::{Recorded, Sink};
