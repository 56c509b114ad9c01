//! What a page that is served needs of a run for one view, however many rows the run has.

use std::collections::HashSet;

use serde::Serialize;

use crate::page::{Arrays, Variable};
use crate::series::outline;
use crate::traces::{Kind, Traces, Track};

/// Points in view for all variables together, and the fewest and most for one.
const POINTS: usize = 100_000;
const POINTS_EACH: (usize, usize) = (512, 6000);
/// What lies on either side of the view gets this many times fewer, to draw until more has come.
const COARSER: usize = 8;

#[derive(Serialize)]
pub struct Excerpt {
    rows: u64,
    span: Option<(f64, f64)>,
    row_times: usize,
    /// `thinned` tells only of the points in view.
    variables: Vec<Variable>,
    arrays: Arrays,
}

impl Traces {
    /// The variables of these names from end to end, and in detail between the times of `view`.
    pub fn excerpt(&self, names: &HashSet<String>, view: Option<(f64, f64)>) -> Excerpt {
        let view = view.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let budget = (POINTS / names.len().max(1)).clamp(POINTS_EACH.0, POINTS_EACH.1);
        let mut arrays = Arrays::default();
        let tracks = self.tracks.iter();
        let tracks = tracks.filter(|track| names.contains(&track.column.name));
        let variables = Vec::from_iter(tracks.map(|track| {
            let parts = split(&track.series.points, |point| point.time, view, budget);
            let mut shown = Track::new(track.column.clone());
            for mut point in parts.iter().flat_map(|&(part, most)| outline(part, most)) {
                if track.column.kind == Kind::Text {
                    point.value = shown.number_of(&track.texts[point.value as usize]);
                }
                shown.series.points.push(point);
            }
            let mut series = arrays.store_track(shown);
            series.thinned = track.series.is_thinned() || parts[1].0.len() > budget;
            Variable {
                column: track.column.clone(),
                series,
            }
        }));
        let parts = split(&self.times, |&time| time, view, POINTS_EACH.1).into_iter();
        let times =
            parts.flat_map(|(part, most)| part.iter().step_by(part.len().div_ceil(most).max(1)));
        let mut times = Vec::from_iter(times.copied().chain(self.span.map(|(_, end)| end)));
        times.dedup();
        Excerpt {
            rows: self.rows,
            span: self.span,
            row_times: arrays.store(times.into_iter()),
            variables,
            arrays,
        }
    }
}

/// What comes before the view, what is needed to draw it, and the rest, each with its budget.
fn split<T>(
    all: &[T],
    time: fn(&T) -> f64,
    (from, to): (f64, f64),
    budget: usize,
) -> [(&[T], usize); 3] {
    let (before, rest) = all.split_at(all.partition_point(|it| time(it) < from).saturating_sub(1));
    let (within, after) = rest.split_at(
        rest.len()
            .min(rest.partition_point(|it| time(it) <= to) + 1),
    );
    let coarse = budget / COARSER;
    [(before, coarse), (within, budget), (after, coarse)]
}
