//! What `modelDescription.xml` says about a model.

use crate::arrays::{Array, Declarations};
use crate::{Capabilities, Causality, Clock, Interface, Terminal, Value, Variable, Version};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

/// The experiment that the model's author suggests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DefaultExperiment {
    pub start_time: Option<f64>,
    pub stop_time: Option<f64>,
    pub step_size: Option<f64>,
    pub tolerance: Option<f64>,
}

/// A unit in SI terms: `value in SI = factor * value + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BaseUnit {
    /// In the order of [`BaseUnit::SYMBOLS`].
    pub exponents: [i32; 8],
    pub factor: f64,
    pub offset: f64,
}

impl BaseUnit {
    pub const SYMBOLS: [&str; 8] = ["kg", "m", "s", "A", "K", "mol", "cd", "rad"];
}

/// A model description, of any version of FMI.
#[derive(Clone, Debug, Default)]
pub struct ModelDescription {
    pub version: Version,
    /// The version as it is written.
    pub fmi_version: String,
    pub model_name: String,
    /// FMI 3.0 calls it the instantiation token.
    pub guid: String,
    pub generation_tool: Option<String>,
    pub description: Option<String>,
    pub co_simulation: Option<Capabilities>,
    pub model_exchange: Option<Capabilities>,
    pub has_scheduled_execution: bool,
    pub default_experiment: DefaultExperiment,
    pub log_categories: Vec<String>,
    /// Each element of an array is a variable of its own, such as `A[2,1]`.
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub clocks: Vec<Clock>,
    pub terminals: Vec<Terminal>,
    /// The length of the state vector.
    pub state_count: usize,
    /// The indices of the states' derivatives, in the state vector's order. FMI 1.0 names none.
    pub derivatives: Vec<usize>,
    pub event_indicator_count: usize,
    /// The indices of the event indicators, in their order. Only FMI 3.0 names them.
    pub event_indicators: Vec<usize>,
    /// Every defined unit, with its meaning in SI terms where the model gives one.
    pub units: BTreeMap<String, Option<BaseUnit>>,
    /// What the variables of FMI 3.0 were made from.
    declarations: Arc<Declarations>,
    by_name: OnceLock<HashMap<String, usize>>,
}

impl ModelDescription {
    pub fn capabilities(&self, interface: Interface) -> Option<&Capabilities> {
        match interface {
            Interface::CoSimulation => self.co_simulation.as_ref(),
            Interface::ModelExchange => self.model_exchange.as_ref(),
        }
    }

    pub(crate) fn declare(&mut self, declarations: Declarations) -> Result<(), String> {
        let expanded = declarations.expand()?;
        (self.variables, self.arrays) = (expanded.variables, expanded.arrays);
        self.state_count = expanded.derivatives.len();
        self.event_indicator_count = expanded.event_indicators.len();
        (self.derivatives, self.event_indicators) =
            (expanded.derivatives, expanded.event_indicators);
        (self.declarations, self.by_name) = (Arc::new(declarations), OnceLock::new());
        Ok(())
    }

    /// Gives structural parameters, named by their references, other start values, and the arrays
    /// their new sizes. That changes the indices of the variables.
    pub fn restructure(&mut self, values: &[(u32, Value)]) -> Result<(), String> {
        let mut declarations = Declarations::clone(&self.declarations);
        let mut has_changed = false;
        for declared in &mut declarations.variables {
            let variable = &declared.variable;
            if variable.causality == Causality::StructuralParameter
                && declared.dimensions.is_empty()
                && let Some((_, value)) = values.iter().rfind(|it| it.0 == variable.reference)
            {
                declared.starts = vec![value.clone()];
                has_changed = true;
            }
        }
        match has_changed {
            true => self.declare(declarations),
            false => Ok(()),
        }
    }

    pub fn find_array(&self, name: &str) -> Option<&Array> {
        self.arrays.iter().find(|array| array.name == name)
    }

    pub fn can_vary_step(&self) -> bool {
        self.co_simulation
            .as_ref()
            .is_some_and(|capabilities| capabilities.can_vary_step)
    }

    /// Describes a co-simulation model that can vary its step, without any file.
    pub fn from_variables(model_name: &str, variables: Vec<Variable>) -> ModelDescription {
        ModelDescription {
            fmi_version: "2.0".into(),
            model_name: model_name.into(),
            co_simulation: Some(Capabilities {
                model_identifier: model_name.into(),
                can_vary_step: true,
                ..Capabilities::default()
            }),
            variables,
            ..ModelDescription::default()
        }
    }

    /// The index of the first variable with this name. The first call indexes the names, so
    /// variables must not be added or renamed after it.
    pub fn find(&self, name: &str) -> Option<usize> {
        let index = || {
            let last_first = self.variables.iter().enumerate().rev();
            last_first.map(|(i, v)| (v.name.clone(), i)).collect()
        };
        self.by_name.get_or_init(index).get(name).copied()
    }

    /// The indices of the continuous states, ascending.
    pub fn states(&self) -> Vec<usize> {
        let states = self.variables.iter().filter_map(|v| v.derivative_of);
        states.sorted_unstable().dedup().collect()
    }
}
