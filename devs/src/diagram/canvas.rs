//! The few SVG shapes that a diagram needs. Text is monospaced, so its width is known.
//!
//! Shapes have colours for paper, and classes by which a page can give them others.

use crate::layout;
use crate::sketch::Element;

pub const PADDING: i32 = 12;
pub const LINE: i32 = 17;
const CHARACTER: i32 = 8;
const INDENT: &str = "  ";
const INK: &str = "#333";

pub type Point = (i32, i32);

pub fn width(text: &str) -> i32 {
    CHARACTER * text.chars().count() as i32
}

/// Splits text after a guard, in front of an action, and between statements.
fn clauses(text: &str) -> Vec<String> {
    let mut clauses: Vec<String> = Vec::new();
    let (mut rest, mut has_ended, mut depth, mut is_guard) = (text, true, 0, false);
    for word in text.split(' ') {
        match clauses.last_mut() {
            Some(clause) if !has_ended && !rest.starts_with("/ {") => {
                *clause += &format!(" {word}");
            }
            _ => clauses.push(word.into()),
        }
        rest = rest.get(word.len() + 1..).unwrap_or("");
        depth += word.matches('[').count() as i64 - word.matches(']').count() as i64;
        is_guard |= word.starts_with("@[");
        has_ended = word.ends_with(';') || depth == 0 && std::mem::take(&mut is_guard);
    }
    clauses
}

