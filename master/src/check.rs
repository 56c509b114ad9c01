//! Explains what a run would do, without running it.

use std::collections::HashMap;
use std::fmt;

use fmi_sim::plan::dependencies::{Phase, describe, describe_loop, waves};
use fmi_sim::plan::initial::InitialOrder;
use fmi_sim::plan::method::is_continuous;
use fmi_sim::plan::{Plan, carrier_name};
use fmi_sim::words::{count, list};
use fmi_sys::Causality;
use fmi_system::{
    Algorithm, Connection, EventPort, Model, Port, Solver, System, is_driven_while_stepping,
};
use num_integer::gcd;

use crate::coupling;
use crate::inputs::given_start_values;
use crate::summary::{shape, sync_name};

/// What there is to say about some connections. The editor shows it at their wires.
pub struct Remark {
    /// Each source, with its target.
    pub ends: Vec<(Port, Port)>,
    subject: String,
    pub text: String,
}

impl Remark {
    fn on(system: &System, connection: &Connection, text: String) -> Remark {
        Remark {
            ends: ends(connection),
            subject: describe(system, connection),
            text,
        }
    }

    fn on_loop(system: &System, connections: &[usize], text: &str) -> Remark {
        let all = connections.iter().map(|&it| &system.connections[it]);
        Remark {
            ends: all.flat_map(ends).collect(),
            subject: describe_loop(system, connections),
            text: text.into(),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.text)
    }
}

pub(crate) fn ends(connection: &Connection) -> Vec<(Port, Port)> {
    Vec::from_iter(connection.terms.iter().map(|it| (it.from, connection.to)))
}

pub fn explain(plan: &Plan) -> String {
    let lines = |remarks: Vec<Remark>| remarks.iter().map(Remark::to_string).collect();
    let recorded = list(plan.columns.iter().map(|column| column.name.clone()), 20);
    let sections = [
        ("experiment", experiment(plan)),
        ("stepping order", stepping_order(plan)),
        ("coupling", coupling::explain(plan)),
        ("placement", placement(plan)),
        (
            "signals, and how many steps late each arrives",
            lines(signals(plan)),
        ),
        ("events", lines(events(plan))),
        ("model exchange", model_exchange(plan)),
        ("unit conversions", lines(conversions(plan))),
        ("unconnected inputs", unconnected_inputs(plan)),
        ("algebraic loops", lines(algebraic_loops(plan))),
        ("recorded", vec![recorded]),
        ("warnings", plan.warnings.clone()),
    ];
    let mut text = format!("ready to run: {}\n", shape(plan));
    for (title, mut lines) in sections {
        // Only some kinds of model have these, so other systems are not asked about them.
        if matches!(title, "events" | "model exchange") && lines.is_empty() {
            continue;
        }
        lines.retain(|line| !line.is_empty());
        text += &if lines.is_empty() {
            format!("\n{title}: none\n")
        } else {
            format!("\n{title}:\n  {}\n", lines.join("\n  "))
        };
    }
    text
}

fn experiment(plan: &Plan) -> Vec<String> {
    let (timing, grid) = (&plan.timing, &plan.timing.grid);
    let (steps, between_rows) = match plan.method.control {
        Some(_) => ("steps that vary".into(), format!("{} s", grid.step)),
        None => (
            format!("{} of {} s", count(grid.steps, "step"), grid.step),
            count(timing.steps_per_row, "step"),
        ),
    };
    let mut lines = vec![
        format!("from {} s to {} s in {steps}", grid.start, grid.stop),
        format!("a row every {between_rows}"),
    ];
    lines.extend(timing.pacing.map(|pacing| {
        let (factor, sync, interval) = (pacing.factor, sync_name(plan), pacing.interval);
        format!("at {factor} times real time, {sync}, with a global time every {interval} s")
    }));
    lines
}

