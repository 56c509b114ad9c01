//! Decides where each of the caller's steps ends, and whether it is kept.

use serde::{Deserialize, Serialize};

use super::tables::{Corner, coincide, corners};
use crate::coupling::caller::CallerPlan;
use crate::coupling::control::{ErrorControl, Estimate, Horizon, Sensors, change_of_step};
use crate::coupling::ecco::EnergyControl;
use crate::coupling::{Control, Findings};
use crate::fault::Fault;
use crate::sources::Series;

/// An error that grows over so many of the shortest steps comes from an unstable prediction.
const UNSTABLE_AFTER: u32 = 4;
const HOPELESS_AFTER: u32 = 10_000;
/// A kept step is reported if it was off by this share of a range, and by ten tolerances.
const WORTH_TELLING: f64 = 0.01;

pub struct Sizer {
    control: Control,
    /// The time between two points of the grid.
    interval: f64,
    horizon: Horizon,
    corners: Vec<Corner>,
    pub memory: Memory,
}

/// What a [`Sizer`] remembers from one step to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    next: f64,
    /// The order of the prediction, which falls to 0 if that proves unstable.
    pub order: u8,
    error: ErrorControl,
    energy: EnergyControl,
    was_repeated: bool,
    /// For how many steps in a row the shortest has been too long, and the error of the first.
    stuck: (u32, f64),
}

impl Sizer {
    pub fn new(plan: &CallerPlan, interval: f64) -> Option<Sizer> {
        let onset = interval / 10.0;
        Some(Sizer {
            control: plan.method.control?,
            interval,
            horizon: Horizon {
                onset,
                memory: interval,
                resolution: onset * plan.method.tolerance().unwrap_or(1.0).min(1.0),
            },
            corners: Vec::new(),
            memory: Memory {
                order: plan.method.extrapolation,
                ..Memory::default()
            },
        })
    }

