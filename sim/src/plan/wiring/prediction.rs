//! Tells each model how its continuous inputs are predicted, and has its sources' derivatives sent.

use std::collections::{HashMap, HashSet};

use fmi_sys::{Causality, step_multiple};
use fmi_system::{Connection, Port};
use itertools::Itertools;

use super::slots::Wiring;
use crate::coupling::Abilities;
use crate::coupling::extrapolation::{Course, Delivery, Extrapolation, Input, Term};
use crate::plan::method::is_continuous;
use crate::plan::parts::Plan;
use crate::schedule::Output;
use crate::sources::{Ramp, Source};
use crate::values::Key;

/// Where an input is: in its model's plan, and among the numbers that the model is given.
pub type Positions = HashMap<(usize, Key), (usize, usize)>;

impl Plan {
    /// The highest derivative that predictions take from this model. One that steps with held
    /// inputs knows nothing of their slopes, so its samples are the better guide.
    pub fn derivatives_from(&self, model: usize, has_inputs: bool) -> u8 {
        let abilities = Abilities::of(&self.system.models[model]);
        let are_right = abilities.takes_derivatives || !has_inputs;
        match are_right && !self.method.is_implicit() {
            true => abilities.output_derivatives.min(self.method.extrapolation),
            false => 0,
        }
    }

    /// For each model, its continuous inputs that a connection or a table drives.
    pub fn continuous_inputs(&self) -> Vec<HashSet<usize>> {
        let mut inputs = vec![HashSet::new(); self.system.models.len()];
        for &port in self.driven.keys() {
            if Abilities::is_continuous_input(self.system.variable(port)) {
                inputs[port.model].insert(port.variable);
            }
        }
        inputs
    }

    /// Whether an output of the model may follow one of these inputs directly.
    pub fn has_feedthrough(&self, model: usize, inputs: &HashSet<usize>) -> bool {
        let variables = self.system.models[model].variables().iter();
        let mut outputs = variables.filter(|it| it.causality == Causality::Output);
        !inputs.is_empty()
            && outputs.any(|output| match &output.dependencies {
                Some(declared) => declared.iter().any(|it| inputs.contains(it)),
                None => true,
            })
    }

    /// How predictions reach a model with these continuous inputs.
    pub fn delivery(&self, index: usize, inputs: &HashSet<usize>) -> Delivery {
        let model = &self.system.models[index];
        let abilities = Abilities::of(model);
        // Half steps are all alike, so a model that cannot vary its step is content with them,
        // unless it is known to want another.
        let half = self.timing.grid.span_of(self.timing.multiples[index]) / 2.0;
        let wanted = model.step_size.or(model.default_experiment().step_size);
        let can_halve =
            abilities.varies_step || wanted.is_none_or(|it| step_multiple(half, it).is_some());
        match self.has_feedthrough(index, inputs) {
            _ if abilities.takes_derivatives => Delivery::Derivatives,
            true if can_halve => Delivery::Halves,
            true if self.method.is_implicit() => Delivery::End,
            _ => Delivery::Mean,
        }
    }
}

