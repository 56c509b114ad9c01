//! Connects event ports. Events carry their times, so they are passed on as soon as their sender
//! has stepped, and the receiving FMU keeps each until it is due.

use fmi_system::{Connection, MessageField};

use super::slots::Wiring;
use crate::plan::parts::Plan;
use crate::schedule::{Output, OutputKind};
use crate::sources::Source;

impl Plan {
    /// How many base steps after it was sent an event arrives: none if its sender is sure to have
    /// covered each of the receiver's steps beforehand, and otherwise one such step. Under
    /// `--sync adaptive` nothing is sure, and an event arrives as soon as it can. So it does where
    /// the step varies, because steps then end on events.
    pub fn event_delay(&self, sender: usize, receiver: usize) -> u64 {
        let [own, theirs] = [sender, receiver].map(|model| self.timing.multiples[model]);
        let is_ahead = self.order.steps_before(sender, receiver) && own.is_multiple_of(theirs);
        if is_ahead || self.timing.is_adaptive || self.method.control.is_some() {
            0
        } else {
            theirs
        }
    }
}

/// What tells a DEVS FMU whose events follow, how late they are due, and how to read them.
fn heading(sender: usize, delay: f64, fields: &[MessageField]) -> String {
    let field = |field: &MessageField| match *field {
        MessageField::Input => " -".to_owned(),
        MessageField::Sent {
            position,
            factor: 1.0,
            offset: 0.0,
        } => format!(" {position}"),
        MessageField::Sent {
            position,
            factor,
            offset,
        } => format!(" {position},{factor:?},{offset:?}"),
    };
    format!(
        "from {sender} {delay:?}{};",
        String::from_iter(fields.iter().map(field))
    )
}

impl Wiring<'_> {
    /// Each sender has slots for this receiver alone, since taking its events empties them.
    pub fn connect_events(&mut self, connection: &Connection) {
        let (to, mut senders) = (connection.to, Vec::new());
        for (from, fields) in connection.sources().zip(&connection.messages) {
            let node = self.plan.node_of[from.model];
            let slot = self.new_slot(node, true);
            let output = Output {
                kind: match node == self.plan.node_of[to.model] {
                    true => OutputKind::WaitingEvents,
                    false => OutputKind::LeavingEvents,
                },
                key: self.plan.system.key(from),
                fresh: slot,
                held: slot,
                is_connected: true,
                scale: None,
            };
            self.model(from.model).outputs.push(output);
            let steps = self.plan.event_delay(from.model, to.model);
            let heading = heading(from.model, self.plan.timing.grid.span_of(steps), fields);
            senders.push((heading, self.import(output, from, to.model)));
        }
        self.set_input(to, Source::Events(senders));
    }
}
