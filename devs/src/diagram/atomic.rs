//! The phase transition diagram, which runs down from the initial phase.

use super::canvas::{Canvas, Label, PADDING, Stroke, rounded};
use super::frame::Body;
use crate::language::{Library, Role};
use crate::layout::{Direction, Edge, Graph, Node, layout};
use crate::model::{Atomic, Phase, Transition, text_of};
use crate::notation;

fn phase_labels(model: &Atomic, phase: &Phase) -> Vec<Label> {
    const COLUMNS: usize = 40;
    let mut labels = vec![Label::new(&phase.id, &phase.name, COLUMNS)];
    labels.extend(
        phase
            .invariant
            .iter()
            .map(|i| Label::new("", &format!("[{}]", i.text), COLUMNS)),
    );
    labels.extend(
        notation::rates(model, phase)
            .iter()
            .map(|rate| Label::new("", rate, COLUMNS)),
    );
    labels.extend(phase.advances.iter().map(|advance| {
        Label::new(
            &advance.id,
            &format!("@[{}] {}", text_of(&advance.guard), advance.time.text),
            COLUMNS,
        )
    }));
    if !phase.ignored.is_empty() {
        let ports = phase
            .ignored
            .iter()
            .map(|&at| model.interface.inputs[at].name.as_str());
        let text = format!("ignore {}", Vec::from_iter(ports).join(", "));
        labels.push(Label::new("", &text, COLUMNS));
    }
    labels
}

fn transition_label(model: &Atomic, transition: &Transition) -> Label {
    let stays = transition
        .to
        .is_none()
        .then(|| "(clock runs on)".to_owned());
    let parts = notation::transition(model, transition)
        .into_iter()
        .chain(stays);
    let columns = if transition.target() == transition.from {
        60
    } else {
        36
    };
    Label::new(&transition.id, &Vec::from_iter(parts).join(" "), columns)
}

fn text_height(lines: &[Label]) -> i32 {
    lines.iter().map(Label::height).sum()
}

pub fn body(model: &Atomic, library: &Library) -> Result<Body, String> {
    let phases = Vec::from_iter(model.phases.iter().map(|phase| phase_labels(model, phase)));
    let labels = Vec::from_iter(model.transitions.iter().map(|t| transition_label(model, t)));
    let node = |lines: &Vec<Label>| {
        let width = lines.iter().map(Label::width).max().unwrap_or(0);
        let size = [width + 2 * PADDING, text_height(lines) + PADDING];
        Node {
            size: size.map(f64::from),
            border: None,
        }
    };
    let edge = |(transition, label): (&Transition, &Label)| Edge {
        from: transition.from,
        to: transition.target(),
        label: label.size(),
        ports: None,
    };
    // The arrow into the initial phase comes first, and from a node of its own.
    let start = Edge {
        from: phases.len(),
        to: model.initial,
        ..Edge::default()
    };
    let drawn = layout(&Graph {
        direction: Direction::Down,
        nodes: phases.iter().map(node).chain([Node::default()]).collect(),
        edges: [start]
            .into_iter()
            .chain(model.transitions.iter().zip(&labels).map(edge))
            .collect(),
    })?;

    let mut canvas = Canvas::default();
    for (lines, place) in phases.iter().zip(&drawn.nodes) {
        let ((x, top), size) = (rounded(place.corner), rounded(place.size));
        canvas.rectangle((x, top), size, 10, "#fff8e1");
        let mut y = top + (size.1 - text_height(lines)) / 2;
        for (row, label) in lines.iter().enumerate() {
            canvas.label((x + PADDING, y), label, row == 0);
            y += label.height();
        }
    }
    let (x, y) = rounded(*drawn.edges[0].points.last().expect("a route has two ends"));
    canvas.dot((x, y - 24));
    canvas.path(&[(x, y - 24), (x, y)], Stroke::Solid);
    for ((transition, label), route) in model.transitions.iter().zip(&labels).zip(&drawn.edges[1..])
    {
        let stroke = if transition.is_external() {
            Stroke::Solid
        } else {
            Stroke::Dashed
        };
        canvas.route(route, label, stroke);
    }

    let footer = model.interface.variables.iter().map(|variable| {
        let kind = if variable.role == Role::Parameter {
            " (parameter)"
        } else {
            ""
        };
        Label::new(
            &variable.id,
            &(notation::variable(variable, library) + kind),
            100,
        )
    });
    Ok(Body {
        canvas,
        size: rounded(drawn.size),
        ports: Default::default(),
        footer: footer.collect(),
    })
}
