//! Resolves a system and the user's settings into each node's share of the run.

pub mod dependencies;
mod order;
mod parts;
mod placement;
mod timing;
mod wiring;

use fmi_system::{Algorithm, Port, Problems, System, Transport};

use crate::failure::Failure;
use crate::settings::Settings;
pub use order::Order;
pub use parts::{Carrier, Channel, Column, Driver, Node, Plan, carrier_name, key};
pub use placement::{MASTER, MAX_RANK, rank_name};
pub use timing::Timing;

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
        let assignments = placement::assign(&system, &order, &timing, settings, transport)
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
        wiring::wire(&mut plan, assignments, &recorded, settings);
        Ok(plan)
    }
}
