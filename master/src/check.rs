//! Explains what a run would do, without running it.

use std::collections::HashMap;
use std::fmt;

use fmi_sim::plan::dependencies::{Phase, describe, describe_loop, waves};
use fmi_sim::plan::initial::InitialOrder;
use fmi_sim::plan::method::is_continuous;
use fmi_sim::plan::{Plan, carrier_name};
use fmi_sim::words::{count, list};
use fmi_sys::{Causality, ModelDescription};
use fmi_system::{
    Algorithm, Connection, EventPort, Port, Solver, System, is_driven_while_stepping,
};

use crate::coupling;
use crate::summary::shape;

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
        (
            "recorded",
            vec![list(
                plan.columns.iter().map(|column| column.name.clone()),
                20,
            )],
        ),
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
    let mut lines = vec![
        format!(
            "from {} s to {} s in {} of {} s",
            grid.start,
            grid.stop,
            count(grid.steps, "step"),
            grid.step
        ),
        format!("a row every {}", count(timing.steps_per_row, "step")),
    ];
    if plan.method.control.is_some() {
        lines = vec![
            format!(
                "from {} s to {} s in steps that vary",
                grid.start, grid.stop
            ),
            format!("a row every {} s", grid.step),
        ];
    }
    lines.extend(timing.pacing.map(|pacing| {
        let sync = if timing.is_adaptive {
            "adaptive"
        } else {
            "lockstep"
        };
        format!(
            "at {} times real time, {sync}, with a global time every {} s",
            pacing.factor, pacing.interval
        )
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
    let line = |(position, &model): (usize, &usize)| {
        let pace = Some(plan.timing.multiples[model])
            .filter(|&multiple| multiple > 1)
            .map(|multiple| format!(", once every {multiple} steps"));
        format!(
            "{}. {}{}",
            position + 1,
            plan.system.models[model].name,
            pace.unwrap_or_default()
        )
    };
    [rule.into()]
        .into_iter()
        .chain(plan.order.sequence.iter().enumerate().map(line))
        .collect()
}

fn placement(plan: &Plan) -> Vec<String> {
    let nodes = plan.nodes.iter().map(|node| {
        let remote = if node.is_remote { " (remote)" } else { "" };
        format!(
            "{}{remote}: {}",
            node.name,
            list(
                node.models.iter().map(|model| model.name.clone()),
                usize::MAX
            )
        )
    });
    let channels = plan.channels.iter().map(|channel| {
        let content = channel
            .window
            .map_or(format!("{} bytes a step", channel.bytes), |window| {
                format!("an ack, with a window of {}", count(window, "step"))
            });
        format!(
            "{} -> {}: {content}, over {}",
            plan.nodes[channel.from].name,
            plan.nodes[channel.to].name,
            carrier_name(channel.carrier)
        )
    });
    let alone = plan
        .system
        .models
        .iter()
        .filter(|_| plan.system.models.len() > 1);
    let alone = alone.filter_map(|model| {
        let reason = model.fmu.habits().own_process.as_ref()?;
        Some(format!(
            "{} has a process of its own, since {reason}",
            model.name
        ))
    });
    nodes.chain(alone).chain(channels).collect()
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
    let (mut divisor, mut rest) = (source_step, target_step);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let head_start = u64::from(steps_first);
    let least = target_step - head_start + head_start % divisor;
    (least, least + source_step - divisor)
}

pub(crate) fn signals(plan: &Plan) -> Vec<Remark> {
    let line = |connection: &Connection| {
        let ages = connection
            .terms
            .iter()
            .map(|term| lateness(plan, term.from.model, connection.to.model));
        let late = match ages
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0, 0))
        {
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
                let (receiver, delay) = (
                    &plan.system.models[to.model].name,
                    plan.timing.grid.span_of(steps),
                );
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
    let connections = plan
        .system
        .connections
        .iter()
        .filter(|it| !it.messages.is_empty());
    let pairs = connections.flat_map(|it| it.terms.iter().map(|term| (term.from, it.to)));
    pairs.map(line).collect()
}

fn model_exchange(plan: &Plan) -> Vec<String> {
    let line = |members: &Vec<usize>| {
        let models = || members.iter().map(|&model| &plan.system.models[model]);
        let total = |of: fn(&ModelDescription) -> usize| {
            models()
                .map(|it| of(&it.fmu.description) as u64)
                .sum::<u64>()
        };
        let method = match plan.system.experiment.solver {
            Some(Solver::Euler) => "by Euler's method".into(),
            _ => format!("to a tolerance of {:e}", plan.tolerance_of(members)),
        };
        format!(
            "{}: solved as one system of {} and {}, {method}",
            list(models().map(|model| model.name.clone()), 20),
            count(total(|it| it.state_count), "state"),
            count(total(|it| it.event_indicator_count), "event indicator"),
        )
    };
    plan.groups.members.iter().map(line).collect()
}

pub(crate) fn conversions(plan: &Plan) -> Vec<Remark> {
    let line = |connection: &Connection| {
        let factors = list(
            connection.terms.iter().map(|term| term.factor.to_string()),
            8,
        );
        let units = connection.conversion.as_ref()?;
        let text = format!("{units} (factor {factors}, offset {})", connection.offset);
        Some(Remark::on(&plan.system, connection, text))
    };
    plan.system.connections.iter().filter_map(line).collect()
}

fn unconnected_inputs(plan: &Plan) -> Vec<String> {
    let system = &plan.system;
    let given: HashMap<Port, _> = system
        .models
        .iter()
        .enumerate()
        .flat_map(|(model, owner)| {
            let values = owner.start_values.iter();
            values.map(move |&(variable, ref value)| (Port { model, variable }, value))
        })
        .collect();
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
        let value = given
            .get(&port)
            .copied()
            .or(system.variable(port).start.as_ref());
        format!(
            "{} stays at {}",
            system.name(port),
            value.map_or("its own start value".into(), |value| format!("`{value}`"))
        )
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
    let is_joined = |found: &[usize]| {
        found
            .iter()
            .all(|&it| plan.groups.joins(&system.connections[it]))
    };
    let stepping = stepping.flat_map(|wave| wave.loops).map(|found| {
        let flows = (found.iter()).all(|&it| is_continuous(system, &system.connections[it]));
        let treatment = match is_joined(&found) {
            true => "solved by Newton's method at every instant",
            false if !flows => "not solved within a step, where a signal of it is late",
            false if plan.method.is_implicit() => "solved in every step",
            false => {
                "not solved within a step, where a signal of it is late; --algorithm implicit solves it"
            }
        };
        Remark::on_loop(system, &found, treatment)
    });
    let initial = initial
        .flat_map(|wave| wave.loops)
        .filter(|found| !is_joined(found))
        .map(|found| {
            Remark::on_loop(
                system,
                &found,
                "iterated to a fixed point in initialization",
            )
        });
    initial.chain(stepping).collect()
}
