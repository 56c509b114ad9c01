//! What a plan consists of: nodes, the channels between them, and the columns of the result.

use std::collections::HashMap;
use std::ops::Range;

use fmi_sys::BaseType;
pub use fmi_system::Transport as Carrier;
use fmi_system::{Connection, Port, Selected, System, is_driven_while_stepping};

use super::groups::Groups;
use super::order::Order;
use super::timing::Timing;
use crate::coupling::Method;
use crate::failure::Failure;
use crate::fault::{Fault, NotFinite};
use crate::schedule::{ModelPlan, Schedule};
use crate::sources::Table;
use crate::values::Key;
use crate::words::list;

pub struct Plan {
    /// With the start values of the settings applied.
    pub system: System,
    pub timing: Timing,
    pub order: Order,
    pub groups: Groups,
    pub method: Method,
    pub nodes: Vec<Node>,
    /// The schedule of all the models, if one caller steps them. The nodes then only host them.
    pub central: Option<Node>,
    /// The node that is this caller, in a run whose method needs one and whose models are in several.
    pub caller: Option<usize>,
    /// For each model, its node.
    pub node_of: Vec<usize>,
    pub channels: Vec<Channel>,
    /// The variables and connectors of the result.
    pub selected: Vec<Selected>,
    /// Those of the result, and after them those that only a report or a live view needs.
    pub columns: Vec<Column>,
    /// How many of the columns belong to the result.
    pub result_width: usize,
    /// The variables that are set before every step.
    pub driven: HashMap<Port, Driver>,
    /// What carries the channels within this host.
    pub transport: Carrier,
    /// Only one node computes at a time.
    pub is_sequential: bool,
    /// Whether NaN may travel along connections.
    pub allows_nan: bool,
    pub is_open_ended: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Driver {
    Connection,
    InputFile,
}

#[derive(Clone)]
pub struct Node {
    pub name: String,
    /// The node that the system file gave its models: another, if they needed their own process.
    pub host: String,
    /// Started by hand elsewhere.
    pub is_remote: bool,
    pub models: Vec<ModelPlan>,
    pub schedule: Schedule,
    pub table: Table,
}

/// A stream of samples from one node to another.
pub struct Channel {
    pub name: String,
    pub from: usize,
    pub to: usize,
    pub carrier: Carrier,
    /// Numbers in one sample.
    pub width: usize,
    /// The size of one sample, with texts guessed at.
    pub bytes: usize,
    /// How many steps the sender's sources may run ahead, if that is all the channel is for.
    pub window: Option<u64>,
}

/// A column of the result, after `time`.
pub struct Column {
    pub name: String,
    pub base: BaseType,
    /// `None` for the time that a model's values belong to, and for a connector in its own unit.
    pub port: Option<Port>,
    pub node: usize,
    /// Its position among the numbers, or the texts, of the node's row.
    pub position: usize,
}

impl Plan {
    pub fn all_nodes(&self) -> Range<usize> {
        0..self.nodes.len()
    }

    /// Whether the node takes steps and gives rows, and does not only host models for a caller.
    pub fn takes_steps(&self, node: usize) -> bool {
        self.caller.is_none_or(|caller| caller == node)
    }

    pub fn stepping_nodes(&self) -> impl Iterator<Item = usize> {
        self.all_nodes().filter(|&node| self.takes_steps(node))
    }

    /// The node whose stepper has this model, or its proxy.
    pub fn stepper_of(&self, model: usize) -> usize {
        self.caller.unwrap_or(self.node_of[model])
    }

    /// Whether there is such a model, and this node steps it.
    pub fn steps(&self, node: usize, model: usize) -> bool {
        model < self.node_of.len() && self.stepper_of(model) == node
    }

    /// The models of a node's stepper, in its order.
    pub fn members_of(&self, node: usize) -> &[ModelPlan] {
        match &self.central {
            Some(central) if self.caller == Some(node) => &central.models,
            _ => &self.nodes[node].models,
        }
    }

