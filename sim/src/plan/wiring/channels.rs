//! The streams between nodes: those that carry values, and the acks that bound running ahead.

use std::collections::HashMap;

use crate::samples::{Slots, TIME_SLOT};
use crate::schedule::{Inlet, Op, Outlet, Window};

use super::slots::{Import, LAST, Wiring};
use crate::plan::order::Components;
use crate::plan::parts::{Carrier, Channel, Plan};

/// What a node that runs ahead may have on its way, unless the user says.
const WINDOW_BYTES: usize = 1 << 20;
const MAX_WINDOW: usize = 1024;
const TEXT_GUESS: usize = 32;

/// The stream of a node that has one is named by the node's number, as in the ring.
pub fn name_channels(plan: &mut Plan) {
    for (index, node) in plan.nodes.iter().enumerate() {
        let outlets = &node.schedule.outlets;
        for (count, outlet) in outlets.iter().enumerate() {
            let number = index + 1;
            plan.channels[outlet.channel].name = if outlets.len() == 1 {
                number.to_string()
            } else {
                format!("{number}_{}", count + 1)
            };
        }
    }
}

/// The edges that make one loop of an ordered graph without any: every end acks one beginning, and
/// an end that this leads to acks every other beginning. Their number stays linear.
fn acks(vertices: usize, mut edges: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    edges.sort_unstable();
    let Some(&(first, _)) = edges.first() else {
        return Vec::new();
    };
    let (mut sends, mut receives) = (vec![false; vertices], vec![false; vertices]);
    let mut hub = first;
    for (from, to) in edges {
        (sends[from], receives[to]) = (true, true);
        hub = if from == hub { to } else { hub };
    }
    let ack = |vertex: usize| match (sends[vertex], receives[vertex]) {
        (false, true) => Some((vertex, first)),
        (true, false) if vertex != first => Some((hub, vertex)),
        _ => None,
    };
    (0..vertices).filter_map(ack).collect()
}

impl Wiring<'_> {
    /// Returns the channel's inlet.
    fn add_channel(
        &mut self,
        (from, to): (usize, usize),
        sent_after: usize,
        mut sent: Slots,
        mut received: Slots,
    ) -> usize {
        if sent.numbers.is_empty() {
            sent.numbers.push(TIME_SLOT);
            received.numbers.push(self.new_slot(to, false));
        }
        let (nodes, channels) = (&mut self.plan.nodes, &mut self.plan.channels);
        let crosses_hosts = nodes[from].is_remote || nodes[to].is_remote;
        let carrier = match crosses_hosts {
            true => Carrier::Dds,
            false => self.plan.transport,
        };
        let (channel, width) = (channels.len(), sent.numbers.len());
        let bytes = 8 * width + TEXT_GUESS * sent.texts.len();
        channels.push(Channel {
            name: String::new(),
            from,
            to,
            carrier,
            width,
            bytes,
            window: None,
        });
        let outlets = &mut nodes[from].schedule.outlets;
        let outlet = outlets.len();
        self.ops[from].push(((sent_after, 2), Op::Send { outlet }));
        outlets.push(Outlet {
            channel,
            slots: sent,
            batch: 1,
        });
        nodes[to].schedule.inlets.push(Inlet {
            channel,
            slots: received,
        });
        nodes[to].schedule.inlets.len() - 1
    }

    /// All values go in one message, unless `to` needs one of them before `from` has another.
    pub(super) fn add_channels(&mut self, from: usize, to: usize, mut imports: Vec<Import>) {
        imports.sort_by_key(|import| import.produced);
        let mut rest = imports.as_slice();
        while !rest.is_empty() {
            let mut needed_new = LAST;
            let fits = |import: &&Import| {
                let fits = import.produced < needed_new;
                if fits {
                    needed_new = needed_new.min(import.needed_new);
                }
                fits
            };
            let together;
            (together, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let slots = |slot: fn(&Import) -> u32| {
                let of = |is_text, holds_events| {
                    let kind = (is_text, holds_events);
                    let chosen = together
                        .iter()
                        .filter(move |it| (it.is_text, it.holds_events) == kind);
                    chosen.map(slot)
                };
                Slots {
                    numbers: of(false, false).collect(),
                    texts: of(true, true).chain(of(true, false)).collect(),
                    event_texts: of(true, true).count(),
                }
            };
            let sent_after = together[together.len() - 1].produced;
            let inlet = self.add_channel(
                (from, to),
                sent_after,
                slots(|import| import.from_slot),
                slots(|import| import.to_slot),
            );
            let needed_old = together
                .iter()
                .fold(LAST, |it, import| it.min(import.needed_old));
            for (level, offset) in [(needed_old, 1), (needed_new, 2)] {
                if level != LAST {
                    self.ops[to].push(((level, 0), Op::Await { inlet, offset }));
                }
            }
        }
    }

    /// Nodes in a loop hold each other back. Elsewhere, acks close a loop.
    pub fn bound_running_ahead(&mut self, window: Option<u32>) {
        let (nodes, channels) = (self.plan.nodes.len(), &self.plan.channels);
        let edges = Vec::from_iter(channels.iter().map(|it| (it.from, it.to)));
        let components = Components::new(nodes, &edges);
        let (groups, group_of) = (components.members, components.of);
        let largest = channels.iter().map(|it| it.bytes).max().unwrap_or(1);
        let most = (WINDOW_BYTES / largest).clamp(2, MAX_WINDOW) as u64;
        let given = window.map(u64::from);
        let window = Window {
            // A step for each node keeps them all busy.
            least: given.unwrap_or(most.min(nodes as u64 + 1)),
            most: given.unwrap_or(most),
        };

        let between = edges.iter().map(|&(a, b)| (group_of[a], group_of[b]));
        let crossing = between.filter(|(from, to)| from != to).collect();
        for (from, to) in acks(groups.len(), crossing) {
            self.add_ack(groups[from][0], groups[to][0], window);
        }
        let (nodes, channels) = (&mut self.plan.nodes, &self.plan.channels);
        for outlet in nodes.iter_mut().flat_map(|node| &mut node.schedule.outlets) {
            let Channel { from, to, .. } = channels[outlet.channel];
            if group_of[from] != group_of[to] {
                outlet.batch = (window.most as usize / 8).max(1);
            }
        }
        let mut node_at_level = HashMap::new();
        let mut models = self.plan.order.level.iter().zip(&self.plan.node_of);
        let takes_turns =
            models.all(|(level, node)| *node_at_level.entry(level).or_insert(node) == node);
        self.plan.is_sequential =
            nodes.len() > 1 && takes_turns && (groups.len() == 1 || window.most == 1);
    }

    /// The ack carries the sender's first number, so that an open ring publishes every height.
    fn add_ack(&mut self, from: usize, to: usize, window: Window) {
        let models = self.plan.nodes[from].models.iter();
        let mut outputs = models.flat_map(|model| &model.outputs);
        let first = outputs.find(|it| !it.key.is_text() && !it.key.base.is_wide());
        let sent = first.map_or(TIME_SLOT, |output| output.held);
        let slots = |slot| Slots {
            numbers: vec![slot],
            ..Slots::default()
        };
        let ignored = self.new_slot(to, false);
        let inlet = self.add_channel((from, to), LAST, slots(sent), slots(ignored));
        self.ops[to].push(((0, 0), Op::Ack { inlet, window }));
        if let Some(channel) = self.plan.channels.last_mut() {
            channel.window = Some(window.most);
        }
    }
}
