//! Reads the cells of columns whose targets are known.

use std::borrow::Cow;
use std::collections::HashSet;

use fmi_sys::{BaseType, Value, Variability, Variable};
use itertools::Itertools;

use crate::connector::Target;
use crate::csv::{Row, Table};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits;
use crate::port::Port;
use crate::signals::{ColumnValues, InputColumn, InputTable};
use crate::system::System;
use crate::units::Unit;
use crate::value::is_driven_while_stepping;

/// For one element of an array, its part of each row's cell. An empty cell has none.
type Parts<'t> = Vec<Option<&'t str>>;

pub(super) struct Reader<'a> {
    table: &'a Table,
    system: &'a System,
    connected: HashSet<Port>,
    driven: HashSet<Port>,
    pub result: InputTable,
    pub problems: Diagnostics,
}

impl<'a> Reader<'a> {
    pub fn new(
        table: &'a Table,
        time_column: usize,
        system: &'a System,
    ) -> Result<Self, Diagnostic> {
        if table.rows().len() == 0 {
            let at = table.header_location(0);
            return Err(at.error("this table has no row below its header"));
        }
        let mut problems = Diagnostics::default();
        let tabled = system.tables.iter().flat_map(|table| &table.columns);
        let connected = system.connections.iter().map(|connection| connection.to);
        Ok(Self {
            table,
            system,
            connected: connected.chain(tabled.map(|column| column.port)).collect(),
            driven: HashSet::new(),
            result: InputTable {
                name: table.file_name(),
                times: problems.keep(table.times(time_column)).unwrap_or_default(),
                ..InputTable::default()
            },
            problems,
        })
    }

    pub fn finish(mut self) -> Result<InputTable, Diagnostics> {
        self.result.warnings = self.result.warnings.into_iter().unique().collect();
        self.problems.or_value(self.result)
    }

    /// `elements` has the targets of each value in a cell. Blanks separate those of an array.
    pub fn column(&mut self, column: usize, elements: Vec<Vec<Target>>, unit: Option<&Unit>) {
        let is_array = elements.len() > 1;
        let rows = self.table.rows().filter(|_| is_array);
        let cells = Vec::from_iter(rows.map(|row| row.text(column)));
        let parts = self.split(column, &cells, elements.len());
        let Some(parts) = self.problems.keep(parts) else {
            return;
        };
        for (targets, parts) in elements.into_iter().zip(parts) {
            for target in targets {
                let read = self.column_for(column, is_array.then_some(&parts), target, unit);
                let Some(read) = self.problems.keep(read) else {
                    return;
                };
                self.result.columns.extend(read);
            }
        }
    }

