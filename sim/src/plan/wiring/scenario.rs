//! Gives each model its events of the scenario, timed as libcosim times them.

use std::collections::BTreeMap;

use fmi_sys::{Causality, Value};
use fmi_system::{Action, Port, Scenario};

use super::slots::Wiring;
use crate::coupling::caller::CallerPlan;
use crate::grid::Grid;
use crate::modifier::Modifier;

/// The share of a step by which a model's time may differ from its point's through rounding.
const ROUNDING: f64 = 1e-6;

/// The first point of the grid that is not before `time`.
fn first_point(grid: &Grid, time: f64) -> u64 {
    let point = grid.index_at(time);
    point + u64::from(grid.time(point) < time - ROUNDING * grid.step)
}

/// When an event takes effect: at a point of the grid or, where the step varies, just before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Due {
    point: u64,
    time: f64,
}

impl Due {
    fn at(grid: &Grid, point: u64) -> Due {
        let time = grid.time(point);
        Due { point, time }
    }
}

type Timeline = Vec<(Due, Action)>;

impl Wiring<'_> {
    fn due(&self, elapsed: f64) -> Due {
        let grid = &self.plan.timing.grid;
        let time = grid.start + elapsed.max(0.0);
        let due = Due::at(grid, first_point(grid, time));
        match self.plan.method.control.is_some() && time < due.time - ROUNDING * grid.step {
            true => Due { time, ..due },
            false => due,
        }
    }

    /// Comes after all inputs and outputs have their slots.
    pub fn play(&mut self, scenario: &Scenario) {
        let grid = self.plan.timing.grid;
        let mut timelines: BTreeMap<Port, Timeline> = BTreeMap::new();
        let mut end = self.due(scenario.end.unwrap_or(0.0));
        for event in &scenario.events {
            let due = self.due(event.time);
            if end <= due {
                end = Due::at(&grid, due.point + 1);
            }
            timelines
                .entry(event.port)
                .or_default()
                .push((due, event.action.clone()));
        }
        self.plan.warnings.extend(scenario.warnings.iter().cloned());
        if timelines
            .values()
            .flatten()
            .all(|(due, _)| due.time >= grid.stop)
        {
            self.plan
                .warnings
                .push("the run ends before the scenario's first event".into());
        } else if scenario.end.is_none() && end.time < grid.stop {
            self.plan.warnings.push(format!(
                "the scenario has no `end`, so as in libcosim all its changes are undone at t = {} s, \
                 one step after its last event",
                end.time
            ));
        }
        for (port, mut timeline) in timelines {
            timeline.push((end, Action::Reset));
            timeline.sort_by(|a, b| a.0.time.total_cmp(&b.0.time));
            timeline.retain(|(due, _)| due.time < grid.stop);
            self.play_variable(port, timeline);
        }
        for model in self.models() {
            model.changes.sort_by_key(|change| change.0);
        }
        if let Some(caller) = self.varying_caller() {
            caller.changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
    }

    fn varying_caller(&mut self) -> Option<&mut CallerPlan> {
        let caller = self.plan.nodes[0].schedule.caller.as_mut();
        caller.filter(|it| it.method.control.is_some())
    }

    fn play_variable(&mut self, port: Port, timeline: Timeline) {
        if let Some(caller) = self.varying_caller() {
            caller.jumps.extend(timeline.iter().map(|it| it.0.time));
        }
        let (grid, system) = (self.plan.timing.grid, &self.plan.system);
        let (variable, key) = (system.variable(port), system.key(port));
        let is_output = !matches!(variable.causality, Causality::Input | Causality::Parameter);
        let original = system.start_value(port).cloned();
        let model = self.model(port.model);
        // An input is modified as a step begins. An output is as a step ends that began no earlier.
        let (multiple, shift) = (model.multiple, if is_output { ROUNDING } else { -ROUNDING });
        let time = |due: &Due| match multiple {
            1 => due.time + shift * grid.step,
            _ => grid.time(due.point.next_multiple_of(multiple)) + shift * grid.step,
        };
        let modifier = |position| Modifier {
            is_text: key.is_text(),
            position,
            actions: timeline
                .iter()
                .map(|(due, action)| (time(due), action.clone()))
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
            let at = self.position[port.model];
            for (due, action) in timeline {
                match self.varying_caller() {
                    Some(caller) => caller.changes.push((due.time, at, key, value(action))),
                    None => (self.model(port.model).changes).push((due.point, key, value(action))),
                }
            }
        }
    }
}
