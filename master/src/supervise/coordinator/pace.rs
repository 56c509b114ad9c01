//! Ends a paced run that has fallen too far behind the clock.

use std::time::Duration;

use fmi_sim::Failure;
use fmi_sim::schedule::Pacing;

use super::state::{Coordinator, Stage};
use crate::supervise::lag::{Pace, late_model};

impl Coordinator<'_> {
    pub(super) fn check_lag(&mut self, now: Duration) {
        let (plan, timing) = (self.plan, &self.plan.timing);
        let (Some(max_lag), Some(pacing), Some(server)) =
            (timing.max_lag, timing.pacing, &self.time_server)
        else {
            return;
        };
        let clock = server.clock(now).min(timing.grid.stop);
        let nodes = plan.all_nodes().filter(|&node| !self.is_guest(node));
        let paces = Vec::from_iter(nodes.map(|node| self.pace(node, pacing, clock, now)));
        let Some((model, lag)) = late_model(&paces, max_lag, !timing.is_adaptive) else {
            return;
        };
        let who = plan.describe_model(model);
        let time = self.node_status(plan.node_of[model]).time;
        let remedy = match timing.is_adaptive {
            true => "a larger --max-step",
            false => "a larger --step-size or --sync adaptive",
        };
        self.fail(Failure::run(format!(
            "{who} is late at t = {time} s: the run lags {lag:.4} s behind the clock, past the --max-lag of {max_lag} s\n  try {remedy}"
        )));
    }

    /// `clock` is the simulation time that is due `now`.
    fn pace(&self, node: usize, pacing: Pacing, clock: f64, now: Duration) -> Pace {
        let (timing, segment) = (&self.plan.timing, &self.site.segment);
        let status = self.node_status(node);
        let behind = match self.stages[node] == Stage::Done || self.is_paused {
            true => 0.0,
            // The step under way is not late before its end is due.
            false => clock - status.time - status.step_size,
        };
        let load = |model: usize, seconds: f64| {
            let step = timing.grid.step * timing.multiples[model] as f64;
            (model, seconds * pacing.factor / step)
        };
        let models = self.plan.nodes[node].models.iter().map(|model| model.index);
        let position = self.site.position(node);
        let (lag, loads) = if let Some(position) = position {
            let longest = |(model, busy): (usize, Duration)| {
                let worst = segment.model(model).worst_cost.get();
                load(model, worst.max(busy.as_secs_f64()))
            };
            let busy = self.site.processes[position].busy_for(now);
            let lag = behind.max(segment.node(node).worst_lag.get());
            (lag, models.zip(busy).map(longest).collect())
        } else {
            // It reports once an interval, over a network.
            let latest = self.outcome.histories[node].latest().cloned();
            let latest = latest.unwrap_or_default();
            let mean = latest.computing / latest.steps.max(1) as f64;
            let lag = (behind - 2.0 * pacing.interval).max(latest.lateness.worst * pacing.factor);
            (lag, models.map(|model| load(model, mean)).collect())
        };
        Pace {
            lag,
            time: status.time,
            is_remote: position.is_none(),
            loads,
        }
    }
}
