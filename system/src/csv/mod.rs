//! CSV as people and their tools save it.

mod cell;
mod dialect;
mod number;
mod scan;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

pub use cell::{read_text_cell, write_text_cell};
pub(crate) use dialect::is_time;

use crate::source::Source;
use crate::{Location, Problem, Problems, limits};
use number::DecimalMarks;
use scan::{Scanner, Span};

/// A table with a header. Title lines and empty rows are gone, and every row has a cell for each
/// column.
pub struct Table {
    source: Arc<Source>,
    header: Vec<String>,
    /// Row by row, the header first.
    cells: Vec<Span>,
    marks: DecimalMarks,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let source = Source::read(path, path.display().to_string(), limits::TABLE_BYTES)?;
        Ok(Self::from_source(source)?)
    }

    /// Reads `text`; messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Problems> {
        if text.len() as u64 > limits::TABLE_BYTES {
            return Err(format!("{name} is larger than the limit for a table").into());
        }
        Ok(Self::from_source(Source::new(name.into(), text.into()))?)
    }

    fn from_source(source: Arc<Source>) -> Result<Self, Problem> {
        let text = source.text.as_str();
        let dialect = dialect::detect(&source)?;
        let mut scanner = Scanner::new(&source, dialect.header_start, dialect.delimiter);
        let mut cells = Vec::new();
        scanner.next_row(&mut cells)?;
        cells.truncate(scan::filled_width(&cells));
        let width = cells.len();
        let mut marks = DecimalMarks::new(dialect.delimiter);
        let mut row = Vec::new();
        while scanner.next_row(&mut row)? {
            if row.len() < width || scan::filled_width(&row) > width {
                let count = row.len();
                let help = if count > width && dialect.delimiter == b',' {
                    "if these are decimal commas, separate the columns with semicolons"
                } else {
                    "give each row one cell for each name in the header"
                };
                let message = format!("this row has {count} cells, but the header has {width}");
                let extent = row[0].range().start..row[count - 1].range().end;
                return Err(source.at(extent).problem(message).help(help));
            }
            for span in &row[..width] {
                marks.observe(span.content(text));
            }
            cells.extend_from_slice(&row[..width]);
        }
        let header = cells[..width]
            .iter()
            .map(|span| read_text_cell(&text[span.range()]).trim().to_owned())
            .collect();
        Ok(Self {
            source,
            header,
            cells,
            marks,
        })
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
        read_text_cell(&self.table.source.text[self.cells[column].range()])
    }

    /// The cell as text, but with a decimal point if it is a number with a decimal comma. A mark
    /// that could as well separate thousands is a mistake.
    pub fn cell(&self, column: usize) -> Result<Cow<'a, str>, Problem> {
        let normalised = self.table.marks.normalise(self.text(column));
        normalised.map_err(|message| self.location(column).problem(message))
    }

    /// The cell as a number, which may be infinite or NaN.
    pub fn number(&self, column: usize) -> Result<f64, Problem> {
        crate::value::parse_number(&self.cell(column)?)
            .map_err(|message| self.location(column).problem(message))
    }

    pub fn location(&self, column: usize) -> Location {
        self.table.source.at(self.cells[column].range())
    }
}
