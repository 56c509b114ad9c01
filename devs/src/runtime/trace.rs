//! The lines that `devs.trace` logs: `trace TIME MODEL ID`, and what was sent or received.

use super::context::Context;
use super::model::{Outbox, Port, Scalar, Value};
use super::network::Member;
use crate::kit::prelude::*;

/// Receives the lines of the event trace.
pub type Trace<'a> = Option<&'a dyn Fn(&str)>;

#[cold]
pub fn internal(log: &dyn Fn(&str), member: &Member, cx: &Context, outbox: &Outbox) {
    let mut line = format!("trace {} {} {}", cx.now, member.name, cx.fired.get());
    for (port, values) in &outbox.sent {
        let port = &member.component.model.outputs[*port];
        line += &event(port, '!', &outbox.values[values.clone()]);
    }
    log(&line);
}

/// An input that no transition took has the ID of the phase that dropped it.
#[cold]
pub fn external(
    log: &dyn Fn(&str),
    member: &Member,
    cx: &Context,
    (port, message): (usize, &[Value]),
    is_dropped: bool,
) {
    let (id, fate) = match is_dropped {
        true => (cx.element.get(), " dropped"),
        false => (cx.fired.get(), ""),
    };
    let event = event(&member.component.model.inputs[port], '?', message);
    log(&format!(
        "trace {} {} {id}{event}{fate}",
        cx.now, member.name
    ));
}

/// ` out!Job { id: 3 }`, in the notation of the diagrams.
fn event(port: &Port, direction: char, message: &[Value]) -> String {
    let shown = |(&(field, scalar), &value): (&(&str, Scalar), &Value)| {
        let value = match (scalar, value) {
            (Scalar::Enum(variants), _) => variants[value.int() as usize - 1].to_owned(),
            (_, Value::Bool(flag)) => flag.to_string(),
            (_, Value::Int(number)) => number.to_string(),
            (_, Value::Real(number)) => format!("{number:?}"),
        };
        match port.message {
            Some(_) => format!("{field}: {value}"),
            None => value,
        }
    };
    let values = Vec::from_iter(port.scalars.iter().zip(message).map(shown)).join(", ");
    match port.message {
        Some(message) => format!(" {}{direction}{message} {{ {values} }}", port.name),
        None => format!(" {}{direction}{values}", port.name),
    }
}
