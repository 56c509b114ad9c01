//! What all stages of resolving share, and the checks of each model on its own.

use fmi_sys::{Causality, Variable};

use crate::diagnostic::Diagnostics;
use crate::draft::Draft;
use crate::experiment::InterfaceType;
use crate::names::{Names, check_name};
use crate::port::Port;
use crate::units::{Linear, Unit};

pub(super) struct Resolver<'a> {
    pub draft: &'a Draft,
    pub names: Names<'a>,
    pub problems: Diagnostics,
    pub warnings: Vec<String>,
}

/// Ports come only from `names`, so their models have descriptions.
impl<'a> Resolver<'a> {
    pub fn variable(&self, port: Port) -> &'a Variable {
        let description = self.names.description(port.model);
        &description.expect("a port's FMU is open").variables[port.variable]
    }

    pub fn name(&self, port: Port) -> String {
        let model = &self.draft.models[port.model].name;
        format!("{model}.{}", self.variable(port).name)
    }

    pub fn unit(&self, port: Port) -> Option<Unit> {
        let variable = self.variable(port);
        let declared = self.draft.models[port.model].units.get(&variable.name);
        let declared = declared.map(|(unit, _)| unit);
        Unit::of(self.names.description(port.model)?, variable, declared)
    }

    pub fn check_models(&mut self) {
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
            let variable = &description.variables[description.find(name)?];
            let own = Unit::of(description, variable, None)?;
            let (declared_name, own_name) = (&declared.name, &own.name);
            (own.conversion_to(declared) != Ok(Linear::IDENTITY)).then(|| {
                at.prefix(format!(
                    "`{name}` is taken to be in {declared_name}, as its connector says; \
                     its FMU says {own_name}"
                ))
            })
        })
    }

    pub fn interface_type(&mut self, index: usize) -> InterfaceType {
        let (model, description) = (&self.draft.models[index], self.names.description(index));
        let has = |wanted: InterfaceType| description.is_none_or(|it| wanted.is_offered_by(it));
        let usual = match has(InterfaceType::CoSimulation) {
            true => InterfaceType::CoSimulation,
            false => InterfaceType::ModelExchange,
        };
        if let Some(wanted) = model.interface_type.filter(|wanted| !has(*wanted)) {
            let message = format!(
                "the FMU of `{}` has no {} interface",
                model.name,
                wanted.title()
            );
            let help = format!("ask for {}, or leave the choice open", usual.title());
            self.problems.push(model.name.at.error(message).help(help));
        }
        let common = self.draft.experiment.interface_type.filter(|it| has(*it));
        model.interface_type.or(common).unwrap_or(usual)
    }

    /// How many units of the model's own time make a second.
    pub fn time_scale(&mut self, model: usize) -> Option<f64> {
        let mut variables = self.names.description(model)?.variables.iter();
        let variable = variables.position(|v| v.causality == Causality::Independent)?;
        let unit = self.unit(Port { model, variable })?;
        self.warnings.extend(unit.contradiction.clone());
        if let Ok(scale) = unit.per_second() {
            return Some(scale);
        }
        let name = &self.draft.models[model].name;
        let message =
            format!("the independent variable of `{name}` is in {unit}, which is no unit of time");
        if self.draft.models.len() == 1 {
            let warning = format!("{message}; times are passed to it as they are");
            self.warnings.push(warning);
        } else {
            let problem = name.at.error(message).help("run this model on its own");
            self.problems.push(problem);
        }
        None
    }

    pub fn position(&mut self, model: usize) -> Option<[Option<usize>; 3]> {
        let axes = self.draft.models[model].position.as_ref()?;
        Some(axes.each_ref().map(|name| {
            let name = name.as_ref()?;
            let port = self.problems.keep(self.names.find_in(model, name))?;
            if !self.variable(port).base_type().is_float() {
                let message = format!("`{name}` is not a Real, so it cannot be a coordinate");
                self.problems.push(name.at.error(message));
            }
            Some(port.variable)
        }))
    }
}
