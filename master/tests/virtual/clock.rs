//! One paced node and the time server.

use std::time::Duration;

use fmi_master::lag::{Pace, late_model};
use fmi_sim::engine::{Action, Engine, Span};
use fmi_sim::settings::{Experiment, Settings, Sync};
use fmi_sim::time_server::TimeServer;

use crate::Planner;

/// The node's clock reads this much more than the server's.
const SKEW: Duration = Duration::from_secs(5000);

/// A step, with the server's clock as it began and ended.
#[derive(Debug)]
struct Step {
    span: Span,
    began: f64,
    ended: f64,
}

struct Rig {
    flags: Experiment,
    can_vary: bool,
    /// Seconds that the step with this index takes.
    cost: fn(u64) -> f64,
    /// A global time that never arrives.
    lost: Option<f64>,
}

impl Rig {
    fn adaptive(step: f64, interval: f64, stop: f64) -> Rig {
        let flags = Experiment {
            step_size: Some(step),
            sync_interval: Some(interval),
            stop_time: Some(stop),
            sync: Some(Sync::Adaptive),
            real_time: Some(1.0),
            ..Experiment::default()
        };
        Rig {
            flags,
            can_vary: true,
            cost: |_| 1e-3,
            lost: None,
        }
    }

    fn run(&self) -> Vec<Step> {
        let parts = fmus::parts("passThrough");
        let planner = Planner::new(
            &if self.can_vary {
                parts
            } else {
                parts.fixed_step()
            }
            .zip(),
        );
        let settings = Settings {
            experiment: self.flags.clone(),
            ..Settings::default()
        };
        let plan = planner.plan("models.a.fmu = 'model.fmu'", &settings);
        let mut engine = Engine::new(plan.nodes[0].schedule.clone());
        let mut now = Duration::from_secs(1);
        let mut server = TimeServer::new(plan.timing.pacing.unwrap(), &plan.timing.grid, now);
        let (mut steps, mut began, mut is_busy) = (Vec::new(), now, false);
        let mut server_time = now;
        loop {
            // The server goes on while the node computes, and its messages wait.
            while let Some(due) = server.deadline().filter(|&due| due <= now && !is_busy) {
                server_time = server_time.max(due);
                let global = server.poll(server_time).unwrap();
                if Some(global.time) != self.lost {
                    engine.handle_global_time(global, server_time + SKEW);
                }
            }
            match engine.poll(|| now + SKEW) {
                Action::Begin => (began, is_busy) = (now, true),
                Action::Step(_) => now += Duration::from_secs_f64((self.cost)(engine.steps())),
                Action::End => {
                    engine.handle_step_cost(now - began);
                    steps.push(Step {
                        span: engine.span(),
                        began: server.clock(began),
                        ended: server.clock(now),
                    });
                    is_busy = false;
                }
                Action::Wait(due) => {
                    let next =
                        fmi_node::earliest(due.map(|due| due - SKEW), server.deadline()).unwrap();
                    assert!(next > now && steps.len() < 1 << 20, "it spins");
                    now = next;
                }
                Action::Await { .. } => unreachable!("the node has no inlet"),
                Action::Finished => break,
                Action::Send { .. } | Action::Record | Action::Save => {}
            }
        }
        self.check(&steps);
        steps
    }

    /// What holds in every run.
    fn check(&self, steps: &[Step]) {
        let start = self.flags.start_time.unwrap_or(0.0);
        let (interval, mut time) = (self.flags.sync_interval.unwrap(), start);
        for step @ Step { span, began, .. } in steps {
            assert!(
                span.from == time && (span.from + span.size - span.to).abs() < 1e-6,
                "{step:?} leaves a gap"
            );
            assert!(*began >= span.from - 1e-5, "{step:?} is early");
            let next_global_time =
                start + ((began - start + 1e-5) / interval).floor() * interval + interval;
            assert!(
                span.to <= next_global_time + 1e-6,
                "{step:?} passes a global time"
            );
            time = span.to;
        }
        assert_eq!(Some(time), self.flags.stop_time);
    }
}

