//! The box round a model: its title, its ports on the outside, and three compartments.

use super::canvas::{Canvas, LINE, Label, PADDING, Point, Shape, Stroke};
use crate::sketch::{Member, MemberKind, Model, typed};

const TITLE: i32 = LINE + PADDING;
/// The distance between two ports.
pub const PITCH: i32 = 28;
/// The least size of the middle compartment.
const ROOM: Point = (300, 120);

/// The middle compartment, and the lines of the one below it.
pub struct Body<'a> {
    pub canvas: Canvas,
    pub size: Point,
    /// Where the inputs end in it, and where the outputs begin. Empty if they only meet the box.
    pub ports: [Vec<Point>; 2],
    pub footer: Vec<Footnote<'a>>,
}

pub struct Footnote<'a> {
    pub id: &'a str,
    pub text: String,
}

pub fn stroke(member: &Member) -> Stroke {
    match member.kind {
        MemberKind::Events => Stroke::Solid,
        _ => Stroke::Signal,
    }
}

fn port_label(Member { element, ty, .. }: &Member) -> Label {
    Label::new(&element.id, &typed(&element.name, ty), usize::MAX)
}

/// The whole figure, and its size.
pub fn figure(model: &Model, body: Body) -> (Canvas, Point) {
    let title = Label::of(&model.element, usize::MAX);
    let notes = Vec::from_iter((body.footer.iter()).map(|it| Label::new(it.id, &it.text, 80)));
    let sides = [&model.inputs, &model.outputs];
    let room = |label: &Label| label.width() + 2 * PADDING;
    let [left, right] = sides.map(|side| {
        let rooms = side.iter().map(|port| room(&port_label(port)));
        rooms.max().unwrap_or(0)
    });
    let widths = notes.iter().chain([&title]).map(room);
    let width = widths.fold(body.size.0.max(ROOM.0), i32::max);
    let rows = sides[0].len().max(sides[1].len()) as i32;
    let middle = body.size.1.max(PITCH * (rows + 1)).max(ROOM.1);
    let footer = TITLE + middle;
    let height = footer + PADDING + notes.iter().map(Label::height).sum::<i32>().max(LINE);
    let corner = (
        left + (width - body.size.0) / 2,
        TITLE + (middle - body.size.1) / 2,
    );

    let mut canvas = Canvas::default();
    canvas.rectangle((left, 0), (width, height), Shape::Frame);
    canvas.group("model", &[("id", &model.element.id)], |canvas| {
        canvas.rectangle((left, 0), (width, TITLE), Shape::Title);
        let centred = left + (width - title.width()) / 2;
        canvas.label((centred, PADDING / 2), &title, true);
    });
    canvas.insert(corner, &body.canvas);
    canvas.line(&[(left, footer), (left + width, footer)], Stroke::Rule);
    let mut y = footer + PADDING / 2;
    for (note, label) in body.footer.iter().zip(&notes) {
        canvas.group("footnote", &[("id", note.id)], |canvas| {
            canvas.label((left + PADDING, y), label, false);
        });
        y += label.height();
    }
    for (side, ports) in sides.into_iter().enumerate() {
        for (row, port) in ports.iter().enumerate() {
            let edge = left + width * side as i32;
            let inside = body.ports[side].get(row);
            let (x, y) = inside.map_or((edge, TITLE + PITCH * (row as i32 + 1)), |(x, y)| {
                (corner.0 + x, corner.1 + y)
            });
            let (class, arrow, text) = match side {
                0 => ("port input", [0, edge], 0),
                _ => ("port output", [edge, edge + right], edge + PADDING),
            };
            canvas.group(class, &[("id", &port.element.id)], |canvas| {
                canvas.line(&[(edge, y), (x, y)], stroke(port));
                canvas.arrow(&arrow.map(|x| (x, y)), stroke(port));
                canvas.label((text, y - LINE - 2), &port_label(port), false);
            });
        }
    }
    (canvas, (left + width + right, height))
}
