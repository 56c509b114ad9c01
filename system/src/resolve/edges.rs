//! Finds the ends of each connection, and which way it runs.

use std::collections::HashMap;

use fmi_sys::{Causality, Key};

use super::resolver::Resolver;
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
            if let End::Port(port) = from
                && self.variable(port).causality == Causality::Input
                && !draft.overwrite
            {
                let name = self.name(port);
                let message = format!("`{name}` is an input, so it cannot be a source");
                let help = match self.eagerness_to_send(to) {
                    1.. => "swap the two ends",
                    _ => "connect an output to an input",
                };
                self.problems.push(draft.at.error(message).help(help));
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
                edges.push(Edge { from, to, draft });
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

    fn target(&self, end: End) -> Option<Target> {
        match end {
            End::Port(port) if self.carries_events(port) => None,
            End::Port(port) => {
                let mut key = Key::of(self.variable(port));
                key.is_negated = false;
                Some(Target::Value(port.model, key))
            }
            End::Junction(j) => {
                (self.draft.junctions[j].kind != JunctionKind::Sum).then_some(Target::Junction(j))
            }
        }
    }
}
