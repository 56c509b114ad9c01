//! Static line charts in SVG, for documents.

use std::io::{self, Write};

use crate::page::escape;

const COLORS: [&str; 8] = [
    "#2563eb", "#ea580c", "#059669", "#c026d3", "#a16207", "#0891b2", "#dc2626", "#64748b",
];
const PANEL_WIDTH: f64 = 480.0;
/// The plotting area within a panel.
const LEFT: f64 = 72.0;
const RIGHT: f64 = PANEL_WIDTH - 24.0;
const TOP: f64 = 36.0;
const BOTTOM: f64 = 270.0;
const LEGEND_TOP: f64 = BOTTOM + 60.0;
const LEGEND_ROW: f64 = 18.0;
const CHARACTER_WIDTH: f64 = 7.0;
const HEADING_HEIGHT: f64 = 40.0;
/// A line with more points is a curve, not a set of measurements, and gets no markers.
const MOST_MARKERS: usize = 40;

/// One panel of a figure.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub lines: Vec<Line>,
}

/// An axis. A linear y axis includes zero.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub log: bool,
}

/// A named series of `(x, y)`. It has a gap at any point that its axes cannot show.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// Draws `charts` as one SVG figure. Lines of one name have one colour in all panels.
pub fn write_figure(mut out: impl Write, title: &str, charts: &[Chart]) -> io::Result<()> {
    let across = match charts.len() {
        4 => 2,
        count => count.clamp(1, 3),
    };
    let legend_rows = |chart| legend_places(chart).last().map_or(0.0, |place| place.1);
    let panel_height = LEGEND_TOP + 20.0 + charts.iter().map(legend_rows).fold(0.0, f64::max);
    let width = across as f64 * PANEL_WIDTH;
    let height = HEADING_HEIGHT + charts.len().div_ceil(across) as f64 * panel_height;
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#1e293b">
<rect width="{width}" height="{height}" fill="#fff"/>
<text x="16" y="27" font-size="16" font-weight="bold">{}</text>"##,
        escape(title)
    )?;
    let mut names = Vec::new();
    for (index, chart) in charts.iter().enumerate() {
        let x = (index % across) as f64 * PANEL_WIDTH;
        let y = HEADING_HEIGHT + (index / across) as f64 * panel_height;
        writeln!(out, r#"<g transform="translate({x} {y})">"#)?;
        write_panel(&mut out, chart, &mut names)?;
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</svg>")?;
    out.flush()
}

fn write_panel<'a>(
    out: &mut impl Write,
    chart: &'a Chart,
    names: &mut Vec<&'a str>,
) -> io::Result<()> {
    let points = || chart.lines.iter().flat_map(|line| &line.points);
    let x = Scale::new(points().map(|point| point.0), chart.x.log, (LEFT, RIGHT));
    let heights = points().map(|point| point.1).chain([0.0]);
    let y = Scale::new(heights, chart.y.log, (BOTTOM, TOP));
    write_axes(out, chart, &x, &y)?;

    for (line, (legend_x, legend_y)) in chart.lines.iter().zip(legend_places(chart)) {
        let index = names.iter().position(|name| *name == line.name);
        let index = index.unwrap_or_else(|| {
            names.push(&line.name);
            names.len() - 1
        });
        let color = COLORS[index % COLORS.len()];
        let dashes = if index < COLORS.len() { "none" } else { "6 3" };
        let mut path = format!("M{legend_x} {}h18", LEGEND_TOP + legend_y - 4.0);
        let mut pen = 'M';
        for point in &line.points {
            let (x, y) = (x.place(point.0), y.place(point.1));
            if !(x.is_finite() && y.is_finite()) {
                pen = 'M';
                continue;
            }
            path += &format!("{pen}{x:.1} {y:.1}");
            pen = 'L';
            if line.points.len() <= MOST_MARKERS {
                writeln!(
                    out,
                    r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{color}"/>"#
                )?;
            }
        }
        writeln!(
            out,
            r#"<path d="{path}" fill="none" stroke="{color}" stroke-width="1.8" stroke-dasharray="{dashes}" stroke-linejoin="round"/>
<text x="{}" y="{}">{}</text>"#,
            legend_x + 23.0,
            LEGEND_TOP + legend_y,
            escape(&line.name)
        )?;
    }
    Ok(())
}

