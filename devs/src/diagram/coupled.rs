//! The coupling diagram, which runs from the model's inputs on the left to its outputs.

use super::canvas::{Canvas, LINE, Label, PADDING, Stroke, rounded, width};
use super::frame::{Body, PITCH, pins, stroke};
use crate::layout::{Border, Direction, Edge, Graph, Node, Rectangle, layout};
use crate::model::{Coupled, Coupling, Design, End, Pin};
use crate::notation;

/// An inner model.
struct Block<'a> {
    title: Label,
    /// The pins and their names, of the left side and of the right.
    sides: [Vec<(Pin, &'a str)>; 2],
}

/// The height of a port below the top of its block.
fn row_height(row: usize) -> i32 {
    PITCH * (2 * row as i32 + 3) / 2
}

impl<'a> Block<'a> {
    fn new(model: &Coupled, position: usize, design: &'a Design) -> Self {
        let part = &model.parts[position];
        let interface = design.interface(part.model);
        let mut pins = pins(interface);
        // A state variable is a port only where it is coupled.
        for Coupling { from, .. } in &model.couplings {
            if from.part == Some(position) && !pins[1].contains(&from.pin) {
                pins[1].push(from.pin);
            }
        }
        let named = |pin: Pin| (pin, pin.name_and_type(interface).0);
        Self {
            title: Label::new(&part.id, &notation::part(design, part), usize::MAX),
            sides: pins.map(|side| side.into_iter().map(named).collect()),
        }
    }

    fn node(&self) -> Node {
        let widest = |side: &Vec<(Pin, &str)>| side.iter().map(|pin| width(pin.1)).max();
        let names: i32 = self.sides.iter().filter_map(widest).sum();
        let rows = self.sides[0].len().max(self.sides[1].len()) as i32;
        let size = [
            self.title.width().max(names + PADDING) + PADDING,
            PITCH * (rows + 1),
        ];
        Node {
            size: size.map(f64::from),
            border: None,
        }
    }

    fn draw(&self, canvas: &mut Canvas, place: &Rectangle) {
        let ((left, top), size) = (rounded(place.corner), rounded(place.size));
        let right = left + size.0;
        canvas.rectangle((left, top), size, 0, "#fff8e1");
        canvas.label(
            ((left + right - self.title.width()) / 2, top + 5),
            &self.title,
            true,
        );
        canvas.path(&[(left, top + PITCH), (right, top + PITCH)], Stroke::Rule);
        for (side, pins) in self.sides.iter().enumerate() {
            for (row, (_, name)) in pins.iter().enumerate() {
                let x = [left + 4, right - 4 - width(name)][side];
                canvas.text((x, top + row_height(row) - LINE / 2), "", name, false);
            }
        }
    }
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

pub fn body(model: &Coupled, design: &Design) -> Result<Body, String> {
    let blocks = Vec::from_iter((0..model.parts.len()).map(|at| Block::new(model, at, design)));
    let own = pins(&model.interface);
    // The model's own inputs and outputs are nodes too, after the blocks.
    let first_own = [blocks.len(), blocks.len() + own[0].len()];
    let mut nodes = Vec::from_iter(blocks.iter().map(Block::node));
    for (side, border) in own.iter().zip([Border::First, Border::Last]) {
        nodes.extend(side.iter().map(|_| Node {
            size: [0.0; 2],
            border: Some(border),
        }));
    }
    let anchor = |end: &End, side: usize| {
        let found = match end.part {
            Some(part) => (blocks[part].sides[side]
                .iter()
                .position(|(pin, _)| *pin == end.pin))
            .map(|row| (part, row_height(row).into())),
            None => (own[1 - side].iter().position(|pin| *pin == end.pin))
                .map(|row| (first_own[1 - side] + row, 0.0)),
        };
        found.expect("every coupled pin is listed")
    };
    let labels = Vec::from_iter(model.couplings.iter().map(label));
    let edge = |(coupling, label): (&Coupling, &Label)| {
        let ((from, output), (to, input)) = (anchor(&coupling.from, 1), anchor(&coupling.to, 0));
        Edge {
            from,
            to,
            label: label.size(),
            ports: Some([output, input]),
        }
    };
    let drawn = layout(&Graph {
        direction: Direction::Right,
        nodes,
        edges: model.couplings.iter().zip(&labels).map(edge).collect(),
    })?;

    let mut canvas = Canvas::default();
    for (block, place) in blocks.iter().zip(&drawn.nodes) {
        block.draw(&mut canvas, place);
    }
    for ((coupling, label), route) in model.couplings.iter().zip(&labels).zip(&drawn.edges) {
        canvas.route(route, label, stroke(coupling.to.pin));
    }
    for junction in &drawn.junctions {
        canvas.dot(rounded(*junction));
    }
    let places = |side: usize| {
        let nodes = &drawn.nodes[first_own[side]..][..own[side].len()];
        Vec::from_iter(nodes.iter().map(|node| rounded(node.corner)))
    };
    let select = format!("SELECT = {}", notation::select(model));
    Ok(Body {
        canvas,
        size: rounded(drawn.size),
        ports: [places(0), places(1)],
        footer: vec![Label::new(&model.select_id, &select, 100)],
    })
}
