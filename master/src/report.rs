//! Describes a run to the crate that draws the page.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use fmi_report::{self as page, Kind, Traces};
use fmi_sys::{BaseType, Fmu, Variability};
use fmi_system::{Port, System};

use crate::coupling;
use crate::hashes::Hashes;
use crate::record::Sink;
use crate::summary;
use crate::supervise::{Ending, History, Outcome};
use fmi_sim::Failure;
use fmi_sim::coupling::Moment;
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
    system
        .models
        .iter()
        .enumerate()
        .filter_map(|(model, owner)| {
            // A lone FMU has no system file to declare that the bouncing ball's `h` is a height.
            let description = &owner.fmu.description;
            let is_ball = system.single && description.model_name.to_lowercase().contains("ball");
            let height = description.find("h").filter(|_| is_ball);
            let axes = owner.position.or(height.map(|h| [None, None, Some(h)]))?;
            Some((
                model,
                axes.map(|axis| axis.map(|variable| Port { model, variable })),
            ))
        })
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

pub fn file_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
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
    let (system, grid) = (&plan.system, plan.timing.grid);
    let mut facts = vec![(
        "Step",
        coupling::control(plan).unwrap_or(format!("{} s", grid.step)),
    )];
    facts
        .extend((plan.method.extrapolation > 0).then(|| ("Inputs", coupling::inputs(plan).into())));
    facts.extend(
        outcome
            .resumed_at
            .map(|time| ("Resumed at", format!("{time} s"))),
    );
    facts.extend((!system.single).then(|| ("Algorithm", plan.order.algorithm.to_string())));
    facts.push(("System", summary::shape(plan)));
    facts.extend(plan.timing.pacing.map(|pacing| {
        let sync = if plan.timing.is_adaptive {
            "adaptive"
        } else {
            "lockstep"
        };
        ("Real time", format!("{}×, {sync}", pacing.factor))
    }));
    page::Run {
        title: Some(title(system)),
        facts: facts
            .into_iter()
            .map(|(label, value)| (label.into(), value))
            .collect(),
        warnings: plan
            .warnings
            .iter()
            .cloned()
            .chain(outcome.warning(plan))
            .collect(),
        messages: outcome.printed.clone(),
        models: models(plan, &outcome.histories),
        nodes: plan
            .all_nodes()
            .map(|index| node(plan, index, &outcome.histories[index]))
            .collect(),
        connections: connections(plan),
        bodies: describe_bodies(system),
        coupling: coupling::effort(plan, &outcome.coupling).map(|effort| {
            let (method, course) = (&plan.method, &outcome.coupling.course);
            let plot = |title: &str, value: fn(&Moment) -> f64| {
                (
                    title.into(),
                    course.iter().map(|it| [it.time, value(it)]).collect(),
                )
            };
            let error = match method.tolerance() {
                Some(_) => "Coupling error, as a share of the signal's range",
                None => "Residual energy, as a multiple of the tolerance",
            };
            let plots = [
                Some(plot("Step size in s", |it| it.step)),
                method.control.map(|_| plot(error, |it| it.error)),
                method
                    .is_implicit()
                    .then(|| plot("Iterations", |it| it.iterations.into())),
            ];
            page::Coupling {
                effort,
                plots: plots.into_iter().flatten().collect(),
            }
        }),
        height_map: system.height_map.clone(),
        ..bare(self::outcome(plan, &outcome.ending))
    }
}

/// `plant, pi`, or `7 × bouncingBall`.
fn title(system: &System) -> String {
    let kinds: HashSet<_> = system
        .models
        .iter()
        .map(|model| &model.fmu.description.model_name)
        .collect();
    match (&Vec::from_iter(kinds)[..], system.models.len()) {
        ([kind], count @ 2..) => format!("{count} × {kind}"),
        _ => list(system.models.iter().map(|model| model.name.clone()), 4),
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
    let models = plan
        .system
        .models
        .iter()
        .enumerate()
        .map(|(index, model)| page::Model {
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
    let connections = system.connections.iter();
    let ends = connections.flat_map(|connection| {
        connection
            .terms
            .iter()
            .map(|term| (term.from, connection.to))
    });
    ends.map(describe).collect()
}
