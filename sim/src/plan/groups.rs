//! Which Model Exchange FMUs are solved as one system.

use std::collections::HashSet;

use fmi_sys::Causality;
use fmi_system::{Connection, InterfaceType, Port, System};
use itertools::Itertools;

use super::order::Components;
use crate::coupling::Abilities;
use crate::settings::Settings;
use crate::words::list;

#[derive(Default)]
pub struct Groups {
    /// Every Model Exchange FMU is in one. Sources come first within it.
    pub members: Vec<Vec<usize>>,
    /// For each model, its group and its position there.
    locations: Vec<Option<(usize, usize)>>,
    /// The targets of the connections within groups.
    joined: HashSet<Port>,
}

impl Groups {
    /// Finds the groups, and gives the members of each the same node and the same step.
    pub fn form(system: &mut System, settings: &Settings) -> Result<Groups, String> {
        let groups = Groups::find(system, settings.is_ring);
        let solved = groups.members.iter().flatten();
        let mut solved = solved.map(|&it| &system.models[it]);
        if let Some(model) = solved.find(|it| !it.fmu.description.clocks.is_empty()) {
            return Err(format!(
                "`{}` has clocks, which fmi-master does not run in Model Exchange\n  run it with --interface-type cs, or export it again for Co-Simulation",
                model.name
            ));
        }
        for members in groups.members.iter().filter(|members| members.len() > 1) {
            let models = || members.iter().map(|&member| &system.models[member]);
            let step_size = models().try_fold(f64::INFINITY, |shortest, model| {
                Some(shortest.min(model.step_size?))
            });
            let nodes = models().filter_map(|model| model.node.clone());
            let nodes = Vec::from_iter(nodes.sorted().dedup());
            let names = list(models().map(|model| model.name.clone()), 4);
            let cause =
                format!("{names} are connected Model Exchange FMUs, which one solver takes");
            if nodes.len() > 1 && nodes.iter().any(|node| settings.remote.contains(node)) {
                return Err(format!(
                    "{cause}, but their nodes are on different hosts\n  give them the same node, or run some of them with interface-type = \"cs\""
                ));
            } else if nodes.len() > 1 {
                let warning = format!("{cause}, so they all run in node \"{}\"", nodes[0]);
                system.warnings.push(warning);
            }
            for &member in members {
                system.models[member].node = nodes.first().cloned();
                system.models[member].step_size = step_size;
            }
        }
        Ok(groups)
    }

    fn find(system: &System, are_apart: bool) -> Groups {
        let count = system.models.len();
        let is_solved =
            |model: usize| system.models[model].interface_type == InterfaceType::ModelExchange;
        let is_continuous = |port| Abilities::is_continuous(system.variable(port));
        let (mut joined, mut edges) = (HashSet::new(), Vec::new());
        for connection in system.connections.iter().filter(|_| !are_apart) {
            let (to, target) = (connection.to, system.variable(connection.to));
            let sources = connection.sources().filter(|from| is_solved(from.model));
            // A continuous value is only sampled by a discrete input, so that takes a step's time.
            let is_sampled = |from| is_continuous(from) && !is_continuous(to);
            if is_solved(to.model)
                && target.causality == Causality::Input
                && connection.messages.is_empty()
                && sources.clone().next().is_some()
                && !sources.clone().any(is_sampled)
            {
                joined.insert(to);
                edges.extend(sources.map(|from| (from.model, to.model)));
            }
        }
        let mut groups = Groups {
            members: Vec::new(),
            locations: vec![None; count],
            joined,
        };
        if !(0..count).any(is_solved) {
            return groups;
        }
        let both_ways = edges
            .iter()
            .flat_map(|&(from, to)| [(from, to), (to, from)]);
        let part_of = Components::new(count, &Vec::from_iter(both_ways)).of;
        let mut group_of = vec![None; count];
        let sources_first = Components::new(count, &edges).members.concat().into_iter();
        for model in sources_first.filter(|&model| is_solved(model)) {
            let group = *group_of[part_of[model]].get_or_insert_with(|| {
                groups.members.push(Vec::new());
                groups.members.len() - 1
            });
            groups.locations[model] = Some((group, groups.members[group].len()));
            groups.members[group].push(model);
        }
        groups
    }

    /// The model's group, and its position there, if it is a Model Exchange FMU.
    pub fn locate(&self, model: usize) -> Option<(usize, usize)> {
        *self.locations.get(model)?
    }

    /// The models that are solved together with this one, itself among them. There are none for a
    /// Co-Simulation FMU.
    pub fn around(&self, model: usize) -> &[usize] {
        self.locate(model)
            .map_or(&[], |(group, _)| &self.members[group])
    }

    /// The first member of the model's group, or else the model itself.
    pub fn first(&self, model: usize) -> usize {
        self.around(model).first().copied().unwrap_or(model)
    }

    /// Whether a solver carries this connection at all times, so that it has no delay and no error.
    pub fn joins(&self, connection: &Connection) -> bool {
        self.joined.contains(&connection.to)
    }

    /// The connections as the master carries them, with their positions in the system. Of those
    /// within a group, that leaves the terms from outside it.
    pub fn coupled(&self, system: &System) -> Vec<(usize, Connection)> {
        let connections = system.connections.iter().cloned().enumerate();
        let mut coupled = Vec::from_iter(connections);
        for (_, connection) in coupled.iter_mut().filter(|it| self.joins(&it.1)) {
            (connection.terms).retain(|term| self.locate(term.from.model).is_none());
            connection.offset = 0.0;
        }
        coupled.retain(|(_, connection)| !(self.joins(connection) && connection.terms.is_empty()));
        coupled
    }

    /// Whether the model needs a process of its own, and its group calls it there.
    pub fn is_apart(&self, system: &System, model: usize) -> bool {
        self.around(model).len() > 1 && system.models[model].fmu.habits().own_process.is_some()
    }
}
