//! The coupling diagram. Models stand in a row. A coupling runs straight to its neighbour where
//! it can, and otherwise down from its source, along a track below the row, and up to its target.

use super::canvas::{Canvas, LINE, Label, Stroke, lanes, width};
use super::{Body, PADDING, PITCH, Terminal, terminals};
use crate::model::{Coupled, Coupling, Design, End, Pin};
use crate::notation;

/// The distance between parallel vertical lines.
const GAP: i32 = 12;
const TRACK: i32 = LINE + 8;

/// A model in the row, or one edge of the frame.
#[derive(Default)]
struct Column {
    title: Option<Label>,
    /// The pins and their names, of the left side and of the right.
    sides: [Vec<(Pin, String)>; 2],
    edges: [i32; 2],
}

/// Where one end of a coupling is.
#[derive(Clone, Copy, PartialEq)]
struct Anchor {
    column: usize,
    row: usize,
}

fn columns(model: &Coupled, design: &Design, [inputs, outputs]: [&[Terminal]; 2]) -> Vec<Column> {
    let unnamed = |side: &[Terminal]| side.iter().map(|t| (t.pin, String::new())).collect();
    let mut columns = vec![Column {
        sides: [Vec::new(), unnamed(inputs)],
        ..Column::default()
    }];
    for (position, part) in model.parts.iter().enumerate() {
        let interface = design.interface(part.model);
        let mut pins = terminals(interface, &design.library)
            .map(|side| Vec::from_iter(side.iter().map(|t| t.pin)));
        // A state variable is a port only where it is coupled.
        for coupling in model
            .couplings
            .iter()
            .filter(|c| c.from.part == Some(position))
        {
            if !pins[1].contains(&coupling.from.pin) {
                pins[1].push(coupling.from.pin);
            }
        }
        let named = |pin: Pin| (pin, pin.name_and_type(interface).0.to_owned());
        columns.push(Column {
            title: Some(Label::new(
                &part.id,
                &notation::part(design, part),
                usize::MAX,
            )),
            sides: pins.map(|side| side.into_iter().map(named).collect()),
            edges: [0, 0],
        });
    }
    columns.push(Column {
        sides: [unnamed(outputs), Vec::new()],
        ..Column::default()
    });
    columns
}

/// Its trace ID, and which instances it joins if it is between arrays.
fn label(coupling: &Coupling) -> Label {
    let indexed = [&coupling.from, &coupling.to]
        .iter()
        .any(|end| end.text.contains('['));
    let text = if indexed {
        format!("{} -> {}", coupling.from.text, coupling.to.text)
    } else {
        String::new()
    };
    Label::new(&coupling.id, &text, usize::MAX)
}

