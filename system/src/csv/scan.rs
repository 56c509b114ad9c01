//! Finds where each cell lies, leaving out padding, comments and empty rows.

use std::ops::Range;
use std::sync::Arc;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use memchr::memchr3;

use crate::diagnostic::{Diagnostic, Source};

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
    reader: Reader,
    /// Room for the reader's copy of a row, and for the ends of its cells there.
    copy: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Arc<Source>, position: usize, delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            source,
            delimiter,
            position,
            reader,
            copy: vec![0; 256],
            ends: Vec::new(),
        }
    }

    /// Puts the next row that is neither empty nor a `#` comment in `row`; false at the end.
    pub fn next_row(&mut self, row: &mut Vec<Span>) -> Result<bool, Diagnostic> {
        while self.position < self.source.text.len() {
            row.clear();
            match self.skip_padding() {
                [] | [b'\n' | b'\r', ..] => self.position += 1,
                [b'#', b' ', ..] => self.skip_line(),
                rest => match memchr3(b'\n', b'\r', b'"', rest) {
                    Some(end) if rest[end] != b'"' && self.delimiter != b' ' => {
                        self.plain_row(&rest[..=end], row)
                    }
                    _ => while self.cell(row)? {},
                },
            }
            if row
                .iter()
                .any(|span| !span.content(&self.source.text).is_empty())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn skip_line(&mut self) {
        let rest = &self.source.text[self.position..];
        self.position += rest.find(['\n', '\r']).unwrap_or(rest.len());
        self.reader.reset();
    }

    /// Gives the text after the padding.
    #[inline]
    fn skip_padding(&mut self) -> &'a [u8] {
        let mut rest = &self.source.text.as_bytes()[self.position..];
        while let [first @ (b' ' | b'\t'), after @ ..] = rest
            && (*first == b' ' || self.delimiter != b'\t')
        {
            (rest, self.position) = (after, self.position + 1);
        }
        rest
    }

    /// Without quotes, a cell is as long in the text as in the copy, so the row can be read at once.
    #[inline]
    fn plain_row(&mut self, line: &[u8], row: &mut Vec<Span>) {
        if self.ends.len() <= line.len() {
            self.copy.resize(self.copy.len().max(2 * line.len()), 0);
            self.ends.resize(2 * line.len(), 0);
        }
        let (.., count) = self
            .reader
            .read_record(line, &mut self.copy, &mut self.ends);
        let mut start = 0;
        for (delimiters, end) in self.ends[..count].iter().enumerate() {
            let cell = line[start..end + delimiters].trim_ascii_end();
            let last = self.position + start + cell.len();
            row.push(Span(
                (last - cell.trim_ascii_start().len()) as u32,
                last as u32,
            ));
            start = end + delimiters + 1;
        }
        self.position += line.len();
    }

    /// Adds a cell to `row`, and says whether another follows.
    #[inline]
    fn cell(&mut self, row: &mut Vec<Span>) -> Result<bool, Diagnostic> {
        let mut rest = self.skip_padding();
        let start = self.position;
        let (end, has_more) = loop {
            let input = match rest {
                [b'\t', ..] if self.delimiter == b' ' => b" ",
                [_, ..] if self.delimiter == b' ' => &rest[..1],
                _ => rest,
            };
            let (result, length, _) = self.reader.read_field(input, &mut self.copy);
            (rest, self.position) = (&rest[length..], self.position + length);
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => {
                    break (self.position - length.min(1), !record_end);
                }
                ReadFieldResult::End => break (self.position, false),
            }
        };
        let field = self.source.text[start..end].trim_ascii_end();
        // The reader makes the best of any quotes, which could swallow the rest of the file.
        let is_open = || field.matches('"').count() % 2 == 1;
        let has_text_outside = || field.split('"').step_by(2).any(|text| !text.is_empty());
        if field.starts_with('"') && (is_open() || has_text_outside()) {
            self.position = start;
            let message = match is_open() {
                true => "this quote is never closed",
                false => "text follows the quote that closes this cell",
            };
            let problem = self.source.at(start..start + 1).error(message);
            return Err(
                problem.help("put the whole cell in quotes, and double each quote within it")
            );
        }
        if self.delimiter != b' ' || !field.is_empty() {
            row.push(Span(start as u32, (start + field.len()) as u32));
        }
        Ok(has_more)
    }
}
