//! Which connections' values depend on which others', through the models' direct feedthrough.

use std::collections::HashMap;

use fmi_sys::Variable;
use fmi_system::{Connection, Port, System};
use itertools::Itertools;

use super::order::Components;
use crate::words::list;

/// Connections whose sources depend only on earlier waves, or on their own loop.
#[derive(Default)]
pub struct Wave {
    pub plain: Vec<usize>,
    pub loops: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub enum Phase {
    Initialization,
    Stepping,
}

impl Phase {
    /// The variables that this one depends on, or `None` for all. Some FMUs declare a feedthrough
    /// only for stepping and have it in initialization too, so there both lists count.
    fn dependencies(self, variable: &Variable) -> Option<impl Iterator<Item = &usize>> {
        let (declared, also) = match self {
            Phase::Initialization => (
                &variable.initial_dependencies,
                variable.dependencies.as_deref(),
            ),
            Phase::Stepping => (&variable.dependencies, None),
        };
        Some(declared.as_ref()?.iter().chain(also.unwrap_or_default()))
    }
}

/// The chosen connections in waves.
pub fn waves(
    system: &System,
    is_chosen: impl Fn(&Connection) -> bool,
    phase: Phase,
    needs_all_inputs: impl Fn(Port) -> bool,
) -> Vec<Wave> {
    let connections = system.connections.len();
    let all = system.connections.iter().enumerate();
    let chosen = Vec::from_iter(all.filter(|(_, connection)| is_chosen(connection)));
    let feeding: HashMap<_, _> = chosen.iter().map(|&(index, it)| (it.to, index)).collect();
    // "Depends on all" goes through a vertex for the model, which keeps the graph's size linear.
    let whole = |model: usize| connections + model;
    let (mut edges, mut sources) = (Vec::new(), HashMap::new());
    let mut vertices = whole(system.models.len());
    for (index, connection) in chosen {
        edges.push((index, whole(connection.to.model)));
        for source in connection.sources() {
            let inputs = phase.dependencies(system.variable(source));
            let Some(inputs) = inputs.filter(|_| !needs_all_inputs(source)) else {
                edges.push((whole(source.model), index));
                continue;
            };
            // So does a source with several targets.
            let vertex = *sources.entry(source).or_insert_with(|| {
                let fed = inputs.filter_map(|&variable| feeding.get(&Port { variable, ..source }));
                edges.extend(fed.map(|&feeder| (feeder, vertices)));
                vertices += 1;
                vertices - 1
            });
            edges.push((vertex, index));
        }
    }
    let components = Components::new(vertices, &edges);
    let (groups, group_of) = (components.members, components.of);
    let (mut depth, mut is_loop) = (vec![0; groups.len()], vec![false; groups.len()]);
    edges.sort_unstable_by_key(|&(from, _)| group_of[from]);
    for (from, to) in edges {
        let (from, to) = (group_of[from], group_of[to]);
        if from == to {
            is_loop[from] = true;
        } else {
            depth[to] = depth[to].max(depth[from] + usize::from(groups[from][0] < connections));
        }
    }
    let mut waves: Vec<Wave> = Vec::new();
    for (group, mut members) in groups.into_iter().enumerate() {
        members.retain(|&member| system.connections.get(member).is_some_and(&is_chosen));
        if members.is_empty() {
            continue;
        }
        waves.resize_with(waves.len().max(depth[group] + 1), Wave::default);
        let wave = &mut waves[depth[group]];
        if is_loop[group] {
            wave.loops.push(members)
        } else {
            wave.plain.extend(members)
        }
    }
    waves
}

/// `a.y -> b.u, b.y -> a.u`.
pub fn describe_loop(system: &System, connections: &[usize]) -> String {
    let describe = |&index: &usize| describe(system, &system.connections[index]);
    list(connections.iter().map(describe), 8)
}

/// `a.y -> b.u`.
pub fn describe(system: &System, connection: &Connection) -> String {
    let sources = connection.sources().map(|it| system.name(it)).join(" + ");
    format!("{sources} -> {}", system.name(connection.to))
}
