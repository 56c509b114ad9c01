//! Signals for a system's inputs, from a CSV file.

mod reader;
mod titles;

use std::path::Path;

use crate::csv::Table;
use crate::diagnostic::Diagnostics;
use crate::draft::DraftTable;
use crate::signals::InputTable;
use crate::system::System;
use reader::Reader;
use titles::Titles;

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
        let unit = draft.table.unit(column);
        match system.connectors[junction].targets.clone() {
            Ok(targets) => reader.column(column, vec![targets], unit.as_ref()),
            Err(reason) => reader.problems.push(
                title
                    .at
                    .error(format!("cannot connect `{title}`: {reason}")),
            ),
        }
    }
    reader.finish()
}
