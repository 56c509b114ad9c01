//! A launched node's life: connect, load, initialize, step and finish, as its supervisor orders.

mod orders;

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use fmi_sys::{CallError, Unpacked};

use super::bank::{Bank, Event};
use super::meter::Meter;
use super::model::{Model, leave};
use super::stepper::{Pause, Stepper};
use crate::cores::{Pin, threads};
use crate::protocol::{Fault, Job, Notice, Starvation, encode};
use crate::shm::{Lane, ModelBoard, Party, PipeReader, PipeWriter, Segment};
use crate::transport::Transports;
use crate::{earliest, now};
use fmi_sim::engine::Engine;
use fmi_sim::schedule::ModelPlan;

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
    /// A sample may come at any moment.
    pub is_stepping: bool,
    /// It shares a core with the other nodes of a sequential run.
    pub is_pinned: bool,
}

pub struct Runner {
    stage: Stage,
    stepper: Stepper,
    segment: Segment,
    node: usize,
    orders: PipeReader,
    notices: PipeWriter,
    /// From a model's position in the system to its position here.
    positions: HashMap<usize, usize>,
    trace_calls: bool,
    threads: usize,
    core: Option<usize>,
    pin: Option<Pin>,
    /// How many threads there were before any FMU was loaded.
    own_threads: usize,
    next_report: f64,
    /// In a run that can stall: when to look for starvation next, and what the last look found.
    lookout: Option<(Duration, Option<Starvation>)>,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault {
            cause: error.to_string(),
            bad_input: error.kind() == io::ErrorKind::InvalidInput,
            ..Fault::default()
        }
    }
}

fn failed_call(model: usize, error: CallError) -> Fault {
    Fault {
        model: Some(model),
        cause: error.to_string(),
        ..Fault::default()
    }
}

impl Runner {
    pub fn new(job: Job, segment: Segment, transports: io::Result<Transports>) -> Runner {
        let (node, supervisor) = (job.routes.node, Party::Supervisor(job.first_node));
        let meter = Meter::new(job.timed || job.schedule.pacing.is_some(), job.models.len());
        let bank = Bank::new(Vec::new(), segment.clone(), job.threads);
        let indices = job.models.iter().map(|(plan, _)| plan.index);
        let positions = indices.zip(0..).collect();
        let patience = now().saturating_add(job.join_timeout);
        let (stage, transports) = match transports {
            Ok(transports) => (Stage::Connecting(patience, job.models), transports),
            Err(error) => (
                Stage::Closing(Notice::Failed(error.into())),
                Transports::default(),
            ),
        };
        Runner {
            positions,
            stage,
            lookout: job.can_stall.then_some((Duration::ZERO, None)),
            next_report: job.schedule.grid.start,
            stepper: Stepper::new(
                Engine::new(job.schedule),
                bank,
                meter,
                transports,
                job.table,
                segment.clone(),
                (node, job.first_node),
            ),
            orders: PipeReader::new(&segment, Lane::Orders(node), supervisor),
            notices: PipeWriter::new(&segment, Lane::Notices(node), supervisor),
            segment,
            node,
            trace_calls: job.trace_calls,
            threads: job.threads,
            core: job.core,
            pin: None,
            own_threads: 0,
        }
    }

    /// Whether a transport's thread had better do the next step itself than wake the main thread.
    pub fn steps_on_any_thread(&self) -> bool {
        matches!(self.stage, Stage::Stepping) && self.stepper.meter.is_quick()
    }

    /// Does all that can be done without waiting. Loading and freeing are left to the main thread.
    pub fn pump(&mut self, on_main_thread: bool) -> Wait {
        let due = self.work(on_main_thread).unwrap_or_else(|fault| {
            self.fail(fault);
            self.segment.bell(Party::Node(self.node)).ring();
            None
        });
        self.notices.flush();
        let own = match (&self.stage, &self.lookout) {
            (Stage::Connecting(patience, _), _) => Some(*patience),
            (Stage::Stepping, Some((next_look, _))) => Some(*next_look),
            _ => None,
        };
        Wait {
            due,
            deadline: earliest(own, self.stepper.transports.deadline()),
            is_stepping: matches!(self.stage, Stage::Stepping),
            is_pinned: self.pin.is_some(),
        }
    }

    fn fail(&mut self, mut fault: Fault) {
        fault.point = self.stepper.engine.point();
        fault.time = matches!(self.stage, Stage::Stepping).then(|| self.stepper.engine.time());
        // Only a transport can fail once the run is over, and it would go on failing.
        if matches!(self.stage, Stage::Closing(_) | Stage::Closed) {
            self.stepper.transports.leave();
        } else {
            self.stage = Stage::Closing(Notice::Failed(fault));
        }
    }

    fn tell(&mut self, notice: &Notice) {
        self.notices.send(|out| encode(notice, out));
    }

    fn work(&mut self, on_main_thread: bool) -> Result<Option<Duration>, Fault> {
        loop {
            let seen = self.segment.bell(Party::Node(self.node)).count();
            self.stepper.receive()?;
            if on_main_thread {
                self.connect()?;
                self.take_orders()?;
            } else if !self.steps_on_any_thread() || self.orders.has_message() {
                self.segment.bell(Party::Node(self.node)).ring();
                return Ok(None);
            }
            match self.stage {
                Stage::Stepping => {}
                Stage::Closing(_) => return self.close().map(|()| None),
                _ => return Ok(None),
            }
            match self.stepper.advance(seen)? {
                Pause::Interrupted => self.review(),
                Pause::Event(Event::Failed { model, error }) => {
                    return Err(failed_call(model, error));
                }
                Pause::Event(Event::Terminated { model, time }) => {
                    let point = self.stepper.engine.schedule().grid.index_at(time);
                    self.stepper.engine.handle_stop(point);
                    self.tell(&Notice::Terminated { model, time, point });
                }
                Pause::Await { inlet } => return self.rest(Some(inlet)).map(|()| None),
                Pause::Wait(due) => return self.rest(None).map(|()| due),
                Pause::Finished => self.finish(),
            }
        }
    }

