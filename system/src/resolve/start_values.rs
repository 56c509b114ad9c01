//! Start values and SSP parameter bindings, typed and in their variables' units.

use std::collections::BTreeMap;

use fmi_sys::{Value, Variability};
use itertools::Itertools;

use super::flow::{Flow, Origin};
use super::resolver::Resolver;
use crate::connector::Target;
use crate::literal::Literal;
use crate::names::ignored_parameters;
use crate::port::Port;
use crate::value::check_start_value;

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

impl Resolver<'_> {
    pub(super) fn start_values(&mut self) -> StartValues {
        let mut values = StartValues {
            by_model: vec![BTreeMap::new(); self.draft.models.len()],
            of_junctions: vec![None; self.draft.junctions.len()],
        };
        for (index, model) in self.draft.models.iter().enumerate() {
            for (name, value) in &model.start_values {
                if let Some(port) = self.problems.keep(self.names.find_in(index, name)) {
                    self.assign(&Target::direct(port, None), value, None, &mut values);
                }
            }
        }
        self.apply_bindings(&mut values);
        values
    }

    fn apply_bindings(&mut self, values: &mut StartValues) {
        let names = self.draft.junctions.iter().map(|it| it.name.text.as_str());
        let junctions = names.zip(0..).into_group_map();
        let mut ignored = Vec::new();
        for (index, binding) in self.draft.bindings.iter().enumerate() {
            let name = binding.name.text.as_str();
            let ports = self.names.matches(name);
            let ports: Vec<Port> = ports
                .filter(|p| binding.models.contains(&p.model))
                .collect();
            let mut is_used = !ports.is_empty();
            for port in ports {
                let mut flow = self.bound_value(index);
                flow.end(self.unit(port).as_ref());
                self.assign_bound(port, index, flow, values);
            }
            for &junction in junctions.get(name).into_iter().flatten() {
                let whole = self.draft.junctions[junction].array.unwrap_or(junction);
                if binding.junctions.contains(&whole) {
                    values.of_junctions[junction] = Some(index);
                    is_used = true;
                }
            }
            if !is_used {
                ignored.push(binding.name.clone());
            }
        }
        self.warnings.extend(ignored_parameters(&ignored));
    }

    pub(super) fn bound_value(&self, index: usize) -> Flow {
        let binding = &self.draft.bindings[index];
        let mut flow = Flow::new(Origin::Binding(index), binding.unit.clone());
        flow.transform(binding.transformation, binding.mapping.as_ref());
        flow
    }

    /// Sets `port` from a binding whose `flow` has ended there.
    pub(super) fn assign_bound(
        &mut self,
        port: Port,
        index: usize,
        mut flow: Flow,
        values: &mut StartValues,
    ) {
        let value = &self.draft.bindings[index].value;
        self.warnings.append(&mut flow.warnings);
        match flow.target(port, self.unit(port).as_ref()) {
            Ok(target) => self.assign(&target, value, Some(index), values),
            Err(reason) => self.refuse_value(port, value, &reason),
        }
    }

    /// Sets the value, unless a binding of higher precedence has.
    fn assign(
        &mut self,
        target: &Target,
        value: &Literal,
        binding: Option<usize>,
        values: &mut StartValues,
    ) {
        let port = target.port;
        let variable = self.variable(port);
        let typed = target.start_value(variable, value).or_else(|reason| {
            if !self.draft.is_for_libcosim || variable.variability == Variability::Constant {
                return Err(reason);
            }
            let typed = target.value(variable, value)?;
            check_start_value(variable, &typed)?;
            let name = self.name(port);
            let message = format!("`{name}` is set as in libcosim, although {reason}");
            self.warnings.push(value.text.at.prefix(message));
            Ok(typed)
        });
        match typed {
            Ok(value) => {
                let model = &mut values.by_model[port.model];
                if model
                    .get(&port.variable)
                    .is_none_or(|(by, _)| *by <= binding)
                {
                    model.insert(port.variable, (binding, value));
                }
            }
            Err(reason) => self.refuse_value(port, value, &reason),
        }
    }

    fn refuse_value(&mut self, port: Port, value: &Literal, reason: &str) {
        let problem = value.text.at.cannot_set(self.name(port), reason);
        self.problems.push(problem);
    }
}
