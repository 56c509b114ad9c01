//! A model's ports and variables, as a block and its form show them.

use std::collections::HashMap;

use fmi_sys::{Causality, ModelDescription, Variable};
use fmi_system::{EventPort, can_have_start_value, is_driven_while_stepping};
use serde::Serialize;

use crate::summary::named_value;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelType {
    name: String,
    description: Option<String>,
    tool: Option<String>,
    fmi_version: String,
    /// `cs` and `me`, as far as it has them.
    interfaces: Vec<&'static str>,
    /// All that a system file can name: variables, and whole arrays, event ports and terminals.
    members: Vec<Member>,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    name: String,
    /// A variable's type, `Event` or `Terminal`.
    r#type: String,
    causality: &'static str,
    /// Whether a block shows it without being asked to.
    is_port: bool,
    is_target: bool,
    is_settable: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shape: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<String>,
}

impl Member {
    fn of(variable: &Variable) -> Member {
        // Exporters write the limits of a type where a variable has none of its own.
        let limit = |limit: Option<f64>| limit.filter(|it| it.abs() < 1e38);
        let items = variable.kind.items().iter();
        Member {
            name: variable.name.clone(),
            r#type: variable.type_name(),
            causality: variable.causality.into(),
            is_port: matches!(variable.causality, Causality::Input | Causality::Output),
            is_target: is_driven_while_stepping(variable),
            is_settable: can_have_start_value(variable),
            shape: Vec::new(),
            unit: variable.unit.clone(),
            description: variable.description.clone(),
            start: variable.start.as_ref().map(|it| named_value(variable, it)),
            min: limit(variable.min),
            max: limit(variable.max),
            items: items.map(|item| item.name.clone()).collect(),
        }
    }
}

impl ModelType {
    pub fn of(model: &ModelDescription) -> ModelType {
        let arrays = model.arrays.iter().filter(|it| !it.variables.is_empty());
        let arrays = HashMap::<_, _>::from_iter(arrays.map(|it| (it.variables.start, it)));
        let (mut members, mut array_end) = (Vec::new(), 0);
        for (index, variable) in model.variables.iter().enumerate() {
            let mut member = Member::of(variable);
            if let Some(array) = arrays.get(&index) {
                array_end = array.variables.end;
                members.push(Member {
                    name: array.name.clone(),
                    shape: array.shape.clone(),
                    is_settable: false,
                    ..member.clone()
                });
            }
            match EventPort::of(model, index) {
                Some(port) if port.events == index => {
                    (member.name, member.r#type) = (port.name.into(), "Event".into());
                    (member.is_settable, member.description) = (false, None);
                }
                Some(_) => (member.is_port, member.is_settable) = (false, false),
                None => member.is_port &= index >= array_end,
            }
            members.push(member);
        }
        members.extend(model.terminals.iter().map(|terminal| Member {
            name: terminal.name.clone(),
            r#type: "Terminal".into(),
            is_port: true,
            is_target: true,
            ..Member::default()
        }));
        let interfaces = [
            model.co_simulation.as_ref().map(|_| "cs"),
            model.model_exchange.as_ref().map(|_| "me"),
        ];
        ModelType {
            name: model.model_name.clone(),
            description: model.description.clone(),
            tool: model.generation_tool.clone(),
            fmi_version: model.fmi_version.clone(),
            interfaces: interfaces.into_iter().flatten().collect(),
            members,
        }
    }
}
