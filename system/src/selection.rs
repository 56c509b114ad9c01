//! Which variables and connectors a run records.

use std::collections::HashSet;

use fmi_sys::Causality;
use wildmatch::WildMatchPattern;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::events::EventPort;
use crate::lookup::Lookup;
use crate::port::Port;
use crate::system::System;

/// A column of a result: `factor * port + offset`, under a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Selected {
    pub name: String,
    pub port: Port,
    /// 1 and 0, unless this is a connector that has another unit than the variable.
    pub factor: f64,
    pub offset: f64,
}

impl System {
    /// The variable as a column of its own name.
    pub fn selected(&self, port: Port) -> Selected {
        Selected {
            name: self.name(port),
            port,
            factor: 1.0,
            offset: 0.0,
        }
    }

    /// What `patterns` name, in their order and each once. `*` stands for any text, and matches
    /// variables alone. Without patterns: each model's outputs, or its states if it has no output.
    pub fn select(&self, patterns: &[String]) -> Result<Vec<Selected>, Diagnostics> {
        let columns = |ports: Vec<Port>| ports.into_iter().map(|p| self.selected(p)).collect();
        if patterns.is_empty() {
            let models = 0..self.models.len();
            return Ok(columns(models.flat_map(|m| self.results_of(m)).collect()));
        }
        let lookup = Lookup::new(self);
        let mut problems = Diagnostics::default();
        let mut selected = Vec::new();
        let mut seen = HashSet::new();
        for pattern in &Vec::from_iter(patterns.iter().flat_map(|it| lookup.scalars(it))) {
            let found = match lookup.connector(pattern).map(|c| &c.shown_by) {
                Some(Ok((port, linear))) => Ok(vec![Selected {
                    name: pattern.clone(),
                    port: *port,
                    factor: linear.factor,
                    offset: linear.offset,
                }]),
                Some(Err(reason)) => Err(format!("cannot record `{pattern}`: {reason}").into()),
                None if pattern.contains('*') => self.matching(pattern).map(columns),
                None => lookup.names.find_all(&pattern.into()).map(columns),
            };
            let found = problems.keep(found).into_iter().flatten();
            selected.extend(found.filter(|column| seen.insert((column.port, column.name.clone()))));
        }
        problems.or_value(selected)
    }

    fn results_of(&self, model: usize) -> impl Iterator<Item = Port> + use<> {
        let description = &self.models[model].fmu.description;
        let mut variables: Vec<usize> = (0..description.variables.len())
            .filter(|&index| description.variables[index].causality == Causality::Output)
            .filter(|&index| !EventPort::is_carrier(description, index))
            .filter(|&index| !description.variables[index].is_alias)
            .collect();
        if variables.is_empty() {
            variables = description.states();
        }
        variables
            .into_iter()
            .map(move |variable| Port { model, variable })
    }

    fn matching(&self, pattern: &str) -> Result<Vec<Port>, Diagnostics> {
        let matcher = WildMatchPattern::<'*', '\0'>::new(pattern);
        let has_full_name = |port: &Port| matcher.matches(&self.name(*port));
        let has_bare_name = |port: &Port| matcher.matches(&self.variable(*port).name);
        let mut ports = Vec::from_iter(self.ports().filter(has_full_name));
        if ports.is_empty() {
            ports.extend(self.ports().filter(has_bare_name));
        }
        if ports.is_empty() {
            let problem = Diagnostic::new(format!("no variable matches `{pattern}`"));
            return Err(problem.help(crate::names::LIST_VARIABLES).into());
        }
        Ok(ports)
    }
}
