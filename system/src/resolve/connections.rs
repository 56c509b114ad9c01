//! Folds the units and gains on the way to each target into one connection.

use std::collections::{BTreeSet, HashMap};

use fmi_sys::{BaseType, Causality, Item, Kind, Variability, Variable};
use itertools::Itertools;

use super::edges::{Edge, End};
use super::flow::{Flow, Origin};
use super::resolver::Resolver;
use super::start_values::StartValues;
use crate::connector::{Connector, Target};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::literal::Literal;
use crate::port::Port;
use crate::system::{Connection, Term};
use crate::units::{Linear, Unit};
use crate::value::is_driven_while_stepping;

impl Resolver<'_> {
    /// The connections between models, and what each junction stands for.
    pub(super) fn connections(
        &mut self,
        edges: &[Edge],
        values: &mut StartValues,
    ) -> (Vec<Connection>, Vec<Connector>) {
        let at_junctions = self.flows_at_junctions(edges, values);
        let mut fed = vec![Vec::new(); at_junctions.len()];
        let mut connections = Vec::new();
        let mut count = 0;
        for edge in edges {
            let End::Port(to) = edge.to else { continue };
            let (unit, mut terms) = (self.unit(to), Vec::new());
            for mut flow in self.carry(edge, &at_junctions) {
                flow.end(unit.as_ref());
                self.warnings.append(&mut flow.warnings);
                count += 1;
                match flow.origin {
                    Origin::Port(from) => terms.push((from, flow)),
                    Origin::Binding(index) => self.assign_bound(to, index, flow, values),
                    Origin::Junction(junction) => {
                        fed[junction].push(flow.target(to, unit.as_ref()))
                    }
                }
            }
            if count > limits::ITEMS {
                let problem = edge.draft.at.over_limit(limits::ITEMS, "connected signals");
                self.problems.push(problem);
                break;
            }
            if !terms.is_empty() {
                let connection = self.connection(edge, to, &terms, unit.as_ref());
                connections.extend(self.problems.keep(connection));
            }
        }
        (connections, self.connectors(at_junctions, fed))
    }

    fn connection(
        &self,
        edge: &Edge,
        to: Port,
        terms: &[(Port, Flow)],
        unit: Option<&Unit>,
    ) -> Result<Connection, Diagnostic> {
        let target = self.variable(to);
        self.check_target(edge, target)?;
        let flows = || terms.iter().map(|(_, flow)| flow);
        let unit_offset = unit_offset(terms, unit).map_err(|reason| {
            let problem = self.refusal(edge, &reason);
            match self.draft.unit_help {
                "" => problem,
                help => problem.help(help),
            }
        })?;
        let conversion = flows().find_map(|flow| flow.conversion.as_ref());
        let mut connection = Connection {
            to,
            terms: Vec::new(),
            offset: flows().fold(unit_offset, |sum, flow| sum + flow.done.offset),
            mapping: Vec::new(),
            messages: Vec::new(),
            overwrite: target.causality != Causality::Input,
            conversion: conversion.map(|(from, to)| format!("{from} -> {to}")),
        };
        for (from, flow) in terms {
            let (source, factor) = (self.variable(*from), flow.done.factor);
            let is_copy = terms.len() == 1 && factor == 1.0 && connection.offset == 0.0;
            let refusal = |reason: String| self.refusal(edge, &reason);
            check_types(source, target, is_copy).map_err(refusal)?;
            connection.mapping = mapping(source, flow, to, target).map_err(refusal)?;
            if !factor.is_finite() || !connection.offset.is_finite() {
                return Err(self.refusal(edge, "its factor or its offset is not finite"));
            }
            connection.terms.push(Term {
                from: *from,
                factor,
            });
        }
        Ok(connection)
    }

    fn check_target(&self, edge: &Edge, target: &Variable) -> Result<(), Diagnostic> {
        if target.variability == Variability::Constant || target.causality == Causality::Independent
        {
            return Err(self.refusal(edge, "the target can never be set"));
        }
        if edge.draft.overwrite && target.variability == Variability::Fixed {
            return Err(self.refusal(edge, "the target is fixed once initialization has ended"));
        }
        if is_driven_while_stepping(target) || edge.draft.overwrite {
            return Ok(());
        }
        let causality = target.causality;
        if causality == Causality::Parameter {
            let name = self.end_name(edge.to);
            let feature = format!("a connection from a model to a fixed parameter, `{name}`");
            let problem = edge.draft.at.unsupported(feature);
            return Err(problem.help("give it a start value instead"));
        }
        let is_toml = matches!(edge.draft.to, crate::draft::Endpoint::Named(_));
        let reason = format!("the target is not an input (its causality is {causality})");
        Err(self.refusal(edge, &reason).help(match is_toml {
            true => "choose an input, or add `overwrite = true` to write to it all the same",
            false => "connect an output to an input",
        }))
    }

    fn refusal(&self, edge: &Edge, reason: &str) -> Diagnostic {
        let (from, to) = (self.end_name(edge.from), self.end_name(edge.to));
        edge.draft
            .at
            .error(format!("cannot connect `{from}` to `{to}`: {reason}"))
    }
}

