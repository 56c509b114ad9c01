//! What the coordinator knows of the nodes, and what it does whenever it wakes.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::by_hand::Peers;
use fmi_node::protocol::{Notice, Order};
use fmi_node::shm::Waiter;
use fmi_node::{earliest, now};
use fmi_sim::Failure;
use fmi_sim::grid::Grid;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::{Reply, Request};
use fmi_sim::time_server::TimeServer;

use super::saving::Saver;
use super::supplied::Supplied;
use crate::control::{Hold, NodeStatus};
use crate::hosting::Hosting;
use crate::messages::Message;
use crate::record::Signals;
use crate::supervise::ending::{Ending, Measure, WindDown};
use crate::supervise::outcome::Outcome;
use crate::supervise::remote::Remote;
use crate::supervise::site::Site;
use crate::supervise::stall::{self, Stall};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Launched,
    Loaded,
    Started,
    Done,
}

pub struct Coordinator<'a> {
    pub plan: &'a Plan,
    pub hosting: &'a Hosting,
    pub site: &'a mut Site,
    pub signals: &'a Signals,
    pub peers: Option<&'a Peers>,
    pub remotes: Vec<Remote<'a>>,
    /// For each node.
    pub stages: Vec<Stage>,
    /// For each model, what its proxy has not taken yet.
    pub replies: Vec<VecDeque<Reply>>,
    pub supplied: Supplied,
    /// Each node that has asked something of a supplied model, and that model.
    pub requests: Vec<(usize, usize, Request)>,
    pub outcome: Outcome,
    pub time_server: Option<TimeServer>,
    pub wind_down: WindDown,
    pub stall: Stall,
    pub saver: Option<Saver<'a>>,
    pub waiter: Waiter,
    pub is_paused: bool,
    pub hold: Hold,
    /// For each change that has been ordered, its model and the time that it takes effect.
    pub scheduled: Vec<(usize, f64)>,
}

