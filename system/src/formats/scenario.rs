//! OSP's scenario files.

use std::collections::HashSet;
use std::path::Path;

use fmi_sys::{Causality, Variability, Variable};
use itertools::Itertools;

use super::yaml::{self, Node, Shape};
use crate::diagnostic::{Diagnostic, Diagnostics, Source, Suggester, Text, parse_finite};
use crate::events::EventPort;
use crate::limits;
use crate::literal::Literal;
use crate::names::Names;
use crate::port::Port;
use crate::scenario::{Action, Scenario, ScenarioEvent, can_be_biased};
use crate::system::System;

/// Reads a scenario in JSON or YAML, and checks it against `system`.
pub fn read_scenario(path: &Path, system: &System) -> Result<Scenario, Diagnostics> {
    let source = Source::read(path, path.display().to_string(), limits::SCENARIO_BYTES)?;
    let root = yaml::parse(&source)?;
    let mut problems = Diagnostics::default();
    let [events, defaults, end] = root.fields(["events", "defaults", "end"], &mut problems);
    let defaults = defaults.map(|it| it.fields(["model", "variable", "action"], &mut problems));
    let mut reader = Reader {
        system,
        names: system.names(),
        suggester: Suggester::default(),
        defaults: defaults.unwrap_or_default(),
        warned: HashSet::new(),
        scenario: Scenario {
            end: end.and_then(|end| problems.keep(end.scalar().and_then(Text::finite))),
            ..Scenario::default()
        },
    };
    let events = events.filter(|events| events.shape == Shape::List && !events.children.is_empty());
    if events.is_none() && problems.is_empty() {
        problems.push(root.text.at.error("this scenario has no list of `events`"));
    }
    for event in events.iter().flat_map(|events| &events.children) {
        let read = reader.event(event);
        problems.keep(read);
        if reader.scenario.events.len() > limits::EVENTS {
            return Err(event.text.at.over_limit(limits::EVENTS, "events").into());
        }
    }
    problems.or_value(reader.scenario)
}

struct Reader<'a> {
    system: &'a System,
    names: Names<'a>,
    suggester: Suggester,
    /// The model, the variable and the action of an event that names none.
    defaults: [Option<&'a Node>; 3],
    warned: HashSet<Port>,
    scenario: Scenario,
}

impl<'a> Reader<'a> {
    fn event(&mut self, event: &'a Node) -> Result<(), Diagnostics> {
        let mut problems = Diagnostics::default();
        let keys = ["time", "model", "variable", "action", "value"];
        let fields = event.fields(keys, &mut problems);
        let [time, model, variable, action, value] = problems.or_value(fields)?;
        let required = |field: Option<&'a Node>, key: &str| {
            field.ok_or_else(|| event.text.at.error(format!("this event has no `{key}`")))
        };
        let [usual_model, usual_variable, usual_action] = self.defaults;
        let time = required(time, "time")?.scalar()?.finite()?;
        let model = match model.or(usual_model) {
            None if self.system.models.len() == 1 => 0,
            model => self.model(required(model, "model")?.scalar()?)?,
        };
        let name = required(variable.or(usual_variable), "variable")?.scalar()?;
        let action = required(action.or(usual_action), "action")?.scalar()?;
        let value = match action.text.as_str() {
            "reset" => Literal::from(""),
            "override" | "bias" => literal(required(value, "value")?)?,
            _ => {
                return Err(action
                    .at
                    .error(format!("`{action}` is not one of override, bias, reset"))
                    .into());
            }
        };
        let refusal =
            |at: &Text, reason: String| at.at.error(format!("cannot change `{name}`: {reason}"));
        let parts = value.spread(name, self.names.array_in(model, &name.text));
        for (element, value) in parts.map_err(|why| refusal(&value.text, why))? {
            let port = self.names.find_in(model, &element)?;
            self.check_variable(port, name)
                .map_err(|why| refusal(name, why.into()))?;
            let variable = self.system.variable(port);
            let action = match action.text.as_str() {
                "override" => value.value(variable).map(Action::Override),
                "bias" => bias(variable, &value.text.text).map(Action::Bias),
                _ => Ok(Action::Reset),
            };
            let action = action.map_err(|why| refusal(&value.text, why))?;
            self.scenario
                .events
                .push(ScenarioEvent { time, port, action });
        }
        Ok(())
    }

    fn model(&self, name: &Text) -> Result<usize, Diagnostic> {
        self.names.model(&name.text).ok_or_else(|| {
            let known = self.system.models.iter().map(|model| &model.name);
            let problem = name.at.error(format!("there is no model `{name}`"));
            problem.suggest(self.suggester.closest(&name.text, known))
        })
    }

    fn check_variable(&mut self, port: Port, name: &Text) -> Result<(), &'static str> {
        let variable = self.system.variable(port);
        let description = &self.system.models[port.model].fmu.description;
        match (variable.causality, variable.variability) {
            _ if EventPort::of(description, port.variable).is_some() => {
                Err("it belongs to an event port")
            }
            (Causality::Parameter, Variability::Constant) => Err("it is a constant"),
            (Causality::Parameter, Variability::Fixed) if self.warned.insert(port) => {
                let message = format!(
                    "`{}` is a fixed parameter; it is set during the run as in libcosim, but its FMU may refuse or ignore that",
                    self.system.name(port)
                );
                self.scenario.warnings.push(name.at.prefix(message));
                Ok(())
            }
            (
                Causality::Input
                | Causality::Parameter
                | Causality::Output
                | Causality::CalculatedParameter,
                _,
            ) => Ok(()),
            _ => Err("a scenario changes only inputs, parameters and outputs"),
        }
    }
}

fn literal(node: &Node) -> Result<Literal, Diagnostic> {
    match node.shape {
        Shape::Quoted => Ok(Literal::name(node.text.clone(), None)),
        Shape::List => {
            let values: Vec<_> = node.children.iter().map(literal).try_collect()?;
            let shape = vec![values.len()];
            Ok(Literal::list(node.text.at.clone(), shape, values))
        }
        _ => node.scalar().map(|text| text.clone().into()),
    }
}

fn bias(variable: &Variable, text: &str) -> Result<f64, String> {
    let (base, bias) = (variable.base_type(), parse_finite(text));
    if !can_be_biased(base) || !variable.kind.items().is_empty() {
        return Err(format!(
            "nothing can be added to a value of type {}",
            variable.type_name()
        ));
    }
    match bias? {
        bias if base.is_float() || bias.fract() == 0.0 => Ok(bias),
        _ => Err(format!("`{text}` is not a whole number")),
    }
}
