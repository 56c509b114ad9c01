//! What a table's titles say: which column is the time, which hold variables, and in what unit.

use super::Table;
use crate::units::Unit;
use crate::{Diagnostic, Text};

impl Table {
    pub(crate) fn title(&self, column: usize) -> Text {
        Text::new(&self.header[column], self.header_location(column))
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
        let title = self.title(column);
        let unit = split_unit(&title.text).and_then(|(_, unit)| Unit::new(unit, None));
        let conversion = Unit::conversion(Unit::new("s", None).as_ref(), unit.as_ref());
        let refusal = |reason| {
            title
                .at
                .error(reason)
                .help("give the time in s, ms, min or h")
        };
        let per_second = conversion.map_err(refusal)?.factor;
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

/// Whether a column's title, such as `Time` or `t [ms]`, says that it holds the time.
pub(super) fn is_time(title: &str) -> bool {
    let name = split_unit(title).map_or(title, |(name, _)| name).trim();
    name.eq_ignore_ascii_case("time") || name == "t"
}

/// Splits a column title such as `u [mm]` or `Time (s)` into its name and its unit.
pub(crate) fn split_unit(title: &str) -> Option<(&str, &str)> {
    let (name, unit) = match title.strip_suffix(']') {
        Some(rest) => rest.rsplit_once('[')?,
        None => {
            let rest = title.strip_suffix(')')?;
            rest.split_once(" (").or_else(|| rest.split_once('('))?
        }
    };
    // `x[1]` is an element of an array.
    let is_index = !name.ends_with(' ') && unit.starts_with(|c: char| c.is_ascii_digit());
    (!is_index).then_some((name.trim_end(), unit))
}
