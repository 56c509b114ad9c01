//! Draws one frame.

use std::collections::HashSet;

use fmi_node::grid::Grid;
use fmi_sys::{BaseType, Value};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Block, Chart, Dataset, GraphType, Paragraph, Row, Table};

use super::feed::{Feed, Messages, TRACED, places};
use super::keys::{Panel, Setting};
use crate::control::Snapshot;
use crate::plan::Plan;
use crate::report::bodies;
use crate::summary::{rounded, shape};

const COLORS: [Color; 6] = [
    Color::Cyan,
    Color::Yellow,
    Color::Magenta,
    Color::Green,
    Color::Red,
    Color::Blue,
];
const MOST_NAMED_BODIES: usize = 8;

/// A recorded number of a model.
struct Trace {
    name: String,
    model: usize,
    place: usize,
}

/// Variables that have one name in their models.
struct Plot {
    variable: String,
    unit: Option<String>,
    traces: Vec<Trace>,
}

struct Body {
    name: String,
    model: usize,
    /// The places of the numbers that move it across the screen, and up it.
    axes: [Option<usize>; 2],
}

/// What the frames show of the plan.
pub struct View {
    shape: String,
    grid: Grid,
    nodes: Vec<String>,
    plots: Vec<Plot>,
    bodies: Vec<Body>,
    /// Where the height map lies.
    ground: Option<[[f64; 2]; 2]>,
}

fn color(model: usize) -> Color {
    COLORS[model % COLORS.len()]
}

fn frame_with<'a>(title: impl Into<Line<'a>>) -> Block<'a> {
    Block::bordered()
        .border_style(Style::new().dark_gray())
        .title_style(Style::reset())
        .title(title)
}

/// Text from an FMU must not steer the terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The range of the values, widened if it is empty.
fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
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

