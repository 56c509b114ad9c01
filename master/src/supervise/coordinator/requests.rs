//! Turns what initialization and the user's commands ask of the models into orders for their nodes.

use fmi_node::now;
use fmi_node::protocol::Order;
use fmi_sim::proxy::{Courier, Reply, Request};
use fmi_sim::{Fault, Key};
use fmi_sys::Value;

use super::state::{Coordinator, Stage};
use crate::control::{Snapshot, Steering};
use crate::supervise::ending::Ending;

impl Courier for &mut Coordinator<'_> {
    fn send(&mut self, model: usize, request: Request) {
        match self.supplied.has(model) {
            true => self.replies[model].extend(self.supplied.serve(model, request)),
            false => self.order(self.plan.node_of[model], &Order::Request { model, request }),
        }
    }

    fn receive(&mut self, model: usize) -> Result<Reply, Fault> {
        if self.replies[model].is_empty() {
            self.wait_until(|it| !it.replies[model].is_empty());
        }
        self.replies[model]
            .pop_front()
            .ok_or_else(|| Fault::new("the run is ending"))
    }
}

impl Steering for Coordinator<'_> {
    fn snapshot(&self) -> Snapshot {
        let nodes = self.plan.all_nodes().map(|node| self.node_status(node));
        Snapshot {
            is_paused: self.is_paused,
            nodes: nodes.collect(),
        }
    }

    fn pause(&mut self, paused: bool) {
        let now = now();
        self.is_paused = paused;
        self.hold.handle_pause(paused);
        self.time_server
            .iter_mut()
            .for_each(|server| server.handle_pause(paused, now));
        // The nodes must know of the shifted clock before they go on.
        self.publish_time(now);
        self.broadcast(&Order::Pause(paused));
    }

    fn held_at(&self) -> Option<f64> {
        let nodes = self.plan.stepping_nodes();
        self.hold
            .time(nodes.filter(|&node| self.stages[node] != Stage::Done))
    }

    fn stop(&mut self) {
        self.end_early(Ending::Stopped);
        self.site.bell().ring();
    }

    fn change(&mut self, model: usize, key: Key, value: Value, point: Option<u64>) {
        let change = Order::Change {
            model,
            key,
            value,
            point,
        };
        self.order(self.plan.stepper_of(model), &change);
    }

    fn take_scheduled(&mut self) -> Vec<(usize, f64)> {
        std::mem::take(&mut self.scheduled)
    }
}
