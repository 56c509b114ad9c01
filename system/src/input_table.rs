//! Signals for a system's inputs, from a CSV file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fmi_sys::{BaseType, Causality, Variability, Variable};

use crate::connector::Target;
use crate::csv::{Row, Table, split_unit};
use crate::diagnostic::{Diagnostic, Diagnostics, Text};
use crate::draft::DraftTable;
use crate::lookup::Lookup;
use crate::port::Port;
use crate::signals::{ColumnValues, InputColumn, InputTable};
use crate::system::System;
use crate::units::Unit;
use crate::value::is_driven_while_stepping;

/// Reads signals for unconnected inputs and tunable parameters. Each column reports its first mistake.
pub fn read_input_table(path: &Path, system: &System) -> Result<InputTable, Diagnostics> {
    let table = Table::read(path)?;
    let at = table.header_location(0);
    if table.header().len() == 1 {
        let problem = at.error("this table has only one column");
        return Err(problem
            .help("separate the time and the signals with commas, semicolons, tabs or blanks")
            .into());
    }
    let titles = Titles::new(system);
    let mut warnings = Vec::new();
    let time_column = titles.time_column(&table, &mut warnings)?;
    let mut reader = Reader::new(&table, time_column, system)?;
    let (mut unknown, mut unsettable) = (Diagnostics::default(), Vec::new());
    for column in table.named_columns() {
        let column = reader.problems.keep(column);
        let Some(column) = column.filter(|&column| column != time_column) else {
            continue;
        };
        let title = table.title(column);
        let Some((name, unit)) = unknown.keep(titles.name_and_unit(&title)) else {
            continue;
        };
        let Some(targets) = titles.targets(&name) else {
            unsettable.push(title);
            continue;
        };
        let unit = unit.or_else(|| table.unit_below(column));
        reader.column(column, targets, unit.as_ref());
    }
    let only_inputs = "only inputs and tunable parameters can be driven";
    if reader.result.columns.is_empty() && reader.problems.is_empty() {
        let help = format!("{only_inputs}; `fmi-master check` lists the inputs that are free");
        return Err(match unknown.is_empty() {
            true => at.error("this table drives nothing").help(help).into(),
            false => unknown,
        });
    }
    // Each may be a misspelling, so each is named.
    warnings.extend(unknown.iter().take(20).map(|problem| {
        let meant = problem
            .help
            .iter()
            .filter(|help| help.starts_with("did you"));
        let meant: String = meant.map(|help| format!("; {help}")).collect();
        at.prefix(format!("a column is ignored: {}{meant}", problem.message))
    }));
    if let more @ 1.. = unknown.len().saturating_sub(20) {
        warnings.push(at.prefix(format!("{more} more columns name no variable")));
    }
    if let Some(first) = unsettable.first() {
        let which = match unsettable.len() - 1 {
            0 => format!("the column `{first}` is"),
            more => format!("the column `{first}` and {more} more are"),
        };
        warnings.push(at.prefix(format!("{which} ignored: {only_inputs}")));
    }
    reader.result.warnings.extend(warnings);
    reader.finish()
}

/// Reads the columns of an SSP component that are connected to something.
pub(crate) fn read_component(
    draft: &DraftTable,
    system: &System,
) -> Result<InputTable, Diagnostics> {
    let mut reader = Reader::new(&draft.table, draft.time_column, system)?;
    for &(column, junction) in &draft.columns {
        let title = draft.table.title(column);
        let unit = split_unit(&title.text).and_then(|(_, unit)| Unit::named(unit));
        let unit = unit.or_else(|| draft.table.unit_below(column));
        match system.connectors[junction].targets.clone() {
            Ok(targets) => reader.column(column, targets, unit.as_ref()),
            Err(reason) => reader.problems.push(
                title
                    .at
                    .error(format!("cannot connect `{title}`: {reason}")),
            ),
        }
    }
    reader.finish()
}

