//! The supervisor that leads a run: it initializes the models, starts and paces the nodes, takes
//! commands, and decides how the run ends.

mod pace;
mod requests;

use std::collections::VecDeque;
use std::time::Duration;

use fmi_node::peers::Peers;
use fmi_node::protocol::{Notice, Order};
use fmi_node::shm::{Lane, Party, PipeWriter};
use fmi_node::{earliest, now};
use fmi_sys::Value;

use super::ending::{Ending, Measure, WindDown, describe_fault};
use super::initialization::{Halt, initialize};
use super::progress::Progress;
use super::remote::Remote;
use super::site::Site;
use super::stall::{self, Stall};
use super::{History, is_interrupted};
use crate::Failure;
use crate::control::Controls;
use crate::record::Signals;
use fmi_sim::time_server::TimeServer;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Launched,
    Loaded,
    Started,
    Done,
}

enum Line<'a> {
    /// The position of its process in the site.
    Local(usize),
    Remote(Box<Remote<'a>>),
}

impl Line<'_> {
    fn is_guest(&self) -> bool {
        matches!(self, Line::Remote(remote) if remote.is_guest)
    }
}

struct Member<'a> {
    line: Line<'a>,
    stage: Stage,
    replies: VecDeque<Vec<Value>>,
    history: History,
}

pub struct Lead<'a, 'b> {
    site: &'b mut Site<'a>,
    signals: &'b Signals,
    peers: Option<&'a Peers>,
    members: Vec<Member<'a>>,
    time_server: Option<TimeServer>,
    wind_down: WindDown,
    stall: Stall,
    is_paused: bool,
    /// For each change that has been ordered, its model and the time that it takes effect.
    scheduled: Vec<(usize, f64)>,
    progress: Option<Progress>,
    pub started_at: Option<Duration>,
}

impl<'a, 'b> Lead<'a, 'b> {
    /// `gathers_rows` tells whether the other supervisors send their rows here.
    pub fn new(
        site: &'b mut Site<'a>,
        signals: &'b Signals,
        peers: Option<&'a Peers>,
        gathers_rows: bool,
        shows_progress: bool,
    ) -> Self {
        let plan = site.plan;
        let member = |node: usize| {
            let line = match (
                site.processes
                    .iter()
                    .position(|process| process.node == node),
                peers,
            ) {
                (None, Some(peers)) => {
                    let rows = gathers_rows.then(|| {
                        PipeWriter::new(
                            &site.segment,
                            Lane::Rows(node),
                            Party::Recorder(site.first_node),
                        )
                    });
                    Line::Remote(Box::new(Remote::new(peers, &plan.nodes[node].name, rows)))
                }
                (position, _) => {
                    Line::Local(position.expect("without peers, every node is launched here"))
                }
            };
            Member {
                // A guest takes no orders, and has done its part once its successor has.
                stage: if line.is_guest() {
                    Stage::Done
                } else {
                    Stage::Launched
                },
                line,
                replies: VecDeque::new(),
                history: History::default(),
            }
        };
        Lead {
            members: plan.all_nodes().map(member).collect(),
            site,
            signals,
            peers,
            time_server: None,
            wind_down: WindDown::default(),
            stall: Stall::new(plan.nodes.len()),
            is_paused: false,
            scheduled: Vec::new(),
            progress: shows_progress.then(|| Progress::new(plan.timing.grid)),
            started_at: None,
        }
    }

    /// Runs until every node is done and every row is with the recorder.
    pub fn run(&mut self, controls: &mut Controls) -> (Ending, Vec<History>) {
        if self.reach(Stage::Loaded, false) {
            match initialize(self.site.plan, self) {
                Ok(()) => self.start(controls),
                Err(Halt::Unsettled(message)) => self.fail(Failure::run(message)),
                Err(Halt::Ending) => {}
            }
        }
        loop {
            let seen = self.site.bell().count();
            let is_over = self.poll();
            controls.serve(self);
            if is_over {
                break;
            }
            self.sleep(seen);
        }
        let ending = match self.wind_down.ending() {
            Ending::Done if controls.replays_a_stop() => Ending::Stopped,
            ending => ending,
        };
        (
            ending,
            self.members
                .drain(..)
                .map(|member| member.history)
                .collect(),
        )
    }

    fn start(&mut self, controls: &Controls) {
        let timing = &self.site.plan.timing;
        let until = controls.replay(self).unwrap_or(timing.grid.steps);
        self.broadcast(&Order::Start { until });
        self.started_at = Some(now());
        if let Some(pacing) = timing.pacing
            && self.reach(Stage::Started, true)
        {
            self.time_server = Some(TimeServer::new(pacing, &timing.grid, now()));
        }
    }

    fn reach(&mut self, stage: Stage, regardless: bool) -> bool {
        self.wait_until(
            |lead| lead.members.iter().all(|member| member.stage >= stage),
            regardless,
        )
    }

