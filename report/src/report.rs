//! The page of one run.

use std::io::{self, Write};

use fmi_system::HeightMap;
use serde::Serialize;

use crate::page::{Arrays, Packed, Variable, write_page};
use crate::run::{Pace, Run};
use crate::series::Point;
use crate::traces::{Column, Traces, Track, points_each};

/// Points for the lag and step size of all nodes together.
const PACE_POINTS: usize = 12_000;
/// Grid lines each way that the replay can turn smoothly.
const HEIGHT_MAP_LINES: usize = 65;

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    run: &'a Run,
    rows: u64,
    row_times: usize,
    warnings: &'a [String],
    span: Option<(f64, f64)>,
    variables: Vec<Variable>,
    /// For each variable of the comparison.
    compared: Vec<Option<Vec<Curve>>>,
    paces: Vec<PackedPace<'a>>,
    coupling: Vec<(&'a str, Packed)>,
    height_map: Option<HeightMap>,
    arrays: Arrays,
}

#[derive(Serialize)]
struct Curve {
    #[serde(flatten)]
    variable: Variable,
    end: Option<f64>,
}

#[derive(Serialize)]
struct PackedPace<'a> {
    node: &'a str,
    step_size: Packed,
    lag: Packed,
}

/// Writes a run as one HTML page that needs no network.
pub fn write_report(out: impl Write, run: &Run, traces: &Traces) -> io::Result<()> {
    let mut arrays = Arrays::default();
    let variables = traces.tracks.iter().map(|track| Variable {
        column: track.column.clone(),
        series: arrays.pack(track, traces.budget),
    });
    let variables = variables.collect();
    let data = Data {
        title: run.title.as_deref().unwrap_or("Simulation result"),
        run,
        rows: traces.rows,
        row_times: arrays.store(traces.row_times()),
        warnings: &traces.warnings,
        span: traces.span,
        variables,
        compared: pack_comparison(run, &mut arrays),
        paces: pack_paces(run, &mut arrays),
        coupling: pack_coupling(run, &mut arrays),
        height_map: run.height_map.as_ref().and_then(coarsen),
        arrays,
    };
    write_page(out, data.title, "report.js", &data)
}

fn pack_comparison(run: &Run, arrays: &mut Arrays) -> Vec<Option<Vec<Curve>>> {
    let variables = run.comparison.iter().flat_map(|it| &it.variables);
    let budget = points_each(4 * variables.clone().filter(|it| it.curves.is_some()).count());
    let mut pack = |traces: &Traces| {
        Vec::from_iter(traces.tracks.iter().map(|track| Curve {
            variable: Variable {
                column: track.column.clone(),
                series: arrays.pack(track, budget),
            },
            end: traces.span.map(|(_, end)| end),
        }))
    };
    let packed = variables.map(|it| Some(it.curves.as_ref()?.iter().flat_map(&mut pack).collect()));
    packed.collect()
}

fn pack_coupling<'a>(run: &'a Run, arrays: &mut Arrays) -> Vec<(&'a str, Packed)> {
    let plots = run.coupling.iter().flat_map(|coupling| &coupling.plots);
    let packed = plots.map(|(title, points)| {
        let mut track = Track::new(Column::default());
        let points = points.iter().map(|&[time, value]| Point { time, value });
        track.series.points.extend(points);
        (title.as_str(), arrays.pack(&track, PACE_POINTS / 6))
    });
    packed.collect()
}

fn pack_paces<'a>(run: &'a Run, arrays: &mut Arrays) -> Vec<PackedPace<'a>> {
    let budget = PACE_POINTS.div_ceil(2 * run.nodes.len().max(1));
    let mut pack = |paces: &[Pace], value: fn(&Pace) -> f64| {
        let mut track = Track::new(Column::default());
        let point = |pace: &Pace| Point {
            time: pace.time,
            value: value(pace),
        };
        let points = &mut track.series.points;
        points.extend(paces.iter().filter(|pace| pace.time.is_finite()).map(point));
        points.sort_by(|a, b| a.time.total_cmp(&b.time));
        arrays.pack(&track, budget)
    };
    let packed = run.nodes.iter().filter_map(|node| {
        let paces = &node.real_time.as_ref()?.pace;
        (!paces.is_empty()).then(|| PackedPace {
            node: &node.name,
            step_size: pack(paces, |pace| pace.step_size),
            lag: pack(paces, |pace| pace.lag),
        })
    });
    packed.collect()
}

/// The map on a grid small enough to draw, or `None` if it has no area.
pub fn coarsen(map: &HeightMap) -> Option<HeightMap> {
    let columns = map.heights.iter().map(Vec::len).min()?;
    if columns < 2 || map.heights.len() < 2 {
        return None;
    }
    let spread = |count: usize| {
        let kept = count.min(HEIGHT_MAP_LINES);
        (0..kept).map(move |line| (line * (count - 1) + (kept - 1) / 2) / (kept - 1))
    };
    let row = |y: usize| spread(columns).map(|x| map.heights[y][x]).collect();
    Some(HeightMap {
        heights: spread(map.heights.len()).map(row).collect(),
        ..*map
    })
}
