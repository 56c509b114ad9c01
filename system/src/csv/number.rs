//! Decimal points, decimal commas and thousands separators.

use std::sync::OnceLock;

use memchr::memchr;

use super::scan::Span;

/// What settles `1,234` and `1.234`. Cells are searched only when such a number is read.
#[derive(Debug)]
pub(super) struct Marks {
    delimiter: u8,
    /// No cell has a comma, and the delimiter is not the one that goes with decimal commas.
    has_only_points: bool,
    of_columns: Vec<OnceLock<Shown>>,
    of_table: OnceLock<Shown>,
}

impl Marks {
    pub fn new(rows: &str, delimiter: u8, width: usize) -> Self {
        Self {
            delimiter,
            has_only_points: match delimiter {
                b';' => false,
                b',' => memchr(b'"', rows.as_bytes()).is_none(),
                _ => memchr(b',', rows.as_bytes()).is_none(),
            },
            of_columns: vec![OnceLock::new(); width],
            of_table: OnceLock::new(),
        }
    }
}

/// The roles that some cells beyond doubt give to the point and to the comma, in that order.
#[derive(Clone, Copy, Debug, Default)]
struct Shown {
    decimal: [bool; 2],
    thousands: [bool; 2],
}

fn index(mark: u8) -> usize {
    usize::from(mark == b',')
}

impl Shown {
    fn add(mut self, cell: &str) -> Self {
        if let Some(mark) = only_mark(cell) {
            self.decimal[index(mark)] |= thousands_mark(cell).is_none();
        } else if let Some((separator, decimal)) = grouping(cell) {
            decimal.inspect(|&mark| self.decimal[index(mark)] = true);
            if let Ok(mark @ (b'.' | b',')) = u8::try_from(separator) {
                self.thousands[index(mark)] = true;
                self.decimal[1 - index(mark)] = true;
            }
        }
        self
    }

    fn union(self, other: Self) -> Self {
        let either = |a: [bool; 2], b: [bool; 2]| [a[0] || b[0], a[1] || b[1]];
        Self {
            decimal: either(self.decimal, other.decimal),
            thousands: either(self.thousands, other.thousands),
        }
    }

    fn is_decimal(self, mark: u8) -> Option<bool> {
        let (own, other) = (index(mark), 1 - index(mark));
        match (self.decimal[own], self.decimal[other], self.thousands[own]) {
            (true, false, _) => Some(true),
            (false, _, true) => Some(false),
            _ => None,
        }
    }
}

/// A table's text, and its cells row by row, the header first.
pub(super) type Cells<'a> = (&'a str, &'a [Span]);

impl Marks {
    /// `cell` as Rust reads numbers, if it is a number that is written otherwise.
    pub(super) fn plain_number(
        &self,
        cell: &str,
        column: usize,
        cells: Cells,
    ) -> Result<Option<String>, String> {
        let whole = || cell.replace(['.', ','], "");
        if let Some(mark) = thousands_mark(cell) {
            let is_decimal = self.is_decimal(mark, column, cells).ok_or_else(|| {
                format!(
                    "`{cell}` is ambiguous: its mark may separate thousands or decimals; \
                     write {} or {cell}0",
                    whole()
                )
            })?;
            return Ok(Some(if is_decimal {
                cell.replace(',', ".")
            } else {
                whole()
            }));
        }
        Ok(match grouping(cell) {
            Some(('.', _)) if self.has_only_points => None,
            Some((separator, _)) => Some(cell.replace(separator, "").replace(',', ".")),
            None => (only_mark(cell) == Some(b',')).then(|| cell.replace(',', ".")),
        })
    }

    /// Whether `mark` is the decimal one in this column, where it could separate thousands.
    #[inline]
    pub(super) fn is_decimal(&self, mark: u8, column: usize, cells: Cells) -> Option<bool> {
        if self.has_only_points {
            return Some(true);
        }
        self.shown_by(column, cells).is_decimal(mark).or_else(|| {
            let columns = (0..self.of_columns.len()).map(|column| self.shown_by(column, cells));
            let all = || columns.fold(Shown::default(), Shown::union);
            let table = *self.of_table.get_or_init(all);
            let [has_point, has_comma] = table.decimal;
            let is_usual = match (mark, self.delimiter) {
                (b'.', b',') => (has_point || !has_comma) && !table.thousands[0],
                (b'.', b';') => false,
                (b'.', _) => !has_comma,
                (_, b';') => !has_point,
                _ => false,
            };
            table.is_decimal(mark).or(is_usual.then_some(true))
        })
    }

    fn shown_by(&self, column: usize, (text, cells): Cells) -> Shown {
        *self.of_columns[column].get_or_init(|| {
            let spans = cells.iter().skip(column).step_by(self.of_columns.len());
            let cells = spans.skip(1).map(|span| span.content(text).trim());
            cells.fold(Shown::default(), Shown::add)
        })
    }
}

/// The separator and the decimal mark of a number such as `1,234.5`, `1.234.567` or `1 234`.
pub(super) fn grouping(cell: &str) -> Option<(char, Option<u8>)> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let unsigned = cell.strip_prefix(['+', '-', '\u{2212}']).unwrap_or(cell);
    let length = unsigned.find(|c: char| !c.is_ascii_digit())?;
    let mut rest = &unsigned[length..];
    let separator = rest.chars().next()?;
    let is_separator = ".,' \u{a0}\u{2009}\u{202f}\u{2019}".contains(separator);
    if !is_separator || !(1..=3).contains(&length) || unsigned.starts_with('0') {
        return None;
    }
    while let Some(after) = rest.strip_prefix(separator) {
        rest = after
            .split_at_checked(3)
            .filter(|(group, _)| is_digits(group))?
            .1;
    }
    let decimal = rest.bytes().next();
    let fits = rest.is_empty() || rest.strip_prefix(['.', ',']).is_some_and(is_digits);
    fits.then_some((separator, decimal))
}

/// The point or comma of a number that has exactly one.
fn only_mark(cell: &str) -> Option<u8> {
    let mut others = cell
        .bytes()
        .filter(|byte| !matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'e' | b'E'));
    let mark = others.next().filter(|mark| matches!(mark, b'.' | b','))?;
    (others.next().is_none() && cell.bytes().any(|byte| byte.is_ascii_digit())).then_some(mark)
}

/// The mark of a number such as `-12.345`, which stands where it could separate thousands.
#[inline]
pub(super) fn thousands_mark(cell: &str) -> Option<u8> {
    let &[ref high @ .., mark @ (b'.' | b','), a, b, c] = cell.as_bytes() else {
        return None;
    };
    let ([b'+' | b'-', high @ ..] | high) = high;
    let fits = matches!(high, [b'1'..=b'9', ..]) && high.len() <= 3;
    (fits && high.iter().chain(&[a, b, c]).all(u8::is_ascii_digit)).then_some(mark)
}
