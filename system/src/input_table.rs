//! Signals for a system's inputs, from a CSV file.

use std::collections::HashSet;
use std::path::Path;

use fmi_sys::{BaseType, Causality, Value, Variability, Variable};
use serde::{Deserialize, Serialize};

use crate::csv::is_time;
use crate::names::Names;
use crate::units::{Linear, Unit, split_unit};
use crate::value::is_driven_while_stepping;
use crate::{Port, Problem, Problems, Row, System, Table, Text, parse_value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputTable {
    /// At least one, finite and never decreasing. Two rows with one time make a jump.
    pub times: Vec<f64>,
    pub columns: Vec<InputColumn>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputColumn {
    pub port: Port,
    /// The variable is a continuous real; all others are held.
    pub interpolate: bool,
    /// One for each time, in the variable's unit.
    pub values: ColumnValues,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ColumnValues {
    /// Also for integers, enumerations and booleans.
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

/// Reads signals for unconnected inputs and tunable parameters. Each column reports its first mistake.
pub fn read_input_table(path: &Path, system: &System) -> Result<InputTable, Problems> {
    let table = Table::read(path)?;
    if table.rows().len() == 0 {
        return Err(table
            .header_location(0)
            .problem("this table has no row below its header")
            .into());
    }
    let mut reader = Reader {
        table: &table,
        system,
        names: Names::of(system),
        connected: system
            .connections
            .iter()
            .map(|connection| connection.to)
            .collect(),
        driven: HashSet::new(),
        ignored: Vec::new(),
        warnings: Vec::new(),
    };
    let mut problems = Problems::default();
    let time_column = reader.time_column()?;
    let times = problems.keep(reader.times(time_column)).unwrap_or_default();
    let columns = (0..table.header().len())
        .filter(|&column| column != time_column)
        .filter_map(|column| problems.keep(reader.column(column)).flatten())
        .collect();
    if let Some(first) = reader.ignored.first() {
        let which = match reader.ignored.len() - 1 {
            0 => format!("the column `{first}` is"),
            more => format!("the column `{first}` and {more} more are"),
        };
        let message = format!("{which} ignored: only inputs and tunable parameters can be driven");
        reader
            .warnings
            .push(table.header_location(0).prefix(message));
    }
    problems.or_value(InputTable {
        times,
        columns,
        warnings: reader.warnings,
    })
}

struct Reader<'a> {
    table: &'a Table,
    system: &'a System,
    names: Names<'a>,
    connected: HashSet<Port>,
    driven: HashSet<Port>,
    ignored: Vec<Text>,
    warnings: Vec<String>,
}

impl Reader<'_> {
    fn title(&self, column: usize) -> Text {
        Text::new(
            &self.table.header()[column],
            self.table.header_location(column),
        )
    }

    fn time_column(&mut self) -> Result<usize, Problem> {
        let is_input = |title: &str| {
            let mut ports = self
                .names
                .matches(split_unit(title).map_or(title, |(name, _)| name));
            ports.any(|port| self.system.variable(port).causality != Causality::Independent)
        };
        let header = self.table.header();
        if let Some(column) =
            (0..header.len()).find(|&c| is_time(&header[c]) && (c == 0 || !is_input(&header[c])))
        {
            return Ok(column);
        }
        let first = self.title(0);
        if is_input(&first.text) {
            let problem = first
                .at
                .problem(format!("the first column is `{first}`, not the time"));
            return Err(problem.help("add a first column named `time`"));
        }
        if split_unit(&first.text).is_none() {
            let message = format!("the first column, `{first}`, is taken as the time in seconds");
            self.warnings.push(first.at.prefix(message));
        }
        Ok(0)
    }

    fn times(&self, column: usize) -> Result<Vec<f64>, Problem> {
        let title = self.title(column);
        let unit = split_unit(&title.text).and_then(|(_, unit)| Unit::new(unit, None));
        let per_second = conversion(Unit::new("s", None), unit, &title)?.factor;
        let mut times: Vec<f64> = Vec::with_capacity(self.table.rows().len());
        for row in self.table.rows() {
            // Dividing gives 9 ms as 0.009, where multiplying would not.
            let time = finite(row, column)? / per_second;
            if let Some(before) = times.last().filter(|&&before| time < before) {
                let problem = row
                    .location(column)
                    .problem(format!("time goes back from {before} to {time}"));
                return Err(problem.help("sort the rows by time"));
            }
            times.push(time);
        }
        Ok(times)
    }

    fn column(&mut self, column: usize) -> Result<Option<InputColumn>, Problems> {
        let title = self.title(column);
        if title.text.is_empty() {
            // A spreadsheet's margin, or the row numbers that pandas and R write.
            if column == 0 || self.table.rows().all(|row| row.text(column).is_empty()) {
                return Ok(None);
            }
            return Err(title
                .at
                .problem("this column has values, but no name")
                .into());
        }
        let (port, unit) = self.variable_and_unit(&title)?;
        let variable = self.system.variable(port);
        let refuse = |reason: &str, help: &str| {
            Err(title
                .at
                .problem(format!("`{title}` {reason}"))
                .help(help)
                .into())
        };
        if variable.causality == Causality::Parameter && !is_driven_while_stepping(variable) {
            return refuse(
                "is a fixed parameter",
                "remove this column, and give it a start value",
            );
        } else if !is_driven_while_stepping(variable) {
            self.ignored.push(title);
            return Ok(None);
        } else if self.connected.contains(&port) {
            return refuse(
                "already has a connection",
                "remove this column, or the connection",
            );
        } else if !self.driven.insert(port) {
            return refuse("has two columns", "remove one of them");
        }
        let own_unit = Unit::of(
            &self.system.models[port.model].fmu.description,
            variable,
            None,
        );
        let conversion = conversion(unit, own_unit, &title)?;
        let rows = self.table.rows();
        let values = match variable.base_type() {
            BaseType::Real if conversion != Linear::IDENTITY => {
                numbers(rows.map(|row| Ok(conversion.apply(finite(row, column)?))))?
            }
            BaseType::Real => numbers(rows.map(|row| finite(row, column)))?,
            BaseType::Integer | BaseType::Boolean => {
                numbers(rows.map(|row| discrete(row, column, variable)))?
            }
            BaseType::String => ColumnValues::Texts(
                rows.map(|row| text(row, column, variable))
                    .collect::<Result<_, _>>()?,
            ),
        };
        Ok(Some(InputColumn {
            port,
            interpolate: variable.base_type() == BaseType::Real
                && variable.variability == Variability::Continuous,
            values,
        }))
    }

    fn variable_and_unit(&self, title: &Text) -> Result<(Port, Option<Unit>), Problems> {
        let lookup = |name: &str| self.names.matches(name).next();
        if lookup(&title.text).is_none() {
            // OMSimulator writes `MODEL.root.` in front of each component's name.
            let local = title.text.split_once(".root.").map(|(_, rest)| rest);
            let in_lone_fmu = local
                .and_then(|name| name.split_once('.'))
                .filter(|_| self.system.single);
            if let Some(port) = local.and_then(lookup).or_else(|| lookup(in_lone_fmu?.1)) {
                return Ok((port, None));
            }
            if let Some((name, unit)) = split_unit(&title.text)
                && let Some(port) = lookup(name)
            {
                return Ok((port, Unit::new(unit, None)));
            }
        }
        Ok((self.names.find(title)?, None))
    }
}

fn conversion(from: Option<Unit>, to: Option<Unit>, title: &Text) -> Result<Linear, Problem> {
    let (Some(from), Some(to)) = (from, to) else {
        return Ok(Linear::IDENTITY);
    };
    let conversion = from.conversion_to(&to);
    conversion.map_err(|reason| {
        title
            .at
            .problem(reason)
            .help("correct or remove the column's unit")
    })
}

fn numbers(values: impl Iterator<Item = Result<f64, Problem>>) -> Result<ColumnValues, Problem> {
    values.collect::<Result<_, _>>().map(ColumnValues::Numbers)
}

fn finite(row: Row, column: usize) -> Result<f64, Problem> {
    match row.number(column)? {
        number if number.is_finite() => Ok(number),
        _ => Err(row
            .location(column)
            .problem(format!("`{}` is not a finite number", row.text(column)))),
    }
}

fn discrete(row: Row, column: usize, variable: &Variable) -> Result<f64, Problem> {
    match parse_value(variable, &row.cell(column)?) {
        Ok(Value::Integer(number)) => Ok(number.into()),
        Ok(value) => Ok(u8::from(value == Value::Boolean(true)).into()),
        Err(message) => Err(row.location(column).problem(message)),
    }
}

fn text(row: Row, column: usize, variable: &Variable) -> Result<String, Problem> {
    let value = parse_value(variable, &row.text(column));
    value
        .map(|value| value.to_string())
        .map_err(|message| row.location(column).problem(message))
}
