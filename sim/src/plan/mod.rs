//! Resolves a system and the user's settings into each node's share of the run.

pub mod dependencies;
mod groups;
pub mod initial;
pub mod method;
mod order;
mod parts;
mod placement;
mod sparsity;
mod timing;
mod wiring;

use std::collections::HashSet;

use fmi_system::{Diagnostics, Port, Selected, System, Transport};
use itertools::Itertools;

use crate::failure::Failure;
use crate::schedule::Schedule;
use crate::settings::{Experiment, Settings};
use crate::sources::Table;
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
        let mut plan = Plan::unwired(system, settings, recorded)?;
        let assignments = placement::assign(&plan, settings).map_err(Failure::input)?;
        plan.wire_centrally(assignments, &[], settings)?;
        Ok(plan)
    }

    /// Wires all models as one node, and has the assigned nodes only host them.
    fn wire_centrally(
        &mut self,
        assignments: Vec<Assignment>,
        shown: &[Selected],
        settings: &Settings,
    ) -> Result<(), Failure> {
        let whole = Assignment::new(MASTER.into(), self.order.sequence.clone());
        wiring::wire(self, vec![whole], shown, settings).map_err(Failure::input)?;
        let central = self.nodes.remove(0);
        let mut by_index = Vec::from_iter(&central.models);
        by_index.sort_by_key(|model| model.index);
        for assignment in assignments {
            let mut models = Vec::new();
            // In the caller's order, among whose models they may come to stand.
            for &model in assignment
                .models
                .iter()
                .sorted_by_key(|&&it| self.order.level[it])
            {
                self.node_of[model] = self.nodes.len();
                models.push(by_index[model].clone());
            }
            self.nodes.push(Node {
                models,
                name: assignment.name,
                host: assignment.host,
                is_remote: assignment.is_remote,
                schedule: Schedule::idle(self.timing.grid),
                table: Table::default(),
            });
        }
        self.central = Some(central);
        Ok(())
    }

    /// Where the method needs one caller and the models are in several nodes, the first local node
    /// steps them all.
    fn wire(mut self, shown: &[Selected], settings: &Settings) -> Result<Plan, Failure> {
        let assignments = placement::assign(&self, settings).map_err(Failure::input)?;
        if assignments.len() == 1 || !self.method.needs_one_caller() {
            wiring::wire(&mut self, assignments, shown, settings).map_err(Failure::input)?;
            return Ok(self);
        }
        let caller = assignments.iter().position(|it| !it.is_remote).unwrap_or(0);
        self.wire_centrally(assignments, shown, settings)?;
        if let Some(central) = &self.central {
            self.nodes[caller].schedule = central.schedule.clone();
            self.nodes[caller].table = central.table.clone();
        }
        self.columns.iter_mut().for_each(|it| it.node = caller);
        self.caller = Some(caller);
        Ok(self)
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
        Plan::unwired(self.system, settings, Ok(self.selected))?.wire(&shown, settings)
    }

    /// Reports every mistake at once, those of `recorded` among them.
    pub fn recording(
        system: System,
        settings: &Settings,
        recorded: Result<Vec<Selected>, Diagnostics>,
    ) -> Result<Plan, Failure> {
        Plan::unwired(system, settings, recorded)?.wire(&[], settings)
    }

    /// A plan that has no nodes yet.
    fn unwired(
        mut system: System,
        settings: &Settings,
        recorded: Result<Vec<Selected>, Diagnostics>,
    ) -> Result<Plan, Failure> {
        let mut problems = Diagnostics::default();
        let mut warnings = Vec::new();
        let recorded = problems.keep(recorded);
        if let Some(wanted) = settings.experiment.interface_type {
            warnings.extend(problems.keep(system.choose_interface(wanted)).flatten());
        }
        let (given, file) = (&settings.experiment, &mut system.experiment);
        file.tolerance = given.tolerance.or(file.tolerance);
        file.solver = given.solver.or(file.solver);
        let groups = problems
            .keep(Groups::form(&mut system, settings))
            .unwrap_or_default();
        warnings.splice(..0, system.warnings.clone());
        problems.keep(system.set_start_values(&settings.start_values));
        let chosen = method::choose(&mut system, &groups, settings, &mut warnings);
        let (method, flags) = problems.keep(chosen).unzip();
        let timing = flags.and_then(|it| problems.keep(Timing::new(&system, &it, &mut warnings)));
        let tables = || system.tables.iter().chain(&settings.inputs);
        for table in tables() {
            warnings.extend(table.warnings.iter().cloned());
            if let Some(Timing { grid, .. }) = &timing {
                let checked = table.check_span(grid.start, grid.stop);
                warnings.extend(problems.keep(checked).flatten());
            }
        }
        let (Some(recorded), Some((method, timing)), true) =
            (recorded, method.zip(timing), problems.is_empty())
        else {
            return Err(problems.into());
        };
        let order = Order::new(&system, &groups.members, method.algorithm);
        let transport = settings.transport.or(system.experiment.transport);
        let connected = system
            .connections
            .iter()
            .map(|connection| (connection.to, Driver::Connection));
        let columns = tables().flat_map(|table| &table.columns);
        let tabled = columns.map(|column| (column.port, Driver::InputFile));
        let mut plan = Plan {
            transport: transport.unwrap_or(Transport::Shm),
            driven: connected.chain(tabled).collect(),
            node_of: vec![0; system.models.len()],
            system,
            timing,
            order,
            groups,
            nodes: Vec::new(),
            channels: Vec::new(),
            central: None,
            caller: None,
            method,
            selected: recorded,
            columns: Vec::new(),
            result_width: 0,
            is_open_ended: settings.experiment.is_open_ended,
            allows_nan: settings.experiment.allow_nan,
            is_sequential: false,
            warnings,
        };
        plan.warnings.extend(initial::warnings(&plan));
        Ok(plan)
    }
}
