//! What single cells of a header say.

use super::number::grouping;
use crate::units::Unit;

pub(super) fn unit_in_cell(cell: &str) -> Option<Unit> {
    let within = |open, close| cell.strip_prefix(open)?.strip_suffix(close);
    Unit::named(within('[', ']').or(within('(', ')')).unwrap_or(cell))
}

pub(super) fn is_unit_of_time(cell: &str) -> bool {
    unit_in_cell(cell.trim()).is_some_and(|unit| unit.per_second().is_ok())
}

/// A row of units has a unit where a time would be. `next` is the first cell of the row below.
pub(super) fn is_row_of_units(header: &[String], row: &[String], next: Option<&str>) -> bool {
    let is_dash = |cell| unit_in_cell(cell).is_some_and(|unit| unit.name == "-");
    let time_column = header.iter().position(|title| is_time(title));
    let time_column = time_column.or(next.filter(|cell| is_number(cell)).map(|_| 0));
    time_column
        .and_then(|column| row.get(column))
        .is_some_and(|cell| {
            is_unit_of_time(cell) || is_dash(cell) && !row.iter().any(|it| is_number(it))
        })
}

pub(super) fn is_number(cell: &str) -> bool {
    cell.bytes().any(|byte| byte.is_ascii_digit())
        && (cell.trim().replacen(',', ".", 1).parse::<f64>().is_ok() || grouping(cell).is_some())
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
