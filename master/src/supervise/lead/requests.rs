//! Turns what initialization and the user's commands ask of the models into orders for their nodes.

use fmi_node::now;
use fmi_node::protocol::Order;
use fmi_sim::schedule::Key;
use fmi_sys::Value;

use super::Lead;
use crate::Failure;
use crate::control::{Snapshot, Steering};
use crate::supervise::Ending;
use crate::supervise::initialization::Models;

impl Models for Lead<'_, '_> {
    fn takes_part(&self, model: usize) -> bool {
        !self.members[self.site.plan.node_of[model]].line.is_guest()
    }

    fn get(&mut self, requests: Vec<(usize, Vec<Key>)>) -> Option<Vec<Vec<Value>>> {
        let asked: Vec<(usize, usize)> = requests
            .iter()
            .map(|(model, keys)| (self.site.plan.node_of[*model], keys.len()))
            .collect();
        for ((model, keys), &(node, _)) in requests.into_iter().zip(&asked) {
            self.order(node, &Order::Get { model, keys });
        }
        let reply = |(node, count): (usize, usize)| {
            let has_reply = |lead: &Self| !lead.members[node].replies.is_empty();
            (has_reply(self) || self.wait_until(has_reply, false)).then_some(())?;
            let values = self.members[node]
                .replies
                .pop_front()
                .filter(|values| values.len() == count);
            if values.is_none() {
                self.fail(Failure::run(format!(
                    "{} gave a malformed reply",
                    self.site.plan.describe_node(node)
                )));
            }
            values
        };
        asked.into_iter().map(reply).collect()
    }

    fn set(&mut self, model: usize, values: Vec<(Key, Value)>) {
        self.order(self.site.plan.node_of[model], &Order::Set { model, values });
    }
}

impl Steering for Lead<'_, '_> {
    fn snapshot(&self) -> Snapshot {
        Snapshot {
            is_paused: self.is_paused,
            nodes: (0..self.members.len())
                .map(|node| self.node_status(node))
                .collect(),
        }
    }

    fn pause(&mut self, paused: bool) {
        let now = now();
        self.is_paused = paused;
        self.time_server
            .iter_mut()
            .for_each(|server| server.handle_pause(paused, now));
        // The nodes must know of the shifted clock before they go on.
        self.publish_time(now);
        self.broadcast(&Order::Pause(paused));
    }

    fn stop(&mut self) {
        self.wind_down.decide(Ending::Stopped, now());
        self.site.bell().ring();
    }

    fn change(&mut self, model: usize, key: Key, value: Value, point: Option<u64>) {
        self.order(
            self.site.plan.node_of[model],
            &Order::Change {
                model,
                key,
                value,
                point,
            },
        );
    }

    fn take_scheduled(&mut self) -> Vec<(usize, f64)> {
        std::mem::take(&mut self.scheduled)
    }
}
