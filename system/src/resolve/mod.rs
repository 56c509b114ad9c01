//! From a draft to a system, with every mistake reported.

mod connections;
mod edges;
mod events;
mod expand;
mod flow;
mod junctions;
mod power_bonds;
mod resolver;
mod start_values;
mod structure;
mod terminals;

use std::path::PathBuf;
use std::sync::Arc;

use fmi_sys::{Fmu, Value};
use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::draft::{Draft, DraftModel, JunctionKind};
use crate::input_table::read_component;
use crate::names::Names;
use crate::opener::{Context, Opener};
use crate::port::Port;
use crate::system::{Model, System};
use resolver::Resolver;

impl Draft {
    /// Opens the FMUs, and checks every name, type and unit against them.
    pub fn resolve(self, context: &Context) -> Result<System, Diagnostics> {
        flawless(self.resolve_despite_mistakes(context))
    }

    /// The mistakes, and as much of the system as names can be checked against.
    pub fn resolve_despite_mistakes(self, context: &Context) -> (Option<System>, Diagnostics) {
        resolve(self, &mut Opener::new(context))
    }
}

/// The mistakes, and the system without the parts that have one. There is none if a model is missing.
pub(crate) fn resolve(mut draft: Draft, opener: &mut Opener) -> (Option<System>, Diagnostics) {
    let mut problems = std::mem::take(&mut draft.problems);
    if draft.models.is_empty() && problems.is_empty() {
        problems.push(Diagnostic::new("this system has no model"));
    }
    let open = |model: &DraftModel| {
        let (source, at) = model.fmu.as_ref()?;
        opener.open(source, at, &mut problems)
    };
    let fmus: Vec<_> = draft.models.iter().map(open).collect();
    draft.warnings.append(&mut opener.warnings);
    draft.problems = problems;
    let files = Vec::from_iter(opener.files.iter().cloned());
    let (system, problems) = resolve_with(draft, &fmus, files);
    let Some(first) = &system else {
        return (system, problems);
    };
    let values = first.models.iter().enumerate().flat_map(|(model, owner)| {
        let values = owner.start_values.iter();
        values.map(move |&(variable, ref value)| (Port { model, variable }, value))
    });
    resolve_resized(first, values).unwrap_or((system, problems))
}

/// The system with the sizes that these start values give its arrays, unless it has those already.
pub(crate) fn resolve_resized<'a>(
    system: &System,
    values: impl Iterator<Item = (Port, &'a Value)>,
) -> Option<(Option<System>, Diagnostics)> {
    let draft = system.draft.as_deref()?;
    Some(match structure::resized(system, values).transpose()? {
        Ok(fmus) => resolve_with(draft.clone(), &fmus, system.files.clone()),
        Err(problems) => (None, problems),
    })
}

fn resolve_with(
    mut draft: Draft,
    fmus: &[Option<Arc<Fmu>>],
    files: Vec<PathBuf>,
) -> (Option<System>, Diagnostics) {
    let can_resize = fmus.iter().flatten().any(|it| structure::has_structure(it));
    let original = can_resize.then(|| Arc::new(draft.clone()));
    let mut problems = std::mem::take(&mut draft.problems);
    let model_names = Vec::from_iter(draft.models.iter().map(|model| model.name.text.clone()));
    let descriptions = fmus.iter().map(|fmu| Some(&fmu.as_ref()?.description));
    let models = model_names.iter().map(String::as_str).zip(descriptions);
    let names = Names::new(models.collect(), draft.single);
    expand::expand(&mut draft, &names, &mut problems);
    let mut resolver = Resolver {
        warnings: std::mem::take(&mut draft.warnings),
        names,
        draft: &draft,
        problems,
    };

    resolver.check_models();
    let mut start_values = resolver.start_values();
    let edges = resolver.edges();
    let (connections, connectors) = resolver.connections(&edges, &mut start_values);
    let connections = resolver.join_events(&edges, connections);
    let power_bonds = resolver.power_bonds(&edges);
    let mut models = Vec::new();
    for (index, (model, fmu)) in draft.models.iter().zip(fmus).enumerate() {
        let position = resolver.position(index);
        let time_scale = resolver.time_scale(index).unwrap_or(1.0);
        let interface_type = resolver.interface_type(index);
        models.extend(fmu.clone().map(|fmu| Model {
            name: model.name.text.clone(),
            fmu,
            start_values: start_values.take(index),
            step_size: model.step_size,
            node: model.node.clone(),
            interface_type,
            position,
            time_scale,
            units: model.units.clone(),
        }));
    }
    let has_every_model = !models.is_empty() && models.len() == draft.models.len();
    let mut system = System {
        experiment: draft.experiment.clone(),
        models,
        connections,
        power_bonds,
        height_map: draft.height_map.clone(),
        single: draft.single,
        warnings: resolver.warnings.into_iter().unique().collect(),
        tables: Vec::new(),
        connectors,
        files,
        draft: original,
    };
    system.apply_interfaces();
    let mut problems = resolver.problems;
    for table in draft.tables.iter().filter(|_| has_every_model) {
        let read = problems.keep(read_component(table, &system));
        system
            .tables
            .extend(read.filter(|table| !table.columns.is_empty()));
    }
    // A table's columns cannot be set, and the signals of functions have no names of their own.
    for (connector, junction) in system.connectors.iter_mut().zip(&draft.junctions) {
        if junction.kind == JunctionKind::Column {
            connector.targets = Err("it is a column of a table".to_owned());
        }
    }
    let mut kinds = draft.junctions.iter().map(|junction| junction.kind);
    system
        .connectors
        .retain(|_| !matches!(kinds.next(), Some(JunctionKind::Sum | JunctionKind::Array)));
    (has_every_model.then_some(system), problems)
}

pub(crate) fn flawless(
    (system, problems): (Option<System>, Diagnostics),
) -> Result<System, Diagnostics> {
    problems
        .or_value(system)?
        .ok_or_else(|| "a model of this system is missing".into())
}
