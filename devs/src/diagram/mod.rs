//! DEVS diagrams: each model is a box of three compartments, with its ports on the outside.

mod atomic;
mod canvas;
mod coupled;
mod frame;

use crate::model::{Design, ModelRef};
use crate::rule::unknown;
use canvas::Canvas;

const MARGIN: i32 = 20;

/// Every model one below another, or only the one called `only`.
pub fn svg(design: &Design, only: Option<&str>) -> Result<String, String> {
    let all = (0..design.coupleds.len())
        .map(ModelRef::Coupled)
        .chain((0..design.atomics.len()).map(ModelRef::Atomic));
    let name = |model: ModelRef| design.interface(model).name.as_str();
    let mut chosen: Vec<_> = all
        .clone()
        .filter(|model| only.is_none_or(|only| only == name(*model)))
        .collect();
    if let (Some(only), []) = (only, &chosen[..]) {
        return Err(unknown("model", only, all.map(name)));
    }
    chosen.sort_by_key(|model| *model != design.top);
    let (mut page, mut width, mut y) = (Canvas::default(), 0, MARGIN);
    for model in chosen {
        let body = match model {
            ModelRef::Atomic(index) => atomic::body(&design.atomics[index], &design.library),
            ModelRef::Coupled(index) => coupled::body(&design.coupleds[index], design),
        };
        let body = body.map_err(|why| format!("cannot draw {}: {why}", name(model)))?;
        let (figure, size) = frame::figure(design.interface(model), &design.library, body);
        page.insert((MARGIN, y), &figure);
        width = size.0.max(width);
        y += size.1 + 2 * MARGIN;
    }
    Ok(page.document((width + 2 * MARGIN, y - MARGIN)))
}
