//! Everything that a report tells besides the recorded values. Times are in seconds.

use fmi_system::HeightMap;
use serde::{Deserialize, Serialize};

use crate::traces::Traces;

/// A run's description. Whatever is left at its default is left off the page.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Run {
    pub title: Option<String>,
    /// The command line, quoted as a shell needs it.
    pub command: Option<String>,
    /// The program and its version.
    pub version: Option<String>,
    /// Labelled values for the head of the page, such as `("Step size", "0.01 s")`.
    pub facts: Vec<(String, String)>,
    pub outcome: Option<Outcome>,
    pub warnings: Vec<String>,
    /// Lines that the FMUs logged or printed.
    pub messages: Vec<String>,
    pub models: Vec<Model>,
    pub nodes: Vec<Node>,
    pub connections: Vec<Connection>,
    pub bodies: Vec<Body>,
    pub comparison: Option<Comparison>,
    pub estimate: Option<ErrorEstimate>,
    pub coupling: Option<Coupling>,
    #[serde(skip)]
    pub height_map: Option<HeightMap>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "lowercase")]
pub enum Outcome {
    Done,
    /// Cleanly, but before the stop time, for this reason.
    Early(String),
    Interrupted,
    /// With the error message, which may have several lines.
    Failed(String),
}

/// One FMU instance.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Model {
    pub name: String,
    pub node: Option<String>,
    /// The FMU's file name.
    pub fmu: Option<String>,
    pub sha256: Option<String>,
    /// The tool that exported the FMU.
    pub tool: Option<String>,
    pub computing: Option<f64>,
}

/// One process.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Node {
    pub name: String,
    pub computing: Option<f64>,
    pub waiting: Option<f64>,
    pub real_time: Option<RealTime>,
}

/// How well a node kept to the wall clock.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RealTime {
    pub steps: u64,
    pub missed_deadlines: u64,
    pub median_lateness: f64,
    pub p99_lateness: f64,
    pub worst_lateness: f64,
    /// In order of time, and of any length: it is thinned for the page.
    #[serde(skip)]
    pub pace: Vec<Pace>,
}

/// A node's step size and lag at one simulated time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    pub time: f64,
    pub step_size: f64,
    pub lag: f64,
}

/// The steps of a run that has varied or iterated them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coupling {
    /// Their number and more, in a few words.
    pub effort: String,
    /// Each plot's title, and its times and values in order.
    #[serde(skip)]
    pub plots: Vec<(String, Vec<[f64; 2]>)>,
}

/// One variable feeding another.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Connection {
    pub from_model: String,
    pub from_variable: String,
    pub to_model: String,
    pub to_variable: String,
    /// `None` inside one process.
    pub transport: Option<String>,
}

/// Something that moves in the replay, with the names of the columns that hold its position.
///
/// Bodies that have only `z` stand side by side. One that has no `z` rests on the height map.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Body {
    pub name: String,
    pub x: Option<String>,
    pub y: Option<String>,
    pub z: Option<String>,
}

/// What repeating a run with smaller steps has shown of its error.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ErrorEstimate {
    pub step: f64,
    /// What chose the steps, if they varied. `step` is then the time between rows.
    pub control: Option<String>,
    /// The time up to which the runs were compared.
    pub end: f64,
    /// The share of a variable's range that its error is to stay under.
    pub tolerance: f64,
    /// Whether the user has given it, so that the run fails above it.
    pub is_binding: bool,
    /// False if a variable grows without bound in some of the runs.
    pub is_stable: bool,
    /// The worst first.
    pub variables: Vec<VariableError>,
    /// The variables that are not known to be within the tolerance.
    pub above_tolerance: Vec<String>,
    /// The step that would keep the tolerance, if one can be told.
    pub suggested_step: Option<f64>,
    /// What to do, as a sentence.
    pub advice: String,
    /// The finding in a few words.
    pub gist: String,
}

/// One variable's largest error over all rows: three numbers, or else a remark.
#[derive(Clone, Debug, Default, Serialize)]
pub struct VariableError {
    pub name: String,
    pub unit: Option<String>,
    pub error: Option<f64>,
    /// The error as a share of the variable's range.
    pub share: Option<f64>,
    /// The power of the step that the error is proportional to.
    pub order: Option<f64>,
    pub remark: Option<String>,
}

/// How a result compares with a reference.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub agrees: bool,
    /// The verdict, as a sentence.
    pub gist: String,
    pub tolerances: String,
    pub variables: Vec<Compared>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    pub name: String,
    pub agrees: bool,
    /// What follows the name in a sentence.
    pub remark: String,
    /// The first and last time of each stretch that is outside the tolerance.
    pub stretches: Vec<(f64, f64)>,
    /// The result, the reference, and the lower and upper edge of the band as two columns.
    #[serde(skip)]
    pub curves: Option<[Traces; 3]>,
}
