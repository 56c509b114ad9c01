//! A supervisor that was started by hand and does not coordinate. It watches its nodes, passes
//! orders and notices between them and the coordinator, and ends as the coordinator says.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_node::protocol::{Notice, Order, decode};
use fmi_node::shm::{Lane, Party, PipeReader, frame};
use fmi_node::transport::link::Sender;
use fmi_node::{earliest, now};
use fmi_sim::plan::Plan;
use fmi_sim::samples::Samples;
use fmi_sim::{Failure, Key};
use fmi_sys::BaseType;

use super::ending::{Ending, Measure, WindDown};
use super::outcome::Outcome;
use super::remote::Report;
use super::site::Site;
use crate::by_hand::{Stream, Uplink};
use crate::hosting::Hosting;
use crate::record::Signals;

/// How long news of a fault waits for the rows before it.
const ROWS_FIRST: Duration = Duration::from_millis(200);
/// How often rows leave for the coordinator.
const ROW_PERIOD: Duration = Duration::from_millis(2);
/// What leaves at a time, even if the nodes finish rows as fast as they are taken.
const MOST_ROW_BYTES: usize = 1 << 20;
const PROGRESS_PERIOD: Duration = Duration::from_millis(200);

struct Follower<'a> {
    plan: &'a Plan,
    site: &'a mut Site,
    uplink: Uplink<'a>,
    /// The variables of this supervisor's models, which are all that an order may name.
    variables: HashSet<(usize, Key)>,
    /// For each process, unless the rows are recorded here.
    rows: Vec<PipeReader>,
    wind_down: WindDown,
    outcome: Outcome,
    /// How the last process ended, and when to say so even if its rows have not been delivered.
    last_word: Option<(usize, Notice, Option<Duration>)>,
    own_failure: Option<Failure>,
}

pub fn follow(
    plan: &Plan,
    hosting: &Hosting,
    site: &mut Site,
    signals: &Signals,
    uplink: Uplink,
) -> Outcome {
    let nodes = Vec::from_iter(site.processes.iter().map(|process| process.node));
    let keys = |model: usize| {
        let variables = plan.system.models[model].variables().iter();
        variables.map(move |variable| (model, Key::of(variable)))
    };
    let models = nodes.iter().flat_map(|&node| plan.members_of(node));
    let pipe = |&node: &usize| PipeReader::new(&site.segment, Lane::Rows(node), Party::Node(node));
    let sending = (nodes.iter()).filter(|&&node| uplink.sends_rows && plan.takes_steps(node));
    let follower = Follower {
        plan,
        variables: models.flat_map(|model| keys(model.index)).collect(),
        rows: sending.map(pipe).collect(),
        site,
        uplink,
        wind_down: WindDown::default(),
        outcome: Outcome::new(plan),
        last_word: None,
        own_failure: None,
    };
    let outcome = follower.run(hosting, signals);
    nodes.into_iter().for_each(|node| signals.close(node));
    outcome
}

