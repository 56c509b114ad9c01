//! Resolves a system and the user's settings into each node's share of the run.

pub mod dependencies;
mod order;
mod placement;
pub mod settling;
mod timing;
mod wiring;

use std::collections::HashMap;
use std::ops::Range;

use fmi_node::plan::{Key, ModelPlan, Schedule, Table};
use fmi_node::transport::Carrier;
use fmi_sys::{BaseType, Variable};
use fmi_system::{Algorithm, Port, Problems, System, Transport};

use crate::Failure;
use crate::settings::Settings;
pub use order::Order;
pub use timing::Timing;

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
    pub transport: Transport,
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
    /// Its place among the numbers, or the texts, of the node's row.
    pub position: usize,
}

pub fn key(variable: &Variable) -> Key {
    Key {
        reference: variable.reference,
        base: variable.base_type(),
    }
}

impl Plan {
    /// Records what the settings select, and otherwise the system's outputs.
    pub fn new(system: System, settings: &Settings) -> Result<Plan, Failure> {
        let recorded = system.select(&settings.output_variables);
        Plan::recording(system, settings, recorded)
    }

    /// Reports every mistake at once, those of `recorded` among them.
    pub fn recording(
        mut system: System,
        settings: &Settings,
        recorded: Result<Vec<Port>, Problems>,
    ) -> Result<Plan, Failure> {
        let mut problems = Problems::default();
        let mut warnings = system.warnings.clone();
        warnings.extend(
            settings
                .inputs
                .iter()
                .flat_map(|table| table.warnings.clone()),
        );
        let recorded = problems.keep(recorded);
        for assignment in &settings.start_values {
            problems.keep(system.set_start_value(assignment));
        }
        let timing = problems.keep(Timing::new(&system, &settings.experiment, &mut warnings));
        let (Some(recorded), Some(timing), true) = (recorded, timing, problems.is_empty()) else {
            return Err(problems.into());
        };
        let algorithm = settings
            .algorithm
            .or(system.experiment.algorithm)
            .unwrap_or(Algorithm::Jacobi);
        let order = Order::new(&system, algorithm);
        let transport = settings
            .transport
            .or(system.experiment.transport)
            .unwrap_or(Transport::Shm);
        let places = placement::place(&system, &order, &timing, settings, transport)
            .map_err(Failure::input)?;
        let connected = system
            .connections
            .iter()
            .map(|connection| (connection.to, Driver::Connection));
        let columns = settings.inputs.iter().flat_map(|table| &table.columns);
        let tabled = columns.map(|column| (column.port, Driver::InputFile));
        let mut plan = Plan {
            transport,
            driven: connected.chain(tabled).collect(),
            node_of: vec![0; system.models.len()],
            system,
            timing,
            order,
            nodes: Vec::new(),
            channels: Vec::new(),
            columns: Vec::new(),
            is_sequential: false,
            warnings,
        };
        wiring::wire(&mut plan, places, &recorded, settings)?;
        Ok(plan)
    }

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

/// `a, b and 3 more`, or `none`.
pub fn list(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown,
        more => format!("{shown} and {more} more"),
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
