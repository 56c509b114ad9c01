//! From a draft to a system, with every mistake reported.

mod edges;
mod events;
mod flows;
mod start_values;

use fmi_sys::{BaseType, Variable};

use crate::names::{Names, check_name};
use crate::opener::Opener;
use crate::units::{Linear, Unit};
use crate::{Diagnostic, Diagnostics, Draft, DraftModel, Model, Port, System};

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
    let descriptions = fmus
        .iter()
        .map(|fmu| fmu.as_ref().map(|fmu| &fmu.description));
    let model_names = draft.models.iter().map(|model| model.name.text.as_str());
    let mut resolver = Resolver {
        warnings: std::mem::take(&mut draft.warnings),
        names: Names::new(model_names.zip(descriptions).collect(), draft.single),
        draft: &draft,
        problems,
    };

    resolver.check_models();
    let mut start_values = resolver.start_values();
    let edges = resolver.edges();
    let connections = resolver.connections(&edges, &mut start_values);
    let connections = resolver.join_events(&edges, connections);
    let mut models = Vec::new();
    for (index, (model, fmu)) in draft.models.iter().zip(&fmus).enumerate() {
        let position = resolver.position(index);
        models.extend(fmu.clone().map(|fmu| Model {
            name: model.name.text.clone(),
            fmu,
            start_values: start_values.take(index),
            step_size: model.step_size,
            node: model.node.clone(),
            position,
        }));
    }
    let has_every_model = !models.is_empty() && models.len() == draft.models.len();
    let system = System {
        experiment: draft.experiment.clone(),
        models,
        connections,
        height_map: draft.height_map.clone(),
        single: draft.single,
        warnings: resolver.warnings,
    };
    (has_every_model.then_some(system), resolver.problems)
}

pub(crate) fn flawless(
    (system, problems): (Option<System>, Diagnostics),
) -> Result<System, Diagnostics> {
    problems
        .or_value(system)?
        .ok_or_else(|| "a model of this system is missing".into())
}

struct Resolver<'a> {
    draft: &'a Draft,
    names: Names<'a>,
    problems: Diagnostics,
    warnings: Vec<String>,
}

/// Ports come only from `names`, so their models have descriptions.
impl<'a> Resolver<'a> {
    fn variable(&self, port: Port) -> &'a Variable {
        let description = self.names.description(port.model);
        &description.expect("a port's FMU is open").variables[port.variable]
    }

    fn name(&self, port: Port) -> String {
        let model = &self.draft.models[port.model].name;
        format!("{model}.{}", self.variable(port).name)
    }

    fn unit(&self, port: Port) -> Option<Unit> {
        let variable = self.variable(port);
        let declared = self.draft.models[port.model].units.get(&variable.name);
        let declared = declared.map(|(unit, _)| unit);
        Unit::of(self.names.description(port.model)?, variable, declared)
    }

    fn check_models(&mut self) {
        for (index, model) in self.draft.models.iter().enumerate() {
            let name = &model.name;
            if let Err(problem) = check_name(name, "model") {
                self.problems.push(problem);
            } else if self.names.model(&name.text) != Some(index) {
                let problem = name.at.error(format!("two models are named `{name}`"));
                self.problems.push(problem.help("rename one of them"));
            }
            let mut warnings: Vec<_> = self.contradicted_units(index).collect();
            warnings.sort();
            self.warnings.extend(warnings);
        }
    }

    fn contradicted_units(&self, model: usize) -> impl Iterator<Item = String> {
        let units = self.draft.models[model].units.iter();
        units.filter_map(move |(name, (declared, at))| {
            let description = self.names.description(model)?;
            let own = Unit::of(
                description,
                &description.variables[description.find(name)?],
                None,
            )?;
            let (declared_name, own_name) = (&declared.name, &own.name);
            (own.conversion_to(declared) != Ok(Linear::IDENTITY)).then(|| {
                at.prefix(format!(
                    "`{name}` is taken to be in {declared_name}, as its connector says; \
                     its FMU says {own_name}"
                ))
            })
        })
    }

    fn position(&mut self, model: usize) -> Option<[Option<usize>; 3]> {
        let axes = self.draft.models[model].position.as_ref()?;
        Some(axes.each_ref().map(|name| {
            let name = name.as_ref()?;
            let port = self.problems.keep(self.names.find_in(model, name))?;
            if self.variable(port).base_type() != BaseType::Real {
                let message = format!("`{name}` is not a Real, so it cannot be a coordinate");
                self.problems.push(name.at.error(message));
            }
            Some(port.variable)
        }))
    }
}
