//! Gives every value a slot in each node that needs it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::samples::TIME_SLOT;
use crate::schedule::{ModelPlan, Op, Output, OutputKind, Pacing, Schedule};
use crate::sources::{Source, Table};
use fmi_sys::{BaseType, Causality, Fmu};
use fmi_system::{Connection, InterfaceType, Port, Selected};

use crate::plan::parts::{Column, Node, Plan};
use crate::plan::placement::Assignment;
use crate::values::{Key, Values};

/// The level that stands for "after every model".
pub const LAST: usize = usize::MAX;

/// A value that one node takes from another.
pub struct Import {
    pub from_slot: u32,
    pub to_slot: u32,
    pub is_text: bool,
    pub holds_events: bool,
    /// The level at which its source steps.
    pub produced: usize,
    /// The first level that needs it from the same step, and the first that needs it from the last.
    pub needed_new: usize,
    pub needed_old: usize,
}

pub struct Wiring<'a> {
    pub plan: &'a mut Plan,
    /// For each model, its position in its node.
    pub position: Vec<usize>,
    /// For each FMU, a model that stands for it.
    pub archives: HashMap<*const Fmu, usize>,
    pub outputs: HashMap<Port, Output>,
    /// By the nodes that they go from and to, and there by their slot at the source.
    pub imports: BTreeMap<(usize, usize), BTreeMap<(bool, u32), Import>>,
    /// Each node's operations, keyed by level, and within it: waits, steps, sends.
    pub ops: Vec<Vec<((usize, u8), Op)>>,
}

/// What a connection gives, if its terms are in these slots, with these factors.
pub fn source(connection: &Connection, terms: Vec<(u32, f64)>) -> Source {
    match (terms.as_slice(), connection.offset) {
        (&[(slot, _)], _) if !connection.mapping.is_empty() => Source::Mapped {
            slot,
            pairs: connection.mapping.clone(),
        },
        (&[(slot, 1.0)], 0.0) => Source::Slot(slot),
        (_, offset) => Source::Linear { terms, offset },
    }
}

/// Counts one more slot of a kind, and gives its index.
pub fn next_slot(numbers: &mut usize, texts: &mut usize, is_text: bool) -> u32 {
    let count = if is_text { texts } else { numbers };
    *count += 1;
    *count as u32 - 1
}

