//! The page of one run.

use std::io::{self, Write};

use fmi_system::HeightMap;
use serde::Serialize;

use crate::page::{Arrays, Packed, Variable, write_page};
use crate::run::{Pace, Run};
use crate::series::Point;
use crate::traces::{Column, Traces, Track};

const SCRIPT: &str = concat!(
    include_str!("../assets/results.js"),
    include_str!("../assets/scene.js"),
    include_str!("../assets/replay.js"),
    include_str!("../assets/layout.js"),
    include_str!("../assets/graph.js"),
    include_str!("../assets/timing.js"),
    include_str!("../assets/report.js"),
);
/// Points for the lag and step size of all nodes together.
const PACE_POINTS: usize = 12_000;
/// Grid lines each way that the replay can turn smoothly.
const HEIGHT_MAP_LINES: usize = 65;

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    run: &'a Run,
    rows: u64,
    warnings: &'a [String],
    span: Option<(f64, f64)>,
    variables: Vec<Variable>,
    paces: Vec<PackedPace<'a>>,
    height_map: Option<HeightMap>,
    arrays: Arrays,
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
    let data = Data {
        title: run.title.as_deref().unwrap_or("Simulation result"),
        run,
        rows: traces.rows,
        warnings: &traces.warnings,
        span: traces.span,
        variables: variables.collect(),
        paces: pack_paces(run, &mut arrays),
        height_map: run.height_map.as_ref().and_then(coarsen),
        arrays,
    };
    write_page(out, data.title, SCRIPT, &data)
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
fn coarsen(map: &HeightMap) -> Option<HeightMap> {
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
