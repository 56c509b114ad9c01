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
                (Some(position), [low, high]) => feed
                    .numbers
                    .get(position)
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
}
