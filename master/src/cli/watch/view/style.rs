//! Colours, frames and numbers, as every part of the view shows them.

use fmi_sim::grid::Grid;
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::Block;

pub const COLORS: [Color; 6] = [
    Color::Cyan,
    Color::Yellow,
    Color::Magenta,
    Color::Green,
    Color::Red,
    Color::Blue,
];

pub fn color(model: usize) -> Color {
    COLORS[model % COLORS.len()]
}

pub fn frame_with<'a>(title: impl Into<Line<'a>>) -> Block<'a> {
    Block::bordered()
        .border_style(Style::new().dark_gray())
        .title_style(Style::reset())
        .title(title)
}

/// Text from an FMU must not steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The range of the values, widened if it is empty.
pub fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let finite = values.filter(|value| value.is_finite());
    let [low, high] = finite
        .map(|value| [value; 2])
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .unwrap_or_default();
    let margin = if low < high {
        0.0
    } else {
        low.abs().max(1.0) / 2.0
    };
    [low - margin, high + margin]
}

/// With as many decimals as the step needs, so that the digits stand still.
pub fn seconds(grid: &Grid, time: f64) -> String {
    let decimals = (-grid.step.log10().floor()).clamp(0.0, 9.0) as usize;
    format!("{time:.decimals$}")
}
