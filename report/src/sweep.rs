//! The page that overlays the cases of a sweep.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use serde::Serialize;

use crate::page::{Arrays, Packed, write_page};
use crate::run::Outcome;
use crate::series::FEWEST_POINTS;
use crate::traces::{Column, Kind, Traces, WIDE_PAGE_POINTS, points_each};

/// Past this many curves, the last variables are left off the page, which says so.
const MOST_CURVES: usize = WIDE_PAGE_POINTS / FEWEST_POINTS;

/// One run of a sweep.
#[derive(Clone, Debug)]
pub struct Case {
    pub label: String,
    /// Names and values, as the user wrote them.
    pub parameters: Vec<(String, String)>,
    pub status: Outcome,
    pub warning: Option<String>,
    /// Empty for a case that recorded nothing. See [`Traces::one_of`].
    pub traces: Traces,
    /// For each numeric column: its final value, minimum, maximum, mean and RMS.
    pub figures: Vec<[f64; 5]>,
}

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    variables: Vec<&'a Column>,
    variables_left_out: usize,
    cases: Vec<PackedCase<'a>>,
    arrays: Arrays,
}

#[derive(Serialize)]
struct PackedCase<'a> {
    label: &'a str,
    parameters: &'a [(String, String)],
    status: &'a Outcome,
    warning: &'a Option<String>,
    span: Option<(f64, f64)>,
    row_times: usize,
    figures: usize,
    /// One for each of the page's variables.
    series: Vec<Option<Packed>>,
}

/// Writes one HTML page that overlays the numeric variables of all `cases`, matched by name.
pub fn write_sweep(out: impl Write, title: &str, cases: &[Case]) -> io::Result<()> {
    let mut seen = HashSet::new();
    let mut variables: Vec<_> = cases
        .iter()
        .flat_map(|case| case.traces.tracks.iter().map(|track| &track.column))
        .filter(|column| column.kind != Kind::Text && seen.insert(&column.name))
        .collect();
    variables.truncate((MOST_CURVES / cases.len().max(1)).max(1));
    let budget = points_each(variables.len() * cases.len());

    let mut arrays = Arrays::default();
    let packed = cases.iter().map(|case| {
        let tracks: HashMap<_, _> = (case.traces.tracks.iter())
            .filter(|track| track.column.kind != Kind::Text)
            .enumerate()
            .map(|(position, track)| (&track.column.name, (track, case.figures.get(position))))
            .collect();
        let figures = variables.iter().flat_map(|column| {
            let figures = tracks.get(&column.name).and_then(|(_, figures)| *figures);
            *figures.unwrap_or(&[f64::NAN; 5])
        });
        let (figures, row_times) = (arrays.store(figures), arrays.store(case.traces.row_times()));
        let pack = |column: &&Column| Some(arrays.pack(tracks.get(&column.name)?.0, budget));
        PackedCase {
            label: &case.label,
            parameters: &case.parameters,
            status: &case.status,
            warning: &case.warning,
            span: case.traces.span,
            row_times,
            figures,
            series: variables.iter().map(pack).collect(),
        }
    });
    let data = Data {
        title,
        cases: packed.collect(),
        variables_left_out: seen.len() - variables.len(),
        variables,
        arrays,
    };
    write_page(out, title, "sweep.js", &data)
}