fn stepping_order(plan: &Plan) -> Vec<String> {
    let rule = match plan.order.algorithm {
        Algorithm::Jacobi => "jacobi: all models step from t with their sources' values at t",
        Algorithm::Ecco => "ecco: all models step from t with their sources' values at t",
        Algorithm::Implicit => {
            "implicit: one after another, and each loop again until its values agree"
        }
        Algorithm::GaussSeidel => {
            "gauss-seidel: one after another, each with its sources' latest values"
        }
    };
    let mut lines = vec![rule.into()];
    for (position, &model) in (1..).zip(&plan.order.sequence) {
        let name = &plan.system.models[model].name;
        lines.push(match plan.timing.multiples[model] {
            multiple @ 2.. => format!("{position}. {name}, once every {multiple} steps"),
            _ => format!("{position}. {name}"),
        });
    }
    lines
}

fn placement(plan: &Plan) -> Vec<String> {
    let (models, mut lines) = (&plan.system.models, Vec::new());
    for node in &plan.nodes {
        let remote = if node.is_remote { " (remote)" } else { "" };
        let names = list(node.models.iter().map(|it| it.name.clone()), usize::MAX);
        lines.push(format!("{}{remote}: {names}", node.name));
    }
    for Model { name, fmu, .. } in models.iter().filter(|_| models.len() > 1) {
        if let Some(reason) = &fmu.habits().own_process {
            lines.push(format!("{name} has a process of its own, since {reason}"));
        }
    }
    for channel in &plan.channels {
        let [from, to] = [channel.from, channel.to].map(|node| &plan.nodes[node].name);
        let content = match channel.window {
            Some(window) => format!("an ack, with a window of {}", count(window, "step")),
            None => format!("{} bytes a step", channel.bytes),
        };
        let carrier = carrier_name(channel.carrier);
        lines.push(format!("{from} -> {to}: {content}, over {carrier}"));
    }
    lines
}

/// The least and most base steps by which the value that a model steps with is older than the
/// end of that step.
fn lateness(plan: &Plan, source: usize, target: usize) -> (u64, u64) {
    let (source_step, target_step) = (plan.timing.multiples[source], plan.timing.multiples[target]);
    let steps_first = plan.order.steps_before(source, target);
    if steps_first && target_step.is_multiple_of(source_step) {
        return (target_step - source_step, target_step - source_step);
    }
    // The value is from the source's last point at or before the step's beginning, or one base
    // step later if the source steps first. Beginnings fall on every multiple of the common divisor.
    let divisor = gcd(source_step, target_step);
    let head_start = u64::from(steps_first);
    let least = target_step - head_start + head_start % divisor;
    (least, least + source_step - divisor)
}

pub(crate) fn signals(plan: &Plan) -> Vec<Remark> {
    let line = |connection: &Connection| {
        let sources = connection.terms.iter().map(|term| term.from.model);
        let ages = sources.map(|source| lateness(plan, source, connection.to.model));
        let span = ages.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let late = match span.unwrap_or((0, 0)) {
            _ if plan.groups.joins(connection) => "never late, within one solver".into(),
            _ if plan.timing.is_adaptive => "the latest value, however late".into(),
            _ if plan.method.is_implicit() && is_continuous(&plan.system, connection) => {
                "0 steps late".into()
            }
            (least, most) if least == most => format!("{} late", count(most, "step")),
            (least, most) => format!("{least} to {most} steps late"),
        };
        Remark::on(&plan.system, connection, late)
    };
    let connections = plan.system.connections.iter();
    connections
        .filter(|it| it.messages.is_empty())
        .map(line)
        .collect()
}

fn event_port(system: &System, port: Port) -> Option<EventPort<'_>> {
    EventPort::of(&system.models[port.model].fmu.description, port.variable)
}

fn event_port_name(system: &System, port: Port) -> String {
    let name = event_port(system, port).map_or("", |port| port.name);
    format!("{}.{name}", system.models[port.model].name)
}

pub(crate) fn events(plan: &Plan) -> Vec<Remark> {
    let line = |(from, to): (Port, Port)| {
        let when = match plan.event_delay(from.model, to.model) {
            _ if plan.timing.is_adaptive => "when sent, or else as soon as they can".into(),
            _ if plan.method.control.is_some() => "when sent, since steps end on events".into(),
            0 => "when they are sent".into(),
            steps => {
                let receiver = &plan.system.models[to.model].name;
                let delay = plan.timing.grid.span_of(steps);
                format!("{delay} s after they are sent, which is one step of {receiver}")
            }
        };
        let names = [from, to].map(|port| event_port_name(&plan.system, port));
        Remark {
            ends: vec![(from, to)],
            subject: names.join(" -> "),
            text: format!("arrive {when}"),
        }
    };
    let connections = plan.system.connections.iter();
    let with_events = connections.filter(|it| !it.messages.is_empty());
    with_events.flat_map(ends).map(line).collect()
}

