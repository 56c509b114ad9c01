//! Keeps a node to the time server's clock, and sizes its steps under `--sync adaptive`.

use std::collections::VecDeque;
use std::time::Duration;

use fmi_sys::time_slack;
use serde::{Deserialize, Serialize};

use crate::schedule::{Pacing, StepLimits};

/// How much slower than ours the server's clock may run, as a fraction.
const DRIFT: f64 = 5e-4;
/// The share of an interval that a slow node plans to spend computing.
const HEADROOM: f64 = 0.95;
/// How many of its latest steps a node judges its speed by.
const REMEMBERED: usize = 16;

/// What the time server publishes, shortly before each global time is due.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlobalTime {
    pub time: f64,
    /// The server's clock as it sent this, in simulated seconds.
    pub clock: f64,
    /// Counts the pauses so far: each one shifts the clock.
    pub era: u32,
}

/// When a step may begin.
#[derive(Debug, PartialEq)]
pub enum Release {
    Now { lateness: Duration },
    At(Duration),
    NextGlobalTime,
}

pub struct Pacer {
    pacing: Pacing,
    /// The server's clock read `.1` at our time `.0`, in era `.2`.
    anchor: Option<(Duration, f64, u32)>,
    announced: Option<f64>,
    /// The next global time, which no step may pass.
    horizon: f64,
    step: f64,
    /// Seconds that the latest steps took.
    costs: VecDeque<f64>,
}

impl Pacer {
    pub fn new(pacing: Pacing) -> Pacer {
        let step = pacing
            .adaptive
            .map_or(0.0, |limits| limits.nominal.clamp(limits.min, limits.max));
        Pacer {
            pacing,
            anchor: None,
            announced: None,
            horizon: f64::NEG_INFINITY,
            step,
            costs: VecDeque::with_capacity(REMEMBERED),
        }
    }

    /// A message is delayed but never early, so the one that puts the clock furthest ahead is best.
    pub fn handle_global_time(&mut self, global: GlobalTime, arrived: Duration, own_time: f64) {
        self.adopt_due(arrived, own_time);
        let clock = match self.anchor {
            Some((_, _, era)) if global.era < era => return,
            Some((at, clock, era)) if global.era == era => {
                let passed = arrived.saturating_sub(at).as_secs_f64() * self.pacing.factor;
                global.clock.max(clock + passed * (1.0 - DRIFT))
            }
            _ => global.clock,
        };
        self.anchor = Some((arrived, clock, global.era));
        if global.time + self.pacing.interval > self.horizon {
            self.announced = Some(
                self.announced
                    .map_or(global.time, |time| time.max(global.time)),
            );
        }
    }

    pub fn handle_step_cost(&mut self, cost: Duration) {
        self.costs.truncate(REMEMBERED - 1);
        self.costs.push_front(cost.as_secs_f64());
    }

    /// The mean cost of a step, without the worst: one stall does not make a model slow.
    fn usual_cost(&self) -> f64 {
        let worst = self.costs.iter().copied().fold(0.0, f64::max);
        let others = self.costs.iter().sum::<f64>() - worst;
        others.max(f64::MIN_POSITIVE) / (self.costs.len().max(2) - 1) as f64
    }

    /// Our time at which the server's clock reads `time`.
    pub fn due(&self, time: f64) -> Option<Duration> {
        let (at, clock, _) = self.anchor?;
        Duration::try_from_secs_f64(
            (at.as_secs_f64() + (time - clock) / self.pacing.factor).max(0.0),
        )
        .ok()
    }

    fn adopt_due(&mut self, now: Duration, own_time: f64) {
        let is_due = |time: &f64| self.due(*time).is_some_and(|due| due <= now);
        let Some(global) = self.announced.filter(is_due) else {
            return;
        };
        self.announced = None;
        self.horizon = global + self.pacing.interval;
        if let Some(limits) = self.pacing.adaptive {
            self.step = self.adapted_step(limits, global, own_time);
        }
    }

    /// (I + E) / R, with R no more than the steps that this node can do in I.
    fn adapted_step(&self, limits: StepLimits, global: f64, own_time: f64) -> f64 {
        let Pacing {
            interval, factor, ..
        } = self.pacing;
        let possible = (HEADROOM * interval / factor / self.usual_cost())
            .floor()
            .max(1.0);
        let steps = (interval / limits.nominal).min(possible);
        let step = (interval + (global - own_time)) / steps;
        // Rounding in the error must not turn the nominal step into its neighbour.
        let on_time = (step - limits.nominal).abs() * steps <= time_slack(global, limits.nominal);
        if on_time { limits.nominal } else { step }.clamp(limits.min, limits.max)
    }

    /// The size of the next adaptive step from `time`, which ends neither past `stop` nor, if it
    /// can be shortened enough, past the next global time.
    pub fn adaptive_step(
        &mut self,
        limits: StepLimits,
        time: f64,
        stop: f64,
        now: Duration,
    ) -> f64 {
        self.adopt_due(now, time);
        let slack = time_slack(time, self.step);
        let overshoots = |end: f64| time + self.step > end + slack;
        if stop <= self.horizon + slack && overshoots(stop) {
            stop - time
        } else if overshoots(self.horizon) && self.horizon - time >= limits.min {
            self.horizon - time
        } else {
            self.step
        }
    }

    /// When the step from `from` to `to` may begin.
    pub fn release(&mut self, from: f64, to: f64, now: Duration) -> Release {
        self.adopt_due(now, from);
        let Some(due) = self.due(from) else {
            return Release::NextGlobalTime;
        };
        if to > self.horizon + time_slack(to, to - from) {
            let announced = self.announced.and_then(|time| self.due(time));
            return announced.map_or(Release::NextGlobalTime, Release::At);
        }
        now.checked_sub(due)
            .map_or(Release::At(due), |lateness| Release::Now { lateness })
    }
}
