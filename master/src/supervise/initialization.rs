//! Carries values along the connections while the models are in initialization. The lead does it
//! for all nodes, one model at a time, so placement cannot change the outcome.

use std::collections::{BTreeMap, HashMap};

use fmi_node::plan::{Key, linear};
use fmi_sys::Value;
use fmi_system::{Connection, Port, System, is_driven_while_stepping};

use crate::plan::dependencies::{describe_loop, waves};
use crate::plan::{Plan, key};

const MAX_SWEEPS: usize = 1000;
/// A loop has settled when no real changes by more than this share of its size.
const TOLERANCE: f64 = 1e-14;

/// The models, wherever they run.
pub trait Models {
    fn takes_part(&self, model: usize) -> bool;
    /// The values of each model's keys, or `None` if the run is ending.
    fn get(&mut self, requests: Vec<(usize, Vec<Key>)>) -> Option<Vec<Vec<Value>>>;
    fn set(&mut self, model: usize, values: Vec<(Key, Value)>);
}

pub enum Halt {
    /// The run is ending for another reason.
    Ending,
    Unsettled(String),
}

pub fn initialize(plan: &Plan, models: &mut impl Models) -> Result<(), Halt> {
    let system = &plan.system;
    // A state that a connection overwrites keeps its start value until the first step.
    let is_carried = |connection: &Connection| {
        let mut ends = connection
            .terms
            .iter()
            .map(|term| term.from.model)
            .chain([connection.to.model]);
        is_driven_while_stepping(system.variable(connection.to))
            && ends.all(|model| models.takes_part(model))
    };
    for wave in waves(system, is_carried, |variable| {
        &variable.initial_dependencies
    }) {
        carry(system, &wave.plain, models)?;
        for mut connections in wave.loops {
            connections.sort_by_key(|&connection| {
                plan.order.place[system.connections[connection].to.model]
            });
            settle(system, &connections, models)?;
        }
    }
    Ok(())
}

/// Sets the targets of these connections from their sources, and returns the values.
fn carry(
    system: &System,
    connections: &[usize],
    models: &mut impl Models,
) -> Result<Vec<Value>, Halt> {
    let connections = || {
        connections
            .iter()
            .map(|&connection| &system.connections[connection])
    };
    let mut sources: Vec<Port> = connections()
        .flat_map(|connection| &connection.terms)
        .map(|term| term.from)
        .collect();
    sources.sort_unstable();
    sources.dedup();
    let request = |ports: &[Port]| {
        (
            ports[0].model,
            ports
                .iter()
                .map(|&port| key(system.variable(port)))
                .collect(),
        )
    };
    let replies = models
        .get(
            sources
                .chunk_by(|a, b| a.model == b.model)
                .map(request)
                .collect(),
        )
        .ok_or(Halt::Ending)?;
    let values: HashMap<Port, Value> = sources
        .into_iter()
        .zip(replies.into_iter().flatten())
        .collect();
    let value = |Connection { terms, offset, .. }: &Connection| match (terms.as_slice(), *offset) {
        ([only], 0.0) if only.factor == 1.0 => values[&only.from].clone(),
        _ => {
            let real = |port| {
                if let Value::Real(real) = values[port] {
                    real
                } else {
                    f64::NAN
                }
            };
            Value::Real(linear(
                terms.iter().map(|term| (real(&term.from), term.factor)),
                *offset,
            ))
        }
    };
    let carried: Vec<Value> = connections().map(value).collect();
    let mut by_model: BTreeMap<usize, Vec<(Key, Value)>> = BTreeMap::new();
    for (connection, value) in connections().zip(&carried) {
        by_model
            .entry(connection.to.model)
            .or_default()
            .push((key(system.variable(connection.to)), value.clone()));
    }
    by_model
        .into_iter()
        .for_each(|(model, values)| models.set(model, values));
    Ok(carried)
}

fn settle(system: &System, connections: &[usize], models: &mut impl Models) -> Result<(), Halt> {
    let target = |connection: &usize| system.connections[*connection].to.model;
    let mut previous: Vec<Value> = Vec::new();
    let mut sizes = vec![0.0; connections.len()];
    for sweep in 0..MAX_SWEEPS {
        let mut current = Vec::new();
        for of_one_model in connections.chunk_by(|a, b| target(a) == target(b)) {
            current.extend(carry(system, of_one_model, models)?);
        }
        let mut is_settled = sweep > 0;
        for ((old, new), first_size) in previous.iter().zip(&current).zip(&mut sizes) {
            is_settled &= match (old, new) {
                (Value::Real(old), Value::Real(new)) if old.is_finite() && new.is_finite() => {
                    // A value that tends to zero is measured against where it started.
                    *first_size = if sweep == 1 { old.abs() } else { *first_size };
                    (new - old).abs() <= TOLERANCE * new.abs().max(*first_size * 1e-3)
                }
                // A value that has grown to infinity stays there, but has not settled.
                (Value::Real(old), Value::Real(new)) => {
                    sweep == 1 && old.to_bits() == new.to_bits()
                }
                _ => old == new,
            };
        }
        if is_settled {
            return Ok(());
        }
        previous = current;
    }
    Err(Halt::Unsettled(format!(
        "an algebraic loop does not settle in initialization, after {MAX_SWEEPS} iterations: {}\n  \
         break the loop with a state or a delay in one of its models, or lower its gain below 1",
        describe_loop(system, connections)
    )))
}