/// Runs of equal steps, as their count and their size in milliseconds.
fn sizes(steps: &[Step]) -> Vec<(usize, f64)> {
    let milliseconds = |step: &Step| (step.span.size * 1e6).round() / 1e3;
    let runs = steps.chunk_by(|a, b| milliseconds(a) == milliseconds(b));
    runs.map(|run| (run.len(), milliseconds(&run[0]))).collect()
}

/// The error at a global time: how far the node's finished steps are behind it.
fn error_at(steps: &[Step], global: f64) -> f64 {
    global
        - steps
            .iter()
            .rfind(|step| step.ended <= global)
            .map_or(0.0, |step| step.span.to)
}

#[test]
fn an_error_of_two_steps_makes_ten_steps_a_fifth_longer() {
    let cost = |index| if index == 7 { 0.31 } else { 1e-3 };
    let steps = Rig {
        cost,
        ..Rig::adaptive(0.1, 1.0, 3.0)
    }
    .run();
    assert_eq!(sizes(&steps), [(8, 100.0), (10, 120.0), (10, 100.0)]);
}

#[test]
fn a_node_that_is_ahead_waits_and_shortens_its_step() {
    let steps = Rig {
        cost: |_| 1e-6,
        ..Rig::adaptive(0.1, 0.25, 0.5)
    }
    .run();
    assert_eq!(
        sizes(&steps),
        [(2, 100.0), (1, 50.0), (2, 100.0), (1, 50.0)]
    );
    assert!(
        steps
            .iter()
            .all(|step| (step.began - step.span.from).abs() < 1e-6)
    );
}

#[test]
fn steps_keep_within_both_limits() {
    let mut rig = Rig::adaptive(0.1, 1.0, 4.0);
    rig.cost = |index| if index == 0 { 1.95 } else { 1e-3 };
    rig.flags.max_step = Some(0.15);
    assert_eq!(sizes(&rig.run())[..2], [(1, 100.0), (12, 150.0)]);

    let mut rig = Rig::adaptive(0.1, 1.0, 2.0);
    rig.flags.min_step = Some(0.125);
    assert_eq!(sizes(&rig.run()), [(16, 125.0)]);

    // The 50 ms before the global time are too few for a step, and become its error.
    let mut rig = Rig::adaptive(0.1, 0.25, 0.44);
    rig.flags.min_step = Some(0.06);
    assert_eq!(sizes(&rig.run()), [(2, 100.0), (2, 120.0)]);
}

#[test]
fn equal_limits_still_reach_the_stop_time() {
    let mut rig = Rig::adaptive(0.1, 0.6, 1.0);
    (rig.flags.min_step, rig.flags.max_step) = (Some(0.3), Some(0.3));
    assert_eq!(sizes(&rig.run()), [(3, 300.0), (1, 100.0)]);
}

#[test]
fn a_long_stall_is_made_up_and_the_step_returns() {
    let cost = |index| if index == 25 { 1.0 } else { 1e-3 };
    let steps = Rig {
        cost,
        ..Rig::adaptive(0.01, 0.1, 3.0)
    }
    .run();
    assert!(error_at(&steps, 1.2) > 0.9);
    assert!(error_at(&steps, 1.5).abs() < 1e-9);
    let mut later = steps.iter().filter(|step| step.span.from >= 1.5);
    assert!(later.all(|step| step.span.size == 0.01));
}

#[test]
fn a_lost_global_time_holds_the_node_until_the_next() {
    let steps = Rig {
        lost: Some(1.0),
        ..Rig::adaptive(0.1, 1.0, 4.0)
    }
    .run();
    assert_eq!(sizes(&steps), [(10, 100.0), (10, 200.0), (10, 100.0)]);
    assert!((steps[10].began - 2.0).abs() < 1e-6);
}

