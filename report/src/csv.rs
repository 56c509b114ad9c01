//! Traces from a result file, which has no types: each column's kind is told from its cells.

use std::path::Path;
use std::thread;

use fmi_system::{Diagnostic, Diagnostics, Row, Table};

use crate::series::Point;
use crate::traces::{Column, Kind, Traces, Track, points_each};

impl Traces {
    /// Reads a result as CSV. A column of whole numbers or of `true` and `false` is discrete, one
    /// with any other word is text, and an empty cell among numbers is NaN.
    pub fn from_csv(path: &Path) -> Result<Self, Diagnostics> {
        let table = Table::read(path)?;
        let (times, columns) = time_and_columns(&table)?;
        let budget = points_each(columns.len());
        // Parsing numbers takes most of the time, so the cores share the columns.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let shares = columns.chunks(columns.len().div_ceil(cores).max(1));
        let mut readers = Vec::new();
        thread::scope(|scope| {
            let (table, times) = (&table, &times);
            let read = |share| scope.spawn(move || read_columns(table, times, share, budget));
            for thread in Vec::from_iter(shares.map(read)) {
                readers.extend(thread.join().expect("reading does not panic")?);
            }
            Ok::<_, Diagnostic>(())
        })?;
        let mut traces = Self::new(Vec::new());
        traces.budget = budget;
        traces.warnings = readers.iter().filter_map(ColumnReader::warning).collect();
        traces.tracks = readers.into_iter().map(|reader| reader.track).collect();
        times.iter().for_each(|&time| traces.count_row(time));
        Ok(traces)
    }
}

/// A result's times, and the positions of its other columns.
pub fn time_and_columns(table: &Table) -> Result<(Vec<f64>, Vec<usize>), Diagnostic> {
    let time_column = table.time_columns().next().ok_or_else(|| {
        let at = table.header_location(0);
        let problem = at.error("this table has no column of time");
        problem.help("name that column `time`")
    })?;
    let mut columns: Vec<usize> = table.named_columns().collect::<Result<_, _>>()?;
    columns.retain(|&column| column != time_column);
    Ok((table.times(time_column)?, columns))
}

fn read_columns(
    table: &Table,
    times: &[f64],
    columns: &[usize],
    budget: usize,
) -> Result<Vec<ColumnReader>, Diagnostic> {
    let reader = |&column| ColumnReader::new(table, column, budget);
    let mut readers: Vec<_> = columns.iter().map(reader).collect();
    // Most columns are continuous, so each is kept as such while its kind is found out.
    for (row, &time) in table.rows().zip(times) {
        for reader in &mut readers {
            reader.survey(row, time);
        }
    }
    // The others are read again.
    let mut held = Vec::new();
    for reader in &mut readers {
        if reader.settle_kind()? != Kind::Continuous {
            held.push(reader);
        }
    }
    for (row, &time) in table.rows().zip(times) {
        for reader in &mut held {
            reader.read_held(row, time)?;
        }
    }
    Ok(readers)
}

/// One column's track, and what its cells have been like.
struct ColumnReader {
    column: usize,
    track: Track,
    budget: usize,
    has_number: bool,
    has_fraction: bool,
    /// Why the first cell that is no number is none.
    first_word: Option<Diagnostic>,
    /// A number such as `1,234` is no word, but a mistake unless the column is text.
    first_ambiguity: Option<Diagnostic>,
}

impl ColumnReader {
    fn new(table: &Table, column: usize, budget: usize) -> Self {
        Self {
            column,
            track: Track::new(Column {
                name: table.header()[column].clone(),
                ..Column::default()
            }),
            budget,
            has_number: false,
            has_fraction: false,
            first_word: None,
            first_ambiguity: None,
        }
    }

    fn survey(&mut self, row: Row, time: f64) {
        if self.first_word.is_some() {
            self.has_number = self.has_number || row.text(self.column).parse::<f64>().is_ok();
            return;
        }
        match number_in(row, self.column) {
            Ok(value) => {
                if !self.has_fraction && value.is_finite() {
                    self.has_number = true;
                    self.has_fraction = value.fract() != 0.0;
                }
                self.track.push(Point { time, value }, self.budget);
            }
            Err(problem) if row.cell(self.column).is_err() => {
                self.first_ambiguity.get_or_insert(problem);
            }
            Err(problem) => self.first_word = Some(problem),
        }
    }

    /// Ends the survey. The track starts afresh unless it is continuous.
    fn settle_kind(&mut self) -> Result<Kind, Diagnostic> {
        let kind = match (&self.first_word, self.first_ambiguity.take()) {
            (Some(_), _) => Kind::Text,
            (None, Some(ambiguity)) => return Err(ambiguity),
            (None, None) if self.has_fraction => return Ok(Kind::Continuous),
            (None, None) => Kind::Discrete,
        };
        self.track = Track::new(Column {
            kind,
            ..self.track.column.clone()
        });
        Ok(kind)
    }

    fn read_held(&mut self, row: Row, time: f64) -> Result<(), Diagnostic> {
        let value = match self.track.column.kind {
            Kind::Text => self.track.number_of(&row.text(self.column)),
            _ => number_in(row, self.column)?,
        };
        self.track.push(Point { time, value }, self.budget);
        Ok(())
    }

    /// Explains a column that is text although it has numbers.
    fn warning(&self) -> Option<String> {
        let word = self.first_word.as_ref().filter(|_| self.has_number)?;
        let name = &self.track.column.name;
        let warning = format!("{name} is shown as text, because {}", word.message);
        Some(word.at.prefix(warning))
    }
}

/// A result's cell as a number: `true` is 1, `false` is 0, and an empty one is NaN.
#[inline(always)]
pub fn number_in(row: Row, column: usize) -> Result<f64, Diagnostic> {
    row.number(column).or_else(
        |problem| match row.text(column).trim().to_lowercase().as_str() {
            "" => Ok(f64::NAN),
            "false" => Ok(0.0),
            "true" => Ok(1.0),
            _ => Err(problem),
        },
    )
}