impl Wiring<'_> {
    pub fn input_positions(&self) -> Positions {
        let mut positions = HashMap::new();
        for model in self.plan.nodes.iter().flat_map(|node| &node.models) {
            let inputs = model.inputs.iter().map(|(key, _)| *key).enumerate();
            let numbers = inputs.filter(|(_, key)| !key.is_text()).enumerate();
            positions.extend(numbers.map(|(lane, (at, key))| ((model.index, key), (at, lane))));
        }
        positions
    }

    /// A scenario changes the `modified` variables, which have no derivatives to go by.
    pub fn predict(&mut self, positions: &Positions, modified: &HashSet<Port>) {
        let order = self.plan.method.extrapolation;
        if order == 0 {
            return;
        }
        let mut continuous = self.plan.continuous_inputs();
        for port in modified {
            continuous[port.model].remove(&port.variable);
        }
        let (mut derivatives, mut gives) = (HashMap::new(), Vec::new());
        for (model, inputs) in continuous.iter().enumerate() {
            let delivery = self.plan.delivery(model, inputs);
            if delivery == Delivery::Mean && self.plan.has_feedthrough(model, inputs) {
                self.plan.warnings.push(format!(
                    "outputs of {} that follow an input directly are half a step late, because it can take neither derivatives nor half steps",
                    self.plan.system.models[model].name
                ));
            }
            self.model(model).extrapolation = Some(Extrapolation::new(order, delivery));
            let is_modified = modified.iter().any(|port| port.model == model);
            let highest = self.plan.derivatives_from(model, !inputs.is_empty());
            gives.push(if is_modified { 0 } else { highest });
        }
        for (_, connection) in self.plan.groups.coupled(&self.plan.system) {
            let (to, system) = (connection.to, &self.plan.system);
            let key = system.key(to);
            let found = positions
                .get(&(to.model, key))
                .filter(|_| !modified.contains(&to));
            if let Some(&(at, position)) = found.filter(|_| is_continuous(system, &connection)) {
                let input = Input {
                    key,
                    position,
                    terms: self.terms(&connection, at, &gives, &mut derivatives),
                    offset: connection.offset,
                };
                self.extrapolation(to.model).inputs.push(input);
            }
        }
        self.predict_tables(positions, &continuous);
        for model in self.models() {
            (model.extrapolation).take_if(|it| it.inputs.is_empty() && it.gives.is_empty());
        }
    }

    fn extrapolation(&mut self, model: usize) -> &mut Extrapolation {
        let extrapolation = self.model(model).extrapolation.as_mut();
        extrapolation.expect("every model has one until the unused are removed")
    }

    fn terms(
        &mut self,
        connection: &Connection,
        at: usize,
        gives: &[u8],
        known: &mut HashMap<(Port, u8), Output>,
    ) -> Vec<Term> {
        let target = connection.to.model;
        let slots = self.model(target).inputs[at].1.slots();
        let mut terms = Vec::new();
        for (term, slot) in connection.terms.iter().zip(slots) {
            let (plan, source) = (&*self.plan, term.from);
            let [multiple, own] = [source.model, target].map(|it| plan.timing.multiples[it]);
            let ahead = match plan.order.steps_before(source.model, target) {
                true if own.is_multiple_of(multiple) => multiple,
                steps_before => steps_before.into(),
            };
            let highest = match Abilities::is_smooth_output(plan.system.variable(source)) {
                true => gives[source.model],
                false => 0,
            };
            let course = if !Abilities::is_continuous(plan.system.variable(source)) {
                Course::Held
            } else if plan.method.is_implicit() {
                Course::Interpolated
            } else {
                let derivative = |order| {
                    let new = || self.derivative(source, order);
                    let output = *known.entry((source, order)).or_insert_with(new);
                    self.import(output, source, target)
                };
                Course::Sampled {
                    multiple,
                    ahead,
                    derivatives: (1..=highest).map(derivative).collect(),
                }
            };
            let factor = term.factor;
            terms.push(Term {
                slot,
                factor,
                course,
            });
        }
        terms
    }

    /// Has a derivative read after each step of its model, like an output.
    fn derivative(&mut self, port: Port, order: u8) -> Output {
        let (output, node) = (self.output(port), self.plan.node_of[port.model]);
        let fresh = self.new_slot(node, false);
        let held = match output.held == output.fresh {
            true => fresh,
            false => self.new_slot(node, false),
        };
        let own = self.extrapolation(port.model);
        own.gives.push(output.key, order);
        own.fresh_slots.push(fresh);
        own.held_slots.push(held);
        Output {
            fresh,
            held,
            ..output
        }
    }

    /// A table's course is known, so it needs no prediction.
    fn predict_tables(&mut self, positions: &Positions, continuous: &[HashSet<usize>]) {
        let mut columns = HashMap::new();
        for (node, own) in self.plan.nodes.iter().enumerate() {
            for (series, it) in own.table.series.iter().enumerate() {
                let interpolated = it.numbers.iter().enumerate().filter(|it| it.1.interpolate);
                columns.extend(interpolated.map(|(at, it)| ((node, it.slot), (series, at))));
            }
        }
        for (model, inputs) in continuous.iter().enumerate() {
            for &variable in inputs.iter().sorted() {
                let key = self.plan.system.key(Port { model, variable });
                let node = self.plan.node_of[model];
                if let Some(&(at, position)) = positions.get(&(model, key))
                    && let Source::Slot(slot) = self.model(model).inputs[at].1
                    && let Some(&(series, column)) = columns.get(&(node, slot))
                {
                    let (slope, multiple) =
                        (self.new_slot(node, false), self.model(model).multiple);
                    self.plan.nodes[node].table.ramps.push(Ramp {
                        series,
                        column,
                        slope,
                        multiple,
                    });
                    let terms = vec![Term {
                        slot,
                        factor: 1.0,
                        course: Course::Ramp(slope),
                    }];
                    self.extrapolation(model).inputs.push(Input {
                        key,
                        position,
                        terms,
                        offset: 0.0,
                    });
                }
            }
        }
    }
}
