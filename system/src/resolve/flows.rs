//! Follows values through junctions, folding units and gains into one connection for each target.

use std::collections::HashMap;

use fmi_sys::{BaseType, Causality, Variability, Variable};

use super::Resolver;
use super::edges::{Edge, End};
use super::start_values::{Assignment, StartValues};
use crate::units::{Linear, Unit};
use crate::value::is_driven_while_stepping;
use crate::{Connection, Diagnostic, Port, Term, limits};

#[derive(Clone, Copy)]
enum Origin {
    Port(Port),
    Binding(usize),
}

/// A value, and what has been done to it so far. A sum is several of these.
#[derive(Clone)]
struct Flow {
    origin: Origin,
    transformation: Linear,
    unit: Option<Unit>,
    /// The unit that it had before its first conversion.
    converted_from: Option<String>,
}

impl Flow {
    fn new(origin: Origin, unit: Option<Unit>) -> Self {
        Self {
            origin,
            transformation: Linear::IDENTITY,
            unit,
            converted_from: None,
        }
    }

    /// A value without a unit takes on `target`, and a target without one leaves the value's.
    fn convert(&mut self, target: Option<&Unit>) -> Result<(), String> {
        let Some(target) = target else {
            return Ok(());
        };
        if let Some(unit) = self.unit.replace(target.clone()) {
            let conversion = unit.conversion_to(target)?;
            if conversion != Linear::IDENTITY {
                self.transformation = self.transformation.then(conversion);
                self.converted_from.get_or_insert(unit.name);
            }
        }
        Ok(())
    }
}

