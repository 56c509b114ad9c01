//! What a table's titles say: which column is the time, which hold variables, and in what unit.

use super::table::Table;
use super::titles::{is_time, split_unit, unit_in_cell};
use crate::diagnostic::{Diagnostic, Text};
use crate::units::Unit;

impl Table {
    pub(crate) fn title(&self, column: usize) -> Text {
        Text::new(&self.header[column], self.header_location(column))
    }

    /// The column's unit in the row of units. A dash there says that none is given.
    pub(crate) fn unit_below(&self, column: usize) -> Option<Unit> {
        unit_in_cell(self.units.get(column)?).filter(|unit| unit.name != "-")
    }

    /// The column's unit in its title, or else in the row of units.
    pub(crate) fn unit(&self, column: usize) -> Option<Unit> {
        let in_title = split_unit(&self.header[column]).and_then(|(_, unit)| Unit::named(unit));
        in_title.or_else(|| self.unit_below(column))
    }

    /// The columns whose titles name the time.
    pub fn time_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.header.len()).filter(|&column| is_time(&self.header[column]))
    }

    /// The columns that have a name. A nameless one that has values is a mistake, unless it comes
    /// first: that is a spreadsheet's margin, or the row numbers that pandas and R write.
    pub fn named_columns(&self) -> impl Iterator<Item = Result<usize, Diagnostic>> {
        let is_nameless = |column: &usize| self.header[*column].is_empty();
        let columns = (0..self.header.len()).skip_while(is_nameless);
        columns.filter_map(move |column| {
            if !is_nameless(&column) {
                return Some(Ok(column));
            }
            let has_values = self.rows().any(|row| !row.text(column).is_empty());
            let at = self.header_location(column);
            has_values.then(|| Err(at.error("this column has values, but no name")))
        })
    }

    /// Each row's time in seconds, which must be finite and must not decrease.
    pub fn times(&self, column: usize) -> Result<Vec<f64>, Diagnostic> {
        let at = self.header_location(column);
        let refusal = |reason| at.error(reason).help("give the time in s, ms, min or h");
        let per_second = self.unit(column).map_or(Ok(1.0), |unit| unit.per_second());
        let per_second = per_second.map_err(refusal)?;
        let mut times: Vec<f64> = Vec::with_capacity(self.rows().len());
        for row in self.rows() {
            let time = row.finite(column).map_err(|problem| {
                problem.help("give the time as a plain number; a unit goes in the title: time [ms]")
            })?;
            // Dividing gives 9 ms as 0.009, where multiplying would not.
            let time = time / per_second;
            if let Some(before) = times.last().filter(|&&before| time < before) {
                let message = format!("time goes back from {before} to {time}");
                let problem = row.location(column).error(message);
                return Err(problem.help("sort the rows by time, or give each run its own file"));
            }
            times.push(time);
        }
        Ok(times)
    }
}
