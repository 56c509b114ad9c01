//! Sketches a coupled model's parts, couplings and priorities.

use super::elements::{Coupled, Coupling, End, Part};
use super::node::Node;
use crate::read::{Ids, split_end};

pub fn sketch(model: &Node, ids: &mut Ids) -> Coupled {
    let (parts, select) = (model.get("models").entries(), model.get("select"));
    let mut priorities = select.texts();
    let unlisted = parts.iter().map(Node::name);
    let unlisted = Vec::from_iter(unlisted.filter(|name| !priorities.contains(name)));
    priorities.extend(unlisted);
    let couplings = model.get("couplings").items();
    Coupled {
        parts: parts.iter().map(|node| part(node, ids)).collect(),
        couplings: couplings.iter().map(|node| coupling(node, ids)).collect(),
        select: select.element(ids.next("PL"), format!("({})", priorities.join(", "))),
        priorities,
    }
}

fn part(node: &Node, ids: &mut Ids) -> Part {
    let model = node.main("model").text();
    let notation = match node.get("count").text().as_str() {
        "" => format!("{}:{model}", node.name()),
        count => format!("{}[{count}]:{model}", node.name()),
    };
    let instances = node.get("set").items();
    let settings = instances.iter().map(|set| set.pairs(" = ").join(", "));
    Part {
        element: node.element(ids.next("MO"), notation),
        model,
        settings: Vec::from_iter(settings).join("; "),
    }
}

fn coupling(node: &Node, ids: &mut Ids) -> Coupling {
    let text = node.text();
    let (from, to) = text.split_once("->").unwrap_or((&text, ""));
    let [from, to] = [from, to].map(str::trim).map(|text| {
        let (part, port) = split_end(text);
        End {
            text: text.into(),
            part: part.map(|(name, _)| name.trim().into()),
            port: port.trim().into(),
        }
    });
    Coupling {
        element: node.element(ids.next("CR"), format!("{} -> {}", from.text, to.text)),
        from,
        to,
    }
}
