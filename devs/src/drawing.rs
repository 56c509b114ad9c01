//! All that an editor shows of a model file. Nothing is compiled, and any text has a drawing.

use std::sync::Arc;

use fmi_system::{Diagnostics, Source};
use serde::Serialize;

use crate::diagram::{self, Diagram};
use crate::file::ModelFile;
use crate::sketch::{Model, Sketch};
use crate::table::{self, Section};

#[derive(Serialize)]
pub struct Drawing {
    /// The coupled ones first.
    models: Vec<Sheet>,
    /// The position of the model that runs.
    top: usize,
    /// Those of `devs check`, which an editor lists apart from the drawing.
    #[serde(skip)]
    pub findings: Diagnostics,
}

#[derive(Serialize)]
struct Sheet {
    #[serde(flatten)]
    model: Model,
    diagram: Result<Diagram, String>,
    table: Vec<Section>,
}

impl Drawing {
    pub fn of(source: &Arc<Source>) -> Self {
        let (Ok(findings) | Err(findings)) = ModelFile::parse(source).and_then(|it| it.check());
        let sketch = Sketch::of(source);
        let diagrams = Vec::from_iter(sketch.models.iter().map(|it| diagram::of(it, &sketch)));
        let sheet = |(model, diagram)| Sheet {
            table: table::sections(&model),
            model,
            diagram,
        };
        Self {
            models: sketch.models.into_iter().zip(diagrams).map(sheet).collect(),
            top: sketch.top,
            findings,
        }
    }
}
