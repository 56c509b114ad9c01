//! Values for variables as functions of time.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::port::Port;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputTable {
    /// The name of its file, without the folder.
    pub name: String,
    /// At least one, finite and never decreasing. Two rows with one time make a jump.
    pub times: Vec<f64>,
    pub columns: Vec<InputColumn>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputColumn {
    pub port: Port,
    /// The variable is a continuous real; all others are held.
    pub interpolate: bool,
    /// One for each time, in the variable's unit.
    pub values: ColumnValues,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ColumnValues {
    /// Also for integers, enumerations and booleans.
    Numbers(Vec<f64>),
    Texts(Vec<Vec<u8>>),
}

impl InputTable {
    /// Refuses a table that begins after `stop`, and gives a warning for one that ends before `start`.
    pub fn check_span(&self, start: f64, stop: f64) -> Result<Option<String>, Diagnostic> {
        let name = &self.name;
        match self.times[..] {
            [first, ..] if first > stop => Err(Diagnostic::new(format!(
                "{name} begins at t = {first} s, after the run has ended at {stop} s"
            ))
            .help("count the table's time from the start of the run, or give a matching --start-time and --stop-time")),
            [_, .., last] if last < start => Ok(Some(format!(
                "{name} ends at t = {last} s, before the run begins at {start} s; its last row holds throughout"
            ))),
            _ => Ok(None),
        }
    }
}
