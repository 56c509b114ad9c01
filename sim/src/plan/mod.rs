//! Resolves a system and the user's settings into each node's share of the run.

pub mod dependencies;
mod groups;
pub mod initial;
mod order;
mod parts;
mod placement;
mod sparsity;
mod timing;
mod wiring;

use std::collections::HashSet;

use fmi_system::{Algorithm, Diagnostics, Port, Selected, System, Transport};

use crate::failure::Failure;
use crate::schedule::{Schedule, Table};
use crate::settings::{Experiment, Settings};
pub use groups::Groups;
pub use order::Order;
pub use parts::{Carrier, Channel, Column, Driver, Node, Plan, carrier_name};
use placement::Assignment;
pub use placement::{MASTER, MAX_RANK, rank_name};
pub use timing::Timing;

impl Plan {
    /// Records what the settings select, and otherwise the system's outputs.
    pub fn new(system: System, settings: &Settings) -> Result<Plan, Failure> {
        let recorded = system.select(&settings.output_variables);
        Plan::recording(system, settings, recorded)
    }

    /// A plan for a [`Simulation`](crate::Simulation), whose caller decides when to step.
    pub fn central(mut system: System, settings: &Settings) -> Result<Plan, Failure> {
        let Experiment {
            real_time, sync, ..
        } = settings.experiment;
        if real_time.is_some() || sync.is_some() || !settings.remote.is_empty() {
            return Err(Failure::input(
                "a simulation that its caller steps keeps to no clock, and has no remote node\n  leave out real-time, sync and remote",
            ));
        }
        system.experiment.real_time = None;
        let recorded = system.select(&settings.output_variables);
        let (mut plan, assignments, recorded) = Plan::unwired(system, settings, recorded)?;
        let whole = Assignment::new(MASTER.into(), plan.order.sequence.clone());
        wiring::wire(&mut plan, vec![whole], [&recorded, &[]], settings);
        let central = plan.nodes.remove(0);
        let mut by_index = Vec::from_iter(&central.models);
        by_index.sort_by_key(|model| model.index);
        for assignment in assignments {
            assignment
                .models
                .iter()
                .for_each(|&model| plan.node_of[model] = plan.nodes.len());
            plan.nodes.push(Node {
                models: assignment
                    .models
                    .iter()
                    .map(|&model| by_index[model].clone())
                    .collect(),
                name: assignment.name,
                host: assignment.host,
                is_remote: assignment.is_remote,
                schedule: Schedule::idle(plan.timing.grid),
                table: Table::default(),
            });
        }
        plan.central = Some(central);
        Ok(plan)
    }

    /// This plan with more variables recorded after those of its result.
    pub fn also_recording(self, settings: &Settings, shown: Vec<Port>) -> Result<Plan, Failure> {
        let mut known =
            HashSet::<String>::from_iter(self.selected.iter().map(|it| it.name.clone()));
        let shown = shown.into_iter().map(|port| self.system.selected(port));
        let shown = Vec::from_iter(shown.filter(|column| known.insert(column.name.clone())));
        if shown.is_empty() {
            return Ok(self);
        }
        let recorded = Ok(self.selected);
        let (mut plan, assignments, recorded) = Plan::unwired(self.system, settings, recorded)?;
        wiring::wire(&mut plan, assignments, [&recorded, &shown], settings);
        Ok(plan)
    }

    /// Reports every mistake at once, those of `recorded` among them.
    pub fn recording(
        system: System,
        settings: &Settings,
        recorded: Result<Vec<Selected>, Diagnostics>,
    ) -> Result<Plan, Failure> {
        let (mut plan, assignments, recorded) = Plan::unwired(system, settings, recorded)?;
        wiring::wire(&mut plan, assignments, [&recorded, &[]], settings);
        Ok(plan)
    }

    /// A plan that has no nodes yet, and the models that each node is to have.
    fn unwired(
        mut system: System,
        settings: &Settings,
        recorded: Result<Vec<Selected>, Diagnostics>,
    ) -> Result<(Plan, Vec<Assignment>, Vec<Selected>), Failure> {
        let mut problems = Diagnostics::default();
        let mut warnings = Vec::new();
        let recorded = problems.keep(recorded);
        if let Some(wanted) = settings.experiment.interface_type {
            warnings.extend(problems.keep(system.choose_interface(wanted)).flatten());
        }
        system.experiment.tolerance = settings
            .experiment
            .tolerance
            .or(system.experiment.tolerance);
        system.experiment.solver = settings.experiment.solver.or(system.experiment.solver);
        let groups = problems
            .keep(Groups::form(&mut system, settings))
            .unwrap_or_default();
        warnings.splice(..0, system.warnings.clone());
        problems.keep(system.set_start_values(&settings.start_values));
        let timing = problems.keep(Timing::new(&system, &settings.experiment, &mut warnings));
        let tables = || system.tables.iter().chain(&settings.inputs);
        for table in tables() {
            warnings.extend(table.warnings.iter().cloned());
            let span = timing
                .as_ref()
                .map(|it| table.check_span(it.grid.start, it.grid.stop));
            warnings.extend(span.and_then(|span| problems.keep(span)).flatten());
        }
        let (Some(recorded), Some(timing), true) = (recorded, timing, problems.is_empty()) else {
            return Err(problems.into());
        };
        let algorithm = settings
            .algorithm
            .or(system.experiment.algorithm)
            .unwrap_or(Algorithm::Jacobi);
        let order = Order::new(&system, &groups.members, algorithm);
        let transport = settings
            .transport
            .or(system.experiment.transport)
            .unwrap_or(Transport::Shm);
        let assignments =
            placement::assign(&system, (&order, &groups), &timing, settings, transport)
                .map_err(Failure::input)?;
        let connected = system
            .connections
            .iter()
            .map(|connection| (connection.to, Driver::Connection));
        let columns = tables().flat_map(|table| &table.columns);
        let tabled = columns.map(|column| (column.port, Driver::InputFile));
        let mut plan = Plan {
            transport,
            driven: connected.chain(tabled).collect(),
            node_of: vec![0; system.models.len()],
            system,
            timing,
            order,
            groups,
            nodes: Vec::new(),
            channels: Vec::new(),
            central: None,
            selected: Vec::new(),
            columns: Vec::new(),
            result_width: 0,
            allows_nan: settings.experiment.allow_nan,
            is_sequential: false,
            warnings,
        };
        plan.warnings.extend(initial::warnings(&plan));
        Ok((plan, assignments, recorded))
    }
}