    /// The node that the system file names so, and after it those that were split off from it.
    pub fn nodes_of(&self, host: &str) -> Vec<usize> {
        self.all_nodes()
            .filter(|&node| self.nodes[node].host == host)
            .collect()
    }

    pub fn result_columns(&self) -> &[Column] {
        &self.columns[..self.result_width]
    }

    /// Why a command or a program may not set this variable between steps.
    pub fn why_not_settable(&self, port: Port) -> Option<&'static str> {
        if !is_driven_while_stepping(self.system.variable(port)) {
            return Some("only inputs and tunable parameters can change during a run");
        }
        self.driven.get(&port).map(|driver| match driver {
            Driver::Connection => "a connection sets it before every step",
            Driver::InputFile => "the input file sets it before every step",
        })
    }

    pub fn uses(&self, carrier: Carrier) -> bool {
        self.channels
            .iter()
            .any(|channel| channel.carrier == carrier)
    }

    /// `pi (node "rig")`, or just the model's name where the node has the same.
    pub fn describe_model(&self, model: usize) -> String {
        let name = &self.system.models[model].name;
        let node = &self.nodes[self.node_of[model]].name;
        if name == node {
            name.clone()
        } else {
            format!("{name} (node \"{node}\")")
        }
    }

    /// The name of a model's variable. Of several aliases, it is the one that the user has named.
    pub fn describe_variable(&self, model: usize, key: Key) -> String {
        let system = &self.system;
        let sources = system.connections.iter().flat_map(Connection::sources);
        let targets = system.connections.iter().map(|connection| connection.to);
        let mut ports = sources
            .chain(targets)
            .chain(self.columns.iter().filter_map(|it| it.port));
        let port = ports.find(|&port| port.model == model && system.key(port) == key);
        port.map_or("a variable".into(), |port| system.name(port))
    }

    /// `a.x became NaN at t = 0.5 s`.
    pub fn describe_not_finite(&self, found: &NotFinite) -> String {
        let name = self.describe_variable(found.model, found.variable);
        format!("{name} became {} at t = {} s", found.value, found.time)
    }

    /// `pi (node "rig") stopped at t = 4.2 s: fmi2DoStep returned Error`, and its last messages.
    /// The node is named if the fault is no model's.
    pub fn describe_fault(&self, node: usize, fault: &Fault) -> Failure {
        let model = fault
            .model
            .filter(|&model| model < self.system.models.len());
        let who = model.map_or_else(
            || self.describe_node(node),
            |model| self.describe_model(model),
        );
        let when = fault.time.map_or("before its first step".into(), |time| {
            format!("at t = {time} s")
        });
        let subject = model.zip(fault.variable);
        let subject = subject.map_or(String::new(), |(model, key)| {
            self.describe_variable(model, key) + " "
        });
        let messages = match fault.last_messages.as_slice() {
            [] => String::new(),
            [only] => format!("\n  its last message: {only}"),
            several => format!("\n  its last messages:\n    {}", several.join("\n    ")),
        };
        let message = format!("{who} stopped {when}: {subject}{}{messages}", fault.cause);
        if fault.bad_input {
            Failure::input(message)
        } else {
            Failure::run(message)
        }
    }

    /// A node's only model, or else the node and its first few models.
    pub fn describe_node(&self, node: usize) -> String {
        let Node { name, models, .. } = &self.nodes[node];
        if let [only] = models.as_slice() {
            return self.describe_model(only.index);
        }
        format!(
            "node \"{name}\" ({})",
            list(models.iter().map(|model| model.name.clone()), 4)
        )
    }
}

/// A carrier as the user is to read it.
pub fn carrier_name(carrier: Carrier) -> &'static str {
    match carrier {
        Carrier::Shm => "shm",
        Carrier::Dds => "dds",
        Carrier::Hla => "hla (a mock)",
    }
}
