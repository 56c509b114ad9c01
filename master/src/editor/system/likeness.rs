//! Proves that a system which was written in another format still means the same.

use fmi_sim::plan::dependencies::describe;
use fmi_system::{Connection, System};

/// Conversions of units do not count, since their factors do.
pub fn has_connection(system: &System, wanted: &Connection) -> bool {
    let is_same = |it: &Connection| {
        let conversion = wanted.conversion.clone();
        it.to == wanted.to
            && *wanted
                == Connection {
                    conversion,
                    ..it.clone()
                }
    };
    system.connections.iter().any(is_same)
}

/// Names the first thing in `original` that could make a result of `copy` differ.
pub fn first_loss(original: &System, copy: &System) -> Option<String> {
    let mut connections = original.connections.iter();
    let lost = connections.find(|it| !has_connection(copy, it));
    let mut models = original.models.iter().zip(&copy.models);
    let changed = models.find(|(a, b)| {
        (&a.start_values, a.step_size, a.interface_type, a.time_scale)
            != (&b.start_values, b.step_size, b.interface_type, b.time_scale)
    });
    let lost = lost.map(|it| format!("the connection {}", describe(original, it)));
    lost.or(changed.map(|(model, _)| format!("the settings of `{}`", model.name)))
        .or((original.tables.len() != copy.tables.len()).then(|| "a table as a component".into()))
}
