//! A launched node's life: connect, load, initialize, step and finish, as its supervisor orders.

mod line;
mod orders;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use fmi_os::cores::{Pin, threads};
use fmi_sim::Fault;
use fmi_sim::proxy::Proxy;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::stepper::{Event, Member, Stepper, state::Saved};
use fmi_sys::Unpacked;

use super::driver::{Driver, Pause};
use super::pool::Helpers;
use crate::models::Loader;
use crate::protocol::{Held, Job, Notice, Starvation, encode};
use crate::shm::{Party, Segment};
use crate::transport::Transports;
use crate::{earliest, now};
use line::Line;

enum Stage {
    /// Waiting for the neighbours until this time, with the models still to be loaded.
    Connecting(Duration, Vec<(ModelPlan, Unpacked)>),
    Initializing,
    Stepping,
    /// Handing over the last rows, after which this is to be said.
    Closing(Notice),
    /// Still serving the neighbours' requests for lost samples.
    Closed,
}

/// What a node waits for besides its bell.
#[derive(Clone, Copy, Default)]
pub struct Wait {
    /// A step is due at this time.
    pub due: Option<Duration>,
    /// A transport wants attention by this time.
    pub deadline: Option<Duration>,
    /// A sample or a request may come at any moment.
    pub is_stepping: bool,
    /// Its caller takes the steps, and is waiting on another core, if it has one.
    pub is_serving: bool,
    /// It shares a core with the other nodes of a sequential run.
    pub is_pinned: bool,
}

pub struct Runner {
    stage: Stage,
    driver: Driver,
    loader: Loader,
    segment: Segment,
    node: usize,
    line: Line,
    /// The models of other nodes that this one steps, until they have their proxies.
    proxied: Vec<(usize, ModelPlan)>,
    resumed: Option<Box<Saved>>,
    /// From a model's position in the system to its position here.
    positions: HashMap<usize, usize>,
    core: Option<usize>,
    pin: Option<Pin>,
    /// A proxy has called, and is likely to call again at once.
    is_serving: bool,
    next_report: f64,
    pauses: u32,
    /// While the run is paused: what the coordinator has been told of it.
    hold: Option<Option<Held>>,
    /// In a run that can stall: when to look for starvation next, and what the last look found.
    lookout: Option<(Duration, Option<Starvation>)>,
}

impl Runner {
    pub fn new(job: Job, segment: Segment, transports: io::Result<Transports>) -> Runner {
        let (node, supervisor) = (job.routes.node, Party::Supervisor(job.first_node));
        let next_report = job.schedule.grid.start;
        let mut stepper = Stepper::new(job.schedule, job.table, job.timed);
        stepper.use_pool(Box::new(Helpers::new(job.threads)));
        let print = |lines: &str| drop(io::stderr().write_all(lines.as_bytes()));
        let patience = now().saturating_add(job.join_timeout);
        let (stage, transports) = match transports {
            Ok(transports) => (Stage::Connecting(patience, job.models), transports),
            Err(error) => (
                Stage::Closing(Notice::Failed(error.into())),
                Transports::default(),
            ),
        };
        let contacts = transports.contacts();
        let mut runner = Runner {
            positions: HashMap::new(),
            stage,
            lookout: job.can_stall.then_some((Duration::ZERO, None)),
            next_report,
            driver: Driver::new(stepper, transports, segment.clone(), (node, job.first_node)),
            loader: Loader::new(job.logging, Arc::new(print), Some(segment.clone())),
            line: Line::new(&segment, node, supervisor, !job.proxied.is_empty()),
            proxied: job.proxied,
            resumed: None,
            segment,
            node,
            core: job.core,
            pin: None,
            is_serving: false,
            pauses: 0,
            hold: None,
        };
        runner.line.with(|pipes| {
            (pipes.supplied, pipes.is_bell_taken) = (job.supplied, job.can_stall);
        });
        for (node, contact) in contacts {
            runner.tell(&Notice::Contact { node, contact });
        }
        runner
    }

    pub fn transports(&mut self) -> &mut Transports {
        &mut self.driver.transports
    }

    /// Does all that can be done without waiting.
    pub fn pump(&mut self) -> Wait {
        let due = self.work().unwrap_or_else(|fault| {
            self.fail(fault);
            self.segment.bell(Party::Node(self.node)).ring();
            None
        });
        self.line.with(|pipes| pipes.notices.flush());
        let own = match (&self.stage, &self.lookout) {
            (Stage::Connecting(patience, _), _) => Some(*patience),
            (Stage::Stepping, Some((next_look, _))) => Some(*next_look),
            _ => None,
        };
        Wait {
            due,
            deadline: earliest(own, self.driver.transports.deadline()),
            is_stepping: self.is_serving || matches!(self.stage, Stage::Stepping),
            is_serving: self.is_serving,
            is_pinned: self.pin.is_some(),
        }
    }

    fn fail(&mut self, mut fault: Fault) {
        fault.point = self.driver.stepper.engine.point();
        if matches!(self.stage, Stage::Stepping) {
            fault.time.get_or_insert(self.driver.stepper.engine.time());
        }
        // Only a transport can fail once the run is over, and it would go on failing.
        if matches!(self.stage, Stage::Closing(_) | Stage::Closed) {
            self.driver.transports.leave();
        } else if self.line.with(|pipes| pipes.is_cut_short) {
            self.finish();
        } else {
            self.stage = Stage::Closing(Notice::Failed(fault));
        }
    }