/// Finds what the titles of columns name.
struct Titles<'a> {
    system: &'a System,
    lookup: Lookup<'a>,
    /// Each name by its lower case; `None` where two have the same.
    by_lowercase: std::cell::OnceCell<HashMap<String, Option<String>>>,
}

impl<'a> Titles<'a> {
    fn new(system: &'a System) -> Self {
        Self {
            system,
            lookup: Lookup::new(system),
            by_lowercase: std::cell::OnceCell::new(),
        }
    }

    fn time_column(&self, table: &Table, warnings: &mut Vec<String>) -> Result<usize, Diagnostic> {
        let is_input = |title: &str| {
            let name = split_unit(title).map_or(title, |(name, _)| name);
            let mut ports = self.lookup.names.matches(name);
            ports.any(|port| self.system.variable(port).causality != Causality::Independent)
        };
        let header = table.header();
        let mut candidates = table.time_columns();
        if let Some(column) = candidates.find(|&c| c == 0 || !is_input(&header[c])) {
            return Ok(column);
        }
        let first = table.title(0);
        if is_input(&first.text) || self.lookup.connector(&first.text).is_some() {
            let message = format!("the first column is `{first}`, not the time");
            return Err(first
                .at
                .error(message)
                .help("add a first column named `time`"));
        }
        if split_unit(&first.text).is_none() && table.unit_below(0).is_none() {
            let message = format!("the first column, `{first}`, is taken as the time in seconds");
            warnings.push(first.at.prefix(message));
        }
        Ok(0)
    }

    /// The exact name of the variable or connector that `title` stands for.
    fn name_and_unit(&self, title: &Text) -> Result<(String, Option<Unit>), Diagnostics> {
        // OMSimulator writes `MODEL.root.` in front of each component's name.
        let local = title.text.split_once(".root.").map(|(_, rest)| rest);
        let in_lone_fmu = local.and_then(|name| name.split_once('.'));
        let in_lone_fmu = in_lone_fmu
            .filter(|_| self.system.single)
            .map(|(_, rest)| rest);
        let bare = [Some(title.text.as_str()), local, in_lone_fmu]
            .into_iter()
            .flatten();
        let readings = bare.map(|name| (name, "")).chain(split_unit(&title.text));
        let exact = readings.clone().find_map(|(name, unit)| {
            let is_known = self.lookup.names.matches(name).next().is_some()
                || self.lookup.connector(name).is_some();
            is_known.then(|| (name.to_owned(), unit))
        });
        let found = exact.or_else(|| {
            readings
                .clone()
                .find_map(|(name, unit)| Some((self.in_any_case(name)?, unit)))
        });
        match found {
            Some((name, unit)) => Ok((name, Unit::named(unit))),
            None => self
                .lookup
                .names
                .find(title)
                .map(|_| (title.text.clone(), None)),
        }
    }

    fn in_any_case(&self, name: &str) -> Option<String> {
        let index = self.by_lowercase.get_or_init(|| {
            let variables = self.system.ports().map(|port| self.system.name(port));
            let connectors = self.system.connectors.iter().map(|c| c.name.clone());
            let mut index = HashMap::new();
            for name in variables.chain(connectors) {
                let entry = index.entry(name.to_lowercase());
                entry
                    .and_modify(|other| *other = None)
                    .or_insert(Some(name));
            }
            index
        });
        index.get(&name.to_lowercase())?.clone()
    }

    /// What a column of this exact name drives; `None` for a result, such as an output.
    fn targets(&self, name: &str) -> Option<Vec<Target>> {
        let targets = self.lookup.targets(&name.into()).ok()?;
        let is_settable = |target: &Target| {
            let variable = self.system.variable(target.port);
            variable.causality == Causality::Parameter || is_driven_while_stepping(variable)
        };
        targets.iter().all(is_settable).then_some(targets)
    }
}