impl Wiring<'_> {
    pub fn add_node(&mut self, assignment: Assignment) {
        let (Plan { timing, order, .. }, mut models) = (&*self.plan, assignment.models);
        let schedule = Schedule {
            steps_per_row: timing.steps_per_row,
            pacing: timing.pacing_for(&self.plan.system, &models),
            ..Schedule::idle(timing.grid)
        };
        models.sort_by_key(|&model| order.level[model]);
        let (mut ops, mut first) = (Vec::new(), 0);
        for stage in models.chunk_by(|&a, &b| order.level[a] == order.level[b]) {
            let step = Op::Step(first..first + stage.len());
            ops.push(((order.level[stage[0]], 1), step));
            first += stage.len();
        }
        self.ops.push(ops);
        let mut plans = Vec::new();
        for (position, model) in models.into_iter().enumerate() {
            (self.plan.node_of[model], self.position[model]) = (self.plan.nodes.len(), position);
            plans.push(self.model_plan(model, schedule.pacing));
        }
        self.plan.nodes.push(Node {
            name: assignment.name,
            host: assignment.host,
            is_remote: assignment.is_remote,
            models: plans,
            schedule,
            table: Table::default(),
        });
    }

    fn model_plan(&mut self, index: usize, pacing: Option<Pacing>) -> ModelPlan {
        let Plan { system, timing, .. } = &*self.plan;
        let model = &system.models[index];
        let (mut start_values, mut start_inputs) = (Vec::new(), Vec::new());
        for (variable, value) in &model.start_values {
            let variable = &model.variables()[*variable];
            match variable.causality {
                Causality::Input => start_inputs.push((Key::of(variable), value.clone())),
                _ => start_values.push((Key::of(variable), value.clone())),
            }
        }
        // Dymola's FMUs warn of a tolerance in Model Exchange, so they get none unasked.
        let suggested = model.fmu.description.default_experiment.tolerance;
        let suggested = suggested.filter(|_| model.interface_type == InterfaceType::CoSimulation);
        ModelPlan {
            index,
            name: model.name.clone(),
            archive: *self
                .archives
                .entry(Arc::as_ptr(&model.fmu))
                .or_insert(index),
            multiple: if timing.is_adaptive {
                1
            } else {
                timing.multiples[index]
            },
            start_time: timing.grid.start,
            stop_time: timing.stop_time_for(index, pacing),
            is_open_ended: self.plan.is_open_ended,
            time_scale: model.time_scale,
            allows_nan: self.plan.allows_nan,
            is_thread_bound: system.models.len() > 1 && model.fmu.habits().is_thread_bound,
            tolerance: system.experiment.tolerance.or(suggested),
            start_values,
            start_inputs,
            changes: Vec::new(),
            input_modifiers: Vec::new(),
            output_modifiers: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            exchange: None,
            extrapolation: None,
        }
    }

    pub fn models(&mut self) -> impl Iterator<Item = &mut ModelPlan> {
        self.plan.nodes.iter_mut().flat_map(|node| &mut node.models)
    }

    pub fn model(&mut self, model: usize) -> &mut ModelPlan {
        &mut self.plan.nodes[self.plan.node_of[model]].models[self.position[model]]
    }

    pub fn new_slot(&mut self, node: usize, is_text: bool) -> u32 {
        let schedule = &mut self.plan.nodes[node].schedule;
        next_slot(
            &mut schedule.number_slots,
            &mut schedule.text_slots,
            is_text,
        )
    }

    /// Has the variable read after each step of its model.
    pub fn output(&mut self, port: Port) -> Output {
        if let Some(&output) = self.outputs.get(&port) {
            return output;
        }
        let output = self.new_output(port, None);
        self.outputs.insert(port, output);
        output
    }

    fn new_output(&mut self, port: Port, scale: Option<[f64; 2]>) -> Output {
        let (key, node) = (self.plan.system.key(port), self.plan.node_of[port.model]);
        let fresh = self.new_slot(node, key.is_text());
        let is_slow = self.model(port.model).multiple > 1;
        let held = if is_slow {
            self.new_slot(node, key.is_text())
        } else {
            fresh
        };
        let output = Output {
            kind: OutputKind::Value,
            key,
            fresh,
            held,
            is_connected: false,
            scale,
        };
        self.model(port.model).outputs.push(output);
        output
    }

    /// The slot in which `target`'s node has this output of `source`.
    pub fn import(&mut self, output: Output, source: Port, target: usize) -> u32 {
        let Plan { order, timing, .. } = &*self.plan;
        let is_new = order.steps_before(source.model, target);
        // A source's new value is of use only if it belongs to no later time than the step's end.
        let ends_in_time = timing.multiples[target].is_multiple_of(timing.multiples[source.model]);
        let from_slot = if is_new && ends_in_time {
            output.fresh
        } else {
            output.held
        };
        let (from, to) = (self.plan.node_of[source.model], self.plan.node_of[target]);
        if from == to {
            return from_slot;
        }
        let (produced, needed) = (order.level[source.model], order.level[target]);
        let is_text = output.key.is_text();
        let imports = self.imports.entry((from, to)).or_default();
        let Schedule {
            number_slots,
            text_slots,
            ..
        } = &mut self.plan.nodes[to].schedule;
        let import = imports
            .entry((is_text, from_slot))
            .or_insert_with(|| Import {
                from_slot,
                to_slot: next_slot(number_slots, text_slots, is_text),
                is_text,
                holds_events: output.kind != OutputKind::Value,
                produced,
                needed_new: LAST,
                needed_old: LAST,
            });
        match is_new {
            true => import.needed_new = import.needed_new.min(needed),
            false => import.needed_old = import.needed_old.min(needed),
        }
        import.to_slot
    }

    pub fn connect(&mut self, connection: &Connection) {
        let (to, mut terms) = (connection.to, Vec::new());
        for term in &connection.terms {
            let output = self.output(term.from);
            terms.push((self.import(output, term.from, to.model), term.factor));
        }
        self.set_input(to, source(connection, terms));
    }

    pub fn set_input(&mut self, port: Port, source: Source) {
        let key = self.plan.system.key(port);
        self.model(port.model).inputs.push((key, source));
    }

    /// Gives a variable that a table drives its first value, which is in this slot.
    pub fn start_from(&mut self, port: Port, values: &Values, slot: u32) {
        let variable = self.plan.system.variable(port);
        let (key, is_input) = (Key::of(variable), variable.causality == Causality::Input);
        let model = self.model(port.model);
        let list = match is_input {
            true => &mut model.start_inputs,
            false => &mut model.start_values,
        };
        list.push((key, values.value(key, slot as usize)));
    }

    fn add_column(
        &mut self,
        name: String,
        base: BaseType,
        port: Option<Port>,
        node: usize,
        slot: u32,
    ) {
        let row = &mut self.plan.nodes[node].schedule.row;
        let slots = if base.is_text() {
            &mut row.texts
        } else {
            &mut row.numbers
        };
        self.plan.columns.push(Column {
            name,
            base,
            port,
            node,
            position: slots.len(),
        });
        slots.push(slot);
    }

    pub fn record(&mut self, recorded: &[Selected]) {
        for column in recorded {
            let (port, scale) = (column.port, [column.factor, column.offset]);
            let (name, node) = (column.name.clone(), self.plan.node_of[port.model]);
            if scale == [1.0, 0.0] {
                let Output { key, held, .. } = self.output(port);
                self.add_column(name, key.base, Some(port), node, held);
            } else {
                let held = self.new_output(port, Some(scale)).held;
                self.add_column(name, BaseType::Real, None, node, held);
            }
        }
        if self.plan.timing.is_adaptive && self.plan.result_width == 0 {
            for model in BTreeSet::from_iter(recorded.iter().map(|column| column.port.model)) {
                let name = format!("time({})", self.plan.system.models[model].name);
                let node = self.plan.node_of[model];
                self.add_column(name, BaseType::Real, None, node, TIME_SLOT);
            }
        }
    }
}
