//! What the nodes of a ring know of each other's FMUs, which only their own hosts have.

use std::sync::Arc;

use fmi_sys::{
    BaseType, Capabilities, Causality, Fmu, Initial, Kind, ModelDescription, Variability, Variable,
};
use fmi_system::is_driven_while_stepping;
use serde::{Deserialize, Serialize};

use crate::ring::Rank;

#[derive(Clone, Serialize, Deserialize)]
struct Signal {
    name: String,
    reference: u32,
    base: BaseType,
    unit: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    send: Signal,
    receive: Signal,
    receives_as_input: bool,
    has_feedthrough: bool,
    /// Whether what it sends can be read in initialization.
    sends_output: bool,
    can_vary_step: bool,
    /// Start time, stop time and step.
    defaults: [Option<f64>; 3],
}

impl Profile {
    pub fn of(Rank { fmu, send, receive }: &Rank) -> Profile {
        let ModelDescription {
            variables,
            default_experiment: defaults,
            ..
        } = &fmu.description;
        let signal = |variable: &Variable| Signal {
            name: variable.name.clone(),
            reference: variable.reference,
            base: variable.base_type(),
            unit: variable.unit.clone(),
        };
        Profile {
            send: signal(&variables[*send]),
            receive: signal(&variables[*receive]),
            receives_as_input: is_driven_while_stepping(&variables[*receive]),
            has_feedthrough: variables[*send]
                .initial_dependencies
                .as_ref()
                .is_none_or(|inputs| inputs.contains(receive)),
            sends_output: variables[*send].causality == Causality::Output
                || fmu.description.states().contains(send),
            can_vary_step: fmu.can_vary_step(),
            defaults: [defaults.start_time, defaults.stop_time, defaults.step_size],
        }
    }

    /// Another DDS program sends and receives one real, and takes steps of one size.
    pub fn of_guest() -> Profile {
        let signal = Signal {
            name: "value".into(),
            reference: 0,
            base: BaseType::Real,
            unit: None,
        };
        Profile {
            send: signal.clone(),
            receive: signal,
            receives_as_input: false,
            has_feedthrough: false,
            sends_output: true,
            can_vary_step: false,
            defaults: [None; 3],
        }
    }

    pub fn stand_in(&self) -> Rank {
        let variable = |signal: &Signal, causality| {
            let (kind, variability) = match signal.base {
                BaseType::Real | BaseType::Float32 => (Kind::Real, Variability::Continuous),
                BaseType::Boolean => (Kind::Boolean, Variability::Discrete),
                _ => (Kind::Integer, Variability::Discrete),
            };
            Variable {
                name: signal.name.clone(),
                reference: signal.reference,
                start: Some(kind.base_type().of_word(0.0)),
                variability,
                kind,
                causality,
                initial: Some(Initial::Exact),
                unit: signal.unit.clone(),
                initial_dependencies: (!self.has_feedthrough).then(Vec::new),
                ..Variable::default()
            }
        };
        let mut variables = vec![variable(&self.receive, Causality::Local)];
        if self.receives_as_input {
            variables[0].causality = Causality::Input;
        }
        variables.extend(
            (self.send.name != self.receive.name).then(|| variable(&self.send, Causality::Output)),
        );
        let send = variables.len() - 1;
        match variables[send].causality {
            Causality::Input => {}
            _ if self.sends_output => variables[send].causality = Causality::Output,
            _ => (variables[send].causality, variables[send].start) = (Causality::Local, None),
        }
        let mut description = ModelDescription::from_variables("another node", variables);
        description.co_simulation = Some(Capabilities {
            can_vary_step: self.can_vary_step,
            ..Capabilities::default()
        });
        let defaults = &mut description.default_experiment;
        [defaults.start_time, defaults.stop_time, defaults.step_size] = self.defaults;
        Rank {
            fmu: Arc::new(Fmu::stand_in(description)),
            send,
            receive: 0,
        }
    }
}
