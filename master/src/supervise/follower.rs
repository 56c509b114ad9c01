//! A supervisor that was started by hand and does not lead. It watches its one node, passes
//! orders and notices between it and the lead, and ends as the lead says.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_node::now;
use fmi_node::peers::{Peers, Stream};
use fmi_node::protocol::{Notice, Order, decode};
use fmi_node::shm::{Frames, Lane, Party, PipeReader};
use fmi_node::transport::link::Sender;
use fmi_sim::schedule::Key;

use super::ending::{Ending, Measure, WindDown, describe_fault};
use super::remote::Report;
use super::site::Site;
use super::{History, is_interrupted, remote};
use crate::Failure;
use crate::record::Signals;
use fmi_sim::plan::key;

/// How long news of a fault waits for the rows before it.
const ROWS_FIRST: Duration = Duration::from_millis(200);
/// How often rows leave for the lead.
const ROW_PERIOD: Duration = Duration::from_millis(2);
const PROGRESS_PERIOD: Duration = Duration::from_millis(200);

/// The line to the lead.
pub struct Uplink<'a> {
    pub peers: &'a Peers,
    pub lead: &'a str,
    /// What has come from the lead and has not been read.
    pub orders: Frames,
    /// Whether the lead records this node's rows.
    pub sends_rows: bool,
}

/// Whether an order names only variables that this node has.
fn is_sound(order: &Order, variables: &HashSet<(usize, Key)>) -> bool {
    let has = |model: &usize, key: &Key| variables.contains(&(*model, *key));
    match order {
        Order::Set { model, values } => values
            .iter()
            .all(|(key, value)| has(model, key) && key.base == value.base_type()),
        Order::Get { model, keys } => keys.iter().all(|key| has(model, key)),
        Order::Change {
            model, key, value, ..
        } => has(model, key) && key.base == value.base_type(),
        Order::Exit => false,
        _ => true,
    }
}

pub fn follow(site: &mut Site, signals: &Signals, uplink: Uplink) -> (Ending, History) {
    let Uplink {
        peers,
        lead,
        mut orders,
        sends_rows,
    } = uplink;
    let (plan, node) = (site.plan, site.first_node);
    let keys = |model: usize| {
        plan.system.models[model]
            .variables()
            .iter()
            .map(move |variable| (model, key(variable)))
    };
    let variables = plan.nodes[node]
        .models
        .iter()
        .flat_map(|model| keys(model.index))
        .collect();
    let mut rows =
        sends_rows.then(|| PipeReader::new(&site.segment, Lane::Rows(node), Party::Node(node)));
    let (mut wind_down, mut history) = (WindDown::default(), History::default());
    let (mut last_word, mut own_failure) = (None, None);
    let report = |report| remote::send(peers, lead, &report);
    let mut next_progress = now();
    loop {
        let (seen, now) = (site.bell().count(), now());
        site.inspect(now);
        if is_interrupted() {
            wind_down.decide(Ending::Failed(Failure::interrupted()), now);
        }
        let board = site.segment.node(node);
        if now >= next_progress && board.steps.load(Relaxed) > 0 {
            next_progress = now + PROGRESS_PERIOD;
            report(Report::Reached(board.time.get()));
        }
        let process = &mut site.processes[0];
        peers.receive(lead, Stream::Control, orders.input());
        while let Some(bytes) = orders.pop() {
            match decode(bytes).filter(|order| is_sound(order, &variables)) {
                Some(Order::Time { global, .. }) => process.order(&Order::Time {
                    global,
                    arrived: now,
                }),
                Some(order) => process.order(&order),
                None => wind_down.decide(
                    Ending::Failed(Failure::run("the lead of the run gave a malformed order")),
                    now,
                ),
            }
        }
        while let Some(notice) = process.poll() {
            match &notice {
                Notice::Timing(timing) => history.push(timing.clone()),
                Notice::Finished(timing) => history.finish(timing.clone()),
                // A signal to the whole process group kills the node too.
                Notice::Failed(_) if is_interrupted() => continue,
                // A fault of no model may only be a sign that the lead has gone.
                Notice::Failed(fault) if fault.model.is_some() => {
                    own_failure = Some(describe_fault(plan, node, fault))
                }
                _ => {}
            }
            if process.is_done {
                let at_latest = matches!(notice, Notice::Failed(_)).then(|| now + ROWS_FIRST);
                last_word = Some((notice, at_latest));
            } else {
                report(Report::Notice(Box::new(notice)));
            }
        }
        let rows_are_delivered = rows.as_mut().is_none_or(|rows| {
            let can_send = !peers.sender_is(lead, Stream::Rows, Sender::is_congested);
            if can_send {
                peers.send(lead, Stream::Rows, &rows.take_bytes());
            }
            can_send && peers.sender_is(lead, Stream::Rows, Sender::is_delivered)
        });
        if let Some((notice, _)) = last_word
            .take_if(|(_, at_latest)| rows_are_delivered || at_latest.is_some_and(|at| now >= at))
        {
            report(Report::Notice(Box::new(notice)));
        }

        let verdict = peers.lock().roster.verdict().cloned();
        let ending = match verdict {
            _ if signals.has_failed() => {
                Some(Ending::Failed(Failure::run("the result cannot be written")))
            }
            Some(verdict) => Some(Ending::told(verdict)),
            None => None,
        };
        ending
            .into_iter()
            .for_each(|ending| wind_down.decide(ending, now));
        let measure = wind_down.poll(now);
        match measure {
            Some(Measure::StopAt(point)) => process.order(&Order::StopAt(point)),
            Some(Measure::Kill) => process.abandon(),
            None => {}
        }
        if measure == Some(Measure::Kill) || (wind_down.has_begun() && process.is_done) {
            signals.close(node);
            return match (wind_down.ending(), own_failure) {
                (Ending::Failed(_), Some(failure)) => (Ending::Failed(failure), history),
                (ending, _) => (ending, history),
            };
        }
        let next_rows = if sends_rows {
            now + ROW_PERIOD
        } else {
            Duration::MAX
        };
        site.bell()
            .sleep(seen, Some(site.next_inspection().min(next_rows)));
    }
}
