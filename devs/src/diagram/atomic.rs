//! The phase transition diagram. Phases stand in a column, and each transition leaves in a row
//! of its own, so that no label meets a line however long it is.

use super::canvas::{Canvas, Label, Stroke, lanes};
use super::{Body, PADDING};
use crate::language::{Library, Role};
use crate::model::{Atomic, Phase, text_of};
use crate::notation;

const LEFT: i32 = 44;
/// The distance between parallel arrows.
const GAP: i32 = 14;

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
    labels
}

pub fn body(model: &Atomic, library: &Library) -> Body {
    let transitions = &model.transitions;
    let phases: Vec<_> = model
        .phases
        .iter()
        .map(|phase| phase_labels(model, phase))
        .collect();
    let labels: Vec<Label> = (transitions.iter())
        .map(|t| {
            let stays = t.to.is_none().then(|| "(clock runs on)".to_owned());
            let parts = notation::transition(model, t).into_iter().chain(stays);
            Label::new(&t.id, &Vec::from_iter(parts).join(" "), 64)
        })
        .collect();
    let box_width = phases.iter().flatten().map(Label::width).max().unwrap_or(0) + 2 * PADDING;
    let edge = LEFT + box_width;

    let mut canvas = Canvas::default();
    // The heights at which each transition leaves and arrives.
    let mut rows = vec![(0, 0); transitions.len()];
    let mut top = 2 * PADDING;
    for (phase, lines) in phases.iter().enumerate() {
        let mut y = top + PADDING / 2;
        // Arrows from above arrive at the top, and those from below at the bottom.
        let arrive = |y: &mut i32, rows: &mut [(i32, i32)], from_above: bool| {
            for (at, t) in transitions.iter().enumerate() {
                if t.target() == phase && t.from != phase && (t.from < phase) == from_above {
                    *y += GAP;
                    rows[at].1 = *y;
                }
            }
        };
        arrive(&mut y, &mut rows, true);
        for (at, transition) in transitions
            .iter()
            .enumerate()
            .filter(|(_, t)| t.from == phase)
        {
            y += labels[at].height() + PADDING;
            rows[at].0 = y;
            if transition.target() == phase {
                y += GAP;
                rows[at].1 = y;
            }
        }
        arrive(&mut y, &mut rows, false);
        let text_height: i32 = lines.iter().map(Label::height).sum();
        let height = (y + GAP - top).max(text_height + 2 * PADDING);
        canvas.rectangle((LEFT, top), (box_width, height), 14, "#fff8e1");
        let mut y = top + (height - text_height) / 2;
        for (row, label) in lines.iter().enumerate() {
            canvas.label((LEFT + PADDING, y), label, row == 0);
            y += label.height();
        }
        if phase == model.initial {
            let start = (LEFT - 28, top + height / 2);
            canvas.dot(start);
            canvas.path(&[start, (LEFT, start.1)], Stroke::Solid);
        }
        top += height + 2 * PADDING;
    }

    let first_lane = edge + labels.iter().map(Label::width).max().unwrap_or(0) + 3 * PADDING;
    let crossing = |(t, row): (&crate::model::Transition, &(i32, i32))| {
        if t.target() == t.from {
            (-GAP, -GAP)
        } else {
            *row
        }
    };
    let lanes = lanes(
        &Vec::from_iter(transitions.iter().zip(&rows).map(crossing)),
        0,
    );
    for (at, transition) in transitions.iter().enumerate() {
        let (out, back) = rows[at];
        let turn = match transition.target() == transition.from {
            true => edge + labels[at].width() + 2 * PADDING,
            false => first_lane + GAP * lanes[at],
        };
        let stroke = if transition.is_external() {
            Stroke::Solid
        } else {
            Stroke::Dashed
        };
        canvas.path(
            &[(edge, out), (turn, out), (turn, back), (edge, back)],
            stroke,
        );
        canvas.label(
            (edge + PADDING, out - labels[at].height() - 3),
            &labels[at],
            false,
        );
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
    let width = first_lane + GAP * lanes.into_iter().max().unwrap_or(0) + 2 * PADDING;
    Body {
        canvas,
        size: (width, top),
        footer: footer.collect(),
    }
}
