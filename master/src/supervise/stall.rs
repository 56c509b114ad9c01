//! Notices that every node is waiting for a sample, so that none will ever come. No I/O.
//!
//! It counts the nodes' own reports, not time. A node that is in a slow step, paused, stopped or
//! short of processor time makes none, and so none of these is taken for a stall.

use crate::by_hand::roster::BLOCKED_LINK;
use fmi_node::protocol::Starvation;
use fmi_node::transport::Carrier;

use fmi_sim::Failure;
use fmi_sim::plan::Plan;

/// With the wait before the first, they take 2 s or a little less.
const REPORTS: u32 = 8;

#[derive(Clone)]
enum State {
    Unknown,
    Starved(Starvation),
    Done,
}

pub struct Stall {
    states: Vec<State>,
    /// Each node's reports since anything last changed anywhere.
    reports: Vec<u32>,
}

impl Stall {
    pub fn new(nodes: usize) -> Stall {
        Stall {
            states: vec![State::Unknown; nodes],
            reports: vec![0; nodes],
        }
    }

    pub fn handle_done(&mut self, node: usize) {
        self.states[node] = State::Done;
        self.reports.fill(0);
    }

    /// Once the run has stalled, returns a channel that does not deliver.
    pub fn handle_starvation(&mut self, node: usize, report: Starvation) -> Option<usize> {
        if !matches!(&self.states[node], State::Starved(last) if *last == report) {
            self.states[node] = State::Starved(report);
            self.reports.fill(0);
        }
        self.reports[node] += 1;
        let mut nodes = self.states.iter().zip(&self.reports);
        if !nodes.all(|(state, &reports)| matches!(state, State::Done) || reports >= REPORTS) {
            return None;
        }
        let starved = || {
            self.states.iter().filter_map(|state| match state {
                State::Starved(report) => Some(report),
                _ => None,
            })
        };
        // A sender that is not starved is done, and has sent all.
        let has_been_sent = |&(channel, number): &(usize, u64)| {
            let mut sent = starved().flat_map(|report| &report.sent);
            sent.all(|&(other, count)| other != channel || count > number)
        };
        let mut awaited = starved().map(|report| report.awaited);
        awaited.find(has_been_sent).map(|(channel, _)| channel)
    }
}

/// `time` gives the time that a node has reached. A channel that the plan lacks gives nothing.
pub fn describe(plan: &Plan, channel: usize, time: impl Fn(usize) -> f64) -> Option<Failure> {
    let channel = plan.channels.get(channel)?;
    let (from, to) = (
        plan.describe_node(channel.from),
        plan.describe_node(channel.to),
    );
    let remedy = match channel.carrier {
        Carrier::Hla => "the mock RTI or one of its ambassadors is frozen",
        _ => BLOCKED_LINK,
    };
    Some(Failure::run(format!(
        "{to} stopped at t = {} s: the samples that {from} sends no longer reach it\n  {remedy}",
        time(channel.to)
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In a ring of three, where channel n leaves node n.
    fn report(node: usize, awaited: u64, sent: u64) -> Starvation {
        Starvation {
            awaited: ((node + 2) % 3, awaited),
            sent: vec![(node, sent)],
            arrivals: awaited,
        }
    }

    fn rounds(stall: &mut Stall, reports: &[(usize, u64, u64)], count: u32) -> Option<usize> {
        let mut all = (0..count).flat_map(|_| reports);
        all.find_map(|&(node, awaited, sent)| {
            stall.handle_starvation(node, report(node, awaited, sent))
        })
    }

    #[test]
    fn the_channel_whose_sample_was_sent_is_blamed() {
        let reports = [(0, 5, 6), (1, 6, 6), (2, 5, 5)];
        assert_eq!(rounds(&mut Stall::new(3), &reports, 2 * REPORTS), Some(1));
    }

    #[test]
    fn a_slow_step_is_no_stall_even_when_it_passes_from_node_to_node() {
        let mut stall = Stall::new(3);
        assert_eq!(rounds(&mut stall, &[(0, 5, 6), (2, 5, 5)], 100), None);
        // Node 1 has now stepped, and node 2, whose last report is out of date, is stepping.
        assert_eq!(rounds(&mut stall, &[(0, 5, 6), (1, 6, 6)], 100), None);
    }

    #[test]
    fn the_last_sample_of_a_finished_node_can_be_lost_too() {
        let mut stall = Stall::new(3);
        assert_eq!(rounds(&mut stall, &[(0, 5, 6)], 100), None);
        stall.handle_done(1);
        stall.handle_done(2);
        assert_eq!(rounds(&mut stall, &[(0, 5, 6)], REPORTS - 1), None);
        assert_eq!(rounds(&mut stall, &[(0, 5, 6)], 1), Some(2));
    }
}
