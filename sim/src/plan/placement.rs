//! Which process each model runs in. It depends on the system and the settings alone, so every
//! host of a run comes to the same answer.

use std::collections::HashSet;

use fmi_system::{System, Transport};
use itertools::Itertools;

use super::order::Order;
use super::parts::Plan;
use crate::settings::Settings;
use crate::words::list;

/// What `fmi-master run` is called among the nodes that are started by hand.
pub const MASTER: &str = "master";
pub const MAX_RANK: usize = 1024;

pub fn rank_name(rank: usize) -> String {
    format!("node{rank}")
}

/// Each costs a process, and the recorder joins a row from all of them.
const MAX_STAGES: usize = 8;

/// The models that one process is to host.
pub struct Assignment {
    pub name: String,
    /// The node that the system file gave these models.
    pub host: String,
    pub is_remote: bool,
    /// In stepping order.
    pub models: Vec<usize>,
}

impl Assignment {
    pub fn new(name: String, models: Vec<usize>) -> Assignment {
        Assignment {
            host: name.clone(),
            name,
            is_remote: false,
            models,
        }
    }
}

/// Whether some models could step at once, but not on a node's helper threads.
fn needs_processes(system: &System, order: &Order, models: &[usize]) -> bool {
    let mut levels = HashSet::new();
    let mut bound = models
        .iter()
        .filter(|&&model| system.models[model].fmu.habits().is_thread_bound);
    models.len() > 1 && bound.any(|&model| !levels.insert(order.level[model]))
}

/// Models that wait for each other within a step can still work at once, on different steps, if
/// they are in different nodes and no value flows back. Moves each end of a share to such a point.
fn pipeline(order: &Order, mut ends: Vec<usize>) -> Vec<usize> {
    if order.level.iter().all(|&level| level == 0) {
        return vec![order.sequence.len()];
    }
    for end in &mut ends {
        let nearest = order
            .loop_ends
            .iter()
            .min_by_key(|other| other.abs_diff(*end));
        *end = *nearest.unwrap_or(end);
    }
    ends.dedup();
    ends
}

pub fn assign(plan: &Plan, settings: &Settings) -> Result<Vec<Assignment>, String> {
    let (system, order, groups, timing) = (&plan.system, &plan.order, &plan.groups, &plan.timing);
    let names = system.models.iter().filter_map(|model| model.node.as_ref());
    let mut nodes = Vec::from_iter(names.unique().take(MAX_RANK + 1).map(|name| Assignment {
        is_remote: settings.remote.contains(name),
        ..Assignment::new(name.clone(), Vec::new())
    }));
    let mut taken: HashSet<String> = nodes.iter().map(|node| node.name.clone()).collect();
    if let Some(unknown) = settings
        .remote
        .iter()
        .find(|name| !taken.contains(*name) || *name == MASTER)
    {
        let known = list(nodes.iter().map(|node| node.name.clone()), 20);
        return Err(format!(
            "--remote {unknown} names no node that can be remote; the system's nodes are: {known}\n  \
             give its models node = \"NAME\" in the system file, with any name but \"{MASTER}\""
        ));
    }
    let mut free = Vec::new();
    for &model in &order.sequence {
        match nodes
            .iter_mut()
            .find(|node| Some(&node.name) == system.models[model].node.as_ref())
        {
            Some(node) => node.models.push(model),
            None => free.push(model),
        }
    }
    let mut ranks = (1..).map(rank_name);
    let mut new_node = |models: &[usize]| {
        let name = ranks
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default();
        Assignment::new(name, models.to_vec())
    };
    // Neighbours in the order exchange the most.
    let evenly = |shares: usize| {
        let shares = shares.min(free.len());
        // Models that are solved together are never parted.
        let is_end = |&end: &usize| free.get(end).is_none_or(|&next| groups.first(next) == next);
        let end = |share: usize| (share * free.len() / shares..).find(is_end);
        let mut ends = Vec::from_iter((1..=shares).filter_map(end));
        ends.dedup();
        ends
    };
    let is_shm = plan.transport == Transport::Shm;
    let is_left_to_us = nodes.is_empty() && timing.pacing.is_none() && is_shm;
    let ends = match settings.nodes {
        Some(count) => evenly(count.saturating_sub(nodes.len()).max(1)),
        None if plan.method.needs_one_caller() => evenly(1),
        // Adaptive models each keep their own time.
        None if timing.is_adaptive => evenly(free.len()),
        None if is_shm && needs_processes(system, order, &free) => evenly(settings.cores.max(1)),
        None if is_left_to_us => pipeline(order, evenly(settings.cores.clamp(1, MAX_STAGES))),
        None => evenly(1),
    };
    for (start, end) in [0].into_iter().chain(ends).tuple_windows() {
        nodes.push(new_node(&free[start..end]));
    }

    // A model that could disturb others through their process, or be disturbed, gets its own.
    let mut isolated = Vec::new();
    for node in nodes.iter_mut().filter(|node| node.models.len() > 1) {
        let (mut moved, kept): (Vec<usize>, Vec<usize>) = node.models.iter().partition(|&&model| {
            system.models[model].fmu.habits().own_process.is_some()
                && !groups.is_apart(system, model)
        });
        node.models = if kept.is_empty() {
            vec![moved.remove(0)]
        } else {
            kept
        };
        isolated.extend(moved.into_iter().map(|model| match node.is_remote {
            true => Assignment {
                host: node.name.clone(),
                is_remote: true,
                ..new_node(&[model])
            },
            false => new_node(&[model]),
        }));
    }
    nodes.append(&mut isolated);
    if nodes.len() > MAX_RANK {
        return Err(format!(
            "this run needs more than {MAX_RANK} processes, which is the limit\n  let models share nodes; `fmi-master info` says why an FMU cannot"
        ));
    }
    let steps_differ = |node: &&Assignment| {
        !node
            .models
            .iter()
            .map(|&it| timing.multiples[it])
            .all_equal()
    };
    match nodes.iter().find(steps_differ) {
        Some(Assignment { name, .. }) if timing.is_adaptive => Err(format!(
            "the models of node \"{name}\" have different steps, but under --sync adaptive a node has one\n  give them nodes of their own"
        )),
        _ => Ok(nodes),
    }
}
