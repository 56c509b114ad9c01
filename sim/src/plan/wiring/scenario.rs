//! Gives each model its events of the scenario, timed as libcosim times them.

use std::collections::BTreeMap;

use fmi_sys::{Causality, Value};
use fmi_system::{Action, Port, Scenario};

use super::slots::Wiring;
use crate::grid::Grid;
use crate::modifier::Modifier;
use crate::values::Key;

/// The share of a step by which a model's time may differ from its point's through rounding.
const ROUNDING: f64 = 1e-6;

/// The first point of the grid that is at least `elapsed` after the start.
fn first_point(grid: &Grid, elapsed: f64) -> u64 {
    let time = grid.start + elapsed.max(0.0);
    let point = grid.index_at(time);
    point + u64::from(grid.time(point) < time - ROUNDING * grid.step)
}

impl Wiring<'_> {
    /// Comes after all inputs and outputs have their slots.
    pub fn play(&mut self, scenario: &Scenario) {
        let grid = self.plan.timing.grid;
        let mut timelines: BTreeMap<Port, Vec<(u64, Action)>> = BTreeMap::new();
        let mut end = scenario.end.map_or(0, |end| first_point(&grid, end));
        for event in &scenario.events {
            let point = first_point(&grid, event.time);
            end = end.max(point + 1);
            timelines
                .entry(event.port)
                .or_default()
                .push((point, event.action.clone()));
        }
        self.plan.warnings.extend(scenario.warnings.iter().cloned());
        if timelines
            .values()
            .flatten()
            .all(|(point, _)| *point >= grid.steps)
        {
            self.plan
                .warnings
                .push("the run ends before the scenario's first event".into());
        } else if scenario.end.is_none() && end < grid.steps {
            self.plan.warnings.push(format!(
                "the scenario has no `end`, so as in libcosim all its changes are undone at t = {} s, \
                 one step after its last event",
                grid.time(end)
            ));
        }
        for (port, mut timeline) in timelines {
            timeline.push((end, Action::Reset));
            timeline.sort_by_key(|(point, _)| *point);
            timeline.retain(|(point, _)| *point < grid.steps);
            self.play_variable(port, timeline);
        }
        for model in self.plan.nodes.iter_mut().flat_map(|node| &mut node.models) {
            model.changes.sort_by_key(|change| change.0);
        }
    }

    fn play_variable(&mut self, port: Port, timeline: Vec<(u64, Action)>) {
        let (grid, owner) = (self.plan.timing.grid, &self.plan.system.models[port.model]);
        let variable = &owner.variables()[port.variable];
        let key = Key::of(variable);
        let is_output = !matches!(variable.causality, Causality::Input | Causality::Parameter);
        let given = owner
            .start_values
            .iter()
            .find(|(it, _)| *it == port.variable);
        let original = given
            .map(|(_, value)| value)
            .or(variable.start.as_ref())
            .cloned();
        let model = self.model(port.model);
        // An input is modified as a step begins. An output is as a step ends that began no earlier.
        let (multiple, shift) = (model.multiple, if is_output { ROUNDING } else { -ROUNDING });
        let time = |point: u64| grid.time(point.next_multiple_of(multiple)) + shift * grid.step;
        let modifier = |position| Modifier {
            is_text: key.is_text(),
            position,
            actions: timeline
                .iter()
                .map(|(point, action)| (time(*point), action.clone()))
                .collect(),
        };
        let mut lane = model
            .inputs
            .iter()
            .filter(|(it, _)| it.is_text() == key.is_text());
        if is_output {
            let outputs = model.outputs.iter().filter(|output| output.key == key);
            model
                .output_modifiers
                .extend(outputs.map(|output| modifier(output.fresh as usize)));
        } else if let Some(position) = lane.position(|(it, _)| *it == key) {
            model.input_modifiers.push(modifier(position));
        } else {
            let original = original.unwrap_or_else(|| match key.is_text() {
                true => key.base.of_bytes(&[]),
                false => key.base.of_word(0.0),
            });
            let value = |action: Action| -> Value {
                match action {
                    Action::Override(value) => value,
                    Action::Bias(bias) => key.base.of_word(original.word().unwrap_or(0.0) + bias),
                    Action::Reset => original.clone(),
                }
            };
            model.changes.extend(
                timeline
                    .into_iter()
                    .map(|(point, action)| (point, key, value(action))),
            );
        }
    }
}