    /// Before a wait: sends what was held back, and tells the lead if no sample is coming.
    fn rest(&mut self, awaited: Option<usize>) -> Result<(), Fault> {
        self.stepper.flush()?;
        if let Some((next_look, last)) = self.lookout.as_mut().filter(|(at, _)| now() >= *at) {
            *next_look = now() + Starvation::PERIOD;
            let found = awaited.map(|inlet| self.stepper.starvation(inlet));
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
        if let Some(peer) = self.stepper.transports.awaited_peer() {
            let cause = format!("it gave up waiting for a connection with {peer}; see --timeout");
            return if now() < *patience {
                Ok(())
            } else {
                Err(Fault {
                    cause,
                    ..Fault::default()
                })
            };
        }
        let plans = std::mem::take(plans);
        self.stage = Stage::Initializing;
        // The most that glibc would come to by itself, for FMUs that allocate in every step.
        super::process::map_blocks_from(32 << 20);
        if self.core.is_some() {
            self.own_threads = threads(std::process::id()).len();
        }
        let mut models = Vec::with_capacity(plans.len());
        for (plan, fmu) in plans {
            let model = Some(plan.index);
            let board = self.segment.model(plan.index);
            let unusable = |error: fmi_sys::Error| Fault {
                model,
                cause: error.to_string(),
                bad_input: true,
                ..Fault::default()
            };
            models.push(Model::instantiate(plan, &fmu, self.trace_calls, board).map_err(unusable)?);
        }
        self.stepper.bank = Bank::new(models, self.segment.clone(), self.threads);
        let schedule = self.stepper.engine.schedule();
        let (grid, adaptive) = (
            schedule.grid,
            schedule.pacing.and_then(|pacing| pacing.adaptive),
        );
        self.for_each_model(|model, board| {
            // Many FMUs refuse a step that ends one ulp past the declared stop time.
            let last = grid.steps.saturating_sub(1) / model.multiple * model.multiple;
            let end = adaptive.map_or(
                grid.time(last) + grid.size(last, model.multiple),
                |limits| grid.stop + limits.max * 2e-6,
            );
            model.enter_initialization(grid.start, grid.stop.max(end), board)
        })?;
        self.tell(&Notice::Loaded);
        Ok(())
    }

    fn with_model<T>(
        &mut self,
        model: usize,
        call: impl FnOnce(&mut Model, &ModelBoard) -> Result<T, CallError>,
    ) -> Result<T, Fault> {
        let here = self
            .positions
            .get(&model)
            .and_then(|&position| self.stepper.bank.models.get_mut(position));
        let here =
            here.ok_or_else(|| io::Error::other("it was given an order for another node's model"))?;
        let board = self.segment.model(model);
        let result = call(here, board);
        leave(board);
        result.map_err(|error| failed_call(model, error))
    }

    fn for_each_model(
        &mut self,
        call: impl Fn(&mut Model, &ModelBoard) -> Result<(), CallError>,
    ) -> Result<(), Fault> {
        let models: Vec<usize> = self
            .stepper
            .bank
            .models
            .iter()
            .map(|model| model.index)
            .collect();
        models
            .into_iter()
            .try_for_each(|model| self.with_model(model, &call))
    }

    /// After a step: reports once for each global time, and takes or leaves the run's core.
    fn review(&mut self) {
        let engine = &self.stepper.engine;
        if let Some(pacing) = engine
            .schedule()
            .pacing
            .filter(|_| engine.time() >= self.next_report)
        {
            let intervals =
                ((engine.time() - engine.schedule().grid.start) / pacing.interval + 1e-6).floor();
            self.next_report =
                engine.schedule().grid.start + (intervals + 1.0 - 1e-6) * pacing.interval;
            let timing = Notice::Timing(self.stepper.timing());
            self.notices.post(|out| encode(&timing, out));
        }
        if !self.stepper.meter.is_quick() {
            self.pin = None;
        } else if let (None, Some(core)) = (&self.pin, self.core) {
            let mut all = threads(std::process::id());
            if all.len() > self.own_threads {
                // An FMU has threads of its own.
                self.core = None;
                return;
            }
            all.extend(self.stepper.transports.helpers().flat_map(threads));
            self.pin = Pin::new(all, core);
            self.core = self.core.filter(|_| self.pin.is_some());
        }
    }

    fn finish(&mut self) {
        let mut timing = self.stepper.timing();
        timing.models = self.stepper.bank.totals();
        self.stage = Stage::Closing(Notice::Finished(timing));
    }

    fn close(&mut self) -> Result<(), Fault> {
        if !self.stepper.flush()? {
            return Ok(());
        }
        self.pin = None;
        if let Stage::Closing(last_word) = std::mem::replace(&mut self.stage, Stage::Closed) {
            // A failure is told first: freeing a failed FMU may crash or hang.
            if matches!(last_word, Notice::Finished(_)) {
                self.stepper.bank.free();
            }
            self.tell(&last_word);
        }
        Ok(())
    }
}
