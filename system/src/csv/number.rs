//! Decimal points and decimal commas.

use std::borrow::Cow;

/// What a table shows about its decimal mark. That settles `1,234` and `1.234`, whose mark could
/// also separate thousands.
pub(super) struct DecimalMarks {
    delimiter: u8,
    has_point: bool,
    has_comma: bool,
}

impl DecimalMarks {
    pub fn new(delimiter: u8) -> Self {
        Self {
            delimiter,
            has_point: false,
            has_comma: false,
        }
    }

    pub fn observe(&mut self, cell: &str) {
        match only_mark(cell) {
            Some(b'.') if !self.has_point => self.has_point = !could_be_thousands(cell),
            Some(b',') if !self.has_comma => self.has_comma = !could_be_thousands(cell),
            _ => {}
        }
    }

    pub fn normalise<'a>(&self, cell: Cow<'a, str>) -> Result<Cow<'a, str>, String> {
        let points_are_decimal = self.delimiter == b',' && (self.has_point || !self.has_comma)
            || !self.has_comma && (self.has_point || self.delimiter != b';');
        let commas_are_decimal = !self.has_point && (self.has_comma || self.delimiter == b';');
        if points_are_decimal && !cell.as_bytes().contains(&b',') {
            return Ok(cell);
        }
        let Some(mark) = only_mark(&cell) else {
            return Ok(cell);
        };
        if (mark == b'.' || !commas_are_decimal) && could_be_thousands(&cell) {
            let whole = cell.replace(['.', ','], "");
            return Err(format!(
                "`{cell}` is ambiguous: its mark may separate thousands or decimals; \
                 write {whole} or {cell}0"
            ));
        }
        Ok(cell.replace(',', ".").into())
    }
}

/// The point or comma of a number that has exactly one.
fn only_mark(cell: &str) -> Option<u8> {
    let mut others = cell
        .trim()
        .bytes()
        .filter(|byte| !matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'e' | b'E'));
    let mark = others.next().filter(|mark| matches!(mark, b'.' | b','))?;
    (others.next().is_none() && cell.bytes().any(|byte| byte.is_ascii_digit())).then_some(mark)
}

fn could_be_thousands(cell: &str) -> bool {
    let digits = cell.trim().trim_start_matches(['+', '-']);
    digits.split_once(['.', ',']).is_some_and(|(high, low)| {
        (1..=3).contains(&high.len())
            && !high.starts_with('0')
            && low.len() == 3
            && low.bytes().all(|byte| byte.is_ascii_digit())
    })
}
