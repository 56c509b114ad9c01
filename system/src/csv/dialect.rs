//! Finds a table's delimiter, and its header below any title lines.

use std::sync::Arc;

use super::scan::{Scanner, filled_width, join_units};
use super::titles::{is_number, is_time, is_unit_of_time};
use crate::Diagnostic;
use crate::diagnostic::Source;

const SAMPLED_ROWS: usize = 200;
/// The comma comes late, because it also occurs within the numbers of the other dialects, and
/// then a blank, which stands for any run of blanks and tabs.
const DELIMITERS: [u8; 5] = *b"\t;|, ";

pub(super) struct Dialect {
    pub delimiter: u8,
    pub header_start: usize,
}

/// What the search for the header needs to know of a row.
struct Outline<'a> {
    start: usize,
    first_cell: &'a str,
    width: usize,
    filled_width: usize,
    has_number: bool,
}

pub(super) fn detect(source: &Arc<Source>) -> Result<Dialect, Diagnostic> {
    let text = source.text.as_str();
    let (delimiter, start) =
        declared_delimiter(text).unwrap_or_else(|| (likely_delimiter(source), 0));
    let rows = sample(source, start, delimiter);
    let Some(header) = header(&rows) else {
        // The sample passes over bad quotes, which are the better explanation.
        Scanner::new(source, start, delimiter).next_row(&mut Vec::new())?;
        return Err(Diagnostic::new(format!("{} is empty", source.name)));
    };
    let header_start = match is_number(header.first_cell) {
        false => header.start,
        true => commented_header(&text[..header.start]).ok_or_else(|| {
            let problem = source
                .at(header.start..header.start)
                .error("this table has no header");
            problem.help("add a first row that names the columns")
        })?,
    };
    Ok(Dialect {
        delimiter,
        header_start,
    })
}

fn likely_delimiter(source: &Arc<Source>) -> u8 {
    let samples = DELIMITERS.map(|delimiter| (delimiter, sample(source, 0, delimiter)));
    let has_names = |rows: &[Outline]| {
        header(rows).is_some_and(|header| {
            !is_number(header.first_cell)
                || commented_header(&source.text[..header.start]).is_some()
        })
    };
    let fitting = || {
        let fitting = samples.iter().filter(|(_, rows)| splits_well(rows));
        // Any line of words splits at blanks, so there the header must be as wide as the rows.
        fitting.filter(|(delimiter, rows)| *delimiter != b' ' || is_even(rows))
    };
    let has_time = |rows| header(rows).is_some_and(|header| is_time(header.first_cell));
    let best = (fitting().find(|(_, rows)| has_time(rows)))
        .or_else(|| fitting().find(|(_, rows)| has_names(rows)));
    // One column of numbers under one name: a comma in them is a decimal one.
    let whole_lines = &samples[1].1;
    let is_one_column = whole_lines
        .first()
        .is_some_and(|row| !row.first_cell.contains(','))
        && whole_lines[1..]
            .iter()
            .all(|row| row.width == 1 && is_number(row.first_cell))
        && whole_lines.iter().any(|row| row.first_cell.contains(','));
    match best.or(fitting().next().filter(|_| !is_one_column)) {
        Some((delimiter, _)) => *delimiter,
        None if is_one_column => b';',
        None => b',',
    }
}

/// Whether the rows below the header are as wide as it, and have numbers.
fn is_even(rows: &[Outline]) -> bool {
    header(rows).is_some_and(|header| {
        let mut below = rows.iter().filter(|row| row.start > header.start);
        let has_padding = |row: &Outline| row.first_cell.ends_with([',', ';']);
        below.clone().any(|row| row.has_number)
            && below.all(|row| row.width == header.width && !has_padding(row))
    })
}

/// Where the names begin if the last line of `above` is a header as NumPy writes it: `# time,u`.
fn commented_header(above: &str) -> Option<usize> {
    let above = above.trim_end();
    let names = above.rsplit(['\n', '\r']).next()?.strip_prefix("# ")?;
    let is_header = is_time(names.split(DELIMITERS.map(char::from)).next()?);
    is_header.then_some(above.len() - names.len())
}

/// The delimiter that a first line such as `sep=;` gives, and where that line ends.
fn declared_delimiter(text: &str) -> Option<(u8, usize)> {
    let line = text.split(['\n', '\r']).next()?;
    let (key, value) = line.trim_start_matches('"').split_once('=')?;
    let delimiter = value
        .bytes()
        .next()
        .filter(|&it| it.is_ascii() && it != b'"')?;
    key.eq_ignore_ascii_case("sep")
        .then_some((delimiter, line.len()))
}

fn sample(source: &Arc<Source>, start: usize, delimiter: u8) -> Vec<Outline<'_>> {
    let text = source.text.as_str();
    let mut scanner = Scanner::new(source, start, delimiter);
    let mut cells = Vec::new();
    let mut rows = Vec::new();
    for _ in 0..SAMPLED_ROWS {
        match scanner.next_row(&mut cells) {
            Ok(true) => {
                if delimiter == b' ' {
                    join_units(&mut cells, text);
                }
                rows.push(Outline {
                    start: cells[0].range().start,
                    first_cell: cells[0].content(text),
                    width: cells.len(),
                    filled_width: filled_width(&cells),
                    has_number: cells.iter().any(|cell| is_number(cell.content(text))),
                })
            }
            Ok(false) => break,
            Err(_) => {}
        }
    }
    rows
}

/// Whether the delimiter splits the header, and most of the rows below it.
fn splits_well(rows: &[Outline]) -> bool {
    header(rows).is_some_and(|header| {
        let below = || rows.iter().filter(|row| row.start > header.start);
        let is_padding = header.first_cell.ends_with([',', ';']);
        let splits_a_quote = header.first_cell.contains('"');
        header.filled_width > 1
            && !splits_a_quote
            && !is_padding
            && 2 * below().filter(|row| row.width > 1).count() >= below().count()
    })
}

fn header<'r, 't>(rows: &'r [Outline<'t>]) -> Option<&'r Outline<'t>> {
    let above_data = rows.iter().take_while(|row| !is_number(row.first_cell));
    if let Some(row) = above_data.filter(|row| is_time(row.first_cell)).last() {
        return Some(row);
    }
    // Otherwise a title is narrower than the data, or stands above another row of names.
    let mut widths: Vec<usize> = rows.iter().map(|row| row.filled_width).collect();
    widths.drain(..rows.len() / 2);
    widths.sort_unstable();
    let usual_width = *widths.get(widths.len() / 2)?;
    let mut wide = rows.iter().filter(|row| row.filled_width >= usual_width);
    let names = wide.clone().take_while(|row| !row.has_number).enumerate();
    let names = names.filter(|(index, row)| *index == 0 || !is_unit_of_time(row.first_cell));
    let names = names.last().map(|(_, row)| row);
    match names {
        Some(row) if wide.clone().any(|row| row.has_number) => Some(row),
        _ => wide.next(),
    }
}
