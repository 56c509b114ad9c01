//! The event ports of DEVS models, as their FMUs show them.
//!
//! A port `out` has the variables `out.count`, `out.time` if it is an output, and `out.msg` or its
//! fields. The String `events(out)` carries all the events of a step, with their times.

use std::ops::Range;

use fmi_sys::{BaseType, ModelDescription, Variable};

/// Where one field of a delivered message comes from.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum MessageField {
    /// `factor * value + offset`. Position 0 is the event's time, and the sender's fields follow.
    Sent {
        position: usize,
        factor: f64,
        offset: f64,
    },
    /// The field's own FMI input, which something other than the sender feeds.
    Input,
}

/// One event port, as indices of variables.
#[derive(Clone, Debug, PartialEq)]
pub struct EventPort<'a> {
    pub name: &'a str,
    pub events: usize,
    pub count: usize,
    pub fields: Range<usize>,
}

impl<'a> EventPort<'a> {
    pub fn named(description: &'a ModelDescription, name: &str) -> Option<Self> {
        let events = description.find(&format!("events({name})"))?;
        let name = port_carried_by(&description.variables[events])?;
        let count = description.find(&format!("{name}.count"))?;
        let has_time = description.find(&format!("{name}.time")) == Some(count + 1);
        let first = count + 1 + usize::from(has_time);
        let message = format!("{name}.msg");
        let is_field = |variable: &&Variable| {
            let rest = variable.name.strip_prefix(&message);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let width = description.variables[first..].iter().take_while(is_field);
        Some(Self {
            name,
            events,
            count,
            fields: first..first + width.count(),
        })
    }

    /// The port that a variable belongs to.
    pub fn of(description: &'a ModelDescription, variable: usize) -> Option<Self> {
        let own = &description.variables[variable];
        let name = port_carried_by(own).or_else(|| Some(own.name.split_once('.')?.0))?;
        let port = Self::named(description, name)?;
        let is_part = variable == port.events || (port.count..port.fields.end).contains(&variable);
        is_part.then_some(port)
    }

    /// Whether this variable is the text of some port's events.
    pub fn is_carrier(description: &ModelDescription, variable: usize) -> bool {
        let name = port_carried_by(&description.variables[variable]);
        name.is_some_and(|name| EventPort::named(description, name).is_some())
    }
}

fn port_carried_by(variable: &Variable) -> Option<&str> {
    let name = variable.name.strip_prefix("events(")?.strip_suffix(')')?;
    (variable.base_type() == BaseType::String).then_some(name)
}
