//! Draws one frame.

mod inputs;
mod plots;
mod scene;
mod style;

use fmi_sim::grid::Grid;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Row, Table};

use super::feed::{Feed, Messages};
use super::keys::Panel;
use crate::control::Snapshot;
use crate::summary::shape;
use fmi_sim::plan::Plan;
use fmi_sim::words::rounded;
use plots::Plot;
use scene::Scene;
use style::{frame_with, plain, seconds};

/// What the frames show of the plan.
pub struct View {
    shape: String,
    grid: Grid,
    nodes: Vec<String>,
    plots: Vec<Plot>,
    scene: Scene,
}

impl View {
    pub fn new(plan: &Plan) -> View {
        View {
            shape: shape(plan),
            grid: plan.timing.grid,
            nodes: plan.nodes.iter().map(|node| plain(&node.name)).collect(),
            plots: plots::plots(plan),
            scene: Scene::new(plan),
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
            Layout::horizontal([Fill((!self.scene.is_empty()).into()), Fill(1)]).areas(pictures);
        frame.render_widget(self.head(panel), head);
        self.draw_nodes(frame, nodes, panel);
        inputs::draw_list(frame, settings, panel);
        self.scene.draw(frame, scene, panel, feed);
        plots::draw(frame, plot, &self.plots, &self.grid, panel, feed);
        let room = log.height.saturating_sub(2).into();
        let recent = messages.lines.iter().rev().take(room).rev();
        let recent: Vec<Line> = recent.map(|line| plain(line).into()).collect();
        frame.render_widget(Paragraph::new(recent).block(frame_with(" Messages ")), log);
        frame.render_widget(inputs::prompt_line(panel), prompt);
        frame.render_widget(inputs::key_line(panel), keys);
    }

    fn head(&self, panel: &Panel) -> Line<'_> {
        let state = match &panel.status {
            None => " STARTING ".black().on_gray(),
            Some(status) if status.is_paused => " PAUSED ".black().on_yellow(),
            Some(_) => " RUNNING ".black().on_green(),
        };
        let time = panel.status.as_ref().map(Snapshot::time);
        let time = seconds(&self.grid, time.unwrap_or(self.grid.start));
        Line::from(vec![
            state,
            format!("  t = {time} s of {} s  ", self.grid.stop).bold(),
            self.shape.as_str().dim(),
        ])
    }

    fn draw_nodes(&self, frame: &mut Frame, area: Rect, panel: &Panel) {
        let statuses = panel.status.iter().flat_map(|status| &status.nodes);
        let mut nodes = Vec::from_iter(self.nodes.iter().zip(statuses));
        let room = usize::from(area.height.saturating_sub(3));
        let mut title = " Nodes ".to_string();
        if nodes.len() > room {
            title = format!(" Nodes: the {room} of {} that lag most ", nodes.len());
            nodes.sort_by(|(_, a), (_, b)| b.lag.total_cmp(&a.lag));
        }
        let row = |name: &str, figures: [String; 3]| {
            let figures = figures.map(|text| Line::from(text).right_aligned());
            Row::new([Line::from(name.to_owned())].into_iter().chain(figures))
        };
        let rows = nodes.into_iter().take(room).map(|(name, node)| {
            let (time, step) = (seconds(&self.grid, node.time), rounded(node.step_size, 3));
            row(name, [time, step, format!("{:.4}", node.lag)])
        });
        let header = row("", ["time/s", "step/s", "lag/s"].map(String::from)).dim();
        let table = Table::new(rows, [Fill(1), Length(9), Length(8), Length(8)]).header(header);
        frame.render_widget(table.block(frame_with(title)), area);
    }
}
