//! Changes to variables at given times.

use fmi_sys::{BaseType, Value};
use serde::{Deserialize, Serialize};

use crate::port::Port;
use crate::system::System;

/// Times count from the start of the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// Of two events for one variable in one step, the later in this list counts.
    pub events: Vec<ScenarioEvent>,
    /// When every change is undone, unless an event is still to come.
    pub end: Option<f64>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioEvent {
    pub time: f64,
    pub port: Port,
    pub action: Action,
}

/// Each action takes the place of the variable's earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Override(Value),
    /// Is added to the value that the variable would have.
    Bias(f64),
    Reset,
}

pub(crate) fn can_be_biased(base: BaseType) -> bool {
    base.is_float() || base.range().is_some() && !base.is_wide() && base != BaseType::Clock
}

impl Scenario {
    /// Whether a scenario from another host holds what the reader ensures.
    pub fn fits(&self, system: &System) -> bool {
        self.events
            .iter()
            .all(|ScenarioEvent { port, action, .. }| {
                let model = system.models.get(port.model);
                let variable = model.and_then(|model| model.variables().get(port.variable));
                variable.is_some_and(|it| match action {
                    Action::Override(value) => value.bytes().is_some() == it.base_type().is_text(),
                    Action::Bias(_) => can_be_biased(it.base_type()),
                    Action::Reset => true,
                })
            })
    }
}
