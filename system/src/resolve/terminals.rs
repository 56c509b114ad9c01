//! Connects the terminals of FMI 3.0, member by member.

use std::collections::HashMap;

use fmi_sys::{Causality, Terminal};

use crate::diagnostic::{Diagnostic, Text};
use crate::draft::{DraftConnection, Endpoint};
use crate::names::Names;

/// The connections of the members, if an end of `connection` is a terminal and no variable.
pub(super) fn members(
    connection: &DraftConnection,
    names: &Names,
) -> Option<Result<Vec<DraftConnection>, Diagnostic>> {
    let at = &connection.at;
    let ((first_model, first), (second_model, second)) =
        match [&connection.from, &connection.to].map(|end| terminal(end, names)) {
            [Some(first), Some(second)] => (first, second),
            [None, None] => return None,
            [Some((_, only)), None] | [None, Some((_, only))] => {
                let problem = at.error(format!(
                    "`{}` is a terminal, and the other end is not",
                    only.name
                ));
                return Some(Err(problem.help(
                    "connect it to another model's terminal, or connect its variables",
                )));
            }
        };
    let refusal = |reason: String| {
        at.error(format!(
            "cannot connect the terminals `{}` and `{}`: {reason}",
            first.name, second.name
        ))
    };
    let is_signal = |model, name: &str| {
        let variable = names.description(model).and_then(|description| {
            let first = description.find_array(name).map(|it| it.variables.start);
            description
                .variables
                .get(first.or_else(|| description.find(name))?)
        });
        variable.is_none_or(|it| matches!(it.causality, Causality::Input | Causality::Output))
    };
    Some(pairs(first, second).map_err(refusal).map(|pairs| {
        // Parameters may be members too, but carry nothing from step to step.
        let signals = pairs
            .into_iter()
            .filter(|(a, b)| is_signal(first_model, a) || is_signal(second_model, b));
        let end = |model, name| Endpoint::Variable(model, Text::new(name, at.clone()));
        let connections = signals.map(|(a, b)| DraftConnection {
            from: end(first_model, a),
            to: end(second_model, b),
            directed: false,
            ..connection.clone()
        });
        connections.collect()
    }))
}

fn terminal<'a>(end: &Endpoint, names: &Names<'a>) -> Option<(usize, &'a Terminal)> {
    let find = |(model, name): (usize, &str)| {
        let description = names.description(model)?;
        let terminal = description.terminals.iter().find(|it| it.name == name)?;
        description
            .find(name)
            .is_none()
            .then_some((model, terminal))
    };
    match end {
        Endpoint::Named(name) => names.splits(&name.text).find_map(find),
        Endpoint::Variable(model, name) => find((*model, &name.text)),
        _ => None,
    }
}

/// The names of the variables that the terminals' matching rule pairs.
fn pairs<'a>(first: &'a Terminal, second: &'a Terminal) -> Result<Vec<(&'a str, &'a str)>, String> {
    let rule = first.matching_rule.as_str();
    if rule != second.matching_rule {
        return Err(format!(
            "their matching rules are `{rule}` and `{}`",
            second.matching_rule
        ));
    }
    let (ours, theirs) = (first.members.iter(), second.members.iter());
    let (own, other) = (first.members.len(), second.members.len());
    let pairs = match rule {
        "plug" | "bus" => {
            let by_name: HashMap<_, _> = theirs.map(|it| (&it.0, &*it.1)).collect();
            Vec::from_iter(ours.filter_map(|it| Some((&*it.1, *by_name.get(&it.0)?))))
        }
        "sequence" => ours.zip(theirs).map(|(a, b)| (&*a.1, &*b.1)).collect(),
        _ => {
            return Err(format!(
                "the matching rule `{rule}` is not one of plug, bus, sequence"
            ));
        }
    };
    match pairs.len() {
        0 => Err("they have no member in common".to_owned()),
        common if rule != "bus" && common < own.max(other) => Err(format!(
            "they have {own} and {other} members, of which only {common} match"
        )),
        _ => Ok(pairs),
    }
}
