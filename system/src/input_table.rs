//! Signals for a system's inputs, from a CSV file.

use std::collections::HashSet;
use std::path::Path;

use fmi_sys::{BaseType, Causality, Value, Variability, Variable};
use serde::{Deserialize, Serialize};

use crate::csv::split_unit;
use crate::names::Names;
use crate::units::{Linear, Unit};
use crate::value::is_driven_while_stepping;
use crate::{Diagnostic, Diagnostics, Port, Row, System, Table, Text, parse_value};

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
pub fn read_input_table(path: &Path, system: &System) -> Result<InputTable, Diagnostics> {
    let table = Table::read(path)?;
    if table.rows().len() == 0 {
        return Err(table
            .header_location(0)
            .error("this table has no row below its header")
            .into());
    }
    if table.header().len() == 1 {
        let at = table.header_location(0);
        let problem = at.error("this table has only one column");
        return Err(problem
            .help("separate the time and the signals with commas, semicolons or tabs")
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
    let mut problems = Diagnostics::default();
    let time_column = reader.time_column()?;
    let times = problems.keep(table.times(time_column)).unwrap_or_default();
    let mut columns = Vec::new();
    for column in table.named_columns() {
        if let Some(column) = problems
            .keep(column)
            .filter(|&column| column != time_column)
        {
            columns.extend(problems.keep(reader.column(column)).flatten());
        }
    }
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
    fn time_column(&mut self) -> Result<usize, Diagnostic> {
        let is_input = |title: &str| {
            let mut ports = self
                .names
                .matches(split_unit(title).map_or(title, |(name, _)| name));
            ports.any(|port| self.system.variable(port).causality != Causality::Independent)
        };
        let header = self.table.header();
        let mut candidates = self.table.time_columns();
        if let Some(column) = candidates.find(|&c| c == 0 || !is_input(&header[c])) {
            return Ok(column);
        }
        let first = self.table.title(0);
        if is_input(&first.text) {
            let problem = first
                .at
                .error(format!("the first column is `{first}`, not the time"));
            return Err(problem.help("add a first column named `time`"));
        }
        if split_unit(&first.text).is_none() {
            let message = format!("the first column, `{first}`, is taken as the time in seconds");
            self.warnings.push(first.at.prefix(message));
        }
        Ok(0)
    }

    fn column(&mut self, column: usize) -> Result<Option<InputColumn>, Diagnostics> {
        let title = self.table.title(column);
        let (port, unit) = self.variable_and_unit(&title)?;
        let variable = self.system.variable(port);
        let refuse = |reason: &str, help: &str| {
            Err(title
                .at
                .error(format!("`{title}` {reason}"))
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
        let conversion = Unit::conversion(unit.as_ref(), own_unit.as_ref()).map_err(|reason| {
            let problem = title.at.error(reason);
            problem.help("correct or remove the column's unit")
        })?;
        let rows = self.table.rows();
        let values = match variable.base_type() {
            BaseType::Real if conversion != Linear::IDENTITY => {
                numbers(rows.map(|row| Ok(conversion.apply(row.finite(column)?))))?
            }
            BaseType::Real => numbers(rows.map(|row| row.finite(column)))?,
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

    fn variable_and_unit(&self, title: &Text) -> Result<(Port, Option<Unit>), Diagnostics> {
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

fn numbers(
    values: impl Iterator<Item = Result<f64, Diagnostic>>,
) -> Result<ColumnValues, Diagnostic> {
    values.collect::<Result<_, _>>().map(ColumnValues::Numbers)
}

fn discrete(row: Row, column: usize, variable: &Variable) -> Result<f64, Diagnostic> {
    let value = row.parse(column, |cell| parse_value(variable, cell))?;
    Ok(match value {
        Value::Integer(number) => number.into(),
        _ => u8::from(value == Value::Boolean(true)).into(),
    })
}

fn text(row: Row, column: usize, variable: &Variable) -> Result<String, Diagnostic> {
    let value = parse_value(variable, &row.text(column));
    value
        .map(|value| value.to_string())
        .map_err(|message| row.location(column).error(message))
}
