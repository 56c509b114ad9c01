//! How far each node has got, and whether that keeps up with the clock.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_node::protocol::Timing;

use super::{Lead, Line, Member, Stage};
use crate::Failure;
use crate::control::NodeStatus;
use crate::supervise::lag::{Pace, late_model};

impl Lead<'_, '_> {
    pub(super) fn check_lag(&mut self, now: Duration) {
        let (plan, segment) = (self.site.plan, &self.site.segment);
        let (Some(max_lag), Some(pacing), Some(server)) =
            (plan.timing.max_lag, plan.timing.pacing, &self.time_server)
        else {
            return;
        };
        let pace = |(node, member): (usize, &Member)| {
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
            let behind = if member.stage == Stage::Done || self.is_paused {
                0.0
            } else {
                // The step under way is not late before its end is due.
                server.clock(now).min(plan.timing.grid.stop) - time - step_size
            };
            match &member.line {
                Line::Local(position) => {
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
                        .zip(self.site.processes[*position].busy_for(now))
                        .map(longest)
                        .collect();
                    Some(Pace {
                        lag: behind.max(segment.node(node).worst_lag.get()),
                        time,
                        is_remote: false,
                        loads,
                    })
                }
                Line::Remote(remote) if remote.is_guest => None,
                Line::Remote(_) => {
                    // It reports once an interval, over a network.
                    let latest = member.history.latest().cloned().unwrap_or_default();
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
        let paces: Vec<Pace> = self.members.iter().enumerate().filter_map(pace).collect();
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

    pub(super) fn node_status(&self, node: usize) -> NodeStatus {
        let (grid, member) = (&self.site.plan.timing.grid, &self.members[node]);
        let board = self.site.segment.node(node);
        let (time, step_size, lag) = match (&member.line, member.history.latest()) {
            (Line::Local(_), _) if board.steps.load(Relaxed) > 0 => {
                (board.time.get(), board.step_size.get(), board.lag.get())
            }
            (
                Line::Remote(_),
                Some(Timing {
                    time,
                    step_size,
                    lag,
                    ..
                }),
            ) => (*time, *step_size, *lag),
            (Line::Remote(remote), None) => (remote.reached.unwrap_or(grid.start), grid.step, 0.0),
            _ => (grid.start, grid.step, 0.0),
        };
        NodeStatus {
            time,
            step_size,
            lag,
        }
    }
}