    fn tell(&mut self, notice: &Notice) {
        self.line.with(|pipes| pipes.tell(notice));
    }

    fn work(&mut self) -> Result<Option<Duration>, Fault> {
        loop {
            let seen = self.segment.bell(Party::Node(self.node)).count();
            self.driver.receive()?;
            self.connect()?;
            self.take_orders()?;
            match self.stage {
                Stage::Stepping => {}
                Stage::Closing(_) => return self.close().map(|()| None),
                _ => return Ok(None),
            }
            match self.driver.advance(seen)? {
                Pause::Interrupted => self.review(),
                Pause::Event(Event::Failed(fault)) => return Err(fault),
                Pause::Event(Event::NotFinite(found)) => self.tell(&Notice::NotFinite(found)),
                Pause::Event(Event::Terminated { model, time }) => {
                    let point = self.driver.stepper.engine.schedule().grid.index_at(time);
                    self.tell(&Notice::Terminated { model, time, point });
                }
                Pause::Save => {
                    let saved = self.driver.stepper.save()?;
                    self.tell(&Notice::Saved(Box::new(saved)));
                }
                Pause::Await { inlet } => return self.rest(Some(inlet)).map(|()| None),
                Pause::Wait(due) => return self.rest(None).map(|()| due),
                Pause::Finished => self.finish(),
            }
        }
    }

    /// Before a wait: sends what was held back, and tells the coordinator if no sample is coming.
    fn rest(&mut self, awaited: Option<usize>) -> Result<(), Fault> {
        self.driver.flush()?;
        if let Some(told) = &mut self.hold {
            let engine = &self.driver.stepper.engine;
            let held = Held {
                pause: self.pauses,
                reached: engine.time(),
                begun: engine.span().to.max(engine.time()),
            };
            if told.replace(held) != Some(held) {
                self.tell(&Notice::Held(held));
            }
        }
        if let Some((next_look, last)) = self.lookout.as_mut().filter(|(at, _)| now() >= *at) {
            *next_look = now() + Starvation::PERIOD;
            let found = awaited.map(|inlet| self.driver.starvation(inlet));
            let before = std::mem::replace(last, found);
            if let Some(same) = before.filter(|before| Some(before) == last.as_ref()) {
                self.tell(&Notice::Starved(same));
            }
        }
        Ok(())
    }

    fn connect(&mut self) -> Result<(), Fault> {
        let Stage::Connecting(patience, plans) = &mut self.stage else {
            return Ok(());
        };
        if let Some(peer) = self.driver.transports.awaited_peer() {
            let cause = format!("it gave up waiting for a connection with {peer}; see --timeout");
            return if now() < *patience {
                Ok(())
            } else {
                Err(Fault::new(cause))
            };
        }
        let plans = std::mem::take(plans);
        self.stage = Stage::Initializing;
        let mut members = Vec::new();
        for (plan, fmu) in plans {
            let model = self.loader.load(&plan, &fmu);
            let model = model.map_err(|fault| fault.of(plan.index))?;
            members.push(Member::new(plan, model));
        }
        if let Line::Shared(pipes) = &self.line {
            for (position, plan) in self.proxied.drain(..) {
                let proxy = Box::new(Proxy::new(pipes.clone(), plan.index));
                members.insert(position, Member::new(plan, proxy));
            }
        }
        for (position, member) in members.into_iter().enumerate() {
            self.positions.insert(member.plan.index, position);
            self.driver.stepper.add(member);
        }
        self.tell(&Notice::Loaded);
        Ok(())
    }

    /// After a step: reports once for each global time, and takes or leaves the run's core.
    fn review(&mut self) {
        let engine = &self.driver.stepper.engine;
        let (start, pacing) = (engine.schedule().grid.start, engine.schedule().pacing);
        if let Some(pacing) = pacing.filter(|_| engine.time() >= self.next_report) {
            let intervals = ((engine.time() - start) / pacing.interval + 1e-6).floor();
            self.next_report = start + (intervals + 1.0 - 1e-6) * pacing.interval;
            let timing = Notice::Timing(self.driver.timing());
            (self.line).with(|pipes| pipes.notices.post(|out| encode(&timing, out)));
        }
        if !self.driver.stepper.is_quick() {
            self.pin = None;
        } else if let (None, Some(core)) = (&self.pin, self.core) {
            let mut all = threads(std::process::id());
            all.extend(self.driver.transports.helpers().flat_map(threads));
            self.pin = Pin::new(all, core);
            self.core = self.core.filter(|_| self.pin.is_some());
        }
    }

    fn finish(&mut self) {
        let mut timing = self.driver.timing();
        let costs = self.driver.stepper.costs();
        timing.models = costs.map(|(model, total, _)| (model, total)).collect();
        timing.coupling = Some(Box::new(self.driver.stepper.findings()));
        self.stage = Stage::Closing(Notice::Finished(timing));
    }

    fn close(&mut self) -> Result<(), Fault> {
        if !self.driver.flush()? {
            return Ok(());
        }
        self.pin = None;
        if let Stage::Closing(last_word) = std::mem::replace(&mut self.stage, Stage::Closed) {
            // A failure is told first: freeing a failed FMU may crash or hang.
            if matches!(last_word, Notice::Finished(_)) {
                self.driver.stepper.end_models();
            }
            self.tell(&last_word);
        }
        Ok(())
    }
}