impl Resolver<'_> {
    pub(super) fn connections(
        &mut self,
        edges: &[Edge],
        values: &mut StartValues,
    ) -> Vec<Connection> {
        let at_junctions = self.flows_at_junctions(edges, values);
        let mut connections = Vec::new();
        let mut terms = 0;
        for edge in edges {
            let End::Port(to) = edge.to else { continue };
            let flows = self.carry(edge, &at_junctions);
            terms += flows.len();
            if terms > limits::ITEMS {
                let problem = edge.draft.at.over_limit(limits::ITEMS, "connected signals");
                self.problems.push(problem);
                break;
            }
            match flows.first().map(|flow| (flow.origin, flow.transformation)) {
                Some((Origin::Binding(binding), transformation)) => {
                    let assignment = Assignment {
                        value: &self.draft.bindings[binding].value,
                        transformation,
                        binding: Some(binding),
                    };
                    self.assign(to, &assignment, values);
                }
                Some(_) => {
                    let connection = self.connection(edge, to, &flows);
                    connections.extend(self.problems.keep(connection));
                }
                None => {}
            }
        }
        connections
    }

    /// Visits each junction after its sources, without recursion: chains may be long.
    fn flows_at_junctions(&mut self, edges: &[Edge], values: &StartValues) -> Vec<Vec<Flow>> {
        let count = self.draft.junctions.len();
        let mut incoming = vec![Vec::new(); count];
        let mut followers = vec![Vec::new(); count];
        let mut waiting_for = vec![0; count];
        for edge in edges {
            let End::Junction(to) = edge.to else { continue };
            incoming[to].push(edge);
            if let End::Junction(from) = edge.from {
                followers[from].push(to);
                waiting_for[to] += 1;
            }
        }
        let mut flows = vec![Vec::new(); count];
        let mut ready: Vec<usize> = (0..count).filter(|&j| waiting_for[j] == 0).collect();
        while let Some(junction) = ready.pop() {
            let received = incoming[junction]
                .iter()
                .flat_map(|edge| self.carry(edge, &flows));
            flows[junction] = received.collect();
            if let Some(binding) = values.of_junctions[junction] {
                // A model's signal, or a binding of higher precedence, overrides this value.
                let yields = |flow: &Flow| matches!(flow.origin, Origin::Binding(b) if b < binding);
                if flows[junction].iter().all(yields) {
                    flows[junction] = self.bound_value(junction, binding).into_iter().collect();
                }
            }
            for &follower in &followers[junction] {
                waiting_for[follower] -= 1;
                if waiting_for[follower] == 0 {
                    ready.push(follower);
                }
            }
        }
        if let Some(junction) = waiting_for.iter().position(|&sources| sources > 0) {
            let name = &self.draft.junctions[junction].name;
            let message =
                format!("`{name}` is fed by a loop of connectors that has no model in it");
            self.problems.push(name.at.error(message));
        }
        flows
    }

    fn bound_value(&mut self, junction: usize, index: usize) -> Option<Flow> {
        let binding = &self.draft.bindings[index];
        let mut flow = Flow::new(Origin::Binding(index), binding.unit.clone());
        let converted = flow.convert(self.draft.junctions[junction].unit.as_ref());
        let refusal = |why| {
            binding
                .value
                .at
                .error(format!("cannot set `{}`: {why}", binding.name))
        };
        self.problems.keep(converted.map_err(refusal))?;
        flow.transformation = flow.transformation.then(binding.transformation);
        Some(flow)
    }

    /// What arrives at the end of `edge`.
    fn carry(&mut self, edge: &Edge, at_junctions: &[Vec<Flow>]) -> Vec<Flow> {
        let mut flows = match edge.from {
            End::Port(port) => vec![Flow::new(Origin::Port(port), self.unit(port))],
            End::Junction(junction) => at_junctions[junction].clone(),
        };
        let unit = match edge.to {
            End::Port(port) => self.unit(port),
            End::Junction(junction) => self.draft.junctions[junction].unit.clone(),
        };
        for (index, flow) in flows.iter_mut().enumerate() {
            if !edge.draft.convert_units {
                flow.unit = unit.clone();
            } else if let Err(reason) = flow.convert(unit.as_ref()) {
                let problem = self.refusal(edge, &reason);
                self.problems.push(match self.draft.unit_help {
                    "" => problem,
                    help => problem.help(help),
                });
            }
            flow.transformation = flow.transformation.then(Linear {
                factor: edge.draft.gain,
                // A sum gets its offset once.
                offset: if index == 0 { edge.draft.offset } else { 0.0 },
            });
        }
        flows
    }

    fn connection(&self, edge: &Edge, to: Port, flows: &[Flow]) -> Result<Connection, Diagnostic> {
        let target = self.variable(to);
        self.check_target(edge, target)?;
        let mut connection = Connection {
            to,
            terms: Vec::new(),
            messages: Vec::new(),
            offset: flows
                .iter()
                .fold(0.0, |sum, flow| sum + flow.transformation.offset),
            overwrite: target.causality != Causality::Input,
            conversion: flows.iter().find_map(|flow| {
                Some(format!(
                    "{} -> {}",
                    flow.converted_from.as_ref()?,
                    flow.unit.as_ref()?.name
                ))
            }),
        };
        for flow in flows {
            let Origin::Port(from) = flow.origin else {
                continue;
            };
            let is_copy = flows.len() == 1 && flow.transformation == Linear::IDENTITY;
            check_types(self.variable(from), target, is_copy)
                .map_err(|why| self.refusal(edge, &why))?;
            let factor = flow.transformation.factor;
            if !factor.is_finite() || !connection.offset.is_finite() {
                return Err(self.refusal(edge, "its factor or its offset is not finite"));
            }
            connection.terms.push(Term { from, factor });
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
        let is_toml = matches!(edge.draft.to, crate::Endpoint::Named(_));
        Err(match causality {
            Causality::Parameter => {
                let name = self.end_name(edge.to);
                let feature = format!("a connection from a model to a fixed parameter, `{name}`");
                edge.draft
                    .at
                    .unsupported(feature)
                    .help("give it a start value instead")
            }
            _ => {
                let reason = format!("the target is not an input (its causality is {causality})");
                self.refusal(edge, &reason).help(match is_toml {
                    true => {
                        "choose an input, or add `overwrite = true` to write to it all the same"
                    }
                    false => "connect an output to an input",
                })
            }
        })
    }

    fn refusal(&self, edge: &Edge, reason: &str) -> Diagnostic {
        let (from, to) = (self.end_name(edge.from), self.end_name(edge.to));
        edge.draft
            .at
            .error(format!("cannot connect `{from}` to `{to}`: {reason}"))
    }
}

fn check_types(source: &Variable, target: &Variable, is_copy: bool) -> Result<(), String> {
    let (from, to) = (source.kind.name(), target.kind.name());
    if source.base_type() != target.base_type() {
        return Err(format!(
            "the source is of type {from}, and the target of type {to}"
        ));
    }
    if target.base_type() != BaseType::Real && !is_copy {
        return Err(format!(
            "only Reals can be scaled, offset or added, and these are of type {to}"
        ));
    }
    let items = target.kind.items().iter();
    let numbers: HashMap<&str, i32> = items.map(|item| (item.name.as_str(), item.value)).collect();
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
