//! What the user is told after a run, and the timings file.

use std::collections::BTreeSet;
use std::time::Duration;

use fmi_sim::stepper::Timing;
use fmi_sim::words::count;

use crate::coupling;
use crate::messages::Listener;
use crate::record::{Cell, OutputFile, Recorded, write_line};
use crate::supervise::{Ending, Outcome};
use fmi_sim::Failure;
use fmi_sim::plan::{Plan, carrier_name};

/// The seconds in which a node had begun to step and no model of its was computing.
pub fn waiting(timing: &Timing) -> f64 {
    (timing.stepping - timing.computing).max(0.0)
}

/// `3 models in 2 nodes over shm`.
pub fn shape(plan: &Plan) -> String {
    let carriers: BTreeSet<_> = plan
        .channels
        .iter()
        .map(|channel| carrier_name(channel.carrier))
        .collect();
    let over = if carriers.is_empty() {
        String::new()
    } else {
        format!(" over {}", Vec::from_iter(carriers).join(" and "))
    };
    format!(
        "{} in {}{over}",
        count(plan.system.models.len(), "model"),
        count(plan.nodes.len(), "node")
    )
}

/// Says how the run went. A failure is returned instead, with what was kept.
pub fn tell(
    plan: &Plan,
    outcome: &Outcome,
    csv: Option<(Recorded, String)>,
    took: Duration,
    listener: &Listener,
) -> Result<(), Failure> {
    for (node, timing) in plan
        .nodes
        .iter()
        .zip(&outcome.histories)
        .filter_map(|(node, history)| Some((node, history.latest()?)))
    {
        if plan.timing.pacing.is_some() && timing.steps > 0 {
            let [median, p99, worst] = [
                timing.lateness.median,
                timing.lateness.p99,
                timing.lateness.worst,
            ]
            .map(|seconds| seconds * 1e3);
            let missed = count(timing.missed_deadlines, "missed deadline");
            let (name, steps) = (&node.name, count(timing.steps, "step"));
            listener.note(format_args!(
                "{name}: {missed} in {steps}; lateness: median {median:.3} ms, p99 {p99:.3} ms, worst {worst:.3} ms"
            ));
        }
        if timing.dropped_samples > 0 {
            listener.note(format_args!(
                "{}: dropped {}",
                node.name,
                count(
                    timing.dropped_samples,
                    "malformed, repeated or foreign datagram"
                )
            ));
        }
    }
    outcome
        .warning(plan)
        .inspect(|warning| listener.warn(warning));
    if let Some(time) = outcome.saved_at {
        listener.note(format_args!(
            "the run is saved at t = {time} s: go on from there with --resume"
        ));
    }
    if let Some(log) = &outcome.command_log {
        listener.note(format_args!(
            "the commands are logged: repeat the run with --replay {}",
            log.display()
        ));
    }
    let kept = csv.and_then(|(written, name)| {
        let (rows, time) = (written.rows, written.last_time?);
        Some(format!(
            "\n  {} up to t = {time} s {} in {}",
            count(rows, "row"),
            if rows == 1 { "is" } else { "are" },
            name
        ))
    });
    let kept = kept.unwrap_or_default();
    if let Ending::Failed(failure) = &outcome.ending {
        return Err(Failure {
            exit_status: failure.exit_status,
            message: format!("{}{kept}", failure.message),
        });
    }
    let why = outcome.ending.verdict(plan).message;
    let how = if why.is_empty() && plan.timing.is_adaptive {
        // Each node has taken its own number of steps.
        format!("done at t = {} s", plan.timing.grid.stop)
    } else if why.is_empty() {
        let grid = &plan.timing.grid;
        let steps = grid.steps - outcome.resumed_at.map_or(0, |time| grid.index_at(time));
        let effort = coupling::effort(plan, &outcome.coupling);
        let from = outcome.resumed_at.map(|time| format!(" from t = {time} s"));
        format!(
            "done{}: {}",
            from.unwrap_or_default(),
            effort.unwrap_or_else(|| count(steps, "step"))
        )
    } else {
        format!("ended early: {why}")
    };
    listener.note(format_args!(
        "{how}; {}, {:.3} s{kept}",
        shape(plan),
        took.as_secs_f64()
    ));
    Ok(())
}

/// One row for each node, and in a paced run one for each node and global time.
pub fn write_timings(
    file: &mut OutputFile,
    plan: &Plan,
    outcome: &Outcome,
    launched: Duration,
) -> Result<(), Failure> {
    let setup = outcome
        .started_at
        .map_or(f64::NAN, |started| (started - launched).as_secs_f64());
    type Field<'a> = (&'a str, &'a dyn Fn(&Timing) -> f64);
    let fields: [Field; 16] = [
        ("time", &|timing| timing.time),
        ("steps", &|timing| timing.steps as f64),
        ("step_size", &|timing| timing.step_size),
        ("lag", &|timing| timing.lag),
        ("setup", &|_| setup),
        ("stepping", &|timing| timing.stepping),
        ("computing", &|timing| timing.computing),
        ("waiting", &waiting),
        ("lap_median", &|timing| timing.cycle.median),
        ("lap_p99", &|timing| timing.cycle.p99),
        ("lap_worst", &|timing| timing.cycle.worst),
        ("lateness_median", &|timing| timing.lateness.median),
        ("lateness_p99", &|timing| timing.lateness.p99),
        ("lateness_worst", &|timing| timing.lateness.worst),
        ("missed_deadlines", &|timing| timing.missed_deadlines as f64),
        ("dropped_samples", &|timing| timing.dropped_samples as f64),
    ];
    let mut out = Vec::new();
    let titles = ["node"].into_iter().chain(fields.map(|(name, _)| name));
    write_line(&mut out, titles.map(Cell::Text));
    for (node, history) in plan.nodes.iter().zip(&outcome.histories) {
        for timing in &history.series {
            let figures = fields.map(|(_, field)| Cell::Number(field(timing)));
            write_line(
                &mut out,
                [Cell::Text(&node.name)].into_iter().chain(figures),
            );
        }
    }
    file.fill(|file| file.write_all(&out))
}
