//! The box round a model: its title, its ports on the outside, and three compartments.

use super::canvas::{Canvas, LINE, Label, PADDING, Point, Stroke};
use crate::language::{Library, Role};
use crate::model::{Interface, Pin};
use crate::notation;

const TITLE: i32 = LINE + PADDING;
/// The distance between two ports.
pub const PITCH: i32 = 28;

/// The middle compartment, and the lines of the one below it.
pub struct Body {
    pub canvas: Canvas,
    pub size: Point,
    /// Where the inputs end in it, and where the outputs begin. Empty if they only meet the box.
    pub ports: [Vec<Point>; 2],
    pub footer: Vec<Label>,
}

pub fn stroke(pin: Pin) -> Stroke {
    match pin {
        Pin::Variable(_) => Stroke::Signal,
        _ => Stroke::Solid,
    }
}

/// A model's inputs and its outputs, of events and continuous.
pub fn pins(model: &Interface) -> [Vec<Pin>; 2] {
    let variables = |role: Role| {
        let all = 0..model.variables.len();
        all.filter(move |&at| model.variables[at].role == role)
            .map(Pin::Variable)
    };
    [
        (0..model.inputs.len())
            .map(Pin::Input)
            .chain(variables(Role::Signal))
            .collect(),
        (0..model.outputs.len())
            .map(Pin::Output)
            .chain(variables(Role::Formula))
            .collect(),
    ]
}

fn port_label(model: &Interface, pin: Pin, library: &Library) -> Label {
    let id = match pin {
        Pin::Input(at) => &model.inputs[at].id,
        Pin::Output(at) => &model.outputs[at].id,
        Pin::Variable(at) => &model.variables[at].id,
    };
    let (name, ty) = pin.name_and_type(model);
    Label::new(id, &notation::typed(name, ty, library), usize::MAX)
}

/// The whole figure, and its size.
pub fn figure(model: &Interface, library: &Library, body: Body) -> (Canvas, Point) {
    let title = Label::new(&model.id, &model.name, usize::MAX);
    let labelled = |pin| (pin, port_label(model, pin, library));
    let sides = pins(model).map(|side| Vec::from_iter(side.into_iter().map(labelled)));
    let room = |label: &Label| label.width() + 2 * PADDING;
    let [left, right] =
        (sides.each_ref()).map(|side| side.iter().map(|port| room(&port.1)).max().unwrap_or(0));
    let width = body
        .footer
        .iter()
        .chain([&title])
        .map(room)
        .fold(body.size.0, i32::max);
    let rows = sides[0].len().max(sides[1].len()) as i32;
    let footer = TITLE + body.size.1.max(PITCH * (rows + 1));
    let height = footer + PADDING + body.footer.iter().map(Label::height).sum::<i32>();
    let indent = left + (width - body.size.0) / 2;

    let mut canvas = Canvas::default();
    canvas.rectangle((left, 0), (width, height), 0, "none");
    canvas.rectangle((left, 0), (width, TITLE), 0, "#eceff1");
    canvas.label(
        (left + (width - title.width()) / 2, PADDING / 2),
        &title,
        true,
    );
    canvas.insert((indent, TITLE), &body.canvas);
    canvas.path(&[(left, footer), (left + width, footer)], Stroke::Rule);
    let mut y = footer + PADDING / 2;
    for label in &body.footer {
        canvas.label((left + PADDING, y), label, false);
        y += label.height();
    }
    for (side, ports) in sides.iter().enumerate() {
        for (row, (pin, label)) in ports.iter().enumerate() {
            let on_box = (left + width * side as i32, PITCH * (row as i32 + 1));
            let (x, y) = body.ports[side]
                .get(row)
                .map_or(on_box, |&(x, y)| (indent + x, y));
            let (from, to, text) = match side {
                0 => (0, x, 0),
                _ => (x, left + width + right, left + width + PADDING / 2),
            };
            canvas.path(&[(from, TITLE + y), (to, TITLE + y)], stroke(*pin));
            canvas.label((text, TITLE + y - LINE - 2), label, false);
        }
    }
    (canvas, (left + width + right, height))
}