    /// Returns false if the run begins to end first, unless that is `regardless`.
    fn wait_until(&mut self, condition: impl Fn(&Self) -> bool, regardless: bool) -> bool {
        loop {
            let seen = self.site.bell().count();
            self.poll();
            if self.wind_down.has_begun() && !regardless {
                return false;
            }
            if condition(self) {
                return true;
            }
            self.sleep(seen);
        }
    }

    fn sleep(&self, seen: u32) {
        let next_time = self.time_server.as_ref().and_then(TimeServer::deadline);
        self.site
            .bell()
            .sleep(seen, earliest(next_time, Some(self.site.next_inspection())));
    }

    fn order(&mut self, node: usize, order: &Order) {
        match &mut self.members[node].line {
            Line::Local(position) => self.site.processes[*position].order(order),
            Line::Remote(remote) => remote.order(order),
        }
    }

    fn broadcast(&mut self, order: &Order) {
        for node in 0..self.members.len() {
            if self.members[node].stage != Stage::Done {
                self.order(node, order);
            }
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.wind_down.decide(Ending::Failed(failure), now());
    }

    /// Does what is due, and tells whether the run is over.
    fn poll(&mut self) -> bool {
        let now = now();
        self.publish_time(now);
        if self.site.inspect(now) {
            self.check_lag(now);
            let time = self
                .members
                .iter()
                .enumerate()
                .filter(|(_, member)| !member.line.is_guest())
                .map(|(node, _)| self.node_status(node).time)
                .fold(f64::INFINITY, f64::min);
            self.progress
                .iter_mut()
                .for_each(|progress| progress.show(time, now));
        }
        // Before the notices: a signal to the whole process group kills the nodes too.
        if is_interrupted() {
            self.fail(Failure::interrupted());
        }
        let mut is_over = true;
        for node in 0..self.members.len() {
            while let Some(notice) = self.next_notice(node) {
                self.handle_notice(node, notice, now);
            }
            let member = &mut self.members[node];
            let has_no_rows_left = if let Line::Remote(remote) = &mut member.line {
                remote.relay_rows()
            } else {
                true
            };
            if member.stage == Stage::Done && has_no_rows_left {
                self.signals.close(node);
            } else {
                is_over = false;
            }
        }
        if self.signals.has_failed() {
            self.fail(Failure::run("the result cannot be written"));
        }
        if let Some(verdict) = self
            .peers
            .and_then(|peers| peers.lock().roster.verdict().cloned())
        {
            self.wind_down.decide(Ending::told(verdict), now);
        }
        match self.wind_down.poll(now) {
            Some(Measure::StopAt(point)) => self.broadcast(&Order::StopAt(point)),
            Some(Measure::Kill) => self.give_up(),
            None => {}
        }
        is_over
    }

    fn publish_time(&mut self, now: Duration) {
        if let Some(global) = self
            .time_server
            .as_mut()
            .and_then(|server| server.poll(now))
        {
            self.broadcast(&Order::Time {
                global,
                arrived: now,
            });
        }
    }

    fn next_notice(&mut self, node: usize) -> Option<Notice> {
        match &mut self.members[node].line {
            Line::Local(position) => self.site.processes[*position].poll(),
            Line::Remote(remote) => remote.poll(),
        }
    }

    fn handle_notice(&mut self, node: usize, notice: Notice, now: Duration) {
        let (plan, member) = (self.site.plan, &mut self.members[node]);
        let is_its_own = |model: usize| plan.node_of.get(model) == Some(&node);
        match notice {
            Notice::Loaded => member.stage = member.stage.max(Stage::Loaded),
            Notice::Started => member.stage = member.stage.max(Stage::Started),
            Notice::Values(values) => member.replies.push_back(values),
            Notice::Scheduled { model, time } => self.scheduled.push((model, time)),
            Notice::Timing(timing) => member.history.push(timing),
            Notice::Starved(report) => {
                let channel = self.stall.handle_starvation(node, report);
                let time = |node| self.node_status(node).time;
                if let Some(failure) =
                    channel.and_then(|channel| stall::describe(plan, channel, time))
                {
                    self.fail(failure);
                }
            }
            Notice::Terminated { model, time, point } if is_its_own(model) => {
                self.wind_down.handle_termination(model, time, point)
            }
            Notice::Terminated { .. } => {}
            Notice::Failed(fault) => {
                member.stage = Stage::Done;
                self.wind_down
                    .handle_fault(describe_fault(plan, node, &fault), &fault, now);
            }
            Notice::Finished(mut timing) => {
                member.stage = Stage::Done;
                timing.models.retain(|&(model, _)| is_its_own(model));
                member.history.finish(timing);
                self.stall.handle_done(node);
            }
        }
    }

    /// Stops waiting for nodes that have not reached a step boundary.
    fn give_up(&mut self) {
        for member in self
            .members
            .iter_mut()
            .filter(|member| member.stage != Stage::Done)
        {
            if let Line::Local(position) = member.line {
                self.site.processes[position].abandon();
            }
            member.stage = Stage::Done;
            self.site.bell().ring();
        }
    }
}
