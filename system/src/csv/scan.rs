//! Splits CSV text into cells.
//!
//! The `csv` crate does not say where a cell lies or whether it was quoted, and accepts a quote that
//! is never closed. Messages need the first, and trimming only the padding needs the second.

use std::ops::Range;
use std::sync::Arc;

use memchr::memchr3;

use crate::Diagnostic;
use crate::diagnostic::Source;

/// A cell's extent, with its quotes and without its padding. The size limit keeps it in 32 bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(u32, u32);

impl Span {
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    pub fn content(self, text: &str) -> &str {
        text[self.range()].trim_matches('"')
    }
}

/// The number of cells up to the last one that is not empty.
pub(super) fn filled_width(row: &[Span]) -> usize {
    row.iter().rposition(|s| s.0 < s.1).map_or(0, |at| at + 1)
}

/// Where blanks separate the cells, a title such as `u [mm]` has fallen in two.
pub(super) fn join_units(row: &mut Vec<Span>, text: &str) {
    let is_unit = |span: &Span| text[span.range()].starts_with(['[', '(']);
    row.dedup_by(|unit, name| {
        let joins = is_unit(unit) && !is_unit(name);
        name.1 = if joins { unit.1 } else { name.1 };
        joins
    });
}

pub(super) struct Scanner<'a> {
    source: &'a Arc<Source>,
    delimiter: u8,
    position: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Arc<Source>, position: usize, delimiter: u8) -> Self {
        Self {
            source,
            delimiter,
            position,
        }
    }

    /// Puts the next row that is neither empty nor a `#` comment in `row`; false at the end.
    pub fn next_row(&mut self, row: &mut Vec<Span>) -> Result<bool, Diagnostic> {
        let text = self.source.text.as_str();
        while self.position < text.len() {
            row.clear();
            self.skip_padding();
            if text.as_bytes()[self.position..].starts_with(b"# ") {
                self.skip_line();
                continue;
            }
            loop {
                row.push(self.cell()?);
                if self.delimiter == b' ' {
                    self.skip_padding();
                    if self
                        .peek()
                        .is_some_and(|byte| !matches!(byte, b'\n' | b'\r'))
                    {
                        continue;
                    }
                }
                let more = self.peek() == Some(self.delimiter);
                self.position += 1;
                if !more {
                    break;
                }
            }
            if row.iter().any(|span| !span.content(text).is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn skip_line(&mut self) {
        self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'));
    }

    #[inline]
    fn skip_padding(&mut self) {
        let delimiter = self.delimiter;
        self.skip_while(|byte| matches!(byte, b' ' | b'\t') && (byte != delimiter || byte == b' '));
    }

    fn cell(&mut self) -> Result<Span, Diagnostic> {
        let delimiter = self.delimiter;
        let is_content = |byte| byte != delimiter && byte != b'\n' && byte != b'\r';
        self.skip_padding();
        let start = self.position;
        if self.peek() != Some(b'"') {
            let rest = &self.source.text[start..];
            let length = memchr3(delimiter, b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            let tab = (delimiter == b' ')
                .then(|| rest[..length].find('\t'))
                .flatten();
            let length = tab.unwrap_or(length);
            self.position += length;
            let end = start + rest[..length].trim_end().len();
            return Ok(Span(start as u32, end as u32));
        }
        // A doubled quote reads as one quoted piece that follows another.
        while self.peek() == Some(b'"') {
            self.position += 1;
            self.skip_while(|byte| byte != b'"');
            if self.peek().is_none() {
                return Err(self.bad_quote(start, "this quote is never closed"));
            }
            self.position += 1;
        }
        let end = self.position;
        self.skip_padding();
        if self.peek().is_some_and(is_content) && (delimiter != b' ' || self.position == end) {
            return Err(self.bad_quote(start, "text follows the quote that closes this cell"));
        }
        Ok(Span(start as u32, end as u32))
    }

    fn bad_quote(&mut self, start: usize, message: &str) -> Diagnostic {
        self.position = start;
        let problem = self.source.at(start..start + 1).error(message);
        problem.help("put the whole cell in quotes, and double each quote within it")
    }

    fn peek(&self) -> Option<u8> {
        self.source.text.as_bytes().get(self.position).copied()
    }

    fn skip_while(&mut self, keep_going: impl Fn(u8) -> bool) {
        let rest = &self.source.text.as_bytes()[self.position..];
        self.position += rest
            .iter()
            .position(|&b| !keep_going(b))
            .unwrap_or(rest.len());
    }
}
