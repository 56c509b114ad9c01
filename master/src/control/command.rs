//! The commands, their replies, and the two ends that they pass between.

use std::sync::{Arc, OnceLock, mpsc};

use fmi_sim::plan::Plan;
use fmi_sim::{Failure, Key};
use fmi_sys::{BaseType, Causality, Value};
use fmi_system::Port;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    Status,
    /// Holds the run, and its clock, at a step boundary.
    Pause,
    Resume,
    /// Ends the run, keeping its rows.
    Stop,
    /// `NAME=VALUE`, for an unconnected input or a tunable parameter.
    Set {
        assignment: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct NodeStatus {
    pub time: f64,
    pub step_size: f64,
    pub lag: f64,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub is_paused: bool,
    /// In the order of the plan.
    pub nodes: Vec<NodeStatus>,
}

impl Snapshot {
    /// The time that every node has reached.
    pub fn time(&self) -> f64 {
        self.nodes
            .iter()
            .map(|node| node.time)
            .fold(f64::INFINITY, f64::min)
    }
}

pub enum Reply {
    Status(Snapshot),
    Done(String),
    Refused(Failure),
}

/// What commands do to a run.
pub trait Steering {
    fn snapshot(&self) -> Snapshot;
    fn pause(&mut self, paused: bool);
    /// The time at which a paused run holds, once it has come there.
    fn held_at(&self) -> Option<f64>;
    fn stop(&mut self);
    /// Sets a value from a point of the grid on, or else from the model's next step.
    fn change(&mut self, model: usize, key: Key, value: Value, point: Option<u64>);
    /// For the changes without a point, in each model's order: the model, and the time it found.
    fn take_scheduled(&mut self) -> Vec<(usize, f64)>;
}

pub(super) type Request = (Command, mpsc::Sender<Reply>);
pub(super) type Waker = Arc<dyn Fn() + Send + Sync>;

/// Gives commands from another thread.
#[derive(Clone)]
pub struct Controller {
    pub(super) requests: mpsc::Sender<Request>,
    pub(super) waker: Arc<OnceLock<Waker>>,
}

impl Controller {
    /// The reply comes once the models are initialized. None comes if the run ends first.
    pub fn send(&self, command: Command) -> mpsc::Receiver<Reply> {
        let (sender, reply) = mpsc::channel();
        let _ = self.requests.send((command, sender));
        self.waker.get().inspect(|wake| wake());
        reply
    }
}

/// What a command can set: switches, then other inputs, then parameters.
pub fn settable(plan: &Plan) -> Vec<Port> {
    let is_settable = |&port: &Port| plan.why_not_settable(port).is_none();
    let mut ports = Vec::from_iter(plan.system.ports().filter(is_settable));
    ports.sort_by_key(|&port| {
        let variable = plan.system.variable(port);
        let is_input = variable.causality == Causality::Input;
        (!is_input, variable.base_type() != BaseType::Boolean)
    });
    ports
}

/// The variables that `name` means, if a command may set them all, each with its new value.
pub(super) fn parse_changes(
    plan: &Plan,
    name: &str,
    text: &str,
) -> Result<Vec<(Port, Value)>, Failure> {
    for port in plan.system.find_all(name.trim())? {
        if let Some(reason) = plan.why_not_settable(port) {
            let name = plan.system.name(port);
            return Err(Failure::input(format!("cannot set `{name}`: {reason}")));
        }
    }
    Ok(plan.system.values_for(name.trim(), text)?)
}
