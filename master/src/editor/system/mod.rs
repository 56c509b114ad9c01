//! What the page shows of a system, found by the code that `check` runs.

mod export;
mod import;
mod library;
mod likeness;
mod ports;
mod remarks;

use std::path::Path;
use std::sync::Arc;

use fmi_system::{
    Context, Diagnostic, Diagnostics, Draft, DraftConnection, DraftModel, Endpoint, FmuSource,
    Source,
};
use serde::Deserialize;

use super::document::Data;
use super::finding::Finding;
pub use export::export;
pub use import::Import;
pub use library::Library;
use remarks::View;

/// The view, the mistakes in the text, and what planning a run of the system finds.
pub fn describe(
    source: &Arc<Source>,
    data: Option<&Data>,
    folder: &Path,
    library: &mut Library,
    context: &Context,
) -> (View, Diagnostics, Vec<Finding>) {
    let mut view = View::default();
    let mut draft = match Draft::from_toml(source, folder) {
        Ok(draft) => draft,
        Err(problems) => return (view, problems, Vec::new()),
    };
    let mut problems = Diagnostics::default();
    draft.open_models(|name, file, at| {
        let entry = library.open(file);
        for problem in entry.problems.iter() {
            let at = at.clone();
            problems.push(Diagnostic {
                at,
                ..problem.clone()
            });
        }
        view.types.insert(name.to_owned(), entry.id);
        entry.fmu.clone()
    });
    let (system, mistakes) = draft.resolve_despite_mistakes(context);
    problems.merge(mistakes);
    let remarks = system.map_or(Vec::new(), |system| view.plan(system, data));
    let problems = problems.or_value(()).err().unwrap_or_default();
    (view, problems, remarks)
}

/// One end of a connection that the user may be about to make.
#[derive(Deserialize)]
pub struct End {
    model: String,
    /// See [`Library::types`].
    r#type: usize,
    port: String,
}

/// For each pair of a source and a target, why they cannot be connected, or `None` if they can.
pub fn misfits(
    pairs: &[[End; 2]],
    library: &Library,
    context: &Context,
) -> Vec<Option<Diagnostic>> {
    let misfit = |ends: &[End; 2]| {
        let mut draft = Draft::default();
        let count = 1 + usize::from(ends[0].model != ends[1].model);
        for end in &ends[..count] {
            let Some(fmu) = library.fmu(end.r#type) else {
                return Some(Diagnostic::new(format!("`{}` cannot be read", end.model)));
            };
            let model = DraftModel::new(end.model.as_str(), FmuSource::Open(fmu));
            draft.models.push(model);
        }
        let named = |end: &End| Endpoint::Named(format!("{}.{}", end.model, end.port).into());
        draft.connections = vec![DraftConnection::new(named(&ends[0]), named(&ends[1]))];
        draft.resolve(context).err()?.iter().next().cloned()
    };
    pairs.iter().map(misfit).collect()
}
