//! Ends a paced run that has fallen too far behind the clock.

use std::time::Duration;

use fmi_sim::Failure;

use super::state::{Coordinator, Stage};
use crate::control::NodeStatus;
use crate::supervise::lag::{Pace, late_model};

impl Coordinator<'_> {
    pub(super) fn check_lag(&mut self, now: Duration) {
        let (plan, segment) = (self.plan, &self.site.segment);
        let (Some(max_lag), Some(pacing), Some(server)) =
            (plan.timing.max_lag, plan.timing.pacing, &self.time_server)
        else {
            return;
        };
        let pace = |node: usize| {
            let NodeStatus {
                time, step_size, ..
            } = self.node_status(node);
            let models = plan.nodes[node].models.iter().map(|model| model.index);
            let load = |model: usize, seconds: f64| {
                (
                    model,
                    seconds * pacing.factor
                        / (plan.timing.grid.step * plan.timing.multiples[model] as f64),
                )
            };
            let behind = if self.stages[node] == Stage::Done || self.is_paused {
                0.0
            } else {
                // The step under way is not late before its end is due.
                server.clock(now).min(plan.timing.grid.stop) - time - step_size
            };
            match self.site.position(node) {
                Some(position) => {
                    let longest = |(model, busy): (usize, Duration)| {
                        load(
                            model,
                            segment
                                .model(model)
                                .worst_cost
                                .get()
                                .max(busy.as_secs_f64()),
                        )
                    };
                    let loads = models
                        .zip(self.site.processes[position].busy_for(now))
                        .map(longest)
                        .collect();
                    Some(Pace {
                        lag: behind.max(segment.node(node).worst_lag.get()),
                        time,
                        is_remote: false,
                        loads,
                    })
                }
                None if self.is_guest(node) => None,
                None => {
                    // It reports once an interval, over a network.
                    let latest = self.outcome.histories[node]
                        .latest()
                        .cloned()
                        .unwrap_or_default();
                    let loads = models
                        .map(|model| load(model, latest.computing / latest.steps.max(1) as f64))
                        .collect();
                    Some(Pace {
                        lag: (behind - 2.0 * pacing.interval)
                            .max(latest.lateness.worst * pacing.factor),
                        time,
                        is_remote: true,
                        loads,
                    })
                }
            }
        };
        let paces: Vec<Pace> = plan.all_nodes().filter_map(pace).collect();
        if let Some((model, lag)) = late_model(&paces, max_lag, !plan.timing.is_adaptive) {
            let (who, time) = (
                plan.describe_model(model),
                self.node_status(plan.node_of[model]).time,
            );
            let remedy = if plan.timing.is_adaptive {
                "a larger --max-step"
            } else {
                "a larger --step-size or --sync adaptive"
            };
            self.fail(Failure::run(format!(
                "{who} is late at t = {time} s: the run lags {lag:.4} s behind the clock, past the --max-lag of {max_lag} s\n  try {remedy}"
            )));
        }
    }
}