#[test]
fn lockstep_and_a_fixed_step_fmu_catch_up_without_varying() {
    for (sync, can_vary) in [(Sync::Lockstep, true), (Sync::Adaptive, false)] {
        let cost = |index| if index == 7 { 1.5 } else { 1e-3 };
        let mut rig = Rig {
            cost,
            can_vary,
            ..Rig::adaptive(0.1, 0.5, 4.0)
        };
        rig.flags.sync = Some(sync);
        let steps = rig.run();
        assert!(steps.iter().all(|step| step.span.size == 0.1));
        assert!(
            steps[8].span.lateness.as_secs_f64() > 1.39
                && steps[39].span.lateness.as_secs_f64() < 1e-6
        );
    }
}

#[test]
fn an_hour_of_steps_does_not_drift() {
    let mut rig = Rig::adaptive(0.1, 0.1, 3600.0);
    rig.flags.sync = Some(Sync::Lockstep);
    assert!(
        rig.run()
            .iter()
            .all(|step| (step.began - step.span.from).abs() < 1e-6)
    );
}

#[test]
fn a_calendar_start_time_holds_no_step_up() {
    for sync in [Sync::Lockstep, Sync::Adaptive] {
        let mut rig = Rig {
            cost: |_| 1e-4,
            ..Rig::adaptive(0.001, 0.007, 1_700_000_000.703)
        };
        (rig.flags.start_time, rig.flags.sync) = (Some(1.7e9), Some(sync));
        let steps = rig.run();
        assert_eq!(sizes(&steps), [(703, 1.0)]);
        assert!(
            steps
                .iter()
                .all(|step| step.span.lateness.as_secs_f64() < 1e-4)
        );
    }
}

#[test]
fn past_the_greatest_lag_the_slow_model_is_named() {
    let mut rig = Rig {
        cost: |_| 0.015,
        ..Rig::adaptive(0.01, 0.1, 2.0)
    };
    rig.flags.sync = Some(Sync::Lockstep);
    let verdict = |step: &Step| {
        let pace = |model, lag, load| Pace {
            lag,
            time: step.span.to,
            is_remote: false,
            loads: vec![(model, load)],
        };
        let lag = step.span.lateness.as_secs_f64();
        // Model 1 waits for model 0, and so lags even more.
        let nodes = [pace(0, lag, 1.5), pace(1, lag + 0.001, 0.01)];
        assert!(late_model(&nodes, 0.1, false).is_none_or(|(model, _)| model == 1));
        Some((step.span.index, late_model(&nodes, 0.1, true)?.0))
    };
    // Each step loses 5 ms.
    assert_eq!(rig.run().iter().find_map(verdict), Some((20, 0)));
}

#[test]
fn a_model_that_is_too_slow_keeps_real_time_with_half_the_uncapped_lag() {
    let (cost, nominal, interval) = (0.015, 0.01, 0.1);
    let (mut time, mut clock, mut step, mut uncapped) = (0.0, 0.0, nominal, 0.0);
    for tick in 1..=100 {
        let global = f64::from(tick) * interval;
        while clock < global {
            (time, clock) = (time + step, clock + cost);
        }
        let error: f64 = global - time;
        step = (interval + error) / (interval / nominal);
        uncapped += if tick > 50 { error / 50.0 } else { 0.0 };
    }
    assert!((uncapped - 0.05).abs() < 0.002, "{uncapped}");

    let steps = Rig {
        cost: |_| 0.015,
        ..Rig::adaptive(nominal, interval, 10.0)
    }
    .run();
    let worst = (51..=100)
        .map(|tick| error_at(&steps, f64::from(tick) * interval))
        .fold(0.0, f64::max);
    assert!(worst < uncapped / 2.0, "{worst}");
    assert!(steps[steps.len() - 1].ended < 10.0 + cost);
}
