//! Where a call's system comes from: a file, or a `System` that was built in code.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fmi_master::{Draft, FmuSource, Hosting, System};
use fmi_system::Diagnostics;
use pyo3::prelude::*;

use crate::interpreter::Interpreter;
use crate::model::{Shown, Template};

pub struct Source {
    pub path: PathBuf,
    /// In the place of the file. Its paths are absolute.
    text: Option<String>,
    templates: HashMap<String, Arc<Template>>,
}

impl Source {
    /// Has `hosting` supply its Python objects.
    pub fn new(
        source: &Bound<PyAny>,
        hosting: &mut Hosting,
        interpreter: &Arc<Interpreter>,
        shown: &Arc<Shown>,
    ) -> PyResult<Source> {
        let (path, text, objects): (_, _, Vec<Bound<PyAny>>) = source.extract()?;
        let mut templates = HashMap::new();
        for object in &objects {
            let (name, template) = Template::new(object, interpreter.clone(), shown.clone())?;
            let template = Arc::new(template);
            templates.insert(name.clone(), template.clone());
            hosting.supply(name, move |plan| template.instantiate(plan));
        }
        Ok(Source {
            path,
            text,
            templates,
        })
    }

    pub fn load(&self, hosting: &Hosting) -> (Option<System>, Diagnostics) {
        let Some(text) = &self.text else {
            return fmi_system::load_despite_mistakes(&self.path, &hosting.context());
        };
        let source = fmi_system::Source::new(self.path.to_string_lossy(), text);
        let mut draft = match Draft::from_toml(&source, Path::new("")) {
            Ok(draft) => draft,
            Err(problems) => return (None, problems),
        };
        for model in &mut draft.models {
            if let Some(template) = self.templates.get(&model.name.text) {
                model.set_fmu(FmuSource::Open(template.fmu.clone()));
            }
        }
        draft.resolve_despite_mistakes(&hosting.context())
    }
}