/// What the units' offsets add to the sum of `terms`. Temperatures in one unit are added first, and
/// their sum is converted, so the offset counts once.
fn unit_offset(terms: &[(Port, Flow)], target: Option<&Unit>) -> Result<f64, String> {
    let flows = || terms.iter().map(|(_, flow)| flow);
    if let Some(reason) = flows().find_map(|flow| flow.refusal.clone()) {
        return Err(reason);
    }
    let is_relative = target.and_then(|unit| unit.is_relative);
    let absolute = || flows().filter(|flow| flow.is_relative == Some(false));
    let kinds = match is_relative {
        Some(true) if absolute().next().is_some() => ["an absolute", "a relative"],
        Some(false) if flows().all(|flow| flow.is_relative == Some(true)) => {
            ["a relative", "an absolute"]
        }
        Some(true) => return Ok(0.0),
        _ => {
            let counted = flows().filter(|flow| match flow.is_relative {
                Some(is_relative) => !is_relative,
                None => flow.unit_offset != 0.0,
            });
            let mut offsets = counted.map(|flow| flow.unit_offset);
            return match offsets.all_equal_value() {
                Ok(offset) => Ok(offset),
                Err(None) => Ok(0.0),
                Err(_) => {
                    Err("it adds absolute quantities whose units have different zeros".into())
                }
            };
        }
    };
    let [from, to] = kinds;
    Err(format!(
        "the source is {from} quantity, and the target {to} one (see relativeQuantity in their FMUs)"
    ))
}

/// A type connects to one that holds all its values: a Boolean as 0 and 1.
fn check_types(source: &Variable, target: &Variable, is_copy: bool) -> Result<(), String> {
    let (from, to) = (source.type_name(), target.type_name());
    let (given, taken) = (source.base_type(), target.base_type());
    let widens = match (given.range(), taken.range()) {
        _ if given == taken => true,
        // The words of 64-bit integers are of another form than all others.
        _ if given.is_text() || given.is_wide() || taken.is_wide() => false,
        _ if taken.is_float() => true,
        (Some(given), Some(taken)) => taken.0 <= given.0 && given.1 <= taken.1,
        (_, whole) => given == BaseType::Boolean && whole.is_some() && target.kind == Kind::Integer,
    };
    if !widens {
        return Err(format!(
            "the source is of type {from}, and the target of type {to}"
        ));
    }
    if !taken.is_float() && !is_copy {
        return Err(format!(
            "only Reals can be scaled, offset or added, and the target is of type {to}"
        ));
    }
    Ok(())
}

/// The values that the flow's mappings replace, each with its replacement.
fn mapping(
    source: &Variable,
    flow: &Flow,
    to: Port,
    target: &Variable,
) -> Result<Vec<(i64, i64)>, String> {
    if flow.mappings.is_empty() {
        return check_items(source, target).map(|()| Vec::new());
    }
    if flow.done != Linear::IDENTITY {
        return Err("a signal cannot be both mapped and scaled".to_owned());
    }
    let bare = |number: i64| (number, Literal::from(number.to_string()));
    let values: Vec<(i64, Literal)> = match &source.kind {
        Kind::Boolean => vec![bare(0), bare(1)],
        Kind::Enumeration(enumeration) => {
            let named = |item: &Item| {
                let number = i64::from(item.value);
                (number, Literal::name((&item.name).into(), Some(number)))
            };
            enumeration.items.iter().map(named).collect()
        }
        Kind::Integer
            if !source.base_type().is_wide()
                && flow.mappings.iter().all(|mapping| !mapping.by_name) =>
        {
            let entries = flow.mappings.iter().flat_map(|mapping| &mapping.entries);
            let numbers = entries.filter_map(|(source, _)| source.text.trim().parse().ok());
            BTreeSet::from_iter(numbers).into_iter().map(bare).collect()
        }
        _ => {
            return Err(format!(
                "this mapping is not for the type {}",
                source.type_name()
            ));
        }
    };
    let way = Target {
        mappings: flow.mappings.clone(),
        ..Target::direct(to, None)
    };
    let mut replaced = Vec::new();
    for (number, value) in values {
        let new = way
            .value(target, &value)?
            .number()
            .map_or(number, |new| new as i64);
        replaced.extend((new != number).then_some((number, new)));
    }
    replaced.sort_unstable();
    Ok(replaced)
}

/// Enumerations travel as numbers, so an item must not have two.
fn check_items(source: &Variable, target: &Variable) -> Result<(), String> {
    let items = target.kind.items().iter();
    let numbers: HashMap<&str, _> = items.map(|item| (item.name.as_str(), item.value)).collect();
    for item in source.kind.items() {
        if let Some(number) = numbers
            .get(item.name.as_str())
            .filter(|&&n| n != item.value)
        {
            let (name, value) = (&item.name, item.value);
            return Err(format!(
                "the item `{name}` is {value} in the source, but {number} in the target"
            ));
        }
    }
    Ok(())
}
