//! Proves that a system which was written in another format still means the same.

use fmi_sim::plan::dependencies::describe;
use fmi_sys::Value;
use fmi_system::{Connection, Model, System};

/// Conversions of units do not count, since their factors do.
pub fn has_connection(system: &System, wanted: &Connection) -> bool {
    let is_same = |it: &Connection| {
        let alike = || Connection {
            conversion: wanted.conversion.clone(),
            ..it.clone()
        };
        it.to == wanted.to && *wanted == alike()
    };
    system.connections.iter().any(is_same)
}

/// SSP sets an array whole, so a copy may also give elements the values that they have anyway.
fn changed_values(model: &Model) -> impl Iterator<Item = &(usize, Value)> {
    let values = model.start_values.iter();
    values.filter(|(index, value)| model.variables()[*index].start.as_ref() != Some(value))
}

/// Names the first thing in `original` that could make a result of `copy` differ.
pub fn first_loss(original: &System, copy: &System) -> Option<String> {
    let mut connections = original.connections.iter();
    let lost = connections.find(|it| !has_connection(copy, it));
    let mut models = original.models.iter().zip(&copy.models);
    let changed = models.find(|(a, b)| {
        (a.step_size, a.interface_type, a.time_scale)
            != (b.step_size, b.interface_type, b.time_scale)
            || changed_values(a).ne(changed_values(b))
    });
    let lost = lost.map(|it| format!("the connection {}", describe(original, it)));
    lost.or(changed.map(|(model, _)| format!("the settings of `{}`", model.name)))
        .or((original.tables.len() != copy.tables.len()).then(|| "a table as a component".into()))
}
