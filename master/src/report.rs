//! Describes a run to the crate that draws the page.

use std::collections::{HashMap, HashSet};
use std::io;

use fmi_report::{self as page, Kind, Traces};
use fmi_sys::{BaseType, Fmu, Variability};
use fmi_system::{Port, System};

use crate::hashes::Hashes;
use crate::inputs::file_name;
use crate::record::Sink;
use crate::supervise::{Ending, History, Outcome};
use crate::{check, coupling, summary};
use fmi_sim::Failure;
use fmi_sim::coupling::{Findings, Moment};
use fmi_sim::plan::{Column, Plan, carrier_name};
use fmi_sim::words::list;

impl Sink for Traces {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        self.push(time, numbers, texts);
        Ok(())
    }
}

/// Whether the column keeps its value from one row until the next.
pub fn is_held(plan: &Plan, column: &Column) -> bool {
    let variability = column.port.map(|it| plan.system.variable(it).variability);
    !column.base.is_float() || variability.is_some_and(|it| it != Variability::Continuous)
}

/// Takes the plan's rows.
pub fn traces(plan: &Plan) -> Traces {
    let describe = |column: &Column| {
        let variable = column.port.map(|port| plan.system.variable(port));
        page::Column {
            name: column.name.clone(),
            unit: variable.map_or(Some("s".into()), |variable| variable.unit.clone()),
            kind: match column.base {
                BaseType::String | BaseType::Binary => Kind::Text,
                _ if is_held(plan, column) => Kind::Discrete,
                _ => Kind::Continuous,
            },
        }
    };
    Traces::new(plan.columns.iter().map(describe).collect())
}

/// The models that have a position, with the variables of their x, y and z.
pub fn bodies(system: &System) -> impl Iterator<Item = (usize, [Option<Port>; 3])> {
    let models = system.models.iter().enumerate();
    models.filter_map(|(model, owner)| {
        // A lone FMU has no system file to declare that the bouncing ball's `h` is a height.
        let description = &owner.fmu.description;
        let is_ball = system.single && description.model_name.to_lowercase().contains("ball");
        let height = description.find("h").filter(|_| is_ball);
        let axes = owner.position.or(height.map(|h| [None, None, Some(h)]))?;
        let port = |variable| Port { model, variable };
        Some((model, axes.map(|axis| axis.map(port))))
    })
}

/// The variables that have to be recorded to show the bodies.
pub fn position_variables(system: &System) -> impl Iterator<Item = Port> {
    bodies(system).flat_map(|(_, axes)| axes).flatten()
}

pub fn describe_bodies(system: &System) -> Vec<page::Body> {
    let body = |(model, axes): (usize, [Option<Port>; 3])| {
        let [x, y, z] = axes.map(|axis| axis.map(|port| system.name(port)));
        page::Body {
            name: system.models[model].name.clone(),
            x,
            y,
            z,
        }
    };
    bodies(system).map(body).collect()
}

pub fn outcome(plan: &Plan, ending: &Ending) -> page::Outcome {
    match ending {
        Ending::Done => page::Outcome::Done,
        Ending::Failed(failure) => failed(failure),
        early => page::Outcome::Early(early.verdict(plan).message),
    }
}

pub fn failed(failure: &Failure) -> page::Outcome {
    if failure.is_interruption() {
        page::Outcome::Interrupted
    } else {
        page::Outcome::Failed(failure.message.clone())
    }
}

/// The page of a run of which only the ending is known.
pub fn bare(outcome: page::Outcome) -> page::Run {
    page::Run {
        version: Some(concat!("fmi-master ", env!("CARGO_PKG_VERSION")).into()),
        outcome: Some(outcome),
        ..page::Run::default()
    }
}

pub fn describe(plan: &Plan, outcome: &Outcome) -> page::Run {
    let (system, histories) = (&plan.system, &outcome.histories);
    let nodes = plan.all_nodes().map(|it| node(plan, it, &histories[it]));
    let warnings = plan.warnings.iter().cloned();
    page::Run {
        title: Some(title(system)),
        facts: facts(plan, outcome),
        warnings: warnings.chain(outcome.warning(plan)).collect(),
        messages: outcome.printed.clone(),
        models: models(plan, histories),
        nodes: nodes.collect(),
        connections: connections(plan),
        bodies: describe_bodies(system),
        coupling: describe_coupling(plan, &outcome.coupling),
        height_map: system.height_map.clone(),
        ..bare(self::outcome(plan, &outcome.ending))
    }
}

