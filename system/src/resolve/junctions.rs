//! Follows values through the junctions, and notes what each junction stands for.

use super::edges::{Edge, End};
use super::flow::{Flow, Origin};
use super::resolver::Resolver;
use super::start_values::StartValues;
use crate::connector::{Connector, Target};
use crate::port::Port;
use crate::units::Linear;

impl Resolver<'_> {
    /// Visits each junction after its sources, without recursion: chains may be long.
    pub(super) fn flows_at_junctions(
        &mut self,
        edges: &[Edge],
        values: &StartValues,
    ) -> Vec<Vec<Flow>> {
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
            let unit = &self.draft.junctions[junction].unit;
            let received = incoming[junction].iter();
            let mut here: Vec<Flow> = received.flat_map(|edge| self.carry(edge, &flows)).collect();
            if incoming[junction].is_empty() {
                here.push(Flow::new(Origin::Junction(junction), None));
            }
            // A model's signal, or a binding of higher precedence, overrides a bound value.
            if let Some(index) = values.of_junctions[junction]
                && here.iter().all(|flow| match flow.origin {
                    Origin::Port(_) => false,
                    Origin::Binding(other) => other < index,
                    Origin::Junction(_) => true,
                })
            {
                here.retain(|flow| matches!(flow.origin, Origin::Junction(_)));
                here.push(self.bound_value(index));
            }
            here.iter_mut().for_each(|flow| flow.pass(unit.as_ref()));
            flows[junction] = here;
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

    /// What arrives at the end of `edge`: the terms of a sum, or a signal and a bound value.
    pub(super) fn carry(&self, edge: &Edge, at_junctions: &[Vec<Flow>]) -> Vec<Flow> {
        let mut flows = match edge.from {
            End::Port(port) => vec![Flow::new(Origin::Port(port), self.unit(port))],
            End::Junction(junction) => at_junctions[junction].clone(),
        };
        for (index, flow) in flows.iter_mut().enumerate() {
            if !edge.draft.convert_units {
                flow.drop_unit();
            }
            let is_later_term = index > 0 && matches!(flow.origin, Origin::Port(_));
            let factor = edge.draft.gain;
            let offset = if is_later_term {
                0.0
            } else {
                edge.draft.offset
            };
            flow.transform(Linear { factor, offset }, edge.draft.mapping.as_ref());
        }
        flows
    }

    /// The junctions as users see them. `fed` has the flows that reach variables from junctions.
    pub(super) fn connectors(
        &self,
        at_junctions: Vec<Vec<Flow>>,
        fed: Vec<Vec<Result<Target, String>>>,
    ) -> Vec<Connector> {
        let sources: Vec<_> = fed.iter().map(|targets| readable_source(targets)).collect();
        let junctions = self.draft.junctions.iter().zip(at_junctions).zip(fed);
        let connectors = junctions
            .enumerate()
            .map(|(index, ((junction, flows), targets))| {
                let mut flow = flows.into_iter().next();
                flow.iter_mut()
                    .for_each(|flow| flow.end(junction.unit.as_ref()));
                let fed_by = |end| Err(format!("it is fed by `{}`", self.end_name(end)));
                Connector {
                    name: junction.name.text.clone(),
                    targets: match flow.as_ref().map(|flow| flow.origin) {
                        Some(Origin::Port(port)) => fed_by(End::Port(port)),
                        Some(Origin::Junction(other)) if other != index => {
                            fed_by(End::Junction(other))
                        }
                        _ => targets.into_iter().collect(),
                    },
                    shown_by: shown_by(flow, &sources),
                }
            });
        connectors.collect()
    }
}

/// A variable from which the value of the junction that feeds `targets` can be worked out.
fn readable_source(targets: &[Result<Target, String>]) -> Option<(Port, Linear, Option<bool>)> {
    let readable = targets
        .iter()
        .flatten()
        .filter(|target| target.mappings.is_empty() && target.transformation.factor.is_normal());
    let best = readable.min_by_key(|target| target.transformation != Linear::IDENTITY)?;
    let is_relative = best.unit.as_ref().and_then(|unit| unit.is_relative);
    Some((best.port, best.transformation.inverse(), is_relative))
}

fn shown_by(
    flow: Option<Flow>,
    sources: &[Option<(Port, Linear, Option<bool>)>],
) -> Result<(Port, Linear), String> {
    let source = flow.as_ref().and_then(|flow| match flow.origin {
        Origin::Port(port) => Some((port, Linear::IDENTITY, None)),
        Origin::Junction(junction) => sources[junction],
        Origin::Binding(_) => None,
    });
    let (Some(flow), Some((port, back, is_relative))) = (flow, source) else {
        return Err("no variable of a model has its value".to_owned());
    };
    if !flow.mappings.is_empty() {
        return Err(
            "its value passes through a mapping; record the variable that it feeds".to_owned(),
        );
    }
    let linear = back.then(flow.whole(is_relative));
    flow.refusal.map_or(Ok((port, linear)), Err)
}
