//! One node's engine together with its models. Whoever polls it carries the samples and the rows.

mod blocks;
mod caller;
mod member;
mod meter;
mod sizing;
mod stages;
pub mod state;
mod tables;

use std::time::Duration;

use fmi_sys::Value;

use crate::coupling::Findings;
use crate::coupling::watch::Watch;
use crate::engine::{Action, Engine};
use crate::fault::Fault;
use crate::schedule::Schedule;
use crate::sources::Table;
use crate::values::Key;
use caller::Caller;
pub(crate) use member::MARK;
pub use member::{Event, Member};
use meter::Meter;
pub use meter::{Spread, Timing};
pub use stages::Pool;
use stages::{Stages, Turn};
use tables::Tables;

/// What the caller of [`Stepper::poll`] is to do or to know.
#[derive(Debug)]
pub enum Progress {
    /// After [`Event::Failed`], the stepper is not to be polled again.
    Event(Event),
    /// Publish the outlet's slots.
    Send {
        outlet: usize,
    },
    /// Record the row's slots.
    Record,
    /// A step is complete.
    Stepped,
    /// A step within it is, where the step varies.
    Substep,
    /// Call [`Stepper::save`].
    Save,
    /// Poll again when samples have arrived on this inlet.
    Await {
        inlet: usize,
    },
    /// Poll again after an order, or at this time.
    Wait(Option<Duration>),
    Finished,
}

pub struct Stepper {
    pub engine: Engine,
    stages: Stages,
    meter: Meter,
    tables: Tables,
    caller: Option<Box<Caller>>,
    watch: Watch,
    findings: Findings,
    /// If the step under way is timed, for how many steps it stands.
    weight: Option<f64>,
    /// Wall-clock seconds for each simulated one; 0 in an unpaced run.
    pace: f64,
}

impl Stepper {
    /// `is_timed` has every step timed, and not only a sample of them.
    pub fn new(schedule: Schedule, table: Table, is_timed: bool) -> Stepper {
        let caller = |plan| Box::new(Caller::new(plan, schedule.grid.step));
        Stepper {
            caller: schedule.caller.clone().map(caller),
            watch: Watch::new(&schedule.watched),
            meter: Meter::new(is_timed || schedule.pacing.is_some()),
            pace: schedule.pacing.map_or(0.0, |pacing| 1.0 / pacing.factor),
            engine: Engine::new(schedule),
            stages: Stages::default(),
            tables: Tables::new(table),
            findings: Findings::default(),
            weight: None,
        }
    }

    /// Adds the next of the node's models, in the order of its plan.
    pub fn add(&mut self, member: Member) {
        self.stages.costs.truncate(self.stages.members.len());
        self.stages.members.push(member);
        self.stages.costs.push(Default::default());
    }

    pub fn members(&mut self) -> &mut [Member] {
        &mut self.stages.members
    }

    pub fn use_pool(&mut self, pool: Box<dyn Pool>) {
        self.stages.pool = Some(pool);
    }

    /// Takes every model out of initialization. Their outputs are then the first row.
    pub fn start(&mut self) -> Result<(), Fault> {
        let (members, events) = (&mut self.stages.members, &mut self.stages.events);
        // Models that are solved together have their values once the last of them has left.
        for Member { model, plan, .. } in members.iter_mut() {
            let left = model.exit_initialization();
            left.map_err(|fault| fault.of(plan.index))?;
        }
        for member in members {
            let read = member.read_first_outputs();
            read.map_err(|fault| fault.of(member.plan.index))?;
            member.scatter(&mut self.engine.values, events);
            member.release_outputs(&mut self.engine.values);
        }
        let (time, slots) = (self.engine.time(), &mut self.engine.values.numbers);
        self.watch.look(0, time, slots);
        if let Some(caller) = &mut self.caller {
            caller.begin(&mut self.stages, &self.tables, time, slots);
        }
        Ok(())
    }

    /// Sets a value of the member at this position before its first step from `point` or later,
    /// or else before its next. Returns the time at which that next step begins.
    pub fn schedule_change(
        &mut self,
        at: usize,
        point: Option<u64>,
        key: Key,
        value: Value,
    ) -> f64 {
        let member = &mut self.stages.members[at];
        // A step that is under way may yet be repeated, so the change waits for the grid.
        let (earliest, time) = match self.caller.as_ref().is_some_and(|it| it.is_within_step()) {
            true => (self.engine.steps() + 1, self.engine.span().to),
            false => (0, member.reached),
        };
        member.schedule_change(point.unwrap_or(0).max(earliest), key, value);
        time
    }

