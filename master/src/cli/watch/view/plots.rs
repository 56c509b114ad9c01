//! The recorded numbers over time, one plot at a time.

use std::collections::HashSet;

use fmi_sim::grid::Grid;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::symbols::Marker;
use ratatui::text::Line;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType};

use super::style::{COLORS, color, extent, frame_with, plain, seconds};
use crate::cli::watch::feed::{Feed, TRACED};
use crate::cli::watch::keys::Panel;
use crate::control::settable;
use fmi_sim::plan::Plan;
use fmi_sim::words::rounded;

/// A recorded number of a model.
struct Trace {
    name: String,
    model: usize,
    position: usize,
}

/// Variables that have one name in their models.
pub struct Plot {
    variable: String,
    unit: Option<String>,
    traces: Vec<Trace>,
}

pub fn plots(plan: &Plan) -> Vec<Plot> {
    let mut plots = Vec::<Plot>::new();
    let settable: HashSet<_> = settable(plan).into_iter().collect();
    let numbers = plan.columns.iter().filter(|column| !column.base.is_text());
    let mut traced: Vec<_> = numbers
        .enumerate()
        .take(TRACED)
        .filter_map(|(position, column)| Some((position, column, column.port?)))
        .collect();
    traced.sort_by_key(|(.., port)| settable.contains(port));
    for (position, column, port) in traced {
        let variable = plan.system.variable(port);
        let trace = Trace {
            name: plain(&column.name),
            model: port.model,
            position,
        };
        let is_alike = |plot: &&mut Plot| {
            plot.variable == variable.name
                && plot.unit == variable.unit
                && plot.traces.len() < COLORS.len()
        };
        match plots.iter_mut().find(is_alike) {
            Some(plot) => plot.traces.push(trace),
            None => plots.push(Plot {
                variable: variable.name.clone(),
                unit: variable.unit.clone(),
                traces: vec![trace],
            }),
        }
    }
    plots
}

pub fn draw(
    frame: &mut Frame,
    area: Rect,
    plots: &[Plot],
    grid: &Grid,
    panel: &Panel,
    feed: &Feed,
) {
    let Some(number) = panel.plot.checked_rem_euclid(plots.len() as isize) else {
        return frame.render_widget(frame_with(" No number is recorded "), area);
    };
    let Plot { unit, traces, .. } = &plots[number as usize];
    let points = Vec::from_iter(traces.iter().map(|trace| feed.trace(trace.position)));
    let curves = traces.iter().zip(&points).map(|(trace, points)| {
        Dataset::default()
            .marker(Marker::Braille)
            .graph_type(GraphType::Line)
            .fg(color(trace.model))
            .data(points)
    });
    let legend = traces.iter().map(|trace| {
        let value = feed.numbers.get(trace.position);
        let value = value.map_or(String::new(), |&value| rounded(value, 3));
        format!(" {} {value:<5} ", trace.name).fg(color(trace.model))
    });
    let unit = unit.as_ref().map(|unit| format!(" in {},", plain(unit)));
    let unit = unit.unwrap_or_default();
    let footer = Line::from(format!("{unit} plot {} of {} ", number + 1, plots.len()));
    let block = frame_with(Line::from_iter(legend)).title_bottom(footer.right_aligned());
    let latest = feed.time.unwrap_or(grid.start);
    let end = latest.max(grid.start + feed.window);
    let times = [end - feed.window, end];
    let values = extent(points.iter().flatten().map(|point| point.1));
    let axis = |bounds: [f64; 2], label: &dyn Fn(f64) -> String| {
        Axis::default().bounds(bounds).labels(bounds.map(label))
    };
    let chart = Chart::new(curves.collect())
        .x_axis(axis(times, &|time| seconds(grid, time) + " s").dim())
        .y_axis(axis(values, &|value| format!("{:>6}", rounded(value, 3))).dim());
    frame.render_widget(chart.block(block), area);
}