    fn split<'t>(
        &self,
        column: usize,
        cells: &'t [Cow<str>],
        count: usize,
    ) -> Result<Vec<Parts<'t>>, Diagnostic> {
        if cells.len().saturating_mul(count) > limits::ARRAY_CELLS {
            let at = self.table.header_location(column);
            return Err(at.over_limit(limits::ARRAY_CELLS, "values in one column"));
        }
        let mut parts = vec![Vec::new(); count];
        for (row, cell) in self.table.rows().zip(cells) {
            let words = Vec::from_iter(cell.split_whitespace());
            if !words.is_empty() && words.len() != count {
                let message = format!(
                    "the array has {count} elements, but this cell has {}",
                    words.len()
                );
                return Err(row
                    .location(column)
                    .error(message)
                    .help("separate the elements with blanks"));
            }
            for (element, parts) in parts.iter_mut().enumerate() {
                parts.push(words.get(element).copied());
            }
        }
        Ok(parts)
    }

    fn column_for(
        &mut self,
        column: usize,
        parts: Option<&Parts>,
        target: Target,
        unit: Option<&Unit>,
    ) -> Result<Option<InputColumn>, Diagnostic> {
        let (title, port) = (self.table.title(column), target.port);
        let variable = self.system.variable(port);
        let refuse = |reason: &str, help| {
            let name = self.system.name(port);
            Err(title.at.error(format!("`{name}` {reason}")).help(help))
        };
        if !is_driven_while_stepping(variable) {
            return refuse(
                "is a fixed parameter",
                "remove this column, and give it a start value",
            );
        } else if self.connected.contains(&port) {
            return refuse(
                "already has a connection",
                "remove this column, or the connection",
            );
        } else if !self.driven.insert(port) {
            return refuse("has two columns", "remove one of them");
        }
        let help = "correct or remove the column's unit";
        let target = target
            .taking(unit, &mut self.result.warnings)
            .map_err(|reason| title.at.error(reason).help(help))?;
        let interpolate =
            variable.base_type().is_float() && variable.variability == Variability::Continuous;
        let values = self.values(column, parts, &target, variable, interpolate)?;
        if values.is_none() {
            let message = format!("the column `{title}` is ignored: it has no value");
            self.result.warnings.push(title.at.prefix(message));
        }
        Ok(values.map(|values| InputColumn {
            port,
            interpolate,
            values,
        }))
    }

    /// A value for each row, or `None` if every cell is empty.
    fn values(
        &self,
        column: usize,
        parts: Option<&Parts>,
        target: &Target,
        variable: &Variable,
        interpolate: bool,
    ) -> Result<Option<ColumnValues>, Diagnostic> {
        let is_text = variable.base_type().is_text();
        let value = |(index, row): (usize, Row)| -> Result<Option<Value>, Diagnostic> {
            let text = match parts {
                Some(parts) => parts[index].map(Cow::from),
                // `""` is an empty text, and nothing at all is no sample.
                None if is_text => (!row.is_blank(column)).then(|| row.text(column)),
                None => Some(row.cell(column)?).filter(|cell| !cell.trim().is_empty()),
            };
            let value = text.map(|text| match target.value(variable, &text.into())? {
                value if value.number().is_some_and(f64::is_infinite) => {
                    Err(format!("`{value}` is not a finite number"))
                }
                value => Ok(value),
            });
            value
                .transpose()
                .map_err(|message| row.location(column).error(message))
        };
        let rows = self.table.rows().enumerate();
        if is_text {
            let text = |row| Ok(value(row)?.map(|text| text.bytes().unwrap_or_default().to_vec()));
            let texts = rows.map(text).collect::<Result<Vec<_>, Diagnostic>>()?;
            let first = texts.iter().flatten().next().cloned();
            return Ok(first.map(|mut held| {
                let hold = |text: Option<Vec<u8>>| {
                    held = text.unwrap_or_else(|| held.clone());
                    held.clone()
                };
                ColumnValues::Texts(texts.into_iter().map(hold).collect())
            }));
        }
        let is_plain =
            variable.base_type() == BaseType::Real && target.mappings.is_empty() && parts.is_none();
        let (mut words, mut gaps) = (Vec::with_capacity(rows.len()), Vec::new());
        for (index, row) in rows {
            let word = match row
                .bare_number(column)
                .filter(|x| is_plain && x.is_finite())
            {
                Some(number) => Some(target.scale(number)),
                None => value((index, row))?.and_then(|value| value.word()),
            };
            words.push(word.unwrap_or(0.0));
            gaps.extend(word.is_none().then_some(index));
        }
        if gaps.len() == words.len() {
            return Ok(None);
        }
        let times = Some(&self.result.times[..]).filter(|t| interpolate && t.len() == words.len());
        for gap in gaps.chunk_by(|row, next| row + 1 == *next) {
            fill(&mut words, gap, times);
        }
        Ok(Some(ColumnValues::Numbers(words)))
    }
}

/// Gives consecutive empty rows the values that the column has there without them: on the line
/// between their neighbours if `times` are given, and otherwise the one before.
fn fill(values: &mut [f64], gap: &[usize], times: Option<&[f64]>) {
    let after = Some(gap[gap.len() - 1] + 1).filter(|&row| row < values.len());
    let before = gap[0].checked_sub(1).or(after).unwrap_or(0);
    let after = after.unwrap_or(before);
    let (from, to) = (values[before], values[after]);
    for &row in gap {
        values[row] = match times {
            Some(t) if t[after] > t[before] => {
                from + (to - from) * ((t[row] - t[before]) / (t[after] - t[before]))
            }
            _ => from,
        };
    }
}