/// Breaks text between clauses, and a long one between words. Further lines are indented.
fn wrap(text: &str, columns: usize) -> Vec<String> {
    let widest = columns.saturating_add(columns / 3);
    let mut lines: Vec<String> = Vec::new();
    for clause in clauses(text) {
        for (index, word) in clause.split(' ').enumerate() {
            let (needed, room) = match index {
                0 => (clause.len(), columns),
                _ => (word.len(), widest),
            };
            match lines.last_mut() {
                Some(line) if line.len() + needed < room => *line += &format!(" {word}"),
                Some(_) => lines.push(format!("{INDENT}{word}")),
                None => lines.push(word.into()),
            }
        }
    }
    lines
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            // XML cannot hold these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[derive(Clone, Copy)]
pub enum Shape {
    Frame,
    Title,
    Phase,
    Part,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stroke {
    /// Between compartments.
    Rule,
    Solid,
    Dashed,
    Signal,
}

impl Stroke {
    fn class_and_colour(self) -> (&'static str, &'static str) {
        match self {
            Self::Rule => ("rule", INK),
            Self::Solid | Self::Dashed => ("line", INK),
            Self::Signal => ("line signal", "#1565c0"),
        }
    }
}

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    /// Puts what `draw` draws into a group, with `data-` attributes.
    pub fn group(&mut self, class: &str, data: &[(&str, &str)], draw: impl FnOnce(&mut Self)) {
        self.0 += &format!("<g class=\"{class}\"");
        for (name, value) in data {
            self.0 += &format!(" data-{name}=\"{}\"", escaped(value));
        }
        self.0 += ">\n";
        draw(self);
        self.0 += "</g>\n";
    }

    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, shape: Shape) {
        let (class, radius, fill) = match shape {
            Shape::Frame => ("frame", 0, "white"),
            Shape::Title => ("title", 0, "#eceff1"),
            Shape::Phase => ("box", 12, "#fff8e1"),
            Shape::Part => ("box", 0, "#fff8e1"),
        };
        self.0 += &format!(
            "<rect class=\"{class}\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\" fill=\"{fill}\" stroke=\"{INK}\"/>\n"
        );
    }

    /// Text below and to the right of the point.
    pub fn label(&mut self, (x, y): Point, label: &Label, bold: bool) {
        let weight = if bold { " font-weight=\"bold\"" } else { "" };
        for (row, line) in (1..).zip(&label.lines) {
            let text = match line.strip_prefix(&label.id) {
                Some(rest) if row == 1 && !label.id.is_empty() => {
                    let (id, rest) = (&label.id, escaped(rest));
                    format!("<tspan class=\"id\" fill=\"#b3261e\">{id}</tspan>{rest}")
                }
                _ => escaped(line),
            };
            self.0 += &format!(
                "<text x=\"{x}\" y=\"{}\"{weight} xml:space=\"preserve\">{text}</text>\n",
                y + LINE * row - 4
            );
        }
    }

    /// A slanted piece is drawn as an S that begins and ends upright.
    pub fn line(&mut self, points: &[Point], stroke: Stroke) {
        let mut path = format!("M{},{}", points[0].0, points[0].1);
        for pair in points.windows(2) {
            let [(from_x, from_y), (x, y)] = [pair[0], pair[1]];
            let middle = from_y.midpoint(y);
            path += &match from_x == x || from_y == y {
                true => format!(" L{x},{y}"),
                false => format!(" C{from_x},{middle} {x},{middle} {x},{y}"),
            };
        }
        let (class, colour) = stroke.class_and_colour();
        let style = match stroke {
            Stroke::Dashed => " stroke-dasharray=\"6 4\"",
            Stroke::Signal => " stroke-width=\"2\"",
            Stroke::Rule | Stroke::Solid => "",
        };
        self.0 += &format!(
            "<path class=\"{class}\" d=\"{path}\" fill=\"none\" stroke=\"{colour}\"{style}/>\n"
        );
    }

    pub fn arrow(&mut self, points: &[Point], stroke: Stroke) {
        self.line(points, stroke);
        if let [.., (from_x, from_y), (x, y)] = *points {
            let heading = match from_y == y {
                true => ((x - from_x).signum(), 0),
                false => (0, (y - from_y).signum()),
            };
            self.arrowhead((x, y), heading, stroke);
        }
    }

    /// Its tip is at the point. The heading is one step along an axis.
    pub fn arrowhead(&mut self, (x, y): Point, (right, down): Point, stroke: Stroke) {
        let corner = |side: i32| (x - 9 * right + side * down, y - 9 * down + side * right);
        let [(x1, y1), (x2, y2)] = [corner(4), corner(-4)];
        let (class, colour) = stroke.class_and_colour();
        let class = class.replace("line", "head");
        self.0 += &format!(
            "<path class=\"{class}\" d=\"M{x},{y} L{x1},{y1} L{x2},{y2}z\" fill=\"{colour}\"/>\n"
        );
    }

    pub fn dot(&mut self, (x, y): Point) {
        self.0 += &format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"3.5\" fill=\"{INK}\"/>\n");
    }

    pub fn insert(&mut self, (x, y): Point, inner: &Self) {
        self.0 += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", inner.0);
    }

    pub fn on_paper(self) -> Self {
        Self("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n".to_owned() + &self.0)
    }

    pub fn document(self, (width, height): Point) -> String {
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="13">
{}</svg>
"#,
            self.0
        )
    }
}

/// An element's text after its trace ID, wrapped.
pub struct Label {
    id: String,
    lines: Vec<String>,
}

impl Label {
    pub fn of(element: &Element, columns: usize) -> Self {
        Self::new(&element.id, &element.notation, columns)
    }

    pub fn new(id: &str, text: &str, columns: usize) -> Self {
        // Within its own model, an ID needs no prefix.
        let id = id.rsplit('.').next().unwrap_or(id);
        Self {
            id: id.into(),
            lines: wrap(format!("{id} {text}").trim(), columns),
        }
    }

    /// Adds a line.
    pub fn and(mut self, text: &str) -> Self {
        self.lines.push(format!("{INDENT}{text}"));
        self
    }

    pub fn width(&self) -> i32 {
        self.lines.iter().map(|line| width(line)).max().unwrap_or(0)
    }

    pub fn size(&self) -> layout::Point {
        [self.width().into(), self.height().into()]
    }

    pub fn height(&self) -> i32 {
        LINE * self.lines.len() as i32
    }
}

pub fn rounded([x, y]: layout::Point) -> Point {
    (x.round() as i32, y.round() as i32)
}

pub fn points(route: &layout::Route) -> Vec<Point> {
    route.points.iter().copied().map(rounded).collect()
}
