//! Sketches an atomic model's phases and transitions.

use std::collections::HashSet;

use super::elements::{Advance, Atomic, Phase, Transition};
use super::interface::port_type;
use super::node::Node;
use crate::language::Library;
use crate::read::Ids;

pub fn sketch(model: &Node, ids: &mut Ids, library: &Library) -> Atomic {
    let mut inputs = model.get("inputs").entries();
    inputs.retain(|port| port_type(port, library) != "event");
    let with_message = HashSet::from_iter(inputs.iter().map(Node::name));
    let phases = model.get("phases").entries();
    let phases = phases.iter().map(|node| phase(node, ids)).collect();
    let mut transitions = Vec::new();
    for (key, kind) in [("external", "TX"), ("internal", "TY")] {
        let sketch = |node| transition(node, ids.next(kind), key == "external", &with_message);
        transitions.extend(model.get(key).items().iter().map(sketch));
    }
    Atomic {
        initial: model.get("initial").text(),
        phases,
        transitions,
    }
}

fn phase(node: &Node, ids: &mut Ids) -> Phase {
    let mut entries = node.get("advance").items();
    let waits = entries.is_empty();
    entries.extend(waits.then(|| node.get("advance")));
    let advance = |entry: &Node| {
        let guard = entry.get("guard").text();
        let time = match waits {
            true => "inf".into(),
            false => entry.main("time").text(),
        };
        Advance {
            element: entry.element(ids.next("TA"), format!("@[{guard}] {time}")),
            guard,
            time,
        }
    };
    Phase {
        advances: entries.iter().map(advance).collect(),
        element: node.element(ids.next("SP"), node.name()),
        invariant: node.get("invariant").text(),
        rates: node.get("rates").pairs("' = "),
        ignored: node.get("ignore").texts(),
    }
}

fn transition(
    node: &Node,
    id: String,
    external: bool,
    with_message: &HashSet<String>,
) -> Transition {
    let [from, to, on, when, guard, action] =
        ["from", "to", "on", "when", "guard", "do"].map(|key| node.get(key).text());
    let around = |before: &str, text: &str, after: &str| match text {
        "" => String::new(),
        text => format!("{before}{text}{after}"),
    };
    let event = match external {
        true if with_message.contains(&on) => format!("{on}?msg"),
        true => format!("{on}?"),
        false => around("when ", &when, ""),
    };
    let outputs = node.get("send").pairs("!").join(", ");
    let mut notation = vec![
        around("@[", &guard, "]"),
        event.clone(),
        outputs.clone(),
        around("/ {", &action, "}"),
    ];
    notation.retain(|part| !part.is_empty());
    Transition {
        element: node.element(id, notation.join(" ")),
        external,
        from,
        to,
        event,
        guard,
        outputs,
        action,
    }
}
