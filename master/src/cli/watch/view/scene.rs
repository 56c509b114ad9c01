//! The models that have a position, where they are now.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::style::{color, extent, frame_with, plain};
use crate::cli::watch::feed::{Feed, positions};
use crate::cli::watch::keys::Panel;
use crate::report::bodies;
use fmi_sim::plan::Plan;

const MOST_NAMED_BODIES: usize = 8;

struct Body {
    name: String,
    model: usize,
    /// The positions of the numbers that move it across the screen, and up it.
    axes: [Option<usize>; 2],
}

pub struct Scene {
    bodies: Vec<Body>,
    /// Where the height map lies.
    ground: Option<[[f64; 2]; 2]>,
}

impl Scene {
    pub fn new(plan: &Plan) -> Scene {
        let positions = positions(plan);
        let bodies = bodies(&plan.system).filter_map(|(model, axes)| {
            let [x, y, z] = axes.map(|axis| positions.get(&axis?).copied());
            let name = plain(&plan.system.models[model].name);
            x.or(y).or(z).map(|_| Body {
                name,
                model,
                axes: [x, y.or(z)],
            })
        });
        Scene {
            bodies: bodies.collect(),
            ground: plan.system.height_map.as_ref().map(|map| [map.x, map.y]),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// From above, or from the side if the bodies have no y. Those with no x stand side by side.
    pub fn draw(&self, frame: &mut Frame, area: Rect, panel: &Panel, feed: &Feed) {
        let bounds = [0, 1].map(|axis| {
            let bodies = self.bodies.iter();
            let seen = bodies.filter_map(|body| feed.extents.get(body.axes[axis]?));
            let ground = self.ground.iter().map(|ground| &ground[axis]);
            extent(seen.chain(ground).flatten().copied().chain([0.0]))
        });
        let block = frame_with(" Positions ");
        let inner = block.inner(area);
        frame.render_widget(block, area);
        if inner.is_empty() {
            return;
        }
        let picked = panel.setting().map(|setting| setting.port.model);
        for (lane, body) in self.bodies.iter().enumerate() {
            let share = |axis: usize, otherwise: f64| {
                let (Some(position), [low, high]) = (body.axes[axis], bounds[axis]) else {
                    return Some(otherwise);
                };
                Some((feed.numbers.get(position)? - low) / (high - low)).filter(|it| it.is_finite())
            };
            let own_lane = (lane as f64 + 0.5) / self.bodies.len() as f64;
            let (Some(across), Some(up)) = (share(0, own_lane), share(1, 0.5)) else {
                continue;
            };
            let cell = |share: f64, cells: u16| {
                (share.clamp(0.0, 1.0) * f64::from(cells - 1)).round() as u16
            };
            let x = inner.x + cell(across, inner.width);
            let y = inner.y + cell(1.0 - up, inner.height);
            let style = Style::new().fg(color(body.model));
            let is_picked = picked == Some(body.model);
            let name = Span::styled(&body.name, if is_picked { style.reversed() } else { style });
            let width = name.width().min(inner.width.into()) as u16;
            let has_room = body.axes[0].is_some()
                || usize::from(width) * self.bodies.len() < inner.width.into();
            if has_room && self.bodies.len() <= MOST_NAMED_BODIES && inner.height > 1 {
                let left = x
                    .saturating_sub(width / 2)
                    .clamp(inner.x, inner.right() - width);
                let row = if y + 1 < inner.bottom() { y + 1 } else { y - 1 };
                frame.render_widget(name, Rect::new(left, row, width, 1));
            }
            frame.render_widget(Span::styled("●", style), Rect::new(x, y, 1, 1));
        }
    }
}
