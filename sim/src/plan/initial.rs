//! Which connections carry a value during initialization, in what order, and how each source's
//! value is come by.

use std::collections::HashSet;

use fmi_sys::{Causality, Initial};
use fmi_system::{Connection, Port, is_driven_while_stepping};

use super::dependencies::{Phase, Wave, describe, waves};
use super::parts::Plan;

/// FMI 2.0 lets a master read only outputs, states and their derivatives in initialization.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// It has its start value.
    StartValue,
    /// It is read once its model has all its inputs, and has left initialization.
    AfterInitialization,
}

pub struct InitialOrder<'a> {
    plan: &'a Plan,
    states: HashSet<Port>,
    pub waves: Vec<Wave>,
    /// The connections of loops whose sources cannot be read in time. They carry nothing yet.
    pub left_out: Vec<usize>,
}

impl<'a> InitialOrder<'a> {
    /// Only connections between models that `takes_part` carry a value.
    pub fn new(plan: &'a Plan, takes_part: impl Fn(usize) -> bool) -> InitialOrder<'a> {
        let system = &plan.system;
        let sources = system.connections.iter().flat_map(Connection::sources);
        let hidden = sources.filter(|&port| system.variable(port).causality != Causality::Output);
        let states = |model: usize| {
            let states = system.models[model].fmu.description.states().into_iter();
            states.map(move |variable| Port { model, variable })
        };
        let models = HashSet::<usize>::from_iter(hidden.map(|port| port.model));
        let mut order = InitialOrder {
            plan,
            states: models.into_iter().flat_map(states).collect(),
            waves: Vec::new(),
            left_out: Vec::new(),
        };
        let is_late = |port| order.access(port) == Access::AfterInitialization;
        let sorted = |left_out: &HashSet<Port>| {
            // A state that a connection overwrites keeps its start value until the first step.
            let is_carried = |it: &Connection| {
                it.messages.is_empty()
                    && is_driven_while_stepping(system.variable(it.to))
                    && !left_out.contains(&it.to)
                    && takes_part(it.to.model)
                    && it.sources().all(|from| takes_part(from.model))
            };
            waves(system, is_carried, Phase::Initialization, is_late)
        };
        let mut found = sorted(&HashSet::new());
        let in_loops = found.iter().flat_map(|wave| &wave.loops).flatten().copied();
        let has_late_source = |&it: &usize| system.connections[it].sources().any(is_late);
        let left_out = Vec::from_iter(in_loops.filter(has_late_source));
        if !left_out.is_empty() {
            let targets = left_out.iter().map(|&it| system.connections[it].to);
            found = sorted(&targets.collect());
        }
        (order.waves, order.left_out) = (found, left_out);
        order
    }

    pub fn access(&self, port: Port) -> Access {
        let variable = self.plan.system.variable(port);
        let is_exact = variable.initial == Some(Initial::Exact) && variable.start.is_some();
        if variable.causality == Causality::Output
            || variable.derivative_of.is_some()
            || self.states.contains(&port)
        {
            Access::Read
        } else if is_exact && !self.plan.driven.contains_key(&port) {
            Access::StartValue
        } else {
            Access::AfterInitialization
        }
    }
}

pub(super) fn warnings(plan: &Plan) -> Vec<String> {
    let system = &plan.system;
    let mut sources = system.connections.iter().flat_map(Connection::sources);
    if sources.all(|port| system.variable(port).causality == Causality::Output) {
        return Vec::new();
    }
    let warning = |connection: usize| {
        format!(
            "{} first carries a value in the first step: its source is not an output, so it cannot be read while its loop is initialized",
            describe(system, &system.connections[connection])
        )
    };
    InitialOrder::new(plan, |_| true)
        .left_out
        .into_iter()
        .filter(|&it| !plan.groups.joins(&system.connections[it]))
        .map(warning)
        .collect()
}
