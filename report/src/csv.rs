//! Traces from a result file, which has no types: each column's kind is told from its cells.

use std::path::Path;

use fmi_system::{Problem, Problems, Row, Table};

use crate::traces::{Column, Kind, Traces};

impl Traces {
    /// Reads a result as CSV. A column of whole numbers or of `true` and `false` is discrete, one
    /// with any other word is text, and an empty cell among numbers is NaN.
    pub fn from_csv(path: &Path) -> Result<Self, Problems> {
        let table = Table::read(path)?;
        let time_column = time_column(&table)?;
        let surveys = survey(&table, time_column)?;
        let columns = surveys.iter().map(|survey| Column {
            name: table.header()[survey.column].clone(),
            unit: None,
            kind: survey.kind(),
        });
        let mut traces = Self::new(columns.collect());
        traces.warnings = surveys.iter().filter_map(|s| s.warning(&table)).collect();

        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        for row in table.rows() {
            numbers.clear();
            texts.clear();
            for survey in &surveys {
                match survey.kind() {
                    Kind::Text => texts.push(row.text(survey.column).into_owned()),
                    _ => numbers.push(number(row, survey.column)?),
                }
            }
            let latest = traces.span.map(|(_, latest)| latest);
            traces.push(time(row, time_column, latest)?, &numbers, &texts);
        }
        Ok(traces)
    }
}

fn time_column(table: &Table) -> Result<usize, Problem> {
    let in_seconds = |title: &String| {
        let title = title.to_lowercase().replace(' ', "");
        let unit = title.strip_prefix("time").or(title.strip_prefix('t'));
        matches!(unit, Some("" | "[s]" | "(s)"))
    };
    table.header().iter().position(in_seconds).ok_or_else(|| {
        let problem = table.header_location(0);
        let problem = problem.problem("this table has no column of time in seconds");
        problem.help("name that column `time`")
    })
}

fn time(row: Row, column: usize, latest: Option<f64>) -> Result<f64, Problem> {
    let time = row.number(column)?;
    let problem = |message: String| row.location(column).problem(message);
    match latest {
        _ if !time.is_finite() => Err(problem(format!("the time is {time}"))),
        Some(latest) if time < latest => {
            let message = format!("time goes back from {latest} to {time}");
            Err(problem(message).help("sort the rows by time, or give each run its own file"))
        }
        _ => Ok(time),
    }
}

fn number(row: Row, column: usize) -> Result<f64, Problem> {
    row.number(column).or_else(
        |problem| match row.text(column).trim().to_lowercase().as_str() {
            "" => Ok(f64::NAN),
            "false" => Ok(0.0),
            "true" => Ok(1.0),
            _ => Err(problem),
        },
    )
}

/// What one column's cells are like.
#[derive(Default)]
struct Survey {
    column: usize,
    has_value: bool,
    has_number: bool,
    has_fraction: bool,
    /// Why the first cell that is no number is none.
    first_word: Option<Problem>,
}

/// Surveys the columns that hold variables.
fn survey(table: &Table, time_column: usize) -> Result<Vec<Survey>, Problem> {
    let header = table.header();
    // A nameless column before the time is a margin, or the row numbers that pandas and R write.
    let mut surveys: Vec<_> = (0..header.len())
        .filter(|&column| {
            column > time_column || column < time_column && !header[column].is_empty()
        })
        .map(|column| Survey {
            column,
            ..Survey::default()
        })
        .collect();
    for row in table.rows() {
        for survey in &mut surveys {
            survey.observe(row);
        }
    }
    let is_named = |survey: &Survey| !header[survey.column].is_empty();
    if let Some(survey) = surveys.iter().find(|s| s.has_value && !is_named(s)) {
        let at = table.header_location(survey.column);
        return Err(at.problem("this column has values, but no name"));
    }
    surveys.retain(is_named);
    Ok(surveys)
}

impl Survey {
    fn observe(&mut self, row: Row) {
        if self.first_word.is_some() {
            self.has_number = self.has_number || row.text(self.column).parse::<f64>().is_ok();
            return;
        }
        self.has_value = self.has_value || !row.text(self.column).is_empty();
        match number(row, self.column) {
            Ok(number) if number.is_finite() => {
                self.has_number = true;
                self.has_fraction |= number.fract() != 0.0;
            }
            Ok(_) => {}
            // An ambiguous number such as `1,234` is no word: it is refused when it is read.
            Err(_) if row.cell(self.column).is_err() => {}
            Err(problem) => self.first_word = Some(problem),
        }
    }

    fn kind(&self) -> Kind {
        match (&self.first_word, self.has_fraction) {
            (Some(_), _) => Kind::Text,
            (None, true) => Kind::Continuous,
            (None, false) => Kind::Discrete,
        }
    }

    /// Explains a column that is text although it has numbers.
    fn warning(&self, table: &Table) -> Option<String> {
        let word = self.first_word.as_ref().filter(|_| self.has_number)?;
        let name = &table.header()[self.column];
        let warning = format!("{name} is shown as text, because {}", word.message);
        Some(word.at.prefix(warning))
    }
}
