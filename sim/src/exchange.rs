//! What a node is told of Model Exchange FMUs. Those that are connected form a group, which one
//! solver takes as one system of equations. Each is still a model of its own to everyone else.

use serde::{Deserialize, Serialize};

use crate::sources::{Series, Source};
use crate::values::Key;

/// One member of a group. Its inputs from within the group, and from tables, are in the group's
/// plan and not among the inputs of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MemberPlan {
    /// The position in the system of the group's first member.
    pub group: usize,
    /// Its own position in the group, and the number of members.
    pub position: usize,
    pub members: usize,
    /// The usual size of the group's steps.
    pub interval: f64,
    /// How long after a point of the grid an event still counts as being at it.
    pub slack: f64,
    /// It needs a process of its own, so the group calls it there.
    pub is_apart: bool,
    /// One for each state, and one for each event indicator.
    pub state_names: Vec<String>,
    pub indicator_names: Vec<String>,
    /// In the order of the state vector, or empty if the FMU does not name them.
    pub states: Vec<Key>,
    pub derivatives: Vec<Key>,
    /// The inputs that may change between events.
    pub continuous_inputs: Vec<Key>,
    /// The targets of connections that the model changes too, so they are set before every step.
    pub overwritten: Vec<Key>,
    /// Inputs that sum values from inside and outside the group, and the slot for the outside part.
    pub shared_inputs: Vec<(Key, u32)>,
    /// The first member has it.
    pub whole: Option<GroupPlan>,
}

/// How values travel within a group, through slots of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GroupPlan {
    pub number_slots: usize,
    pub text_slots: usize,
    pub tables: Vec<Series>,
    /// Carried out in order at every evaluation of the equations. The first is from the tables.
    pub continuous: Vec<Transfer>,
    /// For each member, the inputs that change only at events.
    pub discrete: Vec<Transfer>,
    /// The algebraic loops that there are in initialization.
    pub initial_loops: Vec<Transfer>,
    /// For each derivative of the group, the states that it depends on, if the FMUs all say.
    pub dependencies: Option<Vec<Vec<usize>>>,
    pub tolerance: f64,
    pub is_euler: bool,
}

/// Reads variables into slots, and then sets inputs from slots. Members are positions in the group.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Transfer {
    pub reads: Vec<(usize, Vec<(Key, u32)>)>,
    pub writes: Vec<(usize, Vec<(Key, Source)>)>,
    /// What it reads depends on what it writes.
    pub algebraic_loop: Option<AlgebraicLoop>,
    /// Its first few connections, in words.
    pub name: String,
}

/// The start value and the usual size of each input that a transfer writes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AlgebraicLoop {
    pub guess: Vec<f64>,
    pub nominals: Vec<f64>,
}