    pub fn begin<'a>(
        &mut self,
        plan: &CallerPlan,
        tables: impl Iterator<Item = &'a Series>,
        time: f64,
        slots: &[f64],
    ) {
        self.corners = corners(tables, &plan.jumps, self.interval);
        self.memory.error = ErrorControl::new(&plan.sensors, time, slots);
        self.memory.next = match self.control {
            Control::Error { .. } => self.horizon.resolution,
            Control::Energy(ecco) => ecco.step_size,
        };
    }

    pub fn fits(&self, sensors: &Sensors, memory: &Memory) -> bool {
        memory.error.fits(sensors) && memory.next > 0.0
    }

    /// An input has jumped, so what follows from it may.
    pub fn handle_jump(&mut self) {
        if let Control::Error { .. } = self.control {
            self.memory.next = self.memory.next.min(self.horizon.resolution);
        }
    }

    /// The shortest and the longest step at this time.
    fn bounds(&self, time: f64) -> [f64; 2] {
        let (min, max) = match self.control {
            Control::Error {
                min_step, max_step, ..
            } => (min_step, max_step),
            Control::Energy(ecco) => (Some(ecco.min_step), Some(ecco.max_step)),
        };
        let max = max.unwrap_or(self.interval);
        let min = min.unwrap_or((self.horizon.resolution / 1000.0).min(max));
        let min = min.max(64.0 * f64::EPSILON * time.abs());
        [min, max.max(min)]
    }

    fn wanted(&self, time: f64) -> f64 {
        let [min, max] = self.bounds(time);
        self.memory.next.min(max).max(min)
    }

    fn corner_after(&self, time: f64) -> Option<&Corner> {
        (self.corners).get(self.corners.partition_point(|it| it.time <= time))
    }

    /// The end of the step from `from`. Steps of equal length lead to the next corner of a table,
    /// the next event, or `limit`.
    pub fn end_of_step(&self, sensors: &Sensors, from: f64, limit: f64, slots: &[f64]) -> f64 {
        let events = sensors.next_events(slots);
        let events = events.filter(|&time| !coincide(from, time, self.interval));
        let goal = events
            .chain(self.corner_after(from).map(|corner| corner.time))
            .filter(|&time| !coincide(time, limit, self.interval))
            .fold(limit, f64::min);
        let steps = ((goal - from) / self.wanted(from) - 1e-6).ceil();
        match steps > 1.0 {
            true => from + (goal - from) / steps,
            false => goal,
        }
    }

    /// Has the step taken again, this much shorter. Returns false if it cannot be.
    pub fn shorten(&mut self, [from, to]: [f64; 2], factor: f64) -> bool {
        let size = self.wanted(from).min(to - from);
        let can = matches!(self.control, Control::Error { repeats: true, .. })
            && size > self.bounds(from)[0];
        if can {
            (self.memory.next, self.memory.was_repeated) = (size * factor, true);
        }
        can
    }

    /// Under ECCO. Returns the step's error.
    pub fn judge_energy(&mut self, size: f64, powers: &[f64]) -> Option<f64> {
        let Control::Energy(ecco) = &self.control else {
            return None;
        };
        let (error, next) = self.memory.energy.judge(ecco, size, powers);
        // A step that was cut to meet the grid says nothing against the one that was wanted.
        self.memory.next = match next >= size {
            true => (self.memory.next * next / size).min(ecco.max_step),
            false => next,
        };
        Some(error)
    }

    /// Returns the step's error, or `None` if it is to be taken again.
    pub fn judge_error(
        &mut self,
        plan: &CallerPlan,
        span @ [from, to]: [f64; 2],
        slots: &[f64],
        findings: &mut Findings,
    ) -> Result<Option<f64>, Fault> {
        let (sensors, tolerance) = (&plan.sensors, plan.method.tolerance().unwrap_or(1.0));
        let (size, wanted, order) = (to - from, self.wanted(from), self.memory.order);
        let horizon = Horizon {
            resolution: self.horizon.resolution.max(self.bounds(from)[0]),
            ..self.horizon
        };
        let estimate = (self.memory.error).estimate(sensors, span, order, horizon, slots);
        let factor = change_of_step(estimate.share / tolerance, estimate.order);
        let is_too_long = estimate.share > tolerance;
        let is_foreseen = |&time: &f64| coincide(to.min(time), to.max(time), self.interval);
        let hides_jump = estimate.has_jump
            && size > 1.01 * horizon.resolution
            && !self.memory.error.next_events().iter().any(is_foreseen);
        let shrink = if hides_jump { factor.min(0.3) } else { factor };
        if (is_too_long || hides_jump) && self.shorten(span, shrink) {
            return Ok(None);
        }
        self.memory.error.accept(sensors, span, horizon, slots);
        self.memory.next = match std::mem::take(&mut self.memory.was_repeated) {
            true => size * factor.min(1.0),
            // A step that was cut short says nothing against the one that was wanted.
            false if factor > 1.0 => wanted.max(size * factor),
            false => size * factor,
        };
        let meets_jump = |it: &Corner| it.is_jump && coincide(to, it.time, self.interval);
        if estimate.has_jump || self.corner_after(from).is_some_and(meets_jump) {
            self.handle_jump();
        }
        if estimate.share > WORTH_TELLING.max(10.0 * tolerance) {
            findings.note_excess(
                &sensors.signals[estimate.signal].0,
                estimate.share,
                Some(to),
            );
        }
        match is_too_long && wanted <= self.bounds(from)[0] {
            true => self.handle_stuck(plan, &estimate, to, findings)?,
            false => self.memory.stuck = (0, 0.0),
        }
        Ok(Some(estimate.share))
    }

    /// The shortest step was too long. If the user chose it, that is only reported.
    #[cold]
    fn handle_stuck(
        &mut self,
        plan: &CallerPlan,
        estimate: &Estimate,
        time: f64,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        let Control::Error { min_step: None, .. } = self.control else {
            return Ok(());
        };
        let (steps, first_error) = &mut self.memory.stuck;
        if *steps == 0 {
            *first_error = estimate.error;
        }
        *steps += 1;
        // An algebraic loop amplifies a predicted input, however short the step.
        let is_unstable = *steps >= UNSTABLE_AFTER && estimate.error > *first_error;
        if is_unstable && self.memory.order > 0 && !plan.method.is_implicit() {
            (self.memory.order, findings.held_from) = (0, Some(time));
        }
        if *steps < HOPELESS_AFTER {
            return Ok(());
        }
        let (signal, _) = plan.sensors.signals[estimate.signal];
        let fault = Fault {
            variable: Some(signal.key),
            ..Fault::new(
                "does not keep to the coupling tolerance, however short the step\n  \
                 if it is in an algebraic loop, give --algorithm implicit; if it is noisy, give \
                 --step-size without --coupling-tolerance, or --min-step",
            )
        };
        Err(fault.of(signal.model))
    }
}
