//! Connections between event ports, whether they name whole ports or their counts and fields.

use std::collections::{BTreeSet, HashMap, HashSet};

use fmi_sys::{Causality, Kind, Variable};

use super::edges::{Edge, End};
use super::resolver::Resolver;
use crate::diagnostic::{Diagnostic, Location};
use crate::draft::{DraftConnection, Endpoint};
use crate::events::{EventPort, MessageField};
use crate::port::Port;
use crate::system::{Connection, Term};

/// One sender of an event port.
struct Route {
    from: Port,
    to: Port,
    fields: Vec<MessageField>,
}

impl<'a> Resolver<'a> {
    /// The ends of a connection that names whole ports. A name may be both a port's and a
    /// variable's, and then the other end says which is meant.
    pub(super) fn whole_ports(
        &self,
        draft: &DraftConnection,
    ) -> Option<Result<[End; 2], Diagnostic>> {
        let ends = [&draft.from, &draft.to];
        let is_variable = ends.map(|end| self.lookup(end, str::to_owned).is_some());
        if is_variable == [true; 2] {
            return None;
        }
        let ports = ends.map(|end| match end {
            Endpoint::Junction(junction) => Some(End::Junction(*junction)),
            _ => self
                .lookup(end, |port| format!("events({port})"))
                .map(End::Port),
        });
        let lone =
            (0..2).find(|&at| !is_variable[at] && matches!(ports[at], Some(End::Port(_))))?;
        if let [Some(from), Some(to)] = ports {
            return Some(Ok([from, to]));
        }
        let [port, other] = [lone, 1 - lone].map(|at| match ends[at] {
            Endpoint::Named(name) | Endpoint::Variable(_, name) => name.text.as_str(),
            Endpoint::Junction(_) | Endpoint::Element(..) => "",
        });
        let problem = draft
            .at
            .error(format!("`{port}` is an event port, and `{other}` is not"));
        Some(Err(problem.help(format!(
            "connect it to another event port, or connect the number of its events, `{port}.count`"
        ))))
    }

    /// The variable whose name is the end's, with its last part passed through `rename`.
    fn lookup(&self, end: &Endpoint, rename: impl Fn(&str) -> String) -> Option<Port> {
        match end {
            Endpoint::Named(name) => {
                let last = name.text.rfind('.').map_or(0, |dot| dot + 1);
                let renamed = name.text[..last].to_owned() + &rename(&name.text[last..]);
                self.names.matches(&renamed).next()
            }
            Endpoint::Variable(model, name) => self.names.port(*model, &rename(&name.text)),
            Endpoint::Junction(_) | Endpoint::Element(..) => None,
        }
    }

    /// Whether the variable takes an event port's events, and so may have several sources.
    pub(super) fn carries_events(&self, port: Port) -> bool {
        let description = self.names.description(port.model);
        description.is_some_and(|description| EventPort::is_carrier(description, port.variable))
    }

