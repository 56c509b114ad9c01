//! The few SVG shapes that a diagram needs. Text is monospaced, so its width is known.

use crate::layout;

pub const PADDING: i32 = 12;
pub const LINE: i32 = 17;
const CHARACTER: i32 = 8;

pub type Point = (i32, i32);

pub fn width(text: &str) -> i32 {
    CHARACTER * text.len() as i32
}

/// Breaks text between words, and indents the lines that continue it.
fn wrap(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut rest = text;
    for word in text.split(' ') {
        // An action or a statement that would be cut begins a line instead.
        let begins =
            rest.starts_with("/ {") || lines.last().is_some_and(|line| line.ends_with(';'));
        let needed = if begins {
            rest.find(';').unwrap_or(rest.len())
        } else {
            word.len()
        };
        rest = rest.get(word.len() + 1..).unwrap_or("");
        match lines.last_mut() {
            Some(line) if line.len() + needed < columns => *line += &format!(" {word}"),
            Some(_) => lines.push(format!("    {word}")),
            None => lines.push(word.into()),
        }
    }
    lines
}

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, radius: i32, fill: &str) {
        self.0 += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\" fill=\"{fill}\" stroke=\"#333\"/>\n"
        );
    }

    /// One line of text, below and to the right of the point, after its trace ID if it has one.
    pub fn text(&mut self, (x, y): Point, id: &str, text: &str, bold: bool) {
        let text = text.strip_prefix(id).unwrap_or(text);
        let text = text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        let weight = if bold { " font-weight=\"bold\"" } else { "" };
        let id = match id {
            "" => String::new(),
            id => format!("<tspan fill=\"#b3261e\">{id}</tspan>"),
        };
        self.0 += &format!(
            "<text x=\"{x}\" y=\"{}\"{weight} xml:space=\"preserve\">{id}{text}</text>\n",
            y + LINE - 4
        );
    }

    pub fn label(&mut self, (x, y): Point, label: &Label, bold: bool) {
        for (row, line) in label.lines.iter().enumerate() {
            let id = if row == 0 { &label.id } else { "" };
            self.text((x, y + LINE * row as i32), id, line, bold);
        }
    }

    /// A slanted piece is drawn as an S that begins and ends upright.
    pub fn path(&mut self, points: &[Point], style: Stroke) {
        let mut path = format!("M{},{}", points[0].0, points[0].1);
        for pair in points.windows(2) {
            let [(from_x, from_y), (x, y)] = [pair[0], pair[1]];
            let middle = from_y.midpoint(y);
            path += &match from_x == x || from_y == y {
                true => format!(" L{x},{y}"),
                false => format!(" C{from_x},{middle} {x},{middle} {x},{y}"),
            };
        }
        let style = match style {
            Stroke::Rule => "stroke=\"#333\"",
            Stroke::Solid => "stroke=\"#333\" marker-end=\"url(#arrow)\"",
            Stroke::Dashed => "stroke=\"#333\" stroke-dasharray=\"6 4\" marker-end=\"url(#arrow)\"",
            Stroke::Signal => "stroke=\"#1565c0\" stroke-width=\"2\" marker-end=\"url(#arrow)\"",
        };
        self.0 += &format!("<path d=\"{path}\" fill=\"none\" {style}/>\n");
    }

    pub fn route(&mut self, route: &layout::Route, label: &Label, style: Stroke) {
        self.path(
            &Vec::from_iter(route.points.iter().copied().map(rounded)),
            style,
        );
        self.label(rounded(route.label), label, false);
    }

    pub fn dot(&mut self, (x, y): Point) {
        self.0 += &format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"3.5\" fill=\"#333\"/>\n");
    }

    pub fn insert(&mut self, (x, y): Point, inner: &Self) {
        self.0 += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", inner.0);
    }

    pub fn document(self, (width, height): Point) -> String {
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="13">
<defs><marker id="arrow" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="8" refX="9" refY="4" orient="auto"><path d="M0 0L9 4L0 8z" fill="#333"/></marker></defs>
<rect width="100%" height="100%" fill="white"/>
{}</svg>
"##,
            self.0
        )
    }
}

#[derive(Clone, Copy)]
pub enum Stroke {
    /// Without an arrowhead.
    Rule,
    Solid,
    Dashed,
    Signal,
}

/// An element's text after its trace ID, wrapped.
pub struct Label {
    id: String,
    lines: Vec<String>,
}

impl Label {
    pub fn new(id: &str, text: &str, columns: usize) -> Self {
        // Within its own model, an ID needs no prefix.
        let id = id.rsplit('.').next().unwrap_or(id);
        Self {
            id: id.into(),
            lines: wrap(format!("{id} {text}").trim(), columns),
        }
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
