//! Start values and SSP parameter bindings, typed and in their variables' units.

use std::collections::{BTreeMap, HashMap};

use fmi_sys::Value;

use super::Resolver;
use crate::units::{Linear, Unit};
use crate::value::parse_start_value;
use crate::{Port, Text};

pub(super) struct StartValues {
    /// For each model and variable: the value, and the index of the binding that gave it.
    by_model: Vec<BTreeMap<usize, (Option<usize>, Value)>>,
    /// For each junction, the last binding that names it.
    pub of_junctions: Vec<Option<usize>>,
}

impl StartValues {
    pub fn take(&mut self, model: usize) -> Vec<(usize, Value)> {
        let values = std::mem::take(&mut self.by_model[model]).into_iter();
        values
            .map(|(variable, (_, value))| (variable, value))
            .collect()
    }
}

/// A value on its way to a variable.
pub(super) struct Assignment<'a> {
    pub value: &'a Text,
    pub transformation: Linear,
    pub binding: Option<usize>,
}

impl Resolver<'_> {
    pub(super) fn start_values(&mut self) -> StartValues {
        let mut values = StartValues {
            by_model: vec![BTreeMap::new(); self.draft.models.len()],
            of_junctions: vec![None; self.draft.junctions.len()],
        };
        for (index, model) in self.draft.models.iter().enumerate() {
            for (name, value) in &model.start_values {
                if let Some(port) = self.problems.keep(self.names.find_in(index, name)) {
                    let assignment = Assignment {
                        value,
                        transformation: Linear::IDENTITY,
                        binding: None,
                    };
                    self.assign(port, &assignment, &mut values);
                }
            }
        }
        self.apply_bindings(&mut values);
        values
    }

    fn apply_bindings(&mut self, values: &mut StartValues) {
        let mut junctions: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, junction) in self.draft.junctions.iter().enumerate() {
            junctions
                .entry(&junction.name.text)
                .or_default()
                .push(index);
        }
        let mut ignored = Vec::new();
        for (index, binding) in self.draft.bindings.iter().enumerate() {
            let name = binding.name.text.as_str();
            let ports = self.names.matches(name);
            let ports: Vec<Port> = ports
                .filter(|p| binding.models.contains(&p.model))
                .collect();
            let mut is_used = !ports.is_empty();
            for port in ports {
                let conversion = Unit::conversion(binding.unit.as_ref(), self.unit(port).as_ref());
                let refusal = |why| {
                    binding
                        .value
                        .at
                        .error(format!("cannot set `{name}`: {why}"))
                };
                if let Some(conversion) = self.problems.keep(conversion.map_err(refusal)) {
                    let assignment = Assignment {
                        value: &binding.value,
                        transformation: conversion.then(binding.transformation),
                        binding: Some(index),
                    };
                    self.assign(port, &assignment, values);
                }
            }
            for &junction in junctions.get(name).into_iter().flatten() {
                if binding.junctions.contains(&junction) {
                    values.of_junctions[junction] = Some(index);
                    is_used = true;
                }
            }
            if !is_used {
                ignored.push(&binding.name);
            }
        }
        // SSP says to ignore these, since one parameter set may serve many systems.
        const LISTED: usize = 10;
        for name in ignored.iter().take(LISTED) {
            let message = format!("the parameter `{name}` matches no variable, and is ignored");
            self.warnings.push(name.at.prefix(message));
        }
        if let more @ 1.. = ignored.len().saturating_sub(LISTED) {
            self.warnings
                .push(format!("{more} more parameters match no variable"));
        }
    }

    /// Sets the value, unless a binding of higher precedence has.
    pub(super) fn assign(&mut self, port: Port, assignment: &Assignment, values: &mut StartValues) {
        let (variable, text) = (self.variable(port), &assignment.value.text);
        match parse_start_value(variable, text, assignment.transformation) {
            Ok(value) => {
                let model = &mut values.by_model[port.model];
                if model
                    .get(&port.variable)
                    .is_none_or(|(by, _)| *by <= assignment.binding)
                {
                    model.insert(port.variable, (assignment.binding, value));
                }
            }
            Err(reason) => {
                let message = format!("cannot set `{}`: {reason}", self.name(port));
                self.problems.push(assignment.value.at.error(message));
            }
        }
    }
}
