//! A table's header and rows.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::cell::read_text_cell;
use super::dialect;
use super::number::{Cells, Marks, thousands_mark};
use super::scan::{self, Scanner, Span};
use super::titles::is_row_of_units;
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Source, parse_finite, parse_number};
use crate::limits;

/// A table with a header. Title lines and empty rows are gone, and every row has a cell for each
/// column.
#[derive(Debug)]
pub struct Table {
    source: Arc<Source>,
    pub(super) header: Vec<String>,
    /// The row of units below the header, if there is one.
    pub(super) units: Vec<String>,
    /// Row by row, the header first.
    cells: Vec<Span>,
    marks: Marks,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        Self::read_as(path, path.display().to_string())
    }

    /// `name` is what messages call the file.
    pub(crate) fn read_as(path: &Path, name: String) -> Result<Self, Diagnostics> {
        let source = Source::read(path, name, limits::TABLE_BYTES)?;
        let text = source.text.as_str();
        let dialect = dialect::detect(&source)?;
        let mut scanner = Scanner::new(&source, dialect.header_start, dialect.delimiter);
        let mut cells = Vec::new();
        scanner.next_row(&mut cells)?;
        if dialect.delimiter == b' ' {
            scan::join_units(&mut cells, text);
        }
        cells.truncate(scan::filled_width(&cells));
        let width = cells.len();
        let mut row = Vec::new();
        while scanner.next_row(&mut row)? {
            if row.len() < width || scan::filled_width(&row) > width {
                let count = row.len();
                let help = if count > width && dialect.delimiter == b',' {
                    "if these are decimal commas, separate the columns with semicolons"
                } else {
                    "give each row one cell for each name in the header"
                };
                let message = format!("the header has {width} cells, but this row has {count}");
                let extent = row[0].range().start..row[count - 1].range().end;
                return Err(source.at(extent).error(message).help(help).into());
            }
            cells.extend_from_slice(&row[..width]);
        }
        let texts = |spans: &[Span]| -> Vec<String> {
            let text = |span: &Span| read_text_cell(&text[span.range()]).trim().to_owned();
            spans.iter().map(text).collect()
        };
        let header = texts(&cells[..width]);
        let mut units = cells.get(width..2 * width).map(texts).unwrap_or_default();
        let after_units = cells.get(2 * width).map(|span| span.content(text));
        match is_row_of_units(&header, &units, after_units) {
            true => drop(cells.drain(width..2 * width)),
            false => units.clear(),
        }
        Ok(Self {
            marks: Marks::new(
                &text[cells[width - 1].range().end..],
                dialect.delimiter,
                width,
            ),
            source,
            header,
            units,
            cells,
        })
    }

    pub(crate) fn file_name(&self) -> String {
        let name = Path::new(&self.source.name).file_name();
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    fn all(&self) -> Cells<'_> {
        (&self.source.text, &self.cells)
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn header_location(&self, column: usize) -> Location {
        self.source.at(self.cells[column].range())
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.cells
            .chunks_exact(self.header.len())
            .skip(1)
            .map(|cells| Row { table: self, cells })
    }
}

/// One row of a [`Table`]. Columns are indexed as in its header.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    cells: &'a [Span],
}

impl<'a> Row<'a> {
    /// The cell as text: the inverse of [`write_text_cell`].
    pub fn text(&self, column: usize) -> Cow<'a, str> {
        read_text_cell(self.field(column))
    }

    /// Whether the cell has nothing. Empty quotes are an empty text, unless all cells have quotes.
    pub(crate) fn is_blank(&self, column: usize) -> bool {
        let is_quoted = |column| self.field(column).starts_with('"');
        self.field(column).is_empty()
            || self.field(column) == "\"\"" && (0..self.cells.len()).all(is_quoted)
    }

    /// The cell as text, but a number has a decimal point and no thousands separator. A mark that
    /// could be either is a mistake.
    pub fn cell(&self, column: usize) -> Result<Cow<'a, str>, Diagnostic> {
        let text = self.text(column);
        match self
            .table
            .marks
            .plain_number(text.trim(), column, self.table.all())
        {
            Ok(plain) => Ok(plain.map_or(text, Cow::Owned)),
            Err(message) => Err(self.location(column).error(message)),
        }
    }

    /// The cell as a number, which may be infinite or NaN.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64, Diagnostic> {
        match self.bare_number(column) {
            Some(number) => Ok(number),
            None => self.parse(column, parse_number),
        }
    }

    #[inline(always)]
    pub fn finite(&self, column: usize) -> Result<f64, Diagnostic> {
        match self.bare_number(column) {
            Some(number) if number.is_finite() => Ok(number),
            _ => self.parse(column, parse_finite),
        }
    }

    /// What `parse` makes of [`Row::cell`].
    #[inline(never)]
    fn parse<T>(
        &self,
        column: usize,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, Diagnostic> {
        parse(&self.cell(column)?).map_err(|message| self.location(column).error(message))
    }

    /// The short way for most cells: a number that has no quotes and no decimal comma.
    #[inline(always)]
    pub(crate) fn bare_number(&self, column: usize) -> Option<f64> {
        let field = self.field(column);
        let is_decimal = || self.table.marks.is_decimal(b'.', column, self.table.all());
        let is_plain = |_: &f64| thousands_mark(field).is_none() || is_decimal() == Some(true);
        fast_float2::parse(field).ok().filter(is_plain)
    }

    /// The cell as it stands in the file.
    #[inline]
    fn field(&self, column: usize) -> &'a str {
        &self.table.source.text[self.cells[column].range()]
    }

    pub fn location(&self, column: usize) -> Location {
        self.table.source.at(self.cells[column].range())
    }
}