impl<'a> Coordinator<'a> {
    pub fn remote(&self, node: usize) -> Option<&Remote<'a>> {
        self.remotes
            .iter()
            .find(|remote| remote.nodes.contains(&node))
    }

    pub fn is_guest(&self, node: usize) -> bool {
        self.remote(node).is_some_and(|remote| remote.is_guest)
    }

    pub fn have_reached(&self, stage: Stage) -> bool {
        self.stages.iter().all(|&reached| reached >= stage)
    }

    /// Returns false if the run begins to end first.
    pub fn wait_until(&mut self, condition: impl Fn(&Self) -> bool) -> bool {
        self.wait(|it| it.wind_down.has_begun() || condition(it));
        !self.wind_down.has_begun()
    }

    pub fn wait(&mut self, condition: impl Fn(&Self) -> bool) {
        loop {
            let seen = self.site.bell().count();
            self.poll();
            if condition(self) {
                return;
            }
            self.sleep(seen);
        }
    }

    pub fn sleep(&mut self, seen: u32) {
        let next_time = self.time_server.as_ref().and_then(TimeServer::deadline);
        let deadline = earliest(next_time, Some(self.site.next_inspection()));
        match self.plan.caller.is_some() || !self.supplied.is_empty() {
            // Every call of a model that is not in its stepper's node passes through here.
            true => self.waiter.expect(self.site.bell(), seen, deadline, false),
            false => self.site.bell().sleep(seen, deadline),
        }
    }

    pub fn order(&mut self, node: usize, order: &Order) {
        if let Some(position) = self.site.position(node) {
            self.site.processes[position].order(order);
        } else if let Some(remote) = self.remote(node) {
            remote.order(node, order);
        }
    }

    pub fn broadcast(&mut self, order: &Order) {
        for node in self.plan.all_nodes() {
            if self.stages[node] != Stage::Done {
                self.order(node, order);
            }
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        self.wind_down.decide(Ending::Failed(failure), now());
    }

    /// Ends the run at the user's wish, with a checkpoint if it keeps them.
    pub fn end_early(&mut self, ending: Ending) {
        let can_save = self.outcome.started_at.is_some() && !self.wind_down.has_begun();
        match self.saver.as_mut().filter(|_| can_save) {
            Some(saver) if saver.halt.is_some() => {}
            Some(saver) => {
                let nodes = self.plan.stepping_nodes();
                let busy = nodes.filter(|&node| self.stages[node] != Stage::Done);
                saver.begin_halt(ending, busy.collect(), now());
                self.broadcast_to_steppers(&Order::Halt);
            }
            None => self.wind_down.decide(ending, now()),
        }
    }

    fn broadcast_to_steppers(&mut self, order: &Order) {
        let plan = self.plan;
        plan.stepping_nodes()
            .for_each(|node| self.order(node, order));
    }

    fn handle_bound(&mut self, node: usize, bound: u64, now: Duration) {
        let saver = self.saver.as_mut();
        if let Some(point) = saver.and_then(|saver| saver.handle_bound(node, bound)) {
            (self.time_server.iter_mut()).for_each(|server| server.handle_pause(false, now));
            self.broadcast_to_steppers(&Order::SaveAndStop(point));
        }
    }

    /// Does what is due, and tells whether the run is over.
    pub fn poll(&mut self) -> bool {
        let now = now();
        self.publish_time(now);
        if self.site.inspect(now) {
            self.check_lag(now);
            self.tell_progress();
        }
        // Before the notices: a signal to the whole process group may kill the nodes too.
        if self.hosting.is_interrupted() {
            self.end_early(Ending::Failed(Failure::interrupted()));
        }
        let mut is_over = true;
        for position in 0..self.site.processes.len() {
            let node = self.site.processes[position].node;
            while let Some(notice) = self.site.processes[position].poll() {
                self.handle_notice(node, notice, now);
            }
            is_over &= self.close_if_done(&[node]);
        }
        // Only now, since each answer brings the next request, and the loop above would never end.
        for (node, model, request) in std::mem::take(&mut self.requests) {
            if let Some(reply) = self.supplied.serve(model, request) {
                self.order(node, &Order::Reply { model, reply });
            }
        }
        for remote in 0..self.remotes.len() {
            while let Some((node, notice)) = self.remotes[remote].poll() {
                self.handle_notice(node, notice, now);
            }
            is_over &= self.remotes[remote].relay_rows()
                && self.close_if_done(&self.remotes[remote].nodes);
        }
        if let Some(halt) = self.saver.as_ref().and_then(|saver| saver.halt.as_ref())
            && (self.have_reached(Stage::Done) || now > halt.deadline)
        {
            self.wind_down.decide(halt.ending.clone(), now);
        }
        if self.signals.has_failed() {
            self.fail(Failure::run("the result cannot be written"));
        }
        if let Some(peers) = self.peers
            && let Some(verdict) = peers.lock().roster.verdict()
        {
            self.wind_down.decide(Ending::told(verdict.clone()), now);
        }
        match self.wind_down.poll(now) {
            Some(Measure::StopAt(point)) => self.broadcast(&Order::StopAt(point)),
            Some(Measure::Kill) => self.give_up(),
            None => {}
        }
        is_over
    }

    pub fn publish_time(&mut self, now: Duration) {
        let (server, arrived) = (self.time_server.as_mut(), now);
        if let Some(global) = server.and_then(|server| server.poll(now)) {
            self.broadcast(&Order::Time { global, arrived });
        }
    }

    /// Tells the recorder once these nodes, whose rows arrive together, have given their last.
    fn close_if_done(&self, nodes: &[usize]) -> bool {
        let are_done = nodes.iter().all(|&node| self.stages[node] == Stage::Done);
        if are_done {
            self.signals.close(nodes[0]);
        }
        are_done
    }

    fn tell_progress(&self) {
        let nodes = self.plan.all_nodes().filter(|&node| !self.is_guest(node));
        let times = nodes.map(|node| self.node_status(node).time);
        let time = times.fold(f64::INFINITY, f64::min);
        let Grid { start, stop, .. } = self.plan.timing.grid;
        let percent = 100.0 * (time - start) / (stop - start);
        let text = format!("{percent:3.0}%  t = {time} s of {stop} s");
        self.hosting.listener.tell(Message::Progress(&text));
    }

    pub fn node_status(&self, node: usize) -> NodeStatus {
        let (grid, board) = (&self.plan.timing.grid, self.site.segment.node(node));
        let latest = self.outcome.histories[node].latest();
        let (time, step_size, lag) = match (self.remote(node), latest) {
            (None, _) if board.steps.load(Relaxed) > 0 => {
                (board.time.get(), board.step_size.get(), board.lag.get())
            }
            (Some(_), Some(timing)) => (timing.time, timing.step_size, timing.lag),
            (remote, _) => {
                let reached = remote.and_then(|remote| remote.reached.get(&node));
                (*reached.unwrap_or(&grid.start), grid.step, 0.0)
            }
        };
        NodeStatus {
            time,
            step_size,
            lag,
        }
    }

    fn handle_notice(&mut self, node: usize, notice: Notice, now: Duration) {
        let (plan, stage) = (self.plan, &mut self.stages[node]);
        let is_its_own = |model: usize| plan.node_of.get(model) == Some(&node);
        self.outcome.note(plan, node, &notice);
        match notice {
            Notice::Contact { node, contact } if node < plan.nodes.len() => {
                self.order(node, &Order::Contact(contact))
            }
            Notice::Loaded => *stage = Stage::Loaded.max(*stage),
            Notice::Started => *stage = Stage::Started.max(*stage),
            Notice::Reply { model, reply } if is_its_own(model) => {
                match plan.caller.filter(|_| self.outcome.started_at.is_some()) {
                    Some(caller) => self.order(caller, &Order::Reply { model, reply }),
                    None => self.replies[model].push_back(reply),
                }
            }
            Notice::Request { model, request }
                if self.supplied.has(model) && plan.steps(node, model) =>
            {
                self.requests.push((node, model, request))
            }
            Notice::Request { model, request }
                if plan.caller == Some(node) && model < plan.node_of.len() =>
            {
                self.order(plan.node_of[model], &Order::Request { model, request })
            }
            Notice::Saved(saved) => {
                if let Some(saver) = &mut self.saver {
                    saver.handle_saved(*saved)
                }
            }
            Notice::Bound(bound) => self.handle_bound(node, bound, now),
            Notice::Held(held) => self.hold.handle_held(node, held),
            Notice::Scheduled { model, time } => self.scheduled.push((model, time)),
            Notice::Starved(report) => {
                let channel = self.stall.handle_starvation(node, report);
                let time = |node| self.node_status(node).time;
                if let Some(failure) =
                    channel.and_then(|channel| stall::describe(plan, channel, time))
                {
                    self.fail(failure);
                }
            }
            Notice::Terminated { model, time, point } if plan.steps(node, model) => {
                self.wind_down.handle_termination(model, time, point)
            }
            Notice::Failed(fault) => {
                *stage = Stage::Done;
                self.wind_down
                    .handle_fault(plan.describe_fault(node, &fault), &fault, now);
            }
            Notice::Finished(_) => {
                *stage = Stage::Done;
                self.stall.handle_done(node);
                self.handle_bound(node, u64::MAX, now);
                if plan.caller == Some(node) {
                    // The others have only hosted its models.
                    self.broadcast(&Order::StopAt(0));
                }
            }
            _ => {}
        }
    }

    /// Stops waiting for nodes that have not reached a step boundary.
    fn give_up(&mut self) {
        for process in &mut self.site.processes {
            if self.stages[process.node] != Stage::Done {
                process.abandon();
            }
        }
        if !self.have_reached(Stage::Done) {
            self.stages.fill(Stage::Done);
            self.site.bell().ring();
        }
    }
}
