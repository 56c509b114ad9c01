//! Carries values along the connections while the models are in initialization. The lead does it
//! for all nodes, so placement cannot change the outcome.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use fmi_sim::schedule::{Key, linear};
use fmi_sys::Value;
use fmi_system::{Connection, Port, System, is_driven_while_stepping};

use fmi_sim::plan::dependencies::{Phase, describe_loop, waves};
use fmi_sim::plan::{Plan, key};
use fmi_sim::settling::{Progress, Settling};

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
    for wave in waves(system, is_carried, Phase::Initialization) {
        carry(system, &wave.plain, models)?;
        let loops = wave
            .loops
            .into_iter()
            .map(|connections| Loop::new(plan, connections));
        settle(system, loops.collect(), models)?;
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

struct Loop {
    /// The connections into each of its models, in the order that the models step.
    stages: Vec<Vec<usize>>,
    settling: Settling,
    /// The values of the sweep that is under way.
    values: Vec<Value>,
}

impl Loop {
    fn new(plan: &Plan, mut connections: Vec<usize>) -> Loop {
        let (system, place) = (&plan.system, &plan.order.position);
        let target = |connection: &usize| place[system.connections[*connection].to.model];
        connections.sort_by_key(target);
        let goes_back = |connection: &&usize| {
            let mut terms = system.connections[**connection].terms.iter();
            terms.any(|term| place[term.from.model] >= target(connection))
        };
        let stages = connections.chunk_by(|a, b| target(a) == target(b));
        Loop {
            stages: stages.map(<[usize]>::to_vec).collect(),
            // News crosses one such connection a sweep.
            settling: Settling::new(connections.iter().filter(goes_back).count()),
            values: Vec::new(),
        }
    }
}

/// The loops do not depend on each other, so one exchange with the models serves them all.
fn settle(system: &System, mut loops: Vec<Loop>, models: &mut impl Models) -> Result<(), Halt> {
    loops.sort_by_key(|one| Reverse(one.stages.len()));
    while let Some(longest) = loops.first() {
        for stage in 0..longest.stages.len() {
            let long_enough = loops.partition_point(|one| one.stages.len() > stage);
            let due = &mut loops[..long_enough];
            let connections =
                Vec::from_iter(due.iter().flat_map(|one| &one.stages[stage]).copied());
            let mut values = carry(system, &connections, models)?.into_iter();
            for one in due {
                one.values
                    .extend(values.by_ref().take(one.stages[stage].len()));
            }
        }
        for mut one in std::mem::take(&mut loops) {
            match one.settling.handle_sweep(std::mem::take(&mut one.values)) {
                Progress::Moving => loops.push(one),
                Progress::Settled => {}
                Progress::Hopeless { sweeps } => {
                    return Err(Halt::Unsettled(format!(
                        "an algebraic loop does not settle in initialization, after {sweeps} iterations: {}\n  \
                         break the loop with a state or a delay in one of its models, or lower its gain below 1",
                        describe_loop(system, &one.stages.concat())
                    )));
                }
            }
        }
    }
    Ok(())
}
