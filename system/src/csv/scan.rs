//! Finds where each cell lies, leaving out padding, comments and empty rows.
//!
//! The `csv` crate splits the text. It tells only where a row begins, and accepts any quotes, so
//! each cell is traced back to the text, and its quotes are checked there.

use std::cell::LazyCell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use csv::{ByteRecord, Position, Reader, ReaderBuilder};
use memchr::{memchr, memchr2_iter, memchr3};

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

fn is_padding(byte: u8, delimiter: u8) -> bool {
    byte == b' ' || byte == b'\t' && delimiter != b'\t'
}

/// The text with delimiters in place of the padding in front of cells, because the reader sees a
/// quote only straight after a delimiter. Every byte keeps its position.
struct Unpadded<'a> {
    text: Cursor<&'a [u8]>,
    delimiter: u8,
    last_byte: u8,
}

impl Read for Unpadded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, delimiter) = (self.text.position() as usize, self.delimiter);
        let count = self.text.read(buffer)?;
        let part = &self.text.get_ref()[start..start + count];
        let Some(&last) = part.last() else {
            return Ok(0);
        };
        // Padding that no quote can follow is quicker to trim from its cell.
        if delimiter == b' ' || is_padding(last, delimiter) || memchr(b'"', part).is_some() {
            for at in memchr2_iter(b' ', b'\t', part) {
                let before = *buffer[..at].last().unwrap_or(&self.last_byte);
                if delimiter == b' ' || [delimiter, b'\n', b'\r'].contains(&before) {
                    buffer[at] = delimiter;
                }
            }
        }
        self.last_byte = buffer[count - 1];
        Ok(count)
    }
}

/// Only to the start or the end of a line.
impl Seek for Unpadded<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.last_byte = b'\n';
        self.text.seek(to)
    }
}

pub(super) struct Scanner<'a> {
    source: &'a Arc<Source>,
    delimiter: u8,
    reader: Reader<Unpadded<'a>>,
    record: ByteRecord,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Arc<Source>, position: usize, delimiter: u8) -> Self {
        let text = Unpadded {
            text: Cursor::new(source.text.as_bytes()),
            delimiter,
            last_byte: b'\n',
        };
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).flexible(true);
        let mut scanner = Self {
            source,
            delimiter,
            reader: builder.from_reader(text),
            record: ByteRecord::new(),
        };
        // The reader would drop a byte-order mark here without saying so.
        let rest = source.text[position..].trim_start_matches('\u{feff}');
        scanner.seek(source.text.len() - rest.len());
        scanner
    }

    /// Puts the next row that is neither empty nor a `#` comment in `row`; false at the end. After a
    /// mistake, it goes on with the next line.
    pub fn next_row(&mut self, row: &mut Vec<Span>) -> Result<bool, Diagnostic> {
        let text = self.source.text.as_str();
        loop {
            let position = self.reader.position().byte() as usize;
            let line = self.skip(position, |byte| matches!(byte, b'\n' | b'\r'));
            let first = self.skip(line, |byte| is_padding(byte, self.delimiter));
            if text[first..].starts_with("# ") {
                self.skip_line(first);
                continue;
            }
            let has_row = self.reader.read_byte_record(&mut self.record);
            if !has_row.expect("the text is in memory") {
                return Ok(false);
            }
            if let Err((quote, message)) = self.find_cells(line, first, row) {
                self.skip_line(quote);
                let problem = self.source.at(quote..quote + 1).error(message);
                return Err(
                    problem.help("put the whole cell in quotes, and double each quote within it")
                );
            }
            if row.iter().any(|span| !span.content(text).is_empty()) {
                return Ok(true);
            }
        }
    }

    /// The cells of the record, whose fields begin at `field_start` and whose first cell begins at
    /// `cell_start`. Fails with the position of a quote, and what is wrong with it.
    fn find_cells(
        &self,
        mut field_start: usize,
        mut cell_start: usize,
        row: &mut Vec<Span>,
    ) -> Result<(), (usize, &'static str)> {
        let text = self.source.text.as_bytes();
        let line = &text[cell_start..];
        let is_plain =
            LazyCell::new(|| memchr3(b'\n', b'\r', b'"', line).is_some_and(|at| line[at] != b'"'));
        row.clear();
        for field in &self.record {
            let mut end = field_start + field.len();
            if text.get(field_start) == Some(&b'"') {
                // The reader has dropped nothing but quotes.
                let length = field.iter().filter(|&&byte| byte != b'"').count();
                let mut others = (field_start..text.len()).filter(|&at| text[at] != b'"');
                end = others.nth(length).unwrap_or(text.len());
                let quoted = self.source.text[field_start..end].trim_ascii_end();
                check_quotes(quoted).map_err(|message| (field_start, message))?;
            }
            let is_padded = || {
                text.get(end)
                    .is_some_and(|&it| is_padding(it, self.delimiter))
            };
            let is_gap = end == field_start && (self.delimiter == b' ' || is_padded());
            if !is_gap {
                let cell = text[cell_start..end].trim_ascii_end();
                // An empty cell lies before its padding in a whole line without quotes, else after.
                let last = match cell.is_empty() && !*is_plain {
                    true => end,
                    false => cell_start + cell.len(),
                };
                row.push(Span(
                    (last - cell.trim_ascii_start().len()) as u32,
                    last as u32,
                ));
                cell_start = end + 1;
            }
            field_start = end + 1;
        }
        Ok(())
    }

    /// The first position from `start` on whose byte is not to be skipped.
    fn skip(&self, start: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
        let rest = self.source.text.as_bytes()[start..].iter();
        start + rest.take_while(|&&byte| is_skipped(byte)).count()
    }

    fn skip_line(&mut self, start: usize) {
        self.seek(self.skip(start, |byte| !matches!(byte, b'\n' | b'\r')));
    }

    fn seek(&mut self, byte: usize) {
        let mut position = Position::new();
        position.set_byte(byte as u64);
        self.reader.seek(position).expect("the text is in memory");
    }
}

/// The reader makes the best of any quotes, which could swallow the rest of the file.
fn check_quotes(cell: &str) -> Result<(), &'static str> {
    if cell.matches('"').count() % 2 == 1 {
        Err("this quote is never closed")
    } else if cell.split('"').step_by(2).any(|text| !text.is_empty()) {
        Err("text follows the quote that closes this cell")
    } else {
        Ok(())
    }
}
