//! Finds the ends of each connection, and which way it runs.

use std::collections::HashMap;

use fmi_sys::{Causality, Key};

use super::resolver::Resolver;
use crate::diagnostic::Diagnostic;
use crate::draft::{DraftConnection, Endpoint, JunctionKind};
use crate::port::Port;

#[derive(Clone, Copy)]
pub(super) enum End {
    Port(Port),
    Junction(usize),
}

pub(super) struct Edge<'a> {
    pub from: End,
    pub to: End,
    pub draft: &'a DraftConnection,
}

/// What can have only one source. Aliases are one target.
#[derive(PartialEq, Eq, Hash)]
enum Target {
    Value(usize, Key),
    Junction(usize),
}

impl<'a> Resolver<'a> {
    pub(super) fn edges(&mut self) -> Vec<Edge<'a>> {
        let mut edges = Vec::new();
        let mut sources: HashMap<Target, &DraftConnection> = HashMap::new();
        for draft in &self.draft.connections {
            let Some([mut from, mut to]) = self.ends(draft) else {
                continue;
            };
            if !draft.directed && self.eagerness_to_send(to) > self.eagerness_to_send(from) {
                (from, to) = (to, from);
            }
            let edge = Edge { from, to, draft };
            if let Err(problem) = self.check_source(&edge) {
                self.problems.push(problem);
            } else if let Some(first) = self.target(to).and_then(|t| sources.insert(t, draft)) {
                let problem = draft
                    .at
                    .error(format!("`{}` has two sources", self.end_name(to)));
                self.problems
                    .push(problem.help(match first.at.file_and_line() {
                        Some(place) => format!("remove this connection, or the one at {place}"),
                        None => "remove one of the connections".to_owned(),
                    }));
            } else {
                edges.push(edge);
            }
        }
        edges
    }

    pub(super) fn end_name(&self, end: End) -> String {
        match end {
            End::Port(port) => self.name(port),
            End::Junction(junction) => self.draft.junctions[junction].name.text.clone(),
        }
    }

    fn ends(&mut self, draft: &DraftConnection) -> Option<[End; 2]> {
        if let Some(ports) = self.whole_ports(draft) {
            return self.problems.keep(ports);
        }
        let (from, to) = (self.end(&draft.from), self.end(&draft.to));
        Some([from?, to?])
    }

    fn end(&mut self, endpoint: &Endpoint) -> Option<End> {
        let port = match endpoint {
            Endpoint::Named(name) => self.names.find(name),
            Endpoint::Variable(model, name) => self.names.find_in(*model, name),
            Endpoint::Junction(junction) | Endpoint::Element(junction, _) => {
                return Some(End::Junction(*junction));
            }
        };
        self.problems.keep(port).map(End::Port)
    }

    fn eagerness_to_send(&self, end: End) -> i8 {
        match end {
            End::Junction(_) => 0,
            End::Port(port) => match self.variable(port).causality {
                Causality::Input => -2,
                Causality::Parameter | Causality::StructuralParameter => -1,
                Causality::Local | Causality::Independent => 1,
                Causality::Output | Causality::CalculatedParameter => 2,
            },
        }
    }

    fn check_source(&self, edge: &Edge) -> Result<(), Diagnostic> {
        match edge.from {
            End::Port(port)
                if self.variable(port).causality == Causality::Input && !edge.draft.overwrite =>
            {
                let message = format!(
                    "`{}` is an input, so it cannot be a source",
                    self.name(port)
                );
                Err(edge
                    .draft
                    .at
                    .error(message)
                    .help(match self.eagerness_to_send(edge.to) {
                        1.. => "swap the two ends",
                        _ => "connect an output to an input",
                    }))
            }
            _ => Ok(()),
        }
    }

    fn target(&self, end: End) -> Option<Target> {
        match end {
            End::Port(port) if self.carries_events(port) => None,
            End::Port(port) => {
                let variable = self.variable(port);
                Some(Target::Value(
                    port.model,
                    Key {
                        is_negated: false,
                        ..Key::of(variable)
                    },
                ))
            }
            End::Junction(j) => {
                (self.draft.junctions[j].kind != JunctionKind::Sum).then_some(Target::Junction(j))
            }
        }
    }
}
