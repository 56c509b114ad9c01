//! The models that this program supplies. Their nodes step them through proxies.

use std::collections::HashMap;

use fmi_sim::Fault;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::{Reply, Request};
use fmi_sim::stepper::Member;

use crate::hosting::Hosting;

/// By position in the system. One that has failed is called no more, and answers with its fault.
pub struct Supplied(HashMap<usize, Result<Member, Fault>>);

impl Supplied {
    pub fn new(plan: &Plan, hosting: &Hosting) -> Supplied {
        let models = plan.nodes.iter().flat_map(|node| &node.models);
        let members = models.filter_map(|model| {
            let made = hosting.supplied(model)?;
            Some((model.index, made.map(|it| Member::new(model.clone(), it))))
        });
        Supplied(members.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, model: usize) -> bool {
        self.0.contains_key(&model)
    }

    pub fn serve(&mut self, model: usize, request: Request) -> Option<Reply> {
        let (slot, wants_reply) = (self.0.get_mut(&model)?, request.call.is_some());
        let member = slot.as_mut().map_err(|fault| fault.clone());
        member
            .and_then(|it| it.serve(request))
            .unwrap_or_else(|fault| {
                *slot = Err(fault.clone());
                wants_reply.then(|| Reply {
                    discard: Some(Box::new(fault)),
                    ..Reply::default()
                })
            })
    }
}
