//! DEVS diagrams: each model is a box of three compartments, with its ports on the outside.

mod atomic;
mod canvas;
mod coupled;

use crate::language::{Library, Role};
use crate::model::{Design, Interface, ModelRef, Pin};
use crate::notation;
use crate::rule::unknown;
use canvas::{Canvas, LINE, Label, Point, Stroke};

const MARGIN: i32 = 20;
const PADDING: i32 = 12;
const TITLE: i32 = LINE + PADDING;
/// The distance between two ports.
const PITCH: i32 = 28;

/// The middle compartment, and the lines of the one below it.
struct Body {
    canvas: Canvas,
    size: Point,
    footer: Vec<Label>,
}

/// A port on the edge of a box.
struct Terminal {
    pin: Pin,
    label: Label,
}

impl Terminal {
    fn stroke(pin: Pin) -> Stroke {
        match pin {
            Pin::Variable(_) => Stroke::Signal,
            _ => Stroke::Solid,
        }
    }

    /// The height of the port in this row, within the middle compartment.
    fn y(row: usize) -> i32 {
        PITCH * (row as i32 + 2)
    }
}

/// A model's inputs and outputs, of events and continuous.
fn terminals(model: &Interface, library: &Library) -> [Vec<Terminal>; 2] {
    let sides = [
        (&model.inputs, Pin::Input as fn(usize) -> Pin, Role::Signal),
        (&model.outputs, Pin::Output, Role::Formula),
    ];
    sides.map(|(ports, pin, role)| {
        let ports = ports
            .iter()
            .enumerate()
            .map(|(at, port)| (pin(at), &port.id));
        let variables = model
            .variables
            .iter()
            .enumerate()
            .filter(|(_, v)| v.role == role);
        let all = ports.chain(variables.map(|(at, v)| (Pin::Variable(at), &v.id)));
        let terminal = |(pin, id): (Pin, &String)| {
            let (name, ty) = pin.name_and_type(model);
            Terminal {
                pin,
                label: Label::new(id, &notation::typed(name, ty, library), usize::MAX),
            }
        };
        all.map(terminal).collect()
    })
}

/// Every model one below another, or only the one called `only`.
pub fn svg(design: &Design, only: Option<&str>) -> Result<String, String> {
    let all = (0..design.coupleds.len())
        .map(ModelRef::Coupled)
        .chain((0..design.atomics.len()).map(ModelRef::Atomic));
    let name = |model: ModelRef| design.interface(model).name.as_str();
    let mut chosen: Vec<_> = all
        .clone()
        .filter(|model| only.is_none_or(|only| only == name(*model)))
        .collect();
    if let (Some(only), []) = (only, &chosen[..]) {
        return Err(unknown("model", only, all.map(name)));
    }
    chosen.sort_by_key(|model| *model != design.top);
    let (mut page, mut width, mut y) = (Canvas::default(), 0, MARGIN);
    for model in chosen {
        let (figure, size) = figure(design, model);
        page.insert((MARGIN, y), &figure);
        width = size.0.max(width);
        y += size.1 + 2 * MARGIN;
    }
    Ok(page.document((width + 2 * MARGIN, y - MARGIN)))
}

fn figure(design: &Design, model: ModelRef) -> (Canvas, Point) {
    let interface = design.interface(model);
    let [inputs, outputs] = terminals(interface, &design.library);
    let title = Label::new(&interface.id, &interface.name, usize::MAX);
    let body = match model {
        ModelRef::Atomic(index) => atomic::body(&design.atomics[index], &design.library),
        ModelRef::Coupled(index) => {
            coupled::body(&design.coupleds[index], design, [&inputs, &outputs])
        }
    };
    let reach = |side: &[Terminal]| {
        side.iter()
            .map(|t| t.label.width() + 2 * PADDING)
            .max()
            .unwrap_or(0)
    };
    let (left, right) = (reach(&inputs), reach(&outputs));
    let texts = body
        .footer
        .iter()
        .chain([&title])
        .map(|label| label.width() + 2 * PADDING);
    let width = texts.fold(body.size.0, i32::max);
    let footer = TITLE
        + body
            .size
            .1
            .max(Terminal::y(inputs.len().max(outputs.len())));
    let height = footer + PADDING + body.footer.iter().map(Label::height).sum::<i32>();

    let mut canvas = Canvas::default();
    canvas.rectangle((left, 0), (width, height), 0, "none");
    canvas.rectangle((left, 0), (width, TITLE), 0, "#eceff1");
    canvas.label(
        (left + (width - title.width()) / 2, PADDING / 2),
        &title,
        true,
    );
    canvas.insert((left, TITLE), &body.canvas);
    canvas.path(&[(left, footer), (left + width, footer)], Stroke::Rule);
    let mut y = footer + PADDING / 2;
    for label in &body.footer {
        canvas.label((left + PADDING, y), label, false);
        y += label.height();
    }
    // A coupling ends at the edge of the body, which a long title may have left short of the box.
    let inner_edge = left
        + if let ModelRef::Coupled(_) = model {
            body.size.0
        } else {
            width
        };
    let sides = [
        (inputs, 0, 0, left),
        (
            outputs,
            inner_edge,
            left + width + PADDING / 2,
            left + width + right,
        ),
    ];
    for (side, from, text, to) in sides {
        for (row, terminal) in side.iter().enumerate() {
            let y = TITLE + Terminal::y(row);
            canvas.path(&[(from, y), (to, y)], Terminal::stroke(terminal.pin));
            canvas.label((text, y - LINE - 2), &terminal.label, false);
        }
    }
    (canvas, (left + width + right, height))
}
