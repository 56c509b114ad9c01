//! The one description that every format becomes.

use std::collections::HashSet;
use std::sync::Arc;

use fmi_sys::{Causality, Fmu, Value, Variable};
use serde::{Deserialize, Serialize};
use wildmatch::WildMatchPattern;

use crate::events::{EventPort, MessageField};
use crate::names::Names;
use crate::units::Linear;
use crate::value::parse_start_value;
use crate::{Diagnostic, Diagnostics, Experiment};

/// Models and connections whose names, types and units have been checked.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub experiment: Experiment,
    /// In the order of the file.
    pub models: Vec<Model>,
    /// At most one for each target.
    pub connections: Vec<Connection>,
    pub height_map: Option<HeightMap>,
    /// A lone FMU: its variables are named without the model's name in front.
    pub single: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: String,
    /// Shared by all models of one archive.
    pub fmu: Arc<Fmu>,
    /// Indices of variables, each at most once, with the values that replace the FMU's own.
    pub start_values: Vec<(usize, Value)>,
    pub step_size: Option<f64>,
    pub node: Option<String>,
    /// The variables that hold the model's x, y and z.
    pub position: Option<[Option<usize>; 3]>,
}

/// One variable of one model, as indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port {
    pub model: usize,
    pub variable: usize,
}

/// `to = sum(factor * from) + offset`, with units, gains and functions folded in. Between variables
/// that are not reals there is one term, of factor 1, and no offset.
#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub to: Port,
    pub terms: Vec<Term>,
    pub offset: f64,
    /// Between event ports, each term is a sender, and this has the message that its events bring.
    /// Otherwise it is empty.
    pub messages: Vec<Vec<MessageField>>,
    /// The target is not an FMI input.
    pub overwrite: bool,
    /// The change of unit, such as `mm -> m`, if there is one.
    pub conversion: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub from: Port,
    pub factor: f64,
}

/// Terrain heights on an even grid of at least 2 by 2 points, one row for each y.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeightMap {
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub heights: Vec<Vec<f64>>,
}

impl Model {
    pub fn variables(&self) -> &[Variable] {
        &self.fmu.description.variables
    }
}

impl System {
    /// `plant.x`, or `x` for a lone FMU.
    pub fn name(&self, port: Port) -> String {
        let variable = &self.variable(port).name;
        match self.single {
            true => variable.clone(),
            false => format!("{}.{variable}", self.models[port.model].name),
        }
    }

    pub fn variable(&self, port: Port) -> &Variable {
        &self.models[port.model].variables()[port.variable]
    }

    /// The variable of this full name, or else that of this bare name in every model that has it.
    pub fn find_all(&self, name: &str) -> Result<Vec<Port>, Diagnostics> {
        Names::of(self).find_all(&name.into())
    }

    /// Applies `NAME=VALUE`, where the name is as for [`System::find_all`]. A mistake changes nothing.
    pub fn set_start_value(&mut self, assignment: &str) -> Result<(), Diagnostics> {
        let Some((name, text)) = assignment.split_once('=') else {
            let problem = Diagnostic::new(format!("`{assignment}` gives no value"));
            return Err(problem.help("write NAME=VALUE, such as e=0.8").into());
        };
        let typed = |port| {
            let value = parse_start_value(self.variable(port), text, Linear::IDENTITY);
            let refusal = |reason| format!("cannot set `{}`: {reason}", self.name(port));
            Ok((port, value.map_err(refusal)?))
        };
        let ports = self.find_all(name.trim())?;
        let values: Result<Vec<_>, String> = ports.into_iter().map(typed).collect();
        for (port, value) in values? {
            let start_values = &mut self.models[port.model].start_values;
            start_values.retain(|(variable, _)| *variable != port.variable);
            start_values.push((port.variable, value));
        }
        Ok(())
    }

    /// The variables that `patterns` name, in their order and each once. `*` stands for any text.
    /// Without patterns: each model's outputs, or its states if it has no output.
    pub fn select(&self, patterns: &[String]) -> Result<Vec<Port>, Diagnostics> {
        if patterns.is_empty() {
            return Ok((0..self.models.len())
                .flat_map(|m| self.results_of(m))
                .collect());
        }
        let names = Names::of(self);
        let mut problems = Diagnostics::default();
        let mut selected = Vec::new();
        let mut seen = HashSet::new();
        for pattern in patterns {
            let ports = match pattern.contains('*') {
                true => self.matching(pattern),
                false => names.find_all(&pattern.into()),
            };
            let ports = problems.keep(ports).into_iter().flatten();
            selected.extend(ports.filter(|port| seen.insert(*port)));
        }
        problems.or_value(selected)
    }

    /// Every variable of every model.
    pub fn ports(&self) -> impl Iterator<Item = Port> {
        self.models.iter().enumerate().flat_map(|(model, owner)| {
            (0..owner.variables().len()).map(move |variable| Port { model, variable })
        })
    }

    fn results_of(&self, model: usize) -> impl Iterator<Item = Port> + use<> {
        let description = &self.models[model].fmu.description;
        let mut variables: Vec<usize> = (0..description.variables.len())
            .filter(|&index| description.variables[index].causality == Causality::Output)
            .filter(|&index| !EventPort::is_carrier(description, index))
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
        let mut ports: Vec<Port> = self
            .ports()
            .filter(|&p| matcher.matches(&self.name(p)))
            .collect();
        if ports.is_empty() {
            ports.extend(
                self.ports()
                    .filter(|&p| matcher.matches(&self.variable(p).name)),
            );
        }
        if ports.is_empty() {
            let problem = Diagnostic::new(format!("no variable matches `{pattern}`"));
            return Err(problem.help(crate::names::LIST_VARIABLES).into());
        }
        Ok(ports)
    }
}
