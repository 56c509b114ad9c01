//! What the user is told after a run, and the timings file.

use std::collections::BTreeSet;
use std::time::Duration;

use fmi_sim::stepper::Timing;
use fmi_sim::words::count;
use fmi_sys::{Value, Variable};

use crate::coupling;
use crate::messages::Listener;
use crate::record::{Cell, OutputFile, Recorded, write_line};
use crate::supervise::{Ending, Outcome};
use fmi_sim::Failure;
use fmi_sim::plan::{Node, Plan, carrier_name};

/// The seconds in which a node had begun to step and no model of its was computing.
pub fn waiting(timing: &Timing) -> f64 {
    (timing.stepping - timing.computing).max(0.0)
}

/// `3 models in 2 nodes over shm`.
pub fn shape(plan: &Plan) -> String {
    let models = count(plan.system.models.len(), "model");
    let nodes = count(plan.nodes.len(), "node");
    let carriers = BTreeSet::from_iter(plan.channels.iter().map(|it| carrier_name(it.carrier)));
    match Vec::from_iter(carriers).join(" and ").as_str() {
        "" => format!("{models} in {nodes}"),
        carriers => format!("{models} in {nodes} over {carriers}"),
    }
}

/// An enumeration's value by the name of its item, and any other as it prints.
pub fn named_value(variable: &Variable, value: &Value) -> String {
    let mut items = variable.kind.items().iter();
    let item = items.find(|item| *value == Value::Integer(item.value));
    item.map_or(value.to_string(), |item| item.name.clone())
}

/// The value of `--sync` that a paced run has.
pub(crate) fn sync_name(plan: &Plan) -> &'static str {
    match plan.timing.is_adaptive {
        true => "adaptive",
        false => "lockstep",
    }
}

/// Says how the run went. A failure is returned instead, with what was kept.
pub fn tell(
    plan: &Plan,
    outcome: &Outcome,
    csv: Option<(Recorded, String)>,
    took: Duration,
    listener: &Listener,
) -> Result<(), Failure> {
    for (Node { name, .. }, history) in plan.nodes.iter().zip(&outcome.histories) {
        let Some(timing) = history.latest() else {
            continue;
        };
        if plan.timing.pacing.is_some() && timing.steps > 0 {
            let late = &timing.lateness;
            let [median, p99, worst] = [late.median, late.p99, late.worst].map(|it| it * 1e3);
            let missed = count(timing.missed_deadlines, "missed deadline");
            let steps = count(timing.steps, "step");
            listener.note(format_args!(
                "{name}: {missed} in {steps}; lateness: median {median:.3} ms, p99 {p99:.3} ms, worst {worst:.3} ms"
            ));
        }
        if let dropped @ 1.. = timing.dropped_samples {
            let dropped = count(dropped, "malformed, repeated or foreign datagram");
            listener.note(format_args!("{name}: dropped {dropped}"));
        }
    }
    if let Some(warning) = outcome.warning(plan) {
        listener.warn(warning);
    }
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
        let (rows, time) = (count(written.rows, "row"), written.last_time?);
        let are = if written.rows == 1 { "is" } else { "are" };
        Some(format!("\n  {rows} up to t = {time} s {are} in {name}"))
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
        let effort = effort.unwrap_or_else(|| count(steps, "step"));
        match outcome.resumed_at {
            Some(time) => format!("done from t = {time} s: {effort}"),
            None => format!("done: {effort}"),
        }
    } else {
        format!("ended early: {why}")
    };
    let (shape, took) = (shape(plan), took.as_secs_f64());
    listener.note(format_args!("{how}; {shape}, {took:.3} s{kept}"));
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
            let name = [Cell::Text(&node.name)];
            write_line(&mut out, name.into_iter().chain(figures));
        }
    }
    file.fill(|file| file.write_all(&out))
}
