//! The signals of one result, from a file, a run or a program.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_system::{Diagnostic, Diagnostics, Table};

use crate::record::Sink;

#[derive(Clone, Debug)]
pub enum ColumnValues {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub name: String,
    /// Finite, and never decreasing. Two rows at one time make a jump.
    pub(super) times: Arc<[f64]>,
    pub(super) values: ColumnValues,
}

#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub(super) times: Arc<[f64]>,
    pub signals: Vec<Signal>,
}

impl Recording {
    /// Each column has a value for each time.
    pub fn new(
        times: Vec<f64>,
        columns: Vec<(String, ColumnValues)>,
    ) -> Result<Recording, Failure> {
        if !(times.is_sorted() && times.iter().all(|time| time.is_finite())) {
            return Err(Failure::input(
                "the times must be finite, and must not decrease",
            ));
        }
        let times: Arc<[f64]> = times.into();
        let signal = |(name, values): (String, ColumnValues)| {
            let rows = match &values {
                ColumnValues::Numbers(numbers) => numbers.len(),
                ColumnValues::Texts(texts) => texts.len(),
            };
            if rows != times.len() {
                let times = times.len();
                return Err(Failure::input(format!(
                    "{name} has {rows} values for {times} times"
                )));
            }
            let times = times.clone();
            Ok(Signal {
                name,
                times,
                values,
            })
        };
        let signals = columns.into_iter().map(signal).collect::<Result<_, _>>()?;
        Ok(Recording { times, signals })
    }

    /// Reads a result, in which an empty cell among numbers is NaN.
    pub fn read_result(path: &Path) -> Result<Recording, Failure> {
        Ok(read(path, false)?)
    }

    /// Reads a reference, in which an empty cell among numbers means that there is no sample.
    pub fn read_reference(path: &Path) -> Result<Recording, Failure> {
        let reference = read(path, true)?;
        if reference.signals.is_empty() || reference.times.is_empty() {
            return Err(Failure::input(format!(
                "{} has nothing to compare with\n  give it a column for each variable, and rows below the header",
                path.display()
            )));
        }
        Ok(reference)
    }

    /// Keeps the signals that `patterns` name, or all if there are none. `*` stands for any text.
    pub fn select(mut self, patterns: &[String]) -> Result<Recording, Failure> {
        let fits = |pattern: &String, signal: &Signal| {
            let pattern = wildmatch::WildMatchPattern::<'*', '\0'>::new(pattern);
            pattern.matches(&signal.name) || pattern.matches(signal.bare_name())
        };
        let is_unknown = |pattern: &&String| !self.signals.iter().any(|it| fits(pattern, it));
        if let Some(pattern) = patterns.iter().find(is_unknown) {
            return Err(Failure::input(format!(
                "the reference has no column `{pattern}`"
            )));
        }
        let is_chosen = |signal: &Signal| patterns.iter().any(|it| fits(it, signal));
        self.signals
            .retain(|signal| patterns.is_empty() || is_chosen(signal));
        Ok(self)
    }
}

impl Signal {
    /// Without the unit of a title such as `x [m]` or `x (m)`.
    pub fn bare_name(&self) -> &str {
        let name = &self.name;
        let before = |open, close| Some(name.strip_suffix(close)?.rsplit_once(open)?.0);
        before(" [", ']').or(before(" (", ')')).unwrap_or(name)
    }
}

/// `A` for `A[2,1]`. Any other name is its own.
pub(super) fn array_of(name: &str) -> &str {
    let element = name.strip_suffix(']').and_then(|it| it.rsplit_once('['));
    element.map_or(name, |(array, _)| array)
}

fn read(path: &Path, skips_empty: bool) -> Result<Recording, Diagnostics> {
    let table = Table::read(path)?;
    let (times, columns) = fmi_report::time_and_columns(&table)?;
    let times: Arc<[f64]> = times.into();
    let signal = |column: usize| {
        let numbers = table.rows().map(|row| fmi_report::number_in(row, column));
        let (mut times, name) = (times.clone(), table.header()[column].clone());
        let values = match numbers.collect::<Result<Vec<f64>, Diagnostic>>() {
            Ok(numbers) if skips_empty && numbers.iter().any(|it| it.is_nan()) => {
                let samples = table.rows().zip(times.iter().zip(numbers));
                let samples = samples.filter(|(row, _)| !row.text(column).trim().is_empty());
                let (kept, numbers): (Vec<f64>, _) = samples.map(|(_, (&t, x))| (t, x)).unzip();
                times = kept.into();
                ColumnValues::Numbers(numbers)
            }
            Ok(numbers) => ColumnValues::Numbers(numbers),
            // A number such as `1,234` is a mistake, unless the column has words.
            Err(mistake) if !table.rows().any(|row| is_word(row, column)) => return Err(mistake),
            Err(_) => ColumnValues::Texts(table.rows().map(|it| it.text(column).into()).collect()),
        };
        Ok(Signal {
            name,
            times,
            values,
        })
    };
    let signals = columns.into_iter().map(signal).collect::<Result<_, _>>()?;
    Ok(Recording { times, signals })
}

fn is_word(row: fmi_system::Row, column: usize) -> bool {
    row.cell(column).is_ok() && fmi_report::number_in(row, column).is_err()
}

/// Takes the rows of a run, as far as a reference has columns for them.
pub struct Collector {
    times: Vec<f64>,
    columns: Vec<(String, ColumnValues)>,
    /// Each column's position among the numbers, or the texts, of a row.
    positions: Vec<usize>,
}

impl Collector {
    pub fn new(plan: &Plan, reference: &Recording) -> Collector {
        let signals = reference.signals.iter();
        let wanted = HashSet::<&str>::from_iter(signals.flat_map(|it| [&it.name, it.bare_name()]));
        let (mut numbers, mut texts) = (0.., 0..);
        let columns = plan.columns.iter().filter_map(|column| {
            let (position, values) = match column.base.is_text() {
                true => (texts.next()?, ColumnValues::Texts(Vec::new())),
                false => (numbers.next()?, ColumnValues::Numbers(Vec::new())),
            };
            let is_wanted =
                wanted.contains(&*column.name) || wanted.contains(array_of(&column.name));
            is_wanted.then(|| (position, (column.name.clone(), values)))
        });
        let (positions, columns) = columns.unzip();
        Collector {
            times: Vec::new(),
            columns,
            positions,
        }
    }

    pub fn finish(self) -> Result<Recording, Failure> {
        Recording::new(self.times, self.columns)
    }
}

impl Sink for Collector {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        self.times.push(time);
        for (position, (_, values)) in self.positions.iter().zip(&mut self.columns) {
            match values {
                ColumnValues::Numbers(values) => values.push(numbers[*position]),
                ColumnValues::Texts(values) => values.push(texts[*position].clone()),
            }
        }
        Ok(())
    }
}
