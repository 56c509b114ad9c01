//! The step engine. It does no I/O: samples and orders come in through `handle_*`, and
//! [`Engine::poll`] says what to do next.

mod flow_control;
mod inbox;
mod pacer;

use std::ops::Range;
use std::time::Duration;

use fmi_sys::whole_steps;
use serde::{Deserialize, Serialize};

use crate::grid::Grid;
use crate::samples::{Samples, TIME_SLOT};
use crate::schedule::{Op, Schedule, StepLimits, Window};
use crate::values::Values;
use flow_control::FlowControl;
use inbox::Inbox;
pub use pacer::GlobalTime;
use pacer::{Pacer, Release};

/// The step that the node is taking.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// How many steps came before.
    pub index: u64,
    pub from: f64,
    pub to: f64,
    pub size: f64,
    /// How long after it was due the step began, in a paced run.
    pub lateness: Duration,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// A step begins: see [`Engine::span`].
    Begin,
    /// Step these models, from and into [`Engine::values`].
    Step(Range<usize>),
    /// Publish the outlet's slots.
    Send {
        outlet: usize,
    },
    /// The step is complete.
    End,
    /// Record the row's slots.
    Record,
    /// Save the models. Every sample up to this point has been loaded, and none after it.
    Save,
    /// Poll again when samples have arrived on this inlet.
    Await {
        inlet: usize,
    },
    /// Poll again after an order, or at this time.
    Wait(Option<Duration>),
    Finished,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Publishing the initial values, from this outlet on.
    Opening(usize),
    Recording,
    /// Before a step, waiting for the samples that its first models need.
    Ready,
    Stepping,
    /// Told in mid-step to stop before that step's end, which then gets no row.
    Abandoned,
}

pub struct Engine {
    schedule: Schedule,
    pub values: Values,
    inboxes: Vec<Inbox>,
    /// For each inlet, though only those with acks need one.
    flow_controls: Vec<FlowControl>,
    pacer: Option<Pacer>,
    adaptive: Option<StepLimits>,
    phase: Phase,
    next_op: usize,
    span: Span,
    /// Steps completed, and the time reached.
    steps: u64,
    time: f64,
    /// Adaptive steps of one size are counted from here, so that rounding does not add up.
    stretch: (Grid, u64),
    /// The point of the grid that the next row belongs to.
    next_row: Option<u64>,
    /// The point of the grid at which to finish.
    limit: u64,
    paused: bool,
    /// The point that the run began or was resumed at.
    first: u64,
    saving: Option<Saving>,
    next_save: u64,
    latest_save: Option<u64>,
}

/// The points of the grid at which a run is saved.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Saving {
    pub every: u64,
    pub last: u64,
}

