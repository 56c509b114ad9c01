//! The paper's figures 8, 9 and 10, drawn from our own runs.

use std::collections::BTreeSet;

use fmi_report::{Axis, Chart, Line, write_figure};
use fmi_system::Table;

use super::cases::{Case, Measured, STEPPING, TOTAL, TRANSPORTS, label, numbers};
use fmi_sim::Failure;

fn axis(label: &str) -> Axis {
    Axis {
        label: label.into(),
        log: false,
    }
}

fn svg(title: &str, charts: &[Chart]) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    write_figure(&mut bytes, title, charts)?;
    Ok(bytes)
}

pub fn height(result: &Table) -> Result<Vec<u8>, Failure> {
    let points = numbers(result, "time")?
        .into_iter()
        .zip(numbers(result, "node1.h")?)
        .collect();
    let lines = vec![Line {
        name: "h".into(),
        points,
    }];
    let chart = Chart {
        title: "h = 1, e = 0.7, g = 9.81".into(),
        x: axis("time (s)"),
        y: axis("height (m)"),
        lines,
    };
    svg("Figure 8: one bouncing ball", &[chart])
}

pub fn by_steps(grid: &[Measured]) -> Result<Vec<u8>, Failure> {
    let charts = panels(grid, NODES, [2, 5, 7], STEPS);
    svg("Figure 9: time as the number of steps grows", &charts)
}

pub fn by_nodes(grid: &[Measured]) -> Result<Vec<u8>, Failure> {
    let charts = panels(grid, STEPS, [10, 50, 100], NODES);
    svg("Figure 10: time as the number of nodes grows", &charts)
}

/// Of the grid, with its name.
type Dimension = (&'static str, fn(&Case) -> u32);
const NODES: Dimension = ("nodes", |case| case.nodes);
const STEPS: Dimension = ("steps", |case| case.steps);

/// A panel for each of the paper's values of the fixed dimension, or for all if the grid has
/// none of those: first of total time, as in the paper, and then of stepping time alone.
fn panels(
    grid: &[Measured],
    (fixed_name, fixed): Dimension,
    papers: [u32; 3],
    (varied_name, varied): Dimension,
) -> Vec<Chart> {
    let mut values: BTreeSet<u32> = grid.iter().map(|(case, _)| fixed(case)).collect();
    if papers.iter().any(|value| values.contains(value)) {
        values.retain(|value| papers.contains(value));
    }
    let panel = |figure: usize, name: &str, value: u32| {
        let line = |transport| {
            let cases = grid
                .iter()
                .filter(|(case, _)| case.transport == transport && fixed(case) == value);
            Line {
                name: label(transport),
                points: cases
                    .map(|(case, figures)| (f64::from(varied(case)), figures[figure]))
                    .collect(),
            }
        };
        Chart {
            title: format!("{value} {fixed_name}"),
            x: axis(varied_name),
            y: axis(name),
            lines: TRANSPORTS.map(line).into(),
        }
    };
    let rows = [(TOTAL, "launch to exit (ms)"), (STEPPING, "stepping (ms)")];
    rows.iter()
        .flat_map(|&(figure, name)| values.iter().map(move |&value| panel(figure, name, value)))
        .collect()
}
