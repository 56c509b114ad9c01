//! Explains what a run would do, without running it.

use std::collections::HashSet;

use fmi_sys::Causality;
use fmi_system::{Algorithm, Connection, Port, is_driven_while_stepping};

use crate::plan::dependencies::{describe, describe_loop, waves};
use crate::plan::{Plan, carrier_name, list};
use crate::summary::{count, shape};

pub fn explain(plan: &Plan) -> String {
    let sections = [
        ("experiment", experiment(plan)),
        ("stepping order", stepping_order(plan)),
        ("placement", placement(plan)),
        (
            "signals, and how many steps late each arrives",
            signals(plan),
        ),
        ("unit conversions", conversions(plan)),
        ("unconnected inputs", unconnected_inputs(plan)),
        ("algebraic loops", algebraic_loops(plan)),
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
        Algorithm::GaussSeidel => {
            "gauss-seidel: one after another, each with its sources' latest values"
        }
    };
    let line = |(place, &model): (usize, &usize)| {
        let pace = Some(plan.timing.multiples[model])
            .filter(|&multiple| multiple > 1)
            .map(|multiple| format!(", once every {multiple} steps"));
        format!(
            "{}. {}{}",
            place + 1,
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
        let place = if node.is_remote { " (remote)" } else { "" };
        format!(
            "{}{place}: {}",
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
    nodes.chain(channels).collect()
}

/// The least and most base steps by which the value that a model steps with is older than the
/// end of that step.
fn lateness(plan: &Plan, source: usize, target: usize) -> (u64, u64) {
    let (source_step, target_step) = (plan.timing.multiples[source], plan.timing.multiples[target]);
    let steps_first = plan.order.steps_before(source, target);
    let age = |turn: u64| {
        let begin = turn * target_step;
        let seen = if steps_first && target_step.is_multiple_of(source_step) {
            begin + source_step
        } else {
            (begin + u64::from(steps_first)) / source_step * source_step
        };
        begin + target_step - seen
    };
    (0..source_step.min(10_000))
        .map(age)
        .fold((u64::MAX, 0), |(least, most), age| {
            (least.min(age), most.max(age))
        })
}

fn signals(plan: &Plan) -> Vec<String> {
    let line = |connection: &Connection| {
        let ages = connection
            .terms
            .iter()
            .map(|term| lateness(plan, term.from.model, connection.to.model));
        let late = match ages
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0, 0))
        {
            _ if plan.timing.is_adaptive => "the latest value, however late".into(),
            (least, most) if least == most => format!("{} late", count(most, "step")),
            (least, most) => format!("{least} to {most} steps late"),
        };
        format!("{}: {late}", describe(&plan.system, connection))
    };
    plan.system.connections.iter().map(line).collect()
}

fn conversions(plan: &Plan) -> Vec<String> {
    let line = |connection: &Connection| {
        let factors = list(
            connection.terms.iter().map(|term| term.factor.to_string()),
            8,
        );
        let units = connection.conversion.as_ref()?;
        Some(format!(
            "{}: {units} (factor {factors}, offset {})",
            describe(&plan.system, connection),
            connection.offset
        ))
    };
    plan.system.connections.iter().filter_map(line).collect()
}

fn unconnected_inputs(plan: &Plan) -> Vec<String> {
    let system = &plan.system;
    let fed: HashSet<Port> = system
        .connections
        .iter()
        .map(|connection| connection.to)
        .chain(plan.tabled.iter().copied())
        .collect();
    let line = |port: Port| {
        let given = system.models[port.model]
            .start_values
            .iter()
            .find(|(variable, _)| *variable == port.variable);
        let value = given
            .map(|(_, value)| value)
            .or(system.variable(port).start.as_ref());
        format!(
            "{} stays at {}",
            system.name(port),
            value.map_or("its own start value".into(), |value| format!("`{value}`"))
        )
    };
    system
        .ports()
        .filter(|port| system.variable(*port).causality == Causality::Input && !fed.contains(port))
        .map(line)
        .collect()
}

fn algebraic_loops(plan: &Plan) -> Vec<String> {
    let system = &plan.system;
    let is_input =
        |connection: &Connection| is_driven_while_stepping(system.variable(connection.to));
    let loops = |depends_on| {
        waves(system, is_input, depends_on)
            .into_iter()
            .flat_map(|wave| wave.loops)
    };
    let stepping = loops(|variable| &variable.dependencies).map(|found| {
        format!(
            "{}: not solved within a step, where a signal of it is late",
            describe_loop(system, &found)
        )
    });
    let initial = loops(|variable| &variable.initial_dependencies).map(|found| {
        format!(
            "{}: iterated to a fixed point in initialization",
            describe_loop(system, &found)
        )
    });
    initial.chain(stepping).collect()
}