fn plots(plan: &Plan) -> Vec<Plot> {
    let (mut plots, settable) = (
        Vec::<Plot>::new(),
        HashSet::<_>::from_iter(super::settable(plan)),
    );
    let numbers = plan
        .columns
        .iter()
        .filter(|column| column.base != BaseType::String);
    let mut traced: Vec<_> = numbers
        .enumerate()
        .take(TRACED)
        .filter_map(|(place, column)| Some((place, column, column.port?)))
        .collect();
    traced.sort_by_key(|(.., port)| settable.contains(port));
    for (place, column, port) in traced {
        let variable = plan.system.variable(port);
        let trace = Trace {
            name: plain(&column.name),
            model: port.model,
            place,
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

impl View {
    pub fn new(plan: &Plan) -> View {
        let places = places(plan);
        let bodies = bodies(&plan.system).filter_map(|(model, axes)| {
            let [x, y, z] = axes.map(|axis| places.get(&axis?).copied());
            let name = plain(&plan.system.models[model].name);
            x.or(y).or(z).map(|_| Body {
                name,
                model,
                axes: [x, y.or(z)],
            })
        });
        View {
            shape: shape(plan),
            grid: plan.timing.grid,
            nodes: plan.nodes.iter().map(|node| plain(&node.name)).collect(),
            plots: plots(plan),
            bodies: bodies.collect(),
            ground: plan.system.height_map.as_ref().map(|map| [map.x, map.y]),
        }
    }

    pub fn draw(&self, frame: &mut Frame, panel: &Panel, feed: &Feed, messages: &Messages) {
        let height = frame.area().height;
        let listed = (self.nodes.len() + 1)
            .max(panel.settings.len())
            .min(usize::from(height / 4).max(2)) as u16;
        let heights = [
            Length(1),
            Length(listed + 2),
            Fill(1),
            Length(2 + height / 10),
            Length(1),
            Length(1),
        ];
        let [head, lists, pictures, log, prompt, keys] =
            Layout::vertical(heights).areas(frame.area());
        let [nodes, settings] = Layout::horizontal([Fill(1); 2]).areas(lists);
        let [scene, plot] =
            Layout::horizontal([Fill((!self.bodies.is_empty()).into()), Fill(1)]).areas(pictures);
        frame.render_widget(self.head(panel), head);
        self.draw_nodes(frame, nodes, panel);
        draw_settings(frame, settings, panel);
        self.draw_scene(frame, scene, panel, feed);
        self.draw_plot(frame, plot, panel, feed);
        let recent = messages
            .lines
            .iter()
            .rev()
            .take(log.height.saturating_sub(2).into())
            .rev();
        let recent: Vec<Line> = recent.map(|line| plain(line).into()).collect();
        frame.render_widget(Paragraph::new(recent).block(frame_with(" Messages ")), log);
        frame.render_widget(prompt_line(panel), prompt);
        frame.render_widget(key_line(panel), keys);
    }

    fn head(&self, panel: &Panel) -> Line<'_> {
        let state = match &panel.status {
            None => " STARTING ".black().on_gray(),
            Some(status) if status.is_paused => " PAUSED ".black().on_yellow(),
            Some(_) => " RUNNING ".black().on_green(),
        };
        let time = self.seconds(
            panel
                .status
                .as_ref()
                .map_or(self.grid.start, Snapshot::time),
        );
        Line::from(vec![
            state,
            format!("  t = {time} s of {} s  ", self.grid.stop).bold(),
            self.shape.as_str().dim(),
        ])
    }

    /// With as many decimals as the step needs, so that the digits stand still.
    fn seconds(&self, time: f64) -> String {
        let decimals = (-self.grid.step.log10().floor()).clamp(0.0, 9.0) as usize;
        format!("{time:.decimals$}")
    }

    fn draw_nodes(&self, frame: &mut Frame, area: Rect, panel: &Panel) {
        let mut nodes: Vec<_> = self
            .nodes
            .iter()
            .zip(panel.status.iter().flat_map(|status| &status.nodes))
            .collect();
        let room = usize::from(area.height.saturating_sub(3));
        let mut title = " Nodes ".to_string();
        if nodes.len() > room {
            title = format!(" Nodes: the {room} latest of {} ", nodes.len());
            nodes.sort_by(|(_, a), (_, b)| b.lag.total_cmp(&a.lag));
        }
        let row = |name: &str, figures: [String; 3]| {
            Row::new(
                [Line::from(name.to_owned())]
                    .into_iter()
                    .chain(figures.map(|text| Line::from(text).right_aligned())),
            )
        };
        let rows = nodes.into_iter().take(room).map(|(name, node)| {
            row(
                name,
                [
                    self.seconds(node.time),
                    rounded(node.step_size, 3),
                    format!("{:.4}", node.lag),
                ],
            )
        });
        let header = row("", ["time/s", "step/s", "lag/s"].map(String::from)).dim();
        let table = Table::new(rows, [Fill(1), Length(9), Length(8), Length(8)]).header(header);
        frame.render_widget(table.block(frame_with(title)), area);
    }

    /// From above, or from the side if the bodies have no y. Those with no x stand side by side.
    fn draw_scene(&self, frame: &mut Frame, area: Rect, panel: &Panel, feed: &Feed) {
        let bounds = [0, 1].map(|axis| {
            let seen = self
                .bodies
                .iter()
                .filter_map(|body| feed.extents.get(body.axes[axis]?));
            extent(
                seen.chain(self.ground.iter().map(|ground| &ground[axis]))
                    .flatten()
                    .copied()
                    .chain([0.0]),
            )
        });
        let block = frame_with(" Positions ");
        let inner = block.inner(area);
        frame.render_widget(block, area);
        if inner.is_empty() {
            return;
        }
        let picked = panel
            .settings
            .get(panel.picked)
            .map(|setting| setting.port.model);
        for (lane, body) in self.bodies.iter().enumerate() {
            let share = |axis: usize, otherwise: f64| match (body.axes[axis], bounds[axis]) {
                (Some(place), [low, high]) => feed
                    .numbers
                    .get(place)
                    .map(|at| (at - low) / (high - low))
                    .filter(|share| share.is_finite()),
                (None, _) => Some(otherwise),
            };
            let Some((across, up)) =
                share(0, (lane as f64 + 0.5) / self.bodies.len() as f64).zip(share(1, 0.5))
            else {
                continue;
            };
            let cell = |share: f64, cells: u16| {
                (share.clamp(0.0, 1.0) * f64::from(cells - 1)).round() as u16
            };
            let (x, y) = (
                inner.x + cell(across, inner.width),
                inner.y + cell(1.0 - up, inner.height),
            );
            let style = Style::new().fg(color(body.model));
            let name = Span::styled(
                &body.name,
                if picked == Some(body.model) {
                    style.reversed()
                } else {
                    style
                },
            );
            let width = u16::try_from(name.width())
                .unwrap_or(u16::MAX)
                .min(inner.width);
            let has_room = body.axes[0].is_some()
                || usize::from(width) * self.bodies.len() < inner.width.into();
            if has_room && self.bodies.len() <= MOST_NAMED_BODIES && inner.height > 1 {
                let left = x
                    .saturating_sub(width / 2)
                    .clamp(inner.x, inner.right() - width);
                frame.render_widget(
                    name,
                    Rect::new(
                        left,
                        if y + 1 < inner.bottom() { y + 1 } else { y - 1 },
                        width,
                        1,
                    ),
                );
            }
            frame.render_widget(Span::styled("●", style), Rect::new(x, y, 1, 1));
        }
    }

    fn draw_plot(&self, frame: &mut Frame, area: Rect, panel: &Panel, feed: &Feed) {
        let Some(number) = panel.plot.checked_rem_euclid(self.plots.len() as isize) else {
            return frame.render_widget(frame_with(" No number is recorded "), area);
        };
        let Plot { unit, traces, .. } = &self.plots[number as usize];
        let points: Vec<_> = traces.iter().map(|trace| feed.trace(trace.place)).collect();
        let curves = traces.iter().zip(&points).map(|(trace, points)| {
            Dataset::default()
                .marker(Marker::Braille)
                .graph_type(GraphType::Line)
                .fg(color(trace.model))
                .data(points)
        });
        let legend = traces.iter().map(|trace| {
            let value = feed
                .numbers
                .get(trace.place)
                .map_or(String::new(), |&value| rounded(value, 3));
            format!(" {} {value:<5} ", trace.name).fg(color(trace.model))
        });
        let unit = unit
            .as_ref()
            .map_or(String::new(), |unit| format!(" in {},", plain(unit)));
        let block = frame_with(Line::from_iter(legend)).title_bottom(
            Line::from(format!(
                "{unit} plot {} of {} ",
                number + 1,
                self.plots.len()
            ))
            .right_aligned(),
        );
        let end = feed
            .time
            .unwrap_or(self.grid.start)
            .max(self.grid.start + feed.window);
        let (times, values) = (
            [end - feed.window, end],
            extent(points.iter().flatten().map(|point| point.1)),
        );
        let chart = Chart::new(curves.collect())
            .x_axis(
                Axis::default()
                    .bounds(times)
                    .labels(times.map(|time| self.seconds(time) + " s"))
                    .dim(),
            )
            .y_axis(
                Axis::default()
                    .bounds(values)
                    .labels(values.map(|value| format!("{:>6}", rounded(value, 3))))
                    .dim(),
            );
        frame.render_widget(chart.block(block), area);
    }
}

fn value_text(
    Setting {
        value, variable, ..
    }: &Setting,
) -> String {
    let mut items = variable.kind.items().iter();
    let item = items.find(|item| Some(Value::Integer(item.value)) == *value);
    let text = match (item, value) {
        (Some(item), _) => item.name.clone(),
        (_, Some(Value::Real(real))) => rounded(*real, 6),
        (_, Some(Value::Boolean(boolean))) => boolean.to_string(),
        (_, value) => value.as_ref().map_or(String::new(), Value::to_string),
    };
    plain(&format!(
        "{text} {}",
        variable.unit.as_deref().unwrap_or("")
    ))
}

fn draw_settings(frame: &mut Frame, area: Rect, panel: &Panel) {
    let (room, all) = (
        usize::from(area.height.saturating_sub(2)),
        panel.settings.len(),
    );
    let first = panel
        .picked
        .saturating_sub(room / 2)
        .min(all.saturating_sub(room));
    let rows = panel
        .settings
        .iter()
        .enumerate()
        .skip(first)
        .take(room)
        .map(|(index, setting)| {
            let is_picked = index == panel.picked;
            let name = format!(
                "{} {}",
                if is_picked { "▶" } else { " " },
                plain(&setting.name)
            );
            let row = Row::new([name, value_text(setting)]).fg(color(setting.port.model));
            if is_picked { row.reversed() } else { row }
        });
    let title = match all {
        0 => " Nothing can be set ".into(),
        all if all > room => format!(" Inputs: {} of {all} ", panel.picked + 1),
        _ => " Inputs ".to_string(),
    };
    frame.render_widget(
        Table::new(rows, [Fill(2), Fill(1)]).block(frame_with(title)),
        area,
    );
}

fn prompt_line(panel: &Panel) -> Line<'_> {
    let Some(Setting { name, variable, .. }) = panel.settings.get(panel.picked) else {
        return Line::default();
    };
    match (&panel.typed, &panel.complaint, &variable.description) {
        (Some(typed), ..) => Line::from(plain(&format!(" {name} = {typed}█"))).bold(),
        (_, Some(complaint), _) => Line::from(plain(&format!(" {complaint}"))).red(),
        (.., Some(description)) => plain(&format!(" {name}: {description}")).into(),
        _ => Line::default(),
    }
}

fn key_line(panel: &Panel) -> Line<'static> {
    let pick = ("↑↓", "pick");
    let mut keys = match panel
        .settings
        .get(panel.picked)
        .map(|setting| setting.variable.base_type())
    {
        None => vec![],
        Some(BaseType::Boolean) => vec![pick, ("Space", "toggle")],
        Some(BaseType::String) => vec![pick, ("Enter", "type")],
        Some(_) => vec![pick, ("←→", "nudge"), ("Enter", "type")],
    };
    keys.extend([
        ("Tab", "next plot"),
        ("p", if panel.is_paused() { "resume" } else { "pause" }),
        ("q", "stop"),
    ]);
    if panel.typed.is_some() {
        keys = vec![("Enter", "set"), ("Esc", "cancel")];
    }
    keys.into_iter()
        .flat_map(|(key, action)| [format!(" {key} ").reversed(), format!(" {action}  ").into()])
        .collect()
}
