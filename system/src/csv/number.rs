//! Decimal points and decimal commas.

use std::sync::OnceLock;

use super::Table;

/// Whether a table has a number whose mark can only be a decimal point, or only a decimal comma.
/// That settles `1,234` and `1.234`, whose mark could also separate thousands. The table is searched
/// only when such a number is read.
#[derive(Default)]
pub(super) struct DecimalMarks {
    has_point: OnceLock<bool>,
    has_comma: OnceLock<bool>,
}

impl Table {
    /// Whether `cell` is a number whose mark may separate either thousands or decimals.
    #[inline]
    pub(super) fn is_ambiguous(&self, cell: &str) -> bool {
        thousands_mark(cell).is_some_and(|mark| !self.is_decimal(mark))
    }

    fn is_decimal(&self, mark: u8) -> bool {
        let has_point = || *self.marks.has_point.get_or_init(|| self.shows(b'.'));
        let has_comma = || *self.marks.has_comma.get_or_init(|| self.shows(b','));
        match (mark, self.delimiter) {
            (b'.', b',') => has_point() || !has_comma(),
            (b'.', b';') => has_point() && !has_comma(),
            (b'.', _) => !has_comma(),
            (_, b';') => !has_point(),
            _ => has_comma() && !has_point(),
        }
    }

    fn shows(&self, mark: u8) -> bool {
        let spans = self.cells[self.header.len()..].iter();
        spans
            .map(|span| span.content(&self.source.text).trim())
            .any(|cell| only_mark(cell) == Some(mark) && thousands_mark(cell).is_none())
    }
}

/// The point or comma of a number that has exactly one.
pub(super) fn only_mark(cell: &str) -> Option<u8> {
    let mut others = cell
        .bytes()
        .filter(|byte| !matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'e' | b'E'));
    let mark = others.next().filter(|mark| matches!(mark, b'.' | b','))?;
    (others.next().is_none() && cell.bytes().any(|byte| byte.is_ascii_digit())).then_some(mark)
}

/// The mark of a number such as `-12.345`, which stands where it could separate thousands.
#[inline]
fn thousands_mark(cell: &str) -> Option<u8> {
    let &[ref high @ .., mark @ (b'.' | b','), a, b, c] = cell.as_bytes() else {
        return None;
    };
    let ([b'+' | b'-', high @ ..] | high) = high;
    let fits = matches!(high, [b'1'..=b'9', ..]) && high.len() <= 3;
    (fits && high.iter().chain(&[a, b, c]).all(u8::is_ascii_digit)).then_some(mark)
}