pub fn body(model: &Coupled, design: &Design, frame: [&[Terminal]; 2]) -> Body {
    let mut columns = columns(model, design, frame);
    let anchor = |end: &End, side: usize, outer: usize| {
        let column = end.part.map_or(outer, |part| part + 1);
        let row = columns[column].sides[side]
            .iter()
            .position(|(pin, _)| *pin == end.pin);
        Anchor {
            column,
            row: row.expect("every coupled pin is listed"),
        }
    };
    let [mut straight, mut routed]: [Vec<(Anchor, Anchor, Label, Stroke)>; 2] = Default::default();
    for coupling in &model.couplings {
        let (from, to) = (
            anchor(&coupling.from, 1, 0),
            anchor(&coupling.to, 0, columns.len() - 1),
        );
        let link = (from, to, label(coupling), Terminal::stroke(coupling.to.pin));
        let is_straight =
            to == Anchor {
                column: from.column + 1,
                ..from
            } && !straight.iter().any(|(other, ..)| *other == from);
        if is_straight {
            straight.push(link)
        } else {
            routed.push(link)
        }
    }

    // Each gap holds the lanes of the outputs on its left, room for labels, and those of the inputs.
    let mut x = 0;
    for at in 0..columns.len() {
        let column = &columns[at];
        let names = column
            .sides
            .each_ref()
            .map(|side| side.iter().map(|pin| width(&pin.1)).max().unwrap_or(0));
        let size = column.title.as_ref().map_or(0, |title| {
            title.width().max(names[0] + names[1] + PADDING) + PADDING
        });
        columns[at].edges = [x, x + size];
        if let Some(next) = columns.get(at + 1) {
            let labels = (straight.iter().chain(&routed))
                .filter(|link| link.0.column == at && link.1.column == at + 1)
                .map(|link| link.2.width());
            let lanes = columns[at].sides[1].len() + next.sides[0].len() + 2;
            x += size + GAP * lanes as i32 + labels.max().unwrap_or(0);
        }
    }
    // Lower ports take the inner lanes, so that no line crosses its own model's.
    let lane = |at: Anchor, side: usize| {
        let offset = GAP * (columns[at.column].sides[side].len() - at.row) as i32;
        if side == 0 {
            columns[at.column].edges[0] - offset - 4
        } else {
            columns[at.column].edges[1] + offset
        }
    };
    let port = |at: Anchor, side: usize| (columns[at.column].edges[side], Terminal::y(at.row));

    let mut canvas = Canvas::default();
    let rows = |column: &Column| column.sides[0].len().max(column.sides[1].len());
    for column in &columns {
        let ([left, right], Some(title)) = (column.edges, &column.title) else {
            continue;
        };
        let top = PADDING + 2;
        canvas.rectangle(
            (left, top),
            (right - left, Terminal::y(rows(column)) - PITCH / 2 - top),
            0,
            "#fff8e1",
        );
        canvas.label(((left + right - title.width()) / 2, top + 5), title, true);
        canvas.path(&[(left, top + PITCH), (right, top + PITCH)], Stroke::Rule);
        for (side, pins) in column.sides.iter().enumerate() {
            for (row, (_, name)) in pins.iter().enumerate() {
                let x = if side == 0 {
                    left + 4
                } else {
                    right - 4 - width(name)
                };
                canvas.text((x, Terminal::y(row) - LINE / 2), "", name, false);
            }
        }
    }
    for (from, to, label, stroke) in &straight {
        canvas.path(&[port(*from, 1), port(*to, 0)], *stroke);
        let x = lane(Anchor { row: 0, ..*from }, 1) + 3;
        canvas.label((x, Terminal::y(from.row) - LINE - 2), label, false);
    }
    let extents = Vec::from_iter(routed.iter().map(|(from, to, label, _)| {
        let (a, b) = (lane(*from, 1), lane(*to, 0));
        (a.min(b), a.max(b).max(a.min(b) + label.width()))
    }));
    let first_track = Terminal::y(columns.iter().map(rows).max().unwrap_or(0)) + PADDING;
    let mut bottom = first_track - PADDING;
    for ((from, to, label, stroke), track) in routed.iter().zip(lanes(&extents, GAP)) {
        let (start, end, y) = (port(*from, 1), port(*to, 0), first_track + TRACK * track);
        let (down, up) = (lane(*from, 1), lane(*to, 0));
        canvas.path(
            &[start, (down, start.1), (down, y), (up, y), (up, end.1), end],
            *stroke,
        );
        // Nothing runs vertically beneath a model, so a label is clear there, or else mid-gap.
        let (left, right) = (down.min(up), down.max(up));
        let beneath = columns
            .iter()
            .map(|c| c.edges[0])
            .find(|edge| (left..right).contains(edge));
        canvas.label(
            (
                beneath.unwrap_or(lane(Anchor { row: 0, ..*from }, 1)) + 4,
                y - LINE - 2,
            ),
            label,
            false,
        );
        bottom = bottom.max(y + 2 * PADDING);
    }
    let select = Label::new(
        &model.select_id,
        &format!("SELECT = {}", notation::select(model)),
        100,
    );
    Body {
        canvas,
        size: (x, bottom),
        footer: vec![select],
    }
}