fn write_axes(out: &mut impl Write, chart: &Chart, x: &Scale, y: &Scale) -> io::Result<()> {
    for &tick in &x.ticks {
        let (at, below, label) = (x.place(tick), BOTTOM + 17.0, tick_label(tick));
        writeln!(
            out,
            r##"<path d="M{at:.1} {TOP}V{BOTTOM}" stroke="#e2e8f0"/><text x="{at:.1}" y="{below}" text-anchor="middle">{label}</text>"##
        )?;
    }
    for &tick in &y.ticks {
        let (at, beside, label) = (y.place(tick), LEFT - 7.0, tick_label(tick));
        writeln!(
            out,
            r##"<path d="M{LEFT} {at:.1}H{RIGHT}" stroke="#e2e8f0"/><text x="{beside}" y="{at:.1}" dy="4" text-anchor="end">{label}</text>"##
        )?;
    }
    writeln!(
        out,
        r##"<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="#64748b"/>
<text x="{LEFT}" y="22" font-size="13" font-weight="bold">{}</text>
<text x="{}" y="{}" text-anchor="middle">{}</text>
<text transform="translate(18 {}) rotate(-90)" text-anchor="middle">{}</text>"##,
        escape(&chart.title),
        LEFT.midpoint(RIGHT),
        BOTTOM + 37.0,
        escape(&chart.x.label),
        TOP.midpoint(BOTTOM),
        escape(&chart.y.label),
    )
}

/// Where each line's legend entry starts, flowing like words.
fn legend_places(chart: &Chart) -> impl Iterator<Item = (f64, f64)> {
    chart.lines.iter().scan((LEFT, 0.0), |(x, y), line| {
        let width = 36.0 + CHARACTER_WIDTH * line.name.chars().count() as f64;
        if *x > LEFT && *x + width > PANEL_WIDTH {
            (*x, *y) = (LEFT, *y + LEGEND_ROW);
        }
        *x += width;
        Some((*x - width, *y))
    })
}

/// Maps values to pixels, from a round number below them all to one above.
struct Scale {
    log: bool,
    ticks: Vec<f64>,
    /// In decades, on a log axis.
    range: (f64, f64),
    pixels: (f64, f64),
}

impl Scale {
    fn new(values: impl Iterator<Item = f64>, log: bool, pixels: (f64, f64)) -> Self {
        let (low, high) = values
            .map(|value| if log { value.log10() } else { value })
            .filter(|value| value.is_finite())
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let high = if high > low { high } else { low + 1.0 };
        let rough = high / 7.0 - low / 7.0;
        let decade = 10_f64.powf(rough.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * decade);
        let step = steps.find(|&step| step >= rough).unwrap_or(10.0 * decade);
        let step = if log { step.max(1.0) } else { step };
        let (first, last) = ((low / step).floor(), (high / step).ceil());
        let ticks = (0..=(last - first).min(10.0) as u32)
            .map(|index| (first + f64::from(index)) * step)
            .map(|tick| if log { 10_f64.powf(tick) } else { tick });
        Self {
            log,
            ticks: ticks.collect(),
            range: (first * step, last * step),
            pixels,
        }
    }

    fn place(&self, value: f64) -> f64 {
        let value = if self.log { value.log10() } else { value };
        let share = (value - self.range.0) / (self.range.1 - self.range.0);
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }
}

fn tick_label(tick: f64) -> String {
    // Rounding drops the noise in a product such as 3 × 0.1.
    let tick: f64 = format!("{tick:.12e}").parse().unwrap_or(tick);
    if tick == 0.0 || (1e-4..1e6).contains(&tick.abs()) {
        tick.to_string()
    } else {
        format!("{tick:e}")
    }
}