    /// What has been found out about the coupling so far.
    pub fn findings(&self) -> Findings {
        let mut findings = self.findings.clone();
        self.watch.report(&mut findings);
        findings
    }

    /// Ends the models, in order.
    pub fn end_models(&mut self) {
        self.stages.members.clear();
    }

    /// Steps models until the caller is needed. The clock is read only for timing and pacing.
    #[inline]
    pub fn poll(&mut self, now: &(impl Fn() -> Duration + Sync)) -> Progress {
        loop {
            if let Some(event) = self.stages.events.pop_front() {
                return Progress::Event(self.handle_event(event));
            }
            match self.engine.poll(now) {
                Action::Begin => {
                    self.weight = self.meter.begin(now);
                    let span = self.engine.span();
                    let (grid, slots) = self.engine.grid_and_values();
                    self.tables.sample(grid, span, slots);
                }
                Action::Step(stage) => {
                    let (span, point) = (self.engine.span(), self.engine.point());
                    let (grid, slots) = self.engine.grid_and_values();
                    let (weight, pace) = (self.weight, self.pace);
                    let turn = Turn {
                        grid,
                        span,
                        point,
                        pace,
                        weight,
                        now,
                    };
                    let Some(caller) = &mut self.caller else {
                        self.stages.step(stage, &turn, slots);
                        continue;
                    };
                    let (stages, findings) = (&mut self.stages, &mut self.findings);
                    if let Err(fault) =
                        caller.step(stages, &mut self.tables, &turn, slots, findings)
                    {
                        stages.events.push_back(Event::Failed(fault));
                    } else if caller.is_within_step() {
                        self.engine.repeat_operation();
                        return Progress::Substep;
                    }
                }
                Action::End => {
                    if let Some(weight) = self.weight {
                        self.end_timed_step(weight, now);
                    }
                    let (point, time) = (self.engine.steps(), self.engine.time());
                    if point >= self.watch.next {
                        self.watch.look(point, time, &self.engine.values.numbers);
                    }
                    return Progress::Stepped;
                }
                Action::Send { outlet } => return Progress::Send { outlet },
                Action::Save => return Progress::Save,
                Action::Record => return Progress::Record,
                Action::Await { inlet } => return Progress::Await { inlet },
                Action::Wait(until) => return Progress::Wait(until),
                Action::Finished => return Progress::Finished,
            }
        }
    }

    #[cold]
    fn handle_event(&mut self, mut event: Event) -> Event {
        match &mut event {
            Event::Terminated { time, .. } => {
                let point = self.engine.schedule().grid.index_at(*time);
                self.engine.handle_stop(point);
            }
            Event::Failed(fault) => {
                fault.point = self.engine.point();
                fault.time.get_or_insert(self.engine.time());
            }
            Event::NotFinite(_) => {}
        }
        event
    }

    fn end_timed_step(&mut self, weight: f64, now: impl Fn() -> Duration) {
        let cost = Duration::from_secs_f64(std::mem::take(&mut self.stages.step_cost));
        self.meter
            .end(cost, weight, self.stages.members.len(), &now);
        self.engine.handle_step_cost(cost);
        if let Some(deadline) = self.engine.deadline() {
            self.meter
                .end_paced(self.engine.span().lateness, now() > deadline);
        }
    }

    /// Whether steps take so little that hand-offs between threads and cores matter more.
    #[inline]
    pub fn is_quick(&self) -> bool {
        self.meter.is_quick()
    }

    /// How far the node was behind the clock as its latest step began, in simulated seconds.
    pub fn lag(&self) -> f64 {
        let pacing = self.engine.schedule().pacing;
        self.engine.span().lateness.as_secs_f64() * pacing.map_or(0.0, |pacing| pacing.factor)
    }

    /// For each model: its position in the system, its seconds of computing, and the seconds of its
    /// longest step, with what its earlier steps had overrun.
    pub fn costs(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let costs = self.stages.members.iter().zip(&self.stages.costs);
        costs.map(|(member, cost)| (member.plan.index, cost.total, cost.worst))
    }

    pub fn timing(&self, now: Duration) -> Timing {
        Timing {
            time: self.engine.time(),
            steps: self.engine.steps(),
            step_size: self.engine.span().size,
            lag: self.lag(),
            ..self.meter.timing(now)
        }
    }
}
