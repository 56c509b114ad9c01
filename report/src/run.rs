//! Everything that a report tells besides the recorded values. Times are in seconds.

use fmi_system::HeightMap;
use serde::Serialize;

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
    #[serde(skip)]
    pub height_map: Option<HeightMap>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