fn model_exchange(plan: &Plan) -> Vec<String> {
    let line = |members: &Vec<usize>| {
        let models = || members.iter().map(|&model| &plan.system.models[model]);
        let states: usize = models().map(|it| it.fmu.description.state_count).sum();
        let indicators = models().map(|it| it.fmu.description.event_indicator_count);
        let method = match plan.system.experiment.solver {
            Some(Solver::Euler) => "by Euler's method".into(),
            _ => format!("to a tolerance of {:e}", plan.tolerance_of(members)),
        };
        format!(
            "{}: solved as one system of {} and {}, {method}",
            list(models().map(|model| model.name.clone()), 20),
            count(states, "state"),
            count(indicators.sum::<usize>(), "event indicator"),
        )
    };
    plan.groups.members.iter().map(line).collect()
}

pub(crate) fn conversions(plan: &Plan) -> Vec<Remark> {
    let line = |connection: &Connection| {
        let units = connection.conversion.as_ref()?;
        let factors = list(connection.terms.iter().map(|it| it.factor.to_string()), 8);
        let text = format!("{units} (factor {factors}, offset {})", connection.offset);
        Some(Remark::on(&plan.system, connection, text))
    };
    plan.system.connections.iter().filter_map(line).collect()
}

fn unconnected_inputs(plan: &Plan) -> Vec<String> {
    let system = &plan.system;
    let given = HashMap::<_, _>::from_iter(given_start_values(system));
    // An event port is one input, which its events or its count may drive.
    let is_open = |port: &Port| {
        let is_driven = |variable| plan.driven.contains_key(&Port { variable, ..*port });
        match event_port(system, *port) {
            Some(own) if port.variable == own.count => {
                !is_driven(own.count) && !is_driven(own.events)
            }
            Some(own) => {
                own.fields.contains(&port.variable)
                    && is_driven(own.count)
                    && !is_driven(port.variable)
            }
            None => !is_driven(port.variable),
        }
    };
    let line = |port: Port| {
        if event_port(system, port).is_some_and(|own| own.count == port.variable) {
            return format!("{} gets no events", event_port_name(system, port));
        }
        let (name, own) = (system.name(port), system.variable(port).start.as_ref());
        match given.get(&port).copied().or(own) {
            Some(value) => format!("{name} stays at `{value}`"),
            None => format!("{name} stays at its own start value"),
        }
    };
    system
        .ports()
        .filter(|port| system.variable(*port).causality == Causality::Input && is_open(port))
        .map(line)
        .collect()
}

pub(crate) fn algebraic_loops(plan: &Plan) -> Vec<Remark> {
    let system = &plan.system;
    let is_input =
        |connection: &Connection| is_driven_while_stepping(system.variable(connection.to));
    let stepping = waves(system, is_input, Phase::Stepping, |_| false).into_iter();
    let initial = InitialOrder::new(plan, |_| true).waves.into_iter();
    let all = |found: &[usize], test: &dyn Fn(&Connection) -> bool| {
        found.iter().all(|&index| test(&system.connections[index]))
    };
    let mut remarks = Vec::new();
    for found in initial.flat_map(|wave| wave.loops) {
        if !all(&found, &|it| plan.groups.joins(it)) {
            let treatment = "iterated to a fixed point in initialization";
            remarks.push(Remark::on_loop(system, &found, treatment));
        }
    }
    for found in stepping.flat_map(|wave| wave.loops) {
        let treatment = if all(&found, &|it| plan.groups.joins(it)) {
            "solved by Newton's method at every instant"
        } else if !all(&found, &|it| is_continuous(system, it)) {
            "not solved within a step, where a signal of it is late"
        } else if plan.method.is_implicit() {
            "solved in every step"
        } else {
            "not solved within a step, where a signal of it is late; --algorithm implicit solves it"
        };
        remarks.push(Remark::on_loop(system, &found, treatment));
    }
    remarks
}
