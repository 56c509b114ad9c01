//! What a resumed run must have in common with the one that was saved.

use std::fmt::Display;

use fmi_sim::coupling::Control;
use fmi_sim::plan::Plan;
use fmi_sim::plan::dependencies::describe;
use fmi_sim::words::list;
use serde::{Deserialize, Serialize};

use crate::facts::{Facts, differences};
use crate::hashes::Hashes;
use crate::inputs::given_start_values;

/// The guid of a ring's default FMU.
const BALL: &str = "fmi-master/bouncingBall";

/// In words, so that a difference can be told, and so that the format does not follow the plan's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    facts: Facts,
    pub start_values: Facts,
}

impl Origin {
    pub fn of(plan: &Plan) -> Origin {
        let (system, grid, method) = (&plan.system, &plan.timing.grid, &plan.method);
        let control = match method.control {
            None => "none".into(),
            Some(Control::Error { tolerance, .. }) => tolerance.to_string(),
            Some(Control::Energy(_)) => "ecco's".into(),
        };
        let mut facts = Facts::new();
        let mut add = |name: &str, value: &dyn Display| {
            facts.insert(name.into(), value.to_string());
        };
        add("the start time", &grid.start);
        add("the step", &grid.step);
        add("the algorithm", &method.algorithm);
        add("the extrapolation", &method.extrapolation);
        add("the coupling tolerance", &control);
        let mut hashes = Hashes::default();
        for (index, model) in system.models.iter().enumerate() {
            let (name, fmu) = (&model.name, &model.fmu);
            let guid = &fmu.description.guid;
            let content = match guid.strip_prefix(fmi_devs::GUID_PREFIX) {
                // Each release makes these two anew, with other bytes.
                Some(digest) => digest,
                None if guid == BALL => "built in",
                None => hashes.of(&fmu.path).unwrap_or(guid),
            };
            let step = grid.span_of(plan.timing.multiples[index]);
            let content = format!("{} ({content:.16})", fmu.description.model_name);
            add(&format!("model {}", index + 1), name);
            add(&format!("the FMU of {name}"), &content);
            add(&format!("the interface of {name}"), &model.interface_type);
            add(&format!("the step of {name}"), &step);
        }
        for (index, connection) in system.connections.iter().enumerate() {
            let factors = Vec::from_iter(connection.terms.iter().map(|term| term.factor));
            let (ends, offset) = (describe(system, connection), connection.offset);
            let value = format!("{ends}, times {factors:?} plus {offset}");
            add(&format!("connection {}", index + 1), &value);
        }
        let values =
            given_start_values(system).map(|(port, it)| (system.name(port), it.to_string()));
        Origin {
            facts,
            start_values: values.collect(),
        }
    }

    /// How the run `now` differs from this one, if it does, apart from values that it sets anew.
    pub fn differences(&self, now: &Origin) -> Option<String> {
        let changed = differences([&self.facts, &now.facts])
            .map(|(name, [then, now])| format!("{name} was {then} and is now {now}"));
        let dropped = (self.start_values.iter())
            .filter(|(name, _)| !now.start_values.contains_key(*name))
            .map(|(name, value)| format!("{name} had the start value {value}"));
        let all = Vec::from_iter(changed.chain(dropped));
        (!all.is_empty()).then(|| list(all, 4))
    }
}
