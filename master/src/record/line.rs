//! The lines of every CSV that a run writes.

use fmi_system::write_text_cell;

/// The shortest text that reads back as the same double.
#[inline]
pub fn write_number(out: &mut Vec<u8>, number: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(number);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Empty,
    Number(f64),
    /// It stays text in a spreadsheet.
    Text(&'a str),
    /// A value as somebody wrote it: a number keeps its spelling, and anything else is text.
    Typed(&'a str),
}

pub fn write_line<'a>(out: &mut Vec<u8>, cells: impl IntoIterator<Item = Cell<'a>>) {
    for (column, cell) in cells.into_iter().enumerate() {
        out.extend((column > 0).then_some(b','));
        match cell {
            Cell::Empty | Cell::Typed("") => {}
            Cell::Number(number) => write_number(out, number),
            Cell::Typed(text) if text.parse::<f64>().is_ok() => out.extend(text.bytes()),
            Cell::Text(text) | Cell::Typed(text) => out.extend(write_text_cell(text).bytes()),
        }
    }
    out.push(b'\n');
}
