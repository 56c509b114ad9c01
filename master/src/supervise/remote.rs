//! The coordinator's end of the nodes that other supervisors have launched.

use std::collections::HashMap;

use fmi_node::protocol::{Notice, Order, decode};
use fmi_node::shm::{Frames, Lane, Party, PipeWriter};
use fmi_sim::Fault;
use fmi_sim::plan::Plan;
use serde::{Deserialize, Serialize};

use super::site::Site;
use crate::by_hand::{Peers, Stream};

/// From a follower to the coordinator, together with the node that it is about.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Notice(Box<Notice>),
    /// The simulation time that the node has reached.
    Reached(f64),
}

/// A follower, or another DDS program.
pub struct Remote<'a> {
    peers: &'a Peers,
    name: &'a str,
    pub nodes: Vec<usize>,
    /// Another DDS program, which only exchanges samples.
    pub is_guest: bool,
    /// By node.
    pub reached: HashMap<usize, f64>,
    reports: Frames,
    /// Where its rows go, if it does not record them itself.
    rows: Option<PipeWriter>,
}

impl<'a> Remote<'a> {
    /// One for each supervisor whose nodes are not in `site`.
    pub fn all(
        plan: &'a Plan,
        site: &Site,
        peers: &'a Peers,
        gathers_rows: bool,
    ) -> Vec<Remote<'a>> {
        let is_elsewhere = |&node: &usize| site.position(node).is_none();
        let named = plan
            .all_nodes()
            .filter(|&node| plan.nodes[node].name == plan.nodes[node].host);
        let remote = |node: usize| {
            let (name, recorder) = (
                plan.nodes[node].name.as_str(),
                Party::Recorder(site.first_node),
            );
            let member = peers.lock().roster.member(name).cloned();
            Remote {
                peers,
                name,
                nodes: plan.nodes_of(name),
                is_guest: member.is_some_and(|status| status.is_guest()),
                reached: HashMap::new(),
                reports: Frames::default(),
                rows: gathers_rows
                    .then(|| PipeWriter::new(&site.segment, Lane::Rows(node), recorder)),
            }
        };
        named.filter(is_elsewhere).map(remote).collect()
    }

    pub fn order(&self, node: usize, order: &Order) {
        if !self.is_guest {
            self.peers.tell(self.name, &(node, order));
        }
    }

    /// The next notice, and the node that it is from.
    pub fn poll(&mut self) -> Option<(usize, Notice)> {
        if self.is_guest {
            return None;
        }
        self.peers
            .receive(self.name, Stream::Control, self.reports.input());
        loop {
            match decode(self.reports.pop()?).filter(|(node, _)| self.nodes.contains(node)) {
                Some((node, Report::Notice(notice))) => return Some((node, *notice)),
                Some((node, Report::Reached(time))) => drop(self.reached.insert(node, time)),
                None => {
                    let fault = Fault::new("its supervisor gave a malformed report");
                    return Some((self.nodes[0], Notice::Failed(fault)));
                }
            }
        }
    }

    /// Moves the rows that have arrived to the recorder, and tells whether that was all of them.
    pub fn relay_rows(&mut self) -> bool {
        let Some(pipe) = &mut self.rows else {
            return true;
        };
        pipe.flush() && {
            let mut bytes = Vec::new();
            self.peers.receive(self.name, Stream::Rows, &mut bytes);
            pipe.relay(&bytes);
            pipe.flush()
        }
    }
}
