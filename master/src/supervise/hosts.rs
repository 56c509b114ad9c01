//! Nodes that only host their models, for a caller that steps them through proxies.

use std::collections::VecDeque;

use fmi_node::now;
use fmi_node::protocol::{Notice, Order};
use fmi_node::shm::Waiter;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::{Courier, Reply, Request};
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Failure, Fault};

use super::site::Site;
use crate::hosting::Hosting;

/// How many inspections a call may outlast before an interruption ends it.
const PATIENCE: u32 = 10;

pub struct Hosts {
    site: Site,
    hosting: Hosting,
    /// For each model, its node and the replies that it has not taken yet.
    models: Vec<(usize, VecDeque<Reply>)>,
    waiter: Waiter,
    has_failed: bool,
}

impl Hosts {
    /// Returns when every model is in initialization. `models` take the place of the plan's.
    pub fn launch(plan: &Plan, models: &[ModelPlan], hosting: &Hosting) -> Result<Hosts, Failure> {
        let nodes = Vec::from_iter(plan.all_nodes());
        let mut hosts = Hosts {
            site: Site::found(plan, hosting, fmi_os::random_id()?, &nodes, models)?,
            hosting: hosting.clone(),
            models: plan
                .node_of
                .iter()
                .map(|&node| (node, VecDeque::new()))
                .collect(),
            waiter: Waiter::default(),
            has_failed: false,
        };
        for node in nodes {
            hosts
                .next_notice(node)
                .map_err(|fault| plan.describe_fault(node, &fault))?;
        }
        Ok(hosts)
    }

    /// Puts new instances in the place of all, and tells whether that could be done. It cannot
    /// if an instance may leave anything to a later one in its process.
    pub fn reload(&mut self, plan: &Plan, models: &[ModelPlan]) -> bool {
        let is_clean = |model: &fmi_system::Model| {
            let habits = model.fmu.habits();
            !habits.has_statics && !habits.writes_files
        };
        if self.has_failed
            || !plan.system.models.iter().all(is_clean)
            || self.site.reload(plan, &self.hosting, models).is_err()
        {
            return false;
        }
        self.models.iter_mut().for_each(|it| it.1.clear());
        plan.all_nodes().all(|node| {
            let mut notices = std::iter::from_fn(|| self.next_notice(node).ok());
            notices.any(|notice| matches!(notice, Notice::Loaded))
        })
    }

    fn next_notice(&mut self, node: usize) -> Result<Notice, Fault> {
        self.await_notice(node)
            .inspect_err(|_| self.has_failed = true)
    }

    fn await_notice(&mut self, node: usize) -> Result<Notice, Fault> {
        let mut inspections = 0;
        loop {
            let seen = self.site.bell().count();
            match self.site.processes[node].poll() {
                Some(Notice::Failed(fault)) => return Err(fault),
                Some(notice) => return Ok(notice),
                None if self.site.inspect(now()) => {
                    // A quick call is waited for, so that the simulation can go on afterwards.
                    inspections += 1;
                    if inspections > PATIENCE && self.hosting.is_interrupted() {
                        return Err(Fault::new("it was interrupted"));
                    }
                }
                None => {
                    let deadline = Some(self.site.next_inspection());
                    self.waiter.expect(self.site.bell(), seen, deadline, false);
                }
            }
        }
    }
}

impl Courier for Hosts {
    fn send(&mut self, model: usize, request: Request) {
        self.site.processes[self.models[model].0].order(&Order::Request { model, request });
    }

    fn receive(&mut self, model: usize) -> Result<Reply, Fault> {
        loop {
            if let Some(reply) = self.models[model].1.pop_front() {
                return Ok(reply);
            }
            if let Notice::Reply { model, reply } = self.next_notice(self.models[model].0)? {
                self.models[model].1.push_back(reply);
            }
        }
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        self.site.close(!self.hosting.is_interrupted());
    }
}
