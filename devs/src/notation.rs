//! The DEVS diagram's way of writing each element, shared by tables, diagrams and code comments.

use crate::language::{Library, Type, Variable};
use crate::model::{Atomic, Coupled, Design, Part, Phase, Transition, Trigger, text_of};

/// `in:Job`
pub fn typed(name: &str, ty: &Type, library: &Library) -> String {
    match ty {
        Type::Event => name.to_owned(),
        _ => format!("{name}:{}", library.type_name(ty)),
    }
}

/// `served:int = 0`
pub fn variable(variable: &Variable, library: &Library) -> String {
    let declared = typed(&variable.name, variable.ty(), library);
    match variable.value.text.as_str() {
        "" => declared,
        value => format!("{declared} = {value}"),
    }
}

/// `level' = inflow`, for each rate.
pub fn rates(model: &Atomic, phase: &Phase) -> Vec<String> {
    let variables = &model.interface.variables;
    (phase
        .rates
        .iter()
        .map(|(index, rate)| format!("{}' = {}", variables[*index].name, rate.text)))
    .collect()
}

/// `in?msg`, `when level >= 10`, or nothing for a timeout.
pub fn event(model: &Atomic, transition: &Transition) -> String {
    match &transition.trigger {
        Trigger::Input(port) => {
            let port = &model.interface.inputs[*port];
            format!(
                "{}?{}",
                port.name,
                if port.ty == Type::Event { "" } else { "msg" }
            )
        }
        Trigger::Timeout => String::new(),
        Trigger::When(when) => format!("when {}", when.text),
    }
}

/// `done!job`
pub fn outputs(model: &Atomic, transition: &Transition) -> String {
    let ports = &model.interface.outputs;
    let sends = transition
        .sends
        .iter()
        .map(|send| format!("{}!{}", ports[send.port].name, text_of(&send.message)));
    Vec::from_iter(sends).join(", ")
}

/// Those that it has of `@[guard]`, its event, its outputs and `/ {action}`.
pub fn transition(model: &Atomic, transition: &Transition) -> Vec<String> {
    let guard = transition
        .guard
        .as_ref()
        .map(|guard| format!("@[{}]", guard.text));
    let action = transition
        .action
        .as_ref()
        .map(|action| format!("/ {{{}}}", action.text));
    let parts = [
        guard,
        Some(event(model, transition)),
        Some(outputs(model, transition)),
        action,
    ];
    parts
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect()
}

/// `t:Teller`, or `t[3]:Teller` for an array.
pub fn part(design: &Design, part: &Part) -> String {
    let count = part
        .count
        .map_or(String::new(), |count| format!("[{count}]"));
    format!("{}{count}:{}", part.name, design.interface(part.model).name)
}

/// `(t, q)`
pub fn select(coupled: &Coupled) -> String {
    let names = coupled
        .select
        .iter()
        .map(|part| coupled.parts[*part].name.as_str());
    format!("({})", Vec::from_iter(names).join(", "))
}
