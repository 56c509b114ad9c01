//! DEVS diagrams: each model is a box of three compartments, with its ports on the outside.

mod atomic;
mod canvas;
mod coupled;
mod frame;

use serde::Serialize;

use crate::rule::unknown;
use crate::sketch::{Body, Model, Sketch};
use canvas::{Canvas, Point};

const MARGIN: i32 = 20;

/// One model as SVG. Each element is a group, with its trace ID as `data-id`.
#[derive(Serialize)]
pub struct Diagram {
    svg: String,
    size: Point,
}

fn figure(model: &Model, sketch: &Sketch) -> Result<(Canvas, Point), String> {
    let body = match &model.body {
        Body::Atomic(body) => atomic::body(body, &model.variables),
        Body::Coupled(body) => coupled::body(model, body, sketch),
    };
    let body = body.map_err(|why| format!("cannot draw {}: {why}", model.element.name))?;
    Ok(frame::figure(model, body))
}

pub fn of(model: &Model, sketch: &Sketch) -> Result<Diagram, String> {
    let (figure, size) = figure(model, sketch)?;
    let svg = figure.document(size);
    Ok(Diagram { svg, size })
}

/// Every model one below another, or only the one called `only`.
pub fn svg(sketch: &Sketch, only: Option<&str>) -> Result<String, String> {
    let mut chosen = Vec::from_iter(&sketch.models);
    chosen[..=sketch.top].rotate_right(1);
    if let Some(only) = only {
        let names = sketch.models.iter().map(|it| it.element.name.as_str());
        chosen = vec![(sketch.model(only)).ok_or_else(|| unknown("model", only, names))?];
    }
    let (mut figures, mut width, mut y) = (Canvas::default(), 0, MARGIN);
    for model in chosen {
        let (figure, size) = figure(model, sketch)?;
        figures.insert((MARGIN, y), &figure);
        width = size.0.max(width);
        y += size.1 + 2 * MARGIN;
    }
    Ok(figures
        .on_paper()
        .document((width + 2 * MARGIN, y - MARGIN)))
}
