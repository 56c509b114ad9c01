//! Where the rows of a run go.

use std::io;

/// Takes the rows of a run.
pub trait Sink: Send {
    /// `numbers` has the plan's columns that are not text, in order, and `texts` the others. An
    /// error ends the run.
    ///
    /// A Binary is text, in hexadecimal. A 64-bit integer is the nearest double in `numbers`, and
    /// its exact digits follow the text columns in `texts`.
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()>;

    /// No further row is ready for now.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A function of the time and the numbers is a sink.
impl<F: FnMut(f64, &[f64]) + Send> Sink for F {
    fn row(&mut self, time: f64, numbers: &[f64], _: &[String]) -> io::Result<()> {
        self(time, numbers);
        Ok(())
    }
}

/// How far the result got.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recorded {
    pub rows: u64,
    pub last_time: Option<f64>,
}
