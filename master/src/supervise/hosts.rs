//! Nodes that only host their models, for a caller that steps them through proxies.

use std::collections::VecDeque;

use fmi_node::now;
use fmi_node::protocol::{Notice, Order};
use fmi_node::shm::Waiter;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::{Courier, Reply, Request};
use fmi_sim::{Failure, Fault};

use super::site::Site;
use crate::hosting::Hosting;

pub struct Hosts {
    site: Site,
    hosting: Hosting,
    /// For each model, its node and the replies that it has not taken yet.
    models: Vec<(usize, VecDeque<Reply>)>,
    waiter: Waiter,
}

impl Hosts {
    /// Returns when every model is in initialization.
    pub fn launch(plan: &Plan, hosting: &Hosting) -> Result<Hosts, Failure> {
        let nodes = Vec::from_iter(plan.all_nodes());
        let mut hosts = Hosts {
            site: Site::found(plan, hosting, fmi_os::random_id()?, &nodes)?,
            hosting: hosting.clone(),
            models: plan
                .node_of
                .iter()
                .map(|&node| (node, VecDeque::new()))
                .collect(),
            waiter: Waiter::default(),
        };
        for node in nodes {
            hosts
                .next_notice(node)
                .map_err(|fault| plan.describe_fault(node, &fault))?;
        }
        Ok(hosts)
    }

    fn next_notice(&mut self, node: usize) -> Result<Notice, Fault> {
        loop {
            let seen = self.site.bell().count();
            match self.site.processes[node].poll() {
                Some(Notice::Failed(fault)) => return Err(fault),
                Some(notice) => return Ok(notice),
                None if self.hosting.is_interrupted() => {
                    return Err(Fault::new("it was interrupted"));
                }
                None if self.site.inspect(now()) => {}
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
