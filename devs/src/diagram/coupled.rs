//! The coupling diagram, which runs from the model's inputs on the left to its outputs.

use itertools::Itertools;

use super::canvas::{Canvas, LINE, Label, PADDING, Shape, Stroke, points, rounded, width};
use super::frame::{Body, Footnote, PITCH, stroke};
use crate::layout::{Border, Direction, Edge, Graph, Node, Rectangle, layout};
use crate::sketch::{Coupled, Coupling, End, Member, MemberKind, Model, Part, Sketch};

/// An inner model.
struct Block<'a> {
    part: &'a Part,
    title: Label,
    /// Its inputs and its outputs.
    sides: [Vec<&'a Member>; 2],
}

/// The height of a port below the top of its block.
fn row_height(row: usize) -> i32 {
    PITCH * (2 * row as i32 + 3) / 2
}

impl<'a> Block<'a> {
    fn new(part: &'a Part, couplings: &[Coupling], sketch: &'a Sketch) -> Self {
        // A state variable is a port only where it is coupled.
        let is_coupled = |variable: &&Member| {
            let leaves = |from: &End| {
                from.part.as_ref() == Some(&part.element.name) && from.port == variable.element.name
            };
            variable.kind == MemberKind::State && couplings.iter().any(|it| leaves(&it.from))
        };
        let sides = sketch.model(&part.model).map(|model| {
            let state = model.variables.iter().filter(is_coupled);
            let outputs = model.outputs.iter().chain(state);
            [model.inputs.iter().collect(), outputs.collect()]
        });
        Self {
            part,
            title: Label::of(&part.element, usize::MAX),
            sides: sides.unwrap_or_default(),
        }
    }

    fn node(&self) -> Node {
        let widest = |side: &Vec<&Member>| side.iter().map(|it| width(&it.element.name)).max();
        let names: i32 = self.sides.iter().filter_map(widest).sum();
        let rows = self.sides[0].len().max(self.sides[1].len()).max(1) as i32;
        let size = [
            self.title.width().max(names + 2 * PADDING) + 2 * PADDING,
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
        canvas.rectangle((left, top), size, Shape::Part);
        let centred = (left + right - self.title.width()) / 2;
        canvas.label((centred, top + 5), &self.title, true);
        canvas.line(&[(left, top + PITCH), (right, top + PITCH)], Stroke::Rule);
        for (side, members) in self.sides.iter().enumerate() {
            for (row, member) in members.iter().enumerate() {
                let label = Label::new("", &member.element.name, usize::MAX);
                let y = row_height(row);
                let (tip, text) = match side {
                    0 => (left + 9, left + 13),
                    _ => (right, right - 13 - label.width()),
                };
                let class = ["pin input", "pin output"][side];
                canvas.group(class, &[("member", &member.element.id)], |canvas| {
                    canvas.arrowhead((tip, top + y), (1, 0), stroke(member));
                    canvas.label((text, top + y - LINE / 2), &label, false);
                });
            }
        }
    }
}

/// Its trace ID, and which instances it joins if it is between arrays.
fn label(Coupling { element, .. }: &Coupling) -> Label {
    match element.notation.contains('[') {
        true => Label::of(element, usize::MAX),
        false => Label::new(&element.id, "", usize::MAX),
    }
}

/// Where a coupling may end: a node, and a height on it.
struct Anchor<'a> {
    member: &'a Member,
    node: usize,
    height: f64,
}

pub fn body<'a>(model: &Model, body: &'a Coupled, sketch: &Sketch) -> Result<Body<'a>, String> {
    let block = |part| Block::new(part, &body.couplings, sketch);
    let blocks = Vec::from_iter(body.parts.iter().map(block));
    let own = [&model.inputs, &model.outputs];
    // The model's own inputs and outputs are nodes too, after the blocks.
    let first_own = [blocks.len(), blocks.len() + own[0].len()];
    let mut nodes = Vec::from_iter(blocks.iter().map(Block::node));
    for (side, border) in own.iter().zip([Border::First, Border::Last]) {
        nodes.extend(side.iter().map(|_| Node {
            size: [0.0; 2],
            border: Some(border),
        }));
    }
    let anchors = |end: &End, side: usize| {
        let mut anchors = Vec::new();
        let is_named = |block: &Block| end.part.as_ref() == Some(&block.part.element.name);
        if let Some(node) = blocks.iter().position(is_named) {
            let rows = blocks[node].sides[side].iter().enumerate();
            anchors.extend(rows.map(|(row, member)| Anchor {
                member,
                node,
                height: row_height(row).into(),
            }));
        } else if end.part.is_none() {
            let rows = own[1 - side].iter().zip(first_own[1 - side]..);
            anchors.extend(rows.map(|(member, node)| Anchor {
                member,
                node,
                height: 0.0,
            }));
        }
        anchors.retain(|anchor| anchor.member.element.name == end.port);
        anchors
    };
    // A coupling whose end does not exist is only in the table.
    let (mut wires, mut edges) = (Vec::new(), Vec::new());
    for coupling in &body.couplings {
        let (sources, targets) = (anchors(&coupling.from, 1), anchors(&coupling.to, 0));
        let pairs = sources.iter().cartesian_product(&targets);
        // A port and a variable may share a name: then the other end says which is meant.
        let unlike = |(from, to): &(&Anchor, &Anchor)| stroke(from.member) != stroke(to.member);
        if let Some((from, to)) = pairs.min_by_key(unlike) {
            let label = label(coupling);
            edges.push(Edge {
                from: from.node,
                to: to.node,
                label: label.size(),
                ports: Some([from.height, to.height]),
            });
            wires.push((&coupling.element.id, label, stroke(to.member)));
        }
    }
    let drawn = layout(&Graph {
        direction: Direction::Right,
        nodes,
        edges,
    })?;

    let mut canvas = Canvas::default();
    for ((id, label, stroke), route) in wires.iter().zip(&drawn.edges) {
        canvas.group("coupling", &[("id", id)], |canvas| {
            canvas.line(&points(route), *stroke);
            canvas.label(rounded(route.label), label, false);
        });
    }
    for junction in &drawn.junctions {
        canvas.dot(rounded(*junction));
    }
    for (block, place) in blocks.iter().zip(&drawn.nodes) {
        let data = [("id", block.part.element.id.as_str())];
        canvas.group("part", &data, |canvas| block.draw(canvas, place));
    }
    let places = |side: usize| {
        let nodes = &drawn.nodes[first_own[side]..][..own[side].len()];
        Vec::from_iter(nodes.iter().map(|node| rounded(node.corner)))
    };
    Ok(Body {
        canvas,
        size: rounded(drawn.size),
        ports: [places(0), places(1)],
        footer: vec![Footnote {
            id: &body.select.id,
            text: format!("SELECT = {}", body.select.notation),
        }],
    })
}
