//! The phase transition diagram, which runs down from the initial phase.

use super::canvas::{Canvas, Label, PADDING, Shape, Stroke, points, rounded};
use super::frame::{Body, Footnote};
use crate::layout::{Direction, Edge, Graph, Node, Rectangle, layout};
use crate::sketch::{Atomic, Member, MemberKind, Phase, Transition};

const COLUMNS: usize = 32;
/// Labels stand side by side, so these set the width of a diagram.
const TRANSITION_COLUMNS: usize = 26;

/// A phase, or a name that is used as one.
struct Bubble<'a> {
    name: &'a str,
    /// `None` if it is not declared.
    id: Option<&'a str>,
    title: Label,
    lines: Vec<Label>,
}

impl<'a> Bubble<'a> {
    fn new(phase: &'a Phase) -> Self {
        let plain = |text: &str| Label::new("", text, COLUMNS);
        let mut lines = Vec::new();
        if !phase.invariant.is_empty() {
            lines.push(plain(&format!("[{}]", phase.invariant)));
        }
        lines.extend(phase.rates.iter().map(|rate| plain(rate)));
        let advances = phase.advances.iter();
        lines.extend(advances.map(|advance| Label::of(&advance.element, COLUMNS)));
        if !phase.ignored.is_empty() {
            lines.push(plain(&format!("ignore {}", phase.ignored.join(", "))));
        }
        Self {
            name: &phase.element.name,
            id: Some(&phase.element.id),
            title: Label::of(&phase.element, COLUMNS),
            lines,
        }
    }

    fn undeclared(name: &'a str) -> Self {
        Self {
            name,
            id: None,
            title: Label::new("", name, COLUMNS),
            lines: vec![Label::new("", "not declared", COLUMNS)],
        }
    }

    fn node(&self) -> Node {
        let labels = || self.lines.iter().chain([&self.title]);
        let width = labels().map(Label::width).max().unwrap_or(0);
        let height: i32 = labels().map(Label::height).sum();
        Node {
            size: [width + 2 * PADDING, height + 2 * PADDING - 4].map(f64::from),
            border: None,
        }
    }

    fn draw(&self, canvas: &mut Canvas, place: &Rectangle) {
        let ((x, top), size) = (rounded(place.corner), rounded(place.size));
        let data = [("id", self.id.unwrap_or("")), ("name", self.name)];
        let class = self.id.map_or("phase undeclared", |_| "phase");
        canvas.group(class, &data, |canvas| {
            canvas.rectangle((x, top), size, Shape::Phase);
            let centred = x + (size.0 - self.title.width()) / 2;
            canvas.label((centred, top + 5), &self.title, true);
            let rule = top + self.title.height() + 9;
            canvas.line(&[(x, rule), (x + size.0, rule)], Stroke::Rule);
            let mut y = rule + 5;
            for label in &self.lines {
                canvas.label((x + PADDING, y), label, false);
                y += label.height();
            }
        });
    }
}

fn transition_label(Transition { element, to, .. }: &Transition) -> Label {
    let label = Label::of(element, TRANSITION_COLUMNS);
    match to.is_empty() {
        true => label.and("(clock runs on)"),
        false => label,
    }
}

pub fn body<'a>(model: &'a Atomic, variables: &'a [Member]) -> Result<Body<'a>, String> {
    let mut bubbles = Vec::from_iter(model.phases.iter().map(Bubble::new));
    let labels = Vec::from_iter(model.transitions.iter().map(transition_label));
    // The first node is the start, from which the first edge points to the initial phase.
    let mut node = |name: &'a str| {
        let known = bubbles.iter().position(|bubble| bubble.name == name);
        1 + known.unwrap_or_else(|| {
            bubbles.push(Bubble::undeclared(name));
            bubbles.len() - 1
        })
    };
    let start = (!model.initial.is_empty()).then(|| Edge {
        to: node(&model.initial),
        ..Edge::default()
    });
    let edge = |(transition, label): (&'a Transition, &Label)| {
        let from = node(&transition.from);
        Edge {
            from,
            to: match transition.to.as_str() {
                "" => from,
                to => node(to),
            },
            label: label.size(),
            ports: None,
        }
    };
    let transitions = model.transitions.iter().zip(&labels).map(edge);
    let edges = start.into_iter().chain(transitions).collect();
    let nodes = bubbles.iter().map(Bubble::node);
    let drawn = layout(&Graph {
        direction: Direction::Down,
        nodes: [Node::default()].into_iter().chain(nodes).collect(),
        edges,
    })?;

    let mut canvas = Canvas::default();
    for (bubble, place) in bubbles.iter().zip(&drawn.nodes[1..]) {
        bubble.draw(&mut canvas, place);
    }
    let (first, routes) = drawn.edges.split_at(start.iter().len());
    if let Some((edge, end)) = start.zip(first.iter().find_map(|route| route.points.last())) {
        let (mut x, y) = rounded(*end);
        // It points to the middle of its phase, unless other arrows share that side.
        let mut ends = routes.iter().flat_map(|route| &route.points);
        if !ends.any(|point| point[1] <= end[1]) {
            let phase = drawn.nodes[edge.to];
            x = (phase.corner[0] + phase.size[0] / 2.0) as i32;
        }
        canvas.dot((x, y - 24));
        canvas.arrow(&[(x, y - 24), (x, y)], Stroke::Solid);
    }
    for ((transition, label), route) in model.transitions.iter().zip(&labels).zip(routes) {
        let stroke = match transition.external {
            true => Stroke::Solid,
            false => Stroke::Dashed,
        };
        canvas.group("transition", &[("id", &transition.element.id)], |canvas| {
            canvas.arrow(&points(route), stroke);
            canvas.label(rounded(route.label), label, false);
        });
    }

    let footnote = |Member { element, kind, .. }: &'a Member| Footnote {
        id: &element.id,
        text: match kind {
            MemberKind::Parameter => format!("{} (parameter)", element.notation),
            _ => element.notation.clone(),
        },
    };
    Ok(Body {
        canvas,
        size: rounded(drawn.size),
        ports: Default::default(),
        footer: variables.iter().map(footnote).collect(),
    })
}
