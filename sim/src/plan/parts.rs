//! What a plan consists of: nodes, the channels between them, and the columns of the result.

use std::collections::HashMap;
use std::ops::Range;

use fmi_sys::{BaseType, Variable};
pub use fmi_system::Transport as Carrier;
use fmi_system::{Port, System};

use super::order::Order;
use super::timing::Timing;
use crate::schedule::{Key, ModelPlan, Schedule, Table};
use crate::words::list;

pub struct Plan {
    /// With the start values of the settings applied.
    pub system: System,
    pub timing: Timing,
    pub order: Order,
    pub nodes: Vec<Node>,
    /// For each model, its node.
    pub node_of: Vec<usize>,
    pub channels: Vec<Channel>,
    pub columns: Vec<Column>,
    /// The variables that are set before every step.
    pub driven: HashMap<Port, Driver>,
    /// What carries the channels within this host.
    pub transport: Carrier,
    /// Only one node computes at a time.
    pub is_sequential: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Driver {
    Connection,
    InputFile,
}

pub struct Node {
    pub name: String,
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
    /// `None` for the time that a model's values belong to.
    pub port: Option<Port>,
    pub node: usize,
    /// Its position among the numbers, or the texts, of the node's row.
    pub position: usize,
}

pub fn key(variable: &Variable) -> Key {
    Key {
        reference: variable.reference,
        base: variable.base_type(),
    }
}

impl Plan {
    pub fn all_nodes(&self) -> Range<usize> {
        0..self.nodes.len()
    }

    pub fn uses(&self, carrier: Carrier) -> bool {
        self.channels
            .iter()
            .any(|channel| channel.carrier == carrier)
    }

    /// `pi (node "rig")`, or just the model's name where the node has the same.
    pub fn describe_model(&self, model: usize) -> String {
        let (name, node) = (
            &self.system.models[model].name,
            &self.nodes[self.node_of[model]].name,
        );
        if name == node {
            name.clone()
        } else {
            format!("{name} (node \"{node}\")")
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
