//! What a resumed run must have in common with the one that was saved.

use std::collections::BTreeMap;

use fmi_sim::coupling::Control;
use fmi_sim::plan::Plan;
use fmi_sim::plan::dependencies::describe;
use fmi_sim::words::list;
use fmi_system::Port;
use serde::{Deserialize, Serialize};

use crate::hashes::Hashes;

/// In words, so that a difference can be told, and so that the format does not follow the plan's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    facts: BTreeMap<String, String>,
    pub start_values: BTreeMap<String, String>,
}

/// Each start value's variable, with its name and its value as text.
pub fn start_values(plan: &Plan) -> impl Iterator<Item = (Port, String, String)> {
    let models = plan.system.models.iter().enumerate();
    models.flat_map(move |(model, owner)| {
        owner.start_values.iter().map(move |(variable, value)| {
            let port = Port {
                model,
                variable: *variable,
            };
            (port, plan.system.name(port), value.to_string())
        })
    })
}

impl Origin {
    pub fn of(plan: &Plan) -> Origin {
        let (system, grid, method) = (&plan.system, &plan.timing.grid, &plan.method);
        let control = match method.control {
            None => "none".into(),
            Some(Control::Error { tolerance, .. }) => tolerance.to_string(),
            Some(Control::Energy(_)) => "ecco's".into(),
        };
        let general = [
            ("the start time", grid.start.to_string()),
            ("the step", grid.step.to_string()),
            ("the algorithm", method.algorithm.to_string()),
            ("the extrapolation", method.extrapolation.to_string()),
            ("the coupling tolerance", control),
        ];
        let mut facts = BTreeMap::from(general.map(|(name, value)| (name.to_owned(), value)));
        let mut hashes = Hashes::default();
        for (index, model) in system.models.iter().enumerate() {
            let (name, fmu) = (&model.name, &model.fmu);
            let content = hashes.of(&fmu.path).unwrap_or(&fmu.description.guid);
            let step = grid.span_of(plan.timing.multiples[index]);
            facts.extend([
                (format!("model {}", index + 1), name.clone()),
                (
                    format!("the FMU of {name}"),
                    format!("{} ({content:.16})", fmu.description.model_name),
                ),
                (
                    format!("the interface of {name}"),
                    model.interface_type.to_string(),
                ),
                (format!("the step of {name}"), step.to_string()),
            ]);
        }
        for (index, connection) in system.connections.iter().enumerate() {
            let factors = Vec::from_iter(connection.terms.iter().map(|term| term.factor));
            let (ends, offset) = (describe(system, connection), connection.offset);
            let value = format!("{ends}, times {factors:?} plus {offset}");
            facts.insert(format!("connection {}", index + 1), value);
        }
        Origin {
            facts,
            start_values: start_values(plan).map(|it| (it.1, it.2)).collect(),
        }
    }

    /// How the run `now` differs from this one, if it does, apart from values that it sets anew.
    pub fn differences(&self, now: &Origin) -> Option<String> {
        let mut names = Vec::from_iter(self.facts.keys().chain(now.facts.keys()));
        names.sort_unstable();
        names.dedup();
        let changed = names.into_iter().filter_map(|name| {
            let [then, now] = [self, now].map(|it| it.facts.get(name).map_or("none", |it| it));
            (then != now).then(|| format!("{name} was {then} and is now {now}"))
        });
        let dropped = (self.start_values.iter())
            .filter(|(name, _)| !now.start_values.contains_key(*name))
            .map(|(name, value)| format!("{name} had the start value {value}"));
        let all = Vec::from_iter(changed.chain(dropped));
        (!all.is_empty()).then(|| list(all, 4))
    }
}