impl Follower<'_> {
    fn run(mut self, hosting: &Hosting, signals: &Signals) -> Outcome {
        let mut next_progress = now();
        loop {
            let (seen, now) = (self.site.bell().count(), now());
            self.site.inspect(now);
            if hosting.is_interrupted() {
                self.fail(Failure::interrupted());
            }
            if now >= next_progress {
                next_progress = now + PROGRESS_PERIOD;
                self.report_progress();
            }
            self.pass_orders(now);
            self.pass_notices(now, hosting.is_interrupted());
            let are_delivered = self.pass_rows();
            let is_due = |(.., at_latest): &mut (_, _, Option<_>)| {
                are_delivered || at_latest.is_some_and(|at| now >= at)
            };
            if let Some((node, notice, _)) = self.last_word.take_if(is_due) {
                self.report(node, Report::Notice(Box::new(notice)));
            }
            if signals.has_failed() {
                self.fail(Failure::run("the result cannot be written"));
            }
            if let Some(verdict) = self.uplink.peers.lock().roster.verdict() {
                self.wind_down.decide(Ending::told(verdict.clone()), now);
            }
            if self.wind_down(now) {
                self.outcome.ending = match (self.wind_down.ending(), self.own_failure) {
                    (Ending::Failed(_), Some(failure)) => Ending::Failed(failure),
                    (ending, _) => ending,
                };
                return self.outcome;
            }
            let next_rows = self.uplink.sends_rows.then(|| now + ROW_PERIOD);
            let deadline = earliest(next_rows, Some(self.site.next_inspection()));
            self.site.bell().sleep(seen, deadline);
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.wind_down.decide(Ending::Failed(failure), now());
    }

    fn report(&self, node: usize, report: Report) {
        self.uplink
            .peers
            .tell(self.uplink.coordinator, &(node, report));
    }

    fn report_progress(&self) {
        for node in self.site.processes.iter().map(|process| process.node) {
            let board = self.site.segment.node(node);
            if board.steps.load(Relaxed) > 0 {
                self.report(node, Report::Reached(board.time.get()));
            }
        }
    }

    fn is_sound(&self, order: &Order) -> bool {
        let has = |model: &usize, key: &Key| self.variables.contains(&(*model, *key));
        match order {
            Order::Request { model, request } => {
                let is_real = |&reference: &u32| {
                    has(model, &Key::scalar(reference, BaseType::Real))
                        || has(model, &Key::scalar(reference, BaseType::Float32))
                };
                let mut derived = request.derivatives().flat_map(|it| it.references());
                request.keys().all(|key| has(model, key)) && derived.all(is_real)
            }
            Order::Change {
                model, key, value, ..
            } => has(model, key) && key.base == value.base_type(),
            Order::Exit => false,
            _ => true,
        }
    }

    fn pass_orders(&mut self, now: Duration) {
        let (peers, coordinator) = (self.uplink.peers, self.uplink.coordinator);
        peers.receive(coordinator, Stream::Control, self.uplink.orders.input());
        while let Some(bytes) = self.uplink.orders.pop() {
            let order = decode::<(usize, Order)>(bytes).filter(|(_, order)| self.is_sound(order));
            match order.and_then(|(node, order)| Some((self.site.position(node)?, order))) {
                Some((position, mut order)) => {
                    if let Order::Time { arrived, .. } = &mut order {
                        *arrived = now;
                    }
                    self.site.processes[position].order(&order);
                }
                None => self.fail(Failure::run(
                    "the coordinator of the run gave a malformed order",
                )),
            }
        }
    }

    fn pass_notices(&mut self, now: Duration, is_interrupted: bool) {
        for position in 0..self.site.processes.len() {
            let node = self.site.processes[position].node;
            while let Some(notice) = self.site.processes[position].poll() {
                self.outcome.note(self.plan, node, &notice);
                match &notice {
                    // A signal to the whole process group may kill the node too.
                    Notice::Failed(_) if is_interrupted => continue,
                    // A fault of no model may only be a sign that the coordinator has gone.
                    Notice::Failed(fault) if fault.model.is_some() => {
                        self.own_failure
                            .get_or_insert(self.plan.describe_fault(node, fault));
                    }
                    _ => {}
                }
                if self.site.processes.iter().all(|process| process.is_done) {
                    let at_latest = matches!(notice, Notice::Failed(_)).then(|| now + ROWS_FIRST);
                    self.last_word = Some((node, notice, at_latest));
                } else {
                    self.report(node, Report::Notice(Box::new(notice)));
                }
            }
        }
    }

    /// Sends the rows that every node has finished, each joined into one. Returns whether all have
    /// been delivered.
    fn pass_rows(&mut self) -> bool {
        let (peers, coordinator) = (self.uplink.peers, self.uplink.coordinator);
        let sends_rows = !self.rows.is_empty();
        if !sends_rows || peers.sender_is(coordinator, Stream::Rows, Sender::is_congested) {
            return !sends_rows;
        }
        let (mut bytes, mut row, mut part) = (Vec::new(), Samples::default(), Samples::default());
        let stepping = (self.site.processes.iter()).filter(|it| self.plan.takes_steps(it.node));
        let mut pipes = stepping.zip(&mut self.rows);
        if pipes.any(|(process, pipe)| process.is_done && !pipe.has_message()) {
            // A node that has run past the last row must not be left waiting for room.
            for pipe in &mut self.rows {
                while pipe.receive().is_some() {}
            }
        }
        while bytes.len() < MOST_ROW_BYTES && self.rows.iter_mut().all(PipeReader::has_message) {
            row.clear();
            for pipe in &mut self.rows {
                pipe.receive().and_then(|bytes| part.decode(bytes));
                row.numbers.append(&mut part.numbers);
                row.text.append(&mut part.text);
            }
            frame(&mut bytes, |out| row.encode(out));
        }
        peers.send(coordinator, Stream::Rows, &bytes);
        bytes.is_empty() && peers.sender_is(coordinator, Stream::Rows, Sender::is_delivered)
    }

    /// Returns whether the run is over here.
    fn wind_down(&mut self, now: Duration) -> bool {
        let measure = self.wind_down.poll(now);
        for process in &mut self.site.processes {
            match measure {
                Some(Measure::StopAt(point)) => process.order(&Order::StopAt(point)),
                Some(Measure::Kill) => process.abandon(),
                None => {}
            }
        }
        let are_done = self.site.processes.iter().all(|process| process.is_done);
        measure == Some(Measure::Kill) || (self.wind_down.has_begun() && are_done)
    }
}
