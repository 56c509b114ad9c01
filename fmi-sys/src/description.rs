//! What `modelDescription.xml` says about a model.

use crate::{DescriptionError, Variable};
use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

/// The `CoSimulation` element.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoSimulation {
    /// The name of the shared library, without `.so`.
    pub model_identifier: String,
    pub can_vary_step: bool,
    pub once_per_process: bool,
    pub needs_execution_tool: bool,
}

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

/// An FMI 2.0 model description.
#[derive(Clone, Debug, Default)]
pub struct ModelDescription {
    pub fmi_version: String,
    pub model_name: String,
    pub guid: String,
    pub generation_tool: Option<String>,
    pub description: Option<String>,
    pub co_simulation: Option<CoSimulation>,
    pub model_exchange: bool,
    pub default_experiment: DefaultExperiment,
    pub log_categories: Vec<String>,
    pub variables: Vec<Variable>,
    /// Every defined unit, with its meaning in SI terms where the model gives one.
    pub units: BTreeMap<String, Option<BaseUnit>>,
    by_name: OnceLock<HashMap<String, usize>>,
}

impl ModelDescription {
    /// Reads the bytes of a `modelDescription.xml`, ignoring what is unknown or harmless.
    pub fn parse(xml: &[u8]) -> Result<ModelDescription, DescriptionError> {
        crate::parse::description(xml)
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
            co_simulation: Some(CoSimulation {
                model_identifier: model_name.into(),
                can_vary_step: true,
                ..CoSimulation::default()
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
        let derivatives = self.variables.iter();
        let mut states: Vec<usize> = derivatives.filter_map(|v| v.derivative_of).collect();
        states.sort_unstable();
        states.dedup();
        states
    }
}
