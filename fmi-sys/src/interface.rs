//! The versions of FMI, and the ways in which an FMU offers to be run.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Version {
    One,
    #[default]
    Two,
    Three,
}

/// Who solves a model's equations: the FMU itself, or its importer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Interface {
    #[default]
    CoSimulation,
    ModelExchange,
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Interface::CoSimulation => "Co-Simulation",
            Interface::ModelExchange => "Model Exchange",
        })
    }
}

/// What an FMU declares of one of its interfaces. What a version or an interface lacks is false.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capabilities {
    /// The name of the shared library, without `.so`.
    pub model_identifier: String,
    pub once_per_process: bool,
    pub needs_execution_tool: bool,
    /// It can get and set its whole state.
    pub can_save_state: bool,
    pub can_serialize_state: bool,
    pub has_directional_derivatives: bool,
    pub can_vary_step: bool,
    /// It takes derivatives of its inputs.
    pub can_interpolate_inputs: bool,
    pub max_output_derivative_order: u32,
    /// In Co-Simulation, it lets the importer handle its events.
    pub has_event_mode: bool,
    /// In Model Exchange, it must be told of each step that the solver accepts.
    pub needs_completed_integrator_step: bool,
    /// The files under `sources` that FMI 2.0 lists for compiling.
    pub source_files: Vec<String>,
}

/// A clock of FMI 3.0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub reference: u32,
    pub ticks: Ticks,
    /// The declared time between ticks, and that from the start to the first.
    pub interval: Option<f64>,
    pub shift: f64,
    /// The references of the variables that have a value only when it ticks.
    pub variables: Vec<u32>,
}

/// What makes a clock tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Ticks {
    /// The model does: it is an output.
    #[default]
    ByModel,
    /// Whatever is connected to it does.
    ByConnection,
    /// Time does, at the declared interval.
    Constantly,
    /// Time does, at an interval that the model is asked for.
    Periodically,
    /// Time does, and the model is asked for each interval at the tick before it.
    Aperiodically,
    /// Time does, once for each interval that the model announces.
    OnCountdown,
}

/// A group of variables that FMI 3.0 connects as one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terminal {
    /// That of a terminal within another is `outer.inner`.
    pub name: String,
    /// `plug`, `bus`, `sequence`, or a tool's own.
    pub matching_rule: String,
    pub kind: Option<String>,
    /// Each member's name and its variable's. Those of an inner terminal count as `inner.member`.
    pub members: Vec<(String, String)>,
}