/// Reads the cells of columns whose targets are known.
struct Reader<'a> {
    table: &'a Table,
    system: &'a System,
    connected: HashSet<Port>,
    driven: HashSet<Port>,
    result: InputTable,
    problems: Diagnostics,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, time_column: usize, system: &'a System) -> Result<Self, Diagnostic> {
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

    fn finish(mut self) -> Result<InputTable, Diagnostics> {
        let mut told = HashSet::new();
        self.result
            .warnings
            .retain(|warning| told.insert(warning.clone()));
        self.problems.or_value(self.result)
    }

    fn column(&mut self, column: usize, targets: Vec<Target>, unit: Option<&Unit>) {
        for target in targets {
            let read = self.column_for(column, target, unit);
            self.result
                .columns
                .extend(self.problems.keep(read).flatten());
        }
    }

    fn column_for(
        &mut self,
        column: usize,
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
        let target = target
            .taking(unit, &mut self.result.warnings)
            .map_err(|reason| {
                title
                    .at
                    .error(reason)
                    .help("correct or remove the column's unit")
            })?;
        let interpolate =
            variable.base_type().is_float() && variable.variability == Variability::Continuous;
        let values = self.values(column, &target, variable, interpolate)?;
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
        target: &Target,
        variable: &Variable,
        interpolate: bool,
    ) -> Result<Option<ColumnValues>, Diagnostic> {
        let rows = self.table.rows();
        if variable.base_type().is_text() {
            // `""` is an empty text, and nothing at all is no sample.
            let text = |row: Row| {
                let value = target.value(variable, &row.text(column).into());
                let text = value.map_err(|message| row.location(column).error(message))?;
                Ok((!row.is_blank(column)).then(|| text.bytes().unwrap_or_default().to_vec()))
            };
            let texts = rows.map(text).collect::<Result<Vec<_>, _>>()?;
            let first = texts.iter().flatten().next().cloned();
            return Ok(first.map(|mut held| {
                let hold = |text: Option<Vec<u8>>| {
                    held = text.unwrap_or_else(|| held.clone());
                    held.clone()
                };
                ColumnValues::Texts(texts.into_iter().map(hold).collect())
            }));
        }
        let is_plain = variable.base_type() == BaseType::Real && target.mappings.is_empty();
        let (mut numbers, mut has_gap) = (Vec::with_capacity(rows.len()), false);
        for row in rows {
            let number = match is_plain {
                true => row.finite(column).map(|x| target.scale(x)),
                false => row
                    .parse(column, |cell| target.value(variable, &cell.into()))
                    .map(|value| value.word().unwrap_or(GAP)),
            };
            numbers.push(number.or_else(|problem| {
                has_gap = true;
                row.text(column)
                    .trim()
                    .is_empty()
                    .then_some(GAP)
                    .ok_or(problem)
            })?);
        }
        let times =
            Some(&self.result.times[..]).filter(|t| interpolate && t.len() == numbers.len());
        let has_value = !has_gap || fill_gaps(&mut numbers, times);
        Ok(has_value.then_some(ColumnValues::Numbers(numbers)))
    }
}

/// The word of an empty cell. Other NaNs are the bits of negative 64-bit integers.
const GAP: f64 = f64::NAN;

fn is_gap(word: f64) -> bool {
    word.to_bits() == GAP.to_bits()
}

/// Replaces each gap by the value that the column has there without that row: on the line between
/// its neighbours if `times` are given, and otherwise the one before. False if all are gaps.
fn fill_gaps(values: &mut [f64], times: Option<&[f64]>) -> bool {
    let Some(mut before) = values.iter().position(|value| !is_gap(*value)) else {
        return false;
    };
    let first = values[before];
    values[..before].fill(first);
    for after in before + 1..values.len() {
        if is_gap(values[after]) {
            continue;
        }
        let (from, to) = (values[before], values[after]);
        for row in before + 1..after {
            values[row] = match times {
                Some(t) if t[after] > t[before] => {
                    from + (to - from) * ((t[row] - t[before]) / (t[after] - t[before]))
                }
                _ => from,
            };
        }
        before = after;
    }
    let last = values[before];
    values[before..].fill(last);
    true
}