    fn event_port(&self, port: Port, causality: Causality) -> Option<EventPort<'a>> {
        let found = EventPort::of(self.names.description(port.model)?, port.variable);
        found.filter(|_| self.variable(port).causality == causality)
    }

    /// Replaces the connections between event ports by one for each receiving port, with a term
    /// for each of its senders.
    pub(super) fn join_events(&mut self, edges: &[Edge], all: Vec<Connection>) -> Vec<Connection> {
        self.warn_of_bare_counts(&all);
        let is_received = |c: &Connection| self.event_port(c.to, Causality::Input).is_some();
        let (received, mut joined): (Vec<_>, Vec<_>) = all.into_iter().partition(is_received);
        if received.is_empty() {
            return joined;
        }
        let place = |edge: &Edge<'_>| match edge.to {
            End::Port(port) => Some((port, edge.draft.at.clone())),
            End::Junction(_) => None,
        };
        let places: HashMap<Port, Location> = edges.iter().filter_map(place).collect();
        let feeding: HashMap<Port, &Connection> = received.iter().map(|c| (c.to, c)).collect();
        let (mut routes, mut absorbed, mut plain) = (Vec::new(), HashSet::new(), Vec::new());
        for connection in &received {
            match self.route(connection, &feeding, &mut absorbed) {
                Ok(Some(route)) => routes.push((route, connection.to)),
                Ok(None) => plain.push(connection),
                Err(problem) => self.problems.push(Diagnostic {
                    at: places[&connection.to].clone(),
                    ..problem
                }),
            }
        }
        plain.retain(|connection| !absorbed.contains(&connection.to));
        let (mut taken, mut known) = (HashSet::new(), HashSet::new());
        let mut doubled =
            Vec::from_iter(plain.iter().map(|c| c.to).filter(|to| !taken.insert(*to)));
        joined.extend(plain.into_iter().cloned());
        let mut position = HashMap::new();
        for (Route { from, to, fields }, written) in routes {
            if taken.contains(&to) || !known.insert((from, to)) {
                doubled.push(written);
            }
            let at = *position.entry(to).or_insert_with(|| {
                joined.push(Connection {
                    to,
                    terms: Vec::new(),
                    messages: Vec::new(),
                    ..feeding[&written].clone()
                });
                joined.len() - 1
            });
            joined[at].terms.push(Term { from, factor: 1.0 });
            joined[at].messages.push(fields);
        }
        for to in doubled {
            let problem = places[&to].error(format!("`{}` is connected twice", self.name(to)));
            let help = "only different event ports may share a receiver; remove one connection";
            self.problems.push(problem.help(help));
        }
        joined
    }

    /// An FMU that release 0.1.0 built from a DEVS file has ports, but no text of their events.
    fn warn_of_bare_counts(&mut self, connections: &[Connection]) {
        let has = |port: Port, name| self.names.port(port.model, name).is_some();
        let is_count =
            |port| self.variable(port).name.ends_with(".count") && has(port, "devs.seed");
        let pairs = connections
            .iter()
            .filter_map(|c| Some([c.terms.first()?.from, c.to]));
        let counts = pairs.filter(|ends| ends.iter().all(|end| is_count(*end)));
        let bare = counts.flatten().filter(|end| !has(*end, "devs.next_event"));
        for model in BTreeSet::from_iter(bare.map(|end| end.model)) {
            self.warnings.push(format!(
                "the FMU of `{}` cannot pass events with their times and order; build it again \
                 with `fmi-master devs build`",
                self.draft.models[model].name
            ));
        }
    }

    /// The route that a connection to an event port's variable stands for, if it has one of its
    /// own. Adds to `absorbed` the fields whose connections are part of it.
    fn route(
        &self,
        connection: &Connection,
        feeding: &HashMap<Port, &Connection>,
        absorbed: &mut HashSet<Port>,
    ) -> Result<Option<Route>, Diagnostic> {
        let (to, &[Term { from, .. }]) = (connection.to, &connection.terms[..]) else {
            return Ok(None);
        };
        let (Some(sender), Some(receiver)) = (
            self.event_port(from, Causality::Output),
            self.event_port(to, Causality::Input),
        ) else {
            return Ok(None);
        };
        let sent = |variable| Port { variable, ..from };
        let taken = |variable| Port { variable, ..to };
        let [source, target] = [(from, &sender), (to, &receiver)]
            .map(|(end, port)| format!("{}.{}", self.draft.models[end.model].name, port.name));
        let half = |missing: usize| {
            let (given, missing) = (self.name(to), self.name(taken(missing)));
            Diagnostic::new(format!("`{given}` is connected, but `{missing}` is not")).help(
                format!("connect the whole ports: from = \"{source}\", to = \"{target}\""),
            )
        };
        let mut fields = Vec::new();
        if (from.variable, to.variable) == (sender.events, receiver.events) {
            for field in receiver.fields.clone().map(|at| self.variable(taken(at))) {
                let offered = sender.fields.clone().map(|at| self.variable(sent(at)));
                fields.push(matching_field(offered, field).map_err(|why| {
                    Diagnostic::new(format!("cannot connect `{source}` to `{target}`: {why}"))
                })?);
            }
        } else if (from.variable, to.variable) == (sender.count, receiver.count) {
            for field in receiver.fields.clone() {
                let own = feeding.get(&taken(field)).ok_or_else(|| half(field))?;
                let values = sent(sender.count + 1)..sent(sender.fields.end);
                fields.push(match own.terms[..] {
                    [Term { from, factor }] if values.contains(&from) => {
                        absorbed.insert(own.to);
                        MessageField::Sent {
                            position: from.variable - values.start.variable,
                            factor,
                            offset: own.offset,
                        }
                    }
                    _ => MessageField::Input,
                });
            }
        } else if feeding.contains_key(&taken(receiver.count)) {
            return Ok(None);
        } else {
            return Err(half(receiver.count));
        }
        Ok(Some(Route {
            from: sent(sender.events),
            to: taken(receiver.events),
            fields,
        }))
    }
}

/// The sender's field of the same name. Its type is the same, or an integer for a real.
fn matching_field<'a>(
    offered: impl Iterator<Item = &'a Variable>,
    wanted: &Variable,
) -> Result<MessageField, String> {
    let short_name = |field: &Variable| Some(field.name.split_once('.')?.1.to_owned());
    let name = short_name(wanted).unwrap_or_default();
    let (position, field) = (1..)
        .zip(offered)
        .find(|(_, field)| short_name(field).as_ref() == Some(&name))
        .ok_or_else(|| format!("the receiver takes `{name}`, which the sender does not send"))?;
    let (sent, taken) = (&field.kind, &wanted.kind);
    if sent.name() != taken.name() && (sent, taken) != (&Kind::Integer, &Kind::Real) {
        let (sent, taken) = (sent.name(), taken.name());
        return Err(format!("`{name}` is sent as {sent}, but taken as {taken}"));
    }
    if sent.items() != taken.items() {
        return Err(format!(
            "the two enums of `{name}` have different variants, or another order"
        ));
    }
    Ok(MessageField::Sent {
        position,
        factor: 1.0,
        offset: 0.0,
    })
}
