//! Which process each model runs in. It depends on the system and the settings alone, so every
//! host of a run comes to the same answer.

use std::collections::HashSet;

use fmi_node::peers::status::{MASTER, MAX_RANK, rank_name};
use fmi_system::{System, Transport};

use super::{Order, Timing, list};
use crate::settings::Settings;

/// Each costs a process, and the recorder joins a row from all of them.
const MAX_STAGES: usize = 8;

pub struct Place {
    pub name: String,
    pub is_remote: bool,
    /// In stepping order.
    pub models: Vec<usize>,
}

/// Models that wait for each other within a step can still work at once, on different steps, if
/// they are in different nodes and no value flows back. Moves each end of a share to such a place.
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

pub fn place(
    system: &System,
    order: &Order,
    timing: &Timing,
    settings: &Settings,
    transport: Transport,
) -> Result<Vec<Place>, String> {
    let mut places: Vec<Place> = Vec::new();
    for name in system.models.iter().filter_map(|model| model.node.as_ref()) {
        if !places.iter().any(|place| place.name == *name) && places.len() <= MAX_RANK {
            places.push(Place {
                name: name.clone(),
                is_remote: settings.remote.contains(name),
                models: Vec::new(),
            });
        }
    }
    let mut taken: HashSet<String> = places.iter().map(|place| place.name.clone()).collect();
    if let Some(unknown) = settings
        .remote
        .iter()
        .find(|name| !taken.contains(*name) || *name == MASTER)
    {
        let known = list(places.iter().map(|place| place.name.clone()), 20);
        return Err(format!(
            "--remote {unknown} names no node that can be remote; the system's nodes are: {known}\n  \
             give its models node = \"NAME\" in the system file, with any name but \"{MASTER}\""
        ));
    }
    let mut free = Vec::new();
    for &model in &order.sequence {
        match places
            .iter_mut()
            .find(|place| Some(&place.name) == system.models[model].node.as_ref())
        {
            Some(place) => place.models.push(model),
            None => free.push(model),
        }
    }
    let mut ranks = (1..).map(rank_name);
    let mut new_place = |models: &[usize]| {
        let name = ranks
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default();
        Place {
            name,
            is_remote: false,
            models: models.to_vec(),
        }
    };
    // Neighbours in the order exchange the most.
    let evenly = |shares: usize| {
        let shares = shares.min(free.len());
        Vec::from_iter((1..=shares).map(|share| share * free.len() / shares))
    };
    let is_left_to_us = places.is_empty() && timing.pacing.is_none() && transport == Transport::Shm;
    let ends = match settings.nodes {
        Some(nodes) => evenly(nodes.saturating_sub(places.len()).max(1)),
        // Adaptive models each keep their own time.
        None if timing.is_adaptive => evenly(free.len()),
        None if is_left_to_us => pipeline(order, evenly(settings.cores.clamp(1, MAX_STAGES))),
        None => evenly(1),
    };
    let starts = [0].into_iter().chain(ends.clone());
    places.extend(
        starts
            .zip(ends)
            .map(|(start, end)| new_place(&free[start..end])),
    );

    for index in 0..places.len() {
        let mut has_loner = false;
        let (moved, kept): (Vec<usize>, _) = places[index].models.iter().partition(|&&model| {
            system.models[model].fmu.needs_own_process() && std::mem::replace(&mut has_loner, true)
        });
        if let Some(&model) = moved.first().filter(|_| places[index].is_remote) {
            let (model, node) = (&system.models[model].name, &places[index].name);
            return Err(format!(
                "{model} needs a process of its own, and cannot share the remote node \"{node}\"\n  give it another node"
            ));
        }
        places[index].models = kept;
        places.extend(moved.into_iter().map(|model| new_place(&[model])));
    }
    if places.len() > MAX_RANK {
        return Err(format!(
            "this run needs more than {MAX_RANK} processes, which is the limit\n  let models share nodes"
        ));
    }
    let steps_differ = |place: &&Place| {
        place
            .models
            .iter()
            .any(|&model| timing.multiples[model] != timing.multiples[place.models[0]])
    };
    match places
        .iter()
        .find(steps_differ)
        .filter(|_| timing.is_adaptive)
    {
        Some(Place { name, .. }) => Err(format!(
            "the models of node \"{name}\" have different steps, but under --sync adaptive a node has one\n  give them nodes of their own"
        )),
        None => Ok(places),
    }
}