impl Engine {
    pub fn new(schedule: Schedule) -> Engine {
        let grid = schedule.grid;
        Engine {
            values: schedule.new_slots(),
            inboxes: schedule.inlets.iter().map(|_| Inbox::default()).collect(),
            flow_controls: vec![FlowControl::default(); schedule.inlets.len()],
            pacer: schedule.pacing.map(Pacer::new),
            adaptive: schedule.pacing.and_then(|pacing| pacing.adaptive),
            phase: Phase::Opening(0),
            next_op: 0,
            span: Span {
                from: grid.start,
                to: grid.start,
                ..Span::default()
            },
            steps: 0,
            time: grid.start,
            stretch: (grid, 0),
            next_row: Some(0),
            limit: grid.steps,
            paused: false,
            first: 0,
            saving: None,
            next_save: u64::MAX,
            latest_save: None,
            schedule,
        }
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn grid_and_values(&mut self) -> (&Grid, &mut Values) {
        (&self.schedule.grid, &mut self.values)
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn is_adaptive(&self) -> bool {
        self.adaptive.is_some()
    }

    /// Steps completed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    /// How many samples of the inlet have been used.
    pub fn loaded(&self, inlet: usize) -> u64 {
        self.inboxes[inlet].loaded - self.first
    }

    /// When the step that has just ended had to end, in a paced run.
    pub fn deadline(&self) -> Option<Duration> {
        self.pacer.as_ref()?.due(self.span.to)
    }

    /// Takes the next stretch of an inlet's stream.
    #[inline]
    pub fn handle_samples(&mut self, inlet: usize, samples: &Samples) {
        let inbox = &mut self.inboxes[inlet];
        inbox.extend(samples);
        if self.adaptive.is_some() && !matches!(self.phase, Phase::Opening(_)) {
            let slots = &self.schedule.inlets[inlet].slots;
            inbox.load_until(u64::MAX, slots, &mut self.values);
        }
    }

    pub fn handle_global_time(&mut self, global: GlobalTime, arrived: Duration) {
        if let Some(pacer) = &mut self.pacer {
            pacer.handle_global_time(global, arrived, self.time);
        }
    }

    /// Tells how long the models took over the step that has just ended.
    pub fn handle_step_cost(&mut self, cost: Duration) {
        if let Some(pacer) = &mut self.pacer {
            pacer.handle_step_cost(cost);
        }
    }

    pub fn handle_pause(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Finishes at this point of the grid, or at once if it has been passed.
    pub fn handle_stop(&mut self, point: u64) {
        self.limit = self.limit.min(point);
        let step_ends_at = match self.adaptive {
            Some(_) => self.schedule.grid.index_at(self.span.to),
            None => self.steps + 1,
        };
        if self.phase == Phase::Stepping && point < step_ends_at {
            self.phase = Phase::Abandoned;
        }
    }

    /// Takes back every stop.
    pub fn lift_stop(&mut self) {
        self.limit = self.schedule.grid.steps;
    }

    /// Makes this point the first: its values are published, and the rows begin with it.
    pub fn jump_to(&mut self, point: u64) {
        let (grid, steps_per_row) = (self.schedule.grid, self.schedule.steps_per_row);
        (self.first, self.steps, self.time) = (point, point, grid.time(point));
        (self.span.from, self.span.to) = (self.time, self.time);
        self.values.numbers[TIME_SLOT as usize] = self.time;
        self.next_row = Some(grid.row_from(point, steps_per_row));
        (self.phase, self.next_op) = (Phase::Opening(0), 0);
        self.inboxes.iter_mut().for_each(|it| it.loaded = point);
        self.next_save = self.save_after(point);
    }

    /// From now on, saves at the multiples of `every` and at `last`, but no later.
    pub fn handle_saving(&mut self, saving: Saving) {
        self.saving = Some(saving);
        // A node that was halted in the middle of a step may have reached `last` since.
        self.next_save = match self.steps == saving.last && self.latest_save != Some(self.steps) {
            true => self.steps,
            false => self.next_save.min(self.save_after(self.steps)),
        };
    }

    fn save_after(&self, point: u64) -> u64 {
        match self.saving.filter(|saving| point < saving.last) {
            Some(Saving { every, last }) => {
                (point / every.max(1) + 1).saturating_mul(every).min(last)
            }
            None => u64::MAX,
        }
    }

    #[cold]
    fn save(&mut self) -> Action {
        match (0..self.inboxes.len()).find(|&inlet| !self.load(inlet, self.steps + 1)) {
            Some(inlet) => Action::Await { inlet },
            None => {
                self.next_save = self.save_after(self.steps);
                self.latest_save = Some(self.steps);
                Action::Save
            }
        }
    }

    /// Has the latest [`Action::Step`] given again, for models that have more steps to take.
    pub fn repeat_operation(&mut self) {
        self.next_op -= 1;
    }

    /// The last point of the grid that the node has reached.
    #[inline]
    pub fn point(&self) -> u64 {
        if self.adaptive.is_some() {
            self.schedule.grid.index_at(self.time)
        } else {
            self.steps
        }
    }

    /// Whether it has taken its last step.
    pub fn is_at_limit(&self) -> bool {
        self.point() >= self.limit
    }

    /// The next thing to do. The clock is read only in a paced run, or before a wait.
    #[inline]
    pub fn poll(&mut self, now: impl Fn() -> Duration) -> Action {
        match self.phase {
            Phase::Stepping => self.continue_step(),
            Phase::Opening(outlet) if outlet < self.schedule.outlets.len() => {
                self.phase = Phase::Opening(outlet + 1);
                Action::Send { outlet }
            }
            Phase::Opening(_) | Phase::Recording => {
                self.phase = Phase::Recording;
                if self.take_due_row() {
                    Action::Record
                } else {
                    self.begin_step(now)
                }
            }
            Phase::Ready => self.begin_step(now),
            Phase::Abandoned => Action::Finished,
        }
    }

    #[inline]
    fn take_due_row(&mut self) -> bool {
        let Some(row) = self.next_row.filter(|&row| row <= self.point()) else {
            return false;
        };
        let schedule = &self.schedule;
        self.next_row = schedule.grid.row_after(row, schedule.steps_per_row);
        true
    }

    #[inline]
    fn load(&mut self, inlet: usize, count: u64) -> bool {
        // An adaptive node waits for a source's initial values, and after that for nothing.
        let count = if self.adaptive.is_some() { 1 } else { count };
        self.inboxes[inlet].load_until(count, &self.schedule.inlets[inlet].slots, &mut self.values)
    }

    #[inline]
    fn is_within(&mut self, inlet: usize, window: Window, now: impl Fn() -> Duration) -> bool {
        let has_acks = |engine: &mut Engine| {
            let ahead = engine.flow_controls[inlet].steps(window);
            engine.load(inlet, (engine.steps + 2).saturating_sub(ahead))
        };
        has_acks(self)
            || (window.least < window.most && {
                self.flow_controls[inlet].handle_wait(window, self.inboxes[inlet].loaded, now());
                has_acks(self)
            })
    }

    #[inline]
    fn begin_step(&mut self, now: impl Fn() -> Duration) -> Action {
        self.phase = Phase::Ready;
        if self.steps == self.next_save {
            return self.save();
        }
        if self.is_at_limit() {
            return self.finish(now);
        }
        if self.paused {
            return Action::Wait(None);
        }
        // Samples before the clock: a node inside a ring then sleeps once a step, not twice.
        loop {
            let (inlet, has_arrived) = match self.schedule.operations.get(self.next_op) {
                Some(&Op::Await { inlet, offset }) => {
                    (inlet, self.load(inlet, self.steps + offset))
                }
                Some(&Op::Ack { inlet, window }) => (inlet, self.is_within(inlet, window, &now)),
                _ => break,
            };
            if !has_arrived {
                return Action::Await { inlet };
            }
            self.next_op += 1;
        }
        let (grid, index, from) = (&self.schedule.grid, self.steps, self.time);
        let (to, size) = (grid.time(index + 1), grid.size(index, 1));
        let mut span = Span {
            index,
            from,
            to,
            size,
            lateness: Duration::ZERO,
        };
        if let Some(pacer) = &mut self.pacer {
            let now = now();
            if let Some(limits) = self.adaptive {
                span.size = pacer.adaptive_step(limits, from, grid.stop, now);
                if span.size != self.stretch.0.step {
                    self.stretch = (Grid::new(from, grid.stop + span.size, span.size), index);
                }
                let at_stop = whole_steps(from, grid.stop, span.size) == Some(1);
                let (stretch, first) = &self.stretch;
                span.to = if at_stop {
                    grid.stop
                } else {
                    stretch.time(index + 1 - first)
                };
            }
            match pacer.release(from, span.to, now) {
                Release::Now { lateness } => span.lateness = lateness,
                Release::At(due) => return Action::Wait(Some(due)),
                Release::NextGlobalTime => return Action::Wait(None),
            }
        }
        self.span = span;
        self.phase = Phase::Stepping;
        Action::Begin
    }

    #[inline]
    fn continue_step(&mut self) -> Action {
        while let Some(op) = self.schedule.operations.get(self.next_op) {
            let action = match *op {
                Op::Step(ref models) => Action::Step(models.clone()),
                Op::Send { outlet } => Action::Send { outlet },
                Op::Ack { .. } => unreachable!("acks are awaited before a step begins"),
                Op::Await { inlet, offset } => {
                    if !self.load(inlet, self.steps + offset) {
                        return Action::Await { inlet };
                    }
                    self.next_op += 1;
                    continue;
                }
            };
            self.next_op += 1;
            return action;
        }
        self.next_op = 0;
        self.steps += 1;
        self.time = self.span.to;
        self.values.numbers[TIME_SLOT as usize] = self.time;
        self.phase = Phase::Recording;
        Action::End
    }

    /// A complete run ends when every last sample is in, and the clock has reached the stop time.
    fn finish(&mut self, now: impl Fn() -> Duration) -> Action {
        let grid = self.schedule.grid;
        if self.limit < grid.steps {
            return Action::Finished;
        }
        if let Some(inlet) =
            (0..self.inboxes.len()).find(|&inlet| !self.load(inlet, grid.steps + 1))
        {
            return Action::Await { inlet };
        }
        match self.pacer.as_ref().and_then(|pacer| pacer.due(grid.stop)) {
            Some(due) if now() < due => Action::Wait(Some(due)),
            _ => Action::Finished,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Polls until the engine waits, ends a step or finishes, and counts its saves.
    fn saves(engine: &mut Engine) -> usize {
        let actions = std::iter::repeat_with(|| engine.poll(|| Duration::ZERO));
        let goes_on = |it: &Action| !matches!(it, Action::End | Action::Wait(_) | Action::Finished);
        let actions = actions.take_while(goes_on);
        actions.filter(|it| matches!(it, Action::Save)).count()
    }

    #[test]
    fn a_halted_node_that_is_already_at_the_last_point_is_saved_there_once() {
        for every in [1, u64::MAX] {
            let engine = &mut Engine::new(Schedule::idle(Grid::new(0.0, 9.0, 1.0)));
            engine.handle_saving(Saving { every, last: 9 });
            assert_eq!((saves(engine), engine.steps()), (0, 1));
            engine.handle_pause(true);
            let by_interval = saves(engine);
            let every = u64::MAX;
            engine.handle_saving(Saving { every, last: 1 });
            engine.handle_stop(1);
            engine.handle_pause(false);
            assert_eq!((by_interval + saves(engine), engine.steps()), (1, 1));
        }
    }
}
