//! Which process each model runs in. It depends on nothing about this host, so every host of a
//! run comes to the same answer.

use std::collections::HashSet;

use fmi_node::peers::roster::{MASTER, MAX_RANK, rank_name};
use fmi_system::System;

use super::{Order, Timing, list};
use crate::settings::Settings;

pub struct Place {
    pub name: String,
    pub is_remote: bool,
    /// In stepping order.
    pub models: Vec<usize>,
}

pub fn place(
    system: &System,
    order: &Order,
    timing: &Timing,
    settings: &Settings,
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
        let known = if taken.is_empty() {
            "none".into()
        } else {
            list(places.iter().map(|place| place.name.clone()), 20)
        };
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
    // Adaptive models each keep their own time. Neighbours in the order exchange the most.
    let shares = match settings.nodes {
        Some(nodes) => nodes.saturating_sub(places.len()).max(1),
        None if timing.is_adaptive => free.len(),
        None => 1,
    };
    let shares = shares.min(free.len());
    places.extend((0..shares).map(|share| {
        new_place(&free[share * free.len() / shares..(share + 1) * free.len() / shares])
    }));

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