fn facts(plan: &Plan, outcome: &Outcome) -> Vec<(String, String)> {
    let step = coupling::control(plan).unwrap_or(format!("{} s", plan.timing.grid.step));
    let mut facts = vec![("Step".into(), step)];
    if plan.method.extrapolation > 0 {
        facts.push(("Inputs".into(), coupling::inputs(plan).into()));
    }
    if let Some(time) = outcome.resumed_at {
        facts.push(("Resumed at".into(), format!("{time} s")));
    }
    if !plan.system.single {
        facts.push(("Algorithm".into(), plan.order.algorithm.to_string()));
    }
    facts.push(("System".into(), summary::shape(plan)));
    if let Some(pacing) = plan.timing.pacing {
        let pace = format!("{}×, {}", pacing.factor, summary::sync_name(plan));
        facts.push(("Real time".into(), pace));
    }
    facts
}

fn describe_coupling(plan: &Plan, findings: &Findings) -> Option<page::Coupling> {
    let (method, effort) = (&plan.method, coupling::effort(plan, findings)?);
    let plot = |title: &str, value: fn(&Moment) -> f64| {
        let points = findings.course.iter().map(|it| [it.time, value(it)]);
        (title.into(), points.collect())
    };
    let error = match method.tolerance() {
        Some(_) => "Coupling error, as a share of the signal's range",
        None => "Residual energy, as a multiple of the tolerance",
    };
    let mut plots = vec![plot("Step size in s", |it| it.step)];
    plots.extend(method.control.map(|_| plot(error, |it| it.error)));
    if method.is_implicit() {
        plots.push(plot("Iterations", |it| it.iterations.into()));
    }
    Some(page::Coupling { effort, plots })
}

/// `plant, pi`, or `7 × bouncingBall`.
fn title(system: &System) -> String {
    let models = || system.models.iter();
    let kinds = HashSet::<_>::from_iter(models().map(|it| &it.fmu.description.model_name));
    match (&Vec::from_iter(kinds)[..], system.models.len()) {
        ([kind], count @ 2..) => format!("{count} × {kind}"),
        _ => list(models().map(|model| model.name.clone()), 4),
    }
}

/// The file's name, unless that is a hash, as for an FMU that was built from a DEVS model.
fn fmu_name(fmu: &Fmu) -> Option<String> {
    let stem = fmu.path.file_stem()?.as_encoded_bytes();
    if stem.len() == 64 && stem.iter().all(u8::is_ascii_hexdigit) {
        return Some(fmu.description.model_name.clone());
    }
    file_name(&fmu.path)
}

fn models(plan: &Plan, histories: &[History]) -> Vec<page::Model> {
    let timings = histories.iter().filter_map(History::latest);
    let computing: HashMap<usize, f64> = timings.flat_map(|timing| timing.models.clone()).collect();
    let mut hashes = Hashes::default();
    let models = plan.system.models.iter().enumerate();
    let models = models.map(|(index, model)| page::Model {
        name: model.name.clone(),
        node: Some(plan.nodes[plan.node_of[index]].name.clone()),
        fmu: fmu_name(&model.fmu),
        sha256: hashes.of(&model.fmu.path).ok().map(String::from),
        tool: model.fmu.description.generation_tool.clone(),
        computing: computing.get(&index).copied(),
    });
    models.collect()
}

fn node(plan: &Plan, index: usize, history: &History) -> page::Node {
    let timing = history.latest().filter(|timing| timing.steps > 0);
    let paces = history.series.iter().map(|timing| page::Pace {
        time: timing.time,
        step_size: timing.step_size,
        lag: timing.lag,
    });
    page::Node {
        name: plan.nodes[index].name.clone(),
        computing: timing.map(|timing| timing.computing),
        waiting: timing.map(summary::waiting),
        real_time: plan.timing.pacing.and(timing).map(|timing| page::RealTime {
            steps: timing.steps,
            missed_deadlines: timing.missed_deadlines,
            median_lateness: timing.lateness.median,
            p99_lateness: timing.lateness.p99,
            worst_lateness: timing.lateness.worst,
            pace: paces.collect(),
        }),
    }
}

fn connections(plan: &Plan) -> Vec<page::Connection> {
    let system = &plan.system;
    let channels = plan.channels.iter();
    let carriers: HashMap<_, _> = channels
        .map(|channel| ((channel.from, channel.to), channel.carrier))
        .collect();
    let describe = |(from, to): (Port, Port)| page::Connection {
        from_model: system.models[from.model].name.clone(),
        from_variable: system.variable(from).name.clone(),
        to_model: system.models[to.model].name.clone(),
        to_variable: system.variable(to).name.clone(),
        transport: carriers
            .get(&(plan.node_of[from.model], plan.node_of[to.model]))
            .map(|&carrier| carrier_name(carrier).into()),
    };
    let ends = system.connections.iter().flat_map(check::ends);
    ends.map(describe).collect()
}
