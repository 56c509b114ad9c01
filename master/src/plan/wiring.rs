//! Gives every value a slot, and every value that leaves its node a channel.

use std::collections::{BTreeMap, HashMap};

use fmi_node::plan::{Inlet, ModelPlan, NumberColumn, Op, Outlet, Output, Schedule, Source, Table};
use fmi_node::samples::{Slots, TIME_SLOT, Values};
use fmi_node::transport::Carrier;
use fmi_node::transport::dds::MAX_PARTICIPANTS;
use fmi_sys::{BaseType, Causality, Value};
use fmi_system::{ColumnValues, Connection, InputTable, Port, Transport};

use super::order::{groups, membership};
use super::placement::Place;
use super::{Channel, Column, Node, Plan, key};
use crate::Failure;
use crate::settings::Settings;

/// What a node that runs ahead may have on its way, unless the user says.
const WINDOW_BYTES: usize = 1 << 20;
const MAX_WINDOW: usize = 1024;
const TEXT_GUESS: usize = 32;
/// The level that stands for "after every model".
const LAST: usize = usize::MAX;

/// A value that one node takes from another.
struct Import {
    from_slot: u32,
    to_slot: u32,
    is_text: bool,
    /// The level at which its source steps.
    produced: usize,
    /// The first level that needs it from the same step, and the first that needs it from the last.
    needed_new: usize,
    needed_old: usize,
}

struct Wiring<'a> {
    plan: &'a mut Plan,
    /// For each model, its position in its node.
    position: Vec<usize>,
    outputs: HashMap<Port, Output>,
    /// By the nodes that they go from and to, and there by their slot at the source.
    imports: BTreeMap<(usize, usize), BTreeMap<(bool, u32), Import>>,
    /// Each node's operations, keyed by level, and within it: waits, steps, sends.
    ops: Vec<Vec<((usize, u8), Op)>>,
}

pub fn wire(
    plan: &mut Plan,
    places: Vec<Place>,
    recorded: &[Port],
    settings: &Settings,
) -> Result<(), Failure> {
    let position = vec![0; plan.system.models.len()];
    let mut wiring = Wiring {
        plan,
        position,
        outputs: HashMap::new(),
        imports: BTreeMap::new(),
        ops: Vec::new(),
    };
    places.into_iter().for_each(|place| wiring.add_node(place));
    for connection in wiring.plan.system.connections.clone() {
        wiring.connect(&connection);
    }
    if let Some(table) = &settings.inputs {
        wiring.feed(table);
    }
    wiring.record(recorded);
    for ((from, to), imports) in std::mem::take(&mut wiring.imports) {
        wiring.add_channels(from, to, imports.into_values().collect());
    }
    if !wiring.plan.timing.is_adaptive {
        wiring.bound_running_ahead(settings.experiment.window);
    }
    for (node, mut ops) in wiring.plan.nodes.iter_mut().zip(wiring.ops) {
        ops.sort_by_key(|(place, _)| *place);
        node.schedule.lap = ops.into_iter().map(|(_, op)| op).collect();
    }
    name_channels(plan);
    check_participants(plan)
}

/// The stream of a node that has one is named by the node's number, as in the ring.
fn name_channels(plan: &mut Plan) {
    for (index, node) in plan.nodes.iter().enumerate() {
        let outlets = &node.schedule.outlets;
        for (count, outlet) in outlets.iter().enumerate() {
            let number = index + 1;
            plan.channels[outlet.channel].name = if outlets.len() == 1 {
                number.to_string()
            } else {
                format!("{number}_{}", count + 1)
            };
        }
    }
}

fn check_participants(plan: &Plan) -> Result<(), Failure> {
    let here = plan.nodes.iter().filter(|node| !node.is_remote).count();
    if plan.transport == Transport::Dds && here > MAX_PARTICIPANTS {
        return Err(Failure::input(format!(
            "{here} nodes are too many for DDS, which has room for {MAX_PARTICIPANTS} participants on one host\n  use --transport shm"
        )));
    }
    Ok(())
}

impl Wiring<'_> {
    fn add_node(
        &mut self,
        Place {
            name,
            is_remote,
            mut models,
        }: Place,
    ) {
        let Plan {
            system,
            timing,
            order,
            nodes,
            node_of,
            ..
        } = &mut *self.plan;
        models.sort_by_key(|&model| order.level[model]);
        let (mut ops, mut first) = (Vec::new(), 0);
        for stage in models.chunk_by(|&a, &b| order.level[a] == order.level[b]) {
            ops.push((
                (order.level[stage[0]], 1),
                Op::Step(first..first + stage.len()),
            ));
            first += stage.len();
        }
        self.ops.push(ops);
        let model_plan = |(position, &index): (usize, &usize)| {
            (node_of[index], self.position[index]) = (nodes.len(), position);
            let model = &system.models[index];
            let start_values = |of_inputs: bool| {
                let values = model
                    .start_values
                    .iter()
                    .map(|(variable, value)| (&model.variables()[*variable], value));
                let chosen = values
                    .filter(|(variable, _)| (variable.causality == Causality::Input) == of_inputs);
                chosen
                    .map(|(variable, value)| (key(variable), value.clone()))
                    .collect()
            };
            ModelPlan {
                index,
                name: model.name.clone(),
                archive: system
                    .models
                    .iter()
                    .position(|other| std::sync::Arc::ptr_eq(&other.fmu, &model.fmu))
                    .unwrap_or(index),
                multiple: if timing.is_adaptive {
                    1
                } else {
                    timing.multiples[index]
                },
                tolerance: system.experiment.tolerance.or(model
                    .fmu
                    .description
                    .default_experiment
                    .tolerance),
                start_values: start_values(false),
                start_inputs: start_values(true),
                inputs: Vec::new(),
                outputs: Vec::new(),
            }
        };
        let plans = models.iter().enumerate().map(model_plan).collect();
        let schedule = Schedule {
            grid: timing.grid,
            lap: Vec::new(),
            inlets: Vec::new(),
            outlets: Vec::new(),
            row: Slots::default(),
            steps_per_row: timing.steps_per_row,
            number_slots: TIME_SLOT as usize + 1,
            text_slots: 0,
            pacing: timing.pacing_for(system, &models),
        };
        nodes.push(Node {
            name,
            is_remote,
            models: plans,
            schedule,
            table: Table::default(),
        });
    }

    fn model(&mut self, model: usize) -> &mut ModelPlan {
        &mut self.plan.nodes[self.plan.node_of[model]].models[self.position[model]]
    }

    fn new_slot(&mut self, node: usize, is_text: bool) -> u32 {
        let schedule = &mut self.plan.nodes[node].schedule;
        let count = if is_text {
            &mut schedule.text_slots
        } else {
            &mut schedule.number_slots
        };
        *count += 1;
        *count as u32 - 1
    }

    /// Has the variable read after each step of its model.
    fn output(&mut self, port: Port) -> Output {
        if let Some(&output) = self.outputs.get(&port) {
            return output;
        }
        let (key, node) = (
            key(self.plan.system.variable(port)),
            self.plan.node_of[port.model],
        );
        let fresh = self.new_slot(node, key.base == BaseType::String);
        let is_slow = self.model(port.model).multiple > 1;
        let held = if is_slow {
            self.new_slot(node, key.base == BaseType::String)
        } else {
            fresh
        };
        let output = Output { key, fresh, held };
        self.model(port.model).outputs.push(output);
        self.outputs.insert(port, output);
        output
    }

    /// The slot in which `target`'s node has the value of `source`.
    fn slot_for(&mut self, source: Port, target: usize) -> u32 {
        let output = self.output(source);
        let Plan {
            order,
            timing,
            node_of,
            ..
        } = &*self.plan;
        let is_new = order.steps_before(source.model, target);
        // A source's new value is of use only if it belongs to no later time than the step's end.
        let ends_in_time = timing.multiples[target].is_multiple_of(timing.multiples[source.model]);
        let from_slot = if is_new && ends_in_time {
            output.fresh
        } else {
            output.held
        };
        let (from, to) = (node_of[source.model], node_of[target]);
        if from == to {
            return from_slot;
        }
        let (produced, needed) = (order.level[source.model], order.level[target]);
        let is_text = output.key.base == BaseType::String;
        let known = self
            .imports
            .get(&(from, to))
            .and_then(|imports| imports.get(&(is_text, from_slot)));
        let to_slot = known
            .map(|import| import.to_slot)
            .unwrap_or_else(|| self.new_slot(to, is_text));
        let new = Import {
            from_slot,
            to_slot,
            is_text,
            produced,
            needed_new: LAST,
            needed_old: LAST,
        };
        let import = self
            .imports
            .entry((from, to))
            .or_default()
            .entry((is_text, from_slot))
            .or_insert(new);
        let first = if is_new {
            &mut import.needed_new
        } else {
            &mut import.needed_old
        };
        *first = needed.min(*first);
        to_slot
    }

    fn connect(
        &mut self,
        Connection {
            to, terms, offset, ..
        }: &Connection,
    ) {
        let terms: Vec<(u32, f64)> = terms
            .iter()
            .map(|term| (self.slot_for(term.from, to.model), term.factor))
            .collect();
        let source = match (terms.as_slice(), *offset) {
            (&[(slot, 1.0)], 0.0) => Source::Slot(slot),
            _ => Source::Linear {
                terms,
                offset: *offset,
            },
        };
        let key = key(self.plan.system.variable(*to));
        self.model(to.model).inputs.push((key, source));
    }

    fn feed(&mut self, table: &InputTable) {
        let mut slots = Vec::new();
        for column in &table.columns {
            let node = self.plan.node_of[column.port.model];
            let slot = self.new_slot(node, matches!(column.values, ColumnValues::Texts(_)));
            let own = &mut self.plan.nodes[node].table;
            if own.times.is_empty() {
                own.times.clone_from(&table.times);
            }
            match column.values.clone() {
                ColumnValues::Numbers(values) => own.numbers.push(NumberColumn {
                    slot,
                    interpolate: column.interpolate,
                    values,
                }),
                ColumnValues::Texts(texts) => own.texts.push((slot, texts)),
            }
            slots.push((column.port, node, slot));
        }
        let sample_start = |node: &Node| {
            let mut values = Values::for_schedule(&node.schedule);
            node.table
                .sample(node.schedule.grid.start, &mut 0, &mut values);
            values
        };
        let at_start: Vec<Values> = self.plan.nodes.iter().map(sample_start).collect();
        for (port, node, slot) in slots {
            let variable = self.plan.system.variable(port);
            let (key, is_input) = (key(variable), variable.causality == Causality::Input);
            let number = || at_start[node].numbers[slot as usize];
            let value = match key.base {
                BaseType::Real => Value::Real(number()),
                BaseType::Integer => Value::Integer(number() as i32),
                BaseType::Boolean => Value::Boolean(number() != 0.0),
                BaseType::String => Value::String(at_start[node].texts[slot as usize].clone()),
            };
            let model = self.model(port.model);
            model.inputs.push((key, Source::Slot(slot)));
            if is_input {
                &mut model.start_inputs
            } else {
                &mut model.start_values
            }
            .push((key, value));
        }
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
        let slots = if base == BaseType::String {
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

    fn record(&mut self, recorded: &[Port]) {
        for &port in recorded {
            let Output { key, held, .. } = self.output(port);
            self.add_column(
                self.plan.system.name(port),
                key.base,
                Some(port),
                self.plan.node_of[port.model],
                held,
            );
        }
        if self.plan.timing.is_adaptive {
            for model in recorded
                .iter()
                .map(|port| port.model)
                .collect::<std::collections::BTreeSet<_>>()
            {
                let name = format!("time({})", self.plan.system.models[model].name);
                self.add_column(
                    name,
                    BaseType::Real,
                    None,
                    self.plan.node_of[model],
                    TIME_SLOT,
                );
            }
        }
    }

    /// Returns the channel's inlet.
    fn add_channel(
        &mut self,
        (from, to): (usize, usize),
        sent_after: usize,
        mut sent: Slots,
        mut received: Slots,
    ) -> usize {
        if sent.numbers.is_empty() {
            sent.numbers.push(TIME_SLOT);
            received.numbers.push(self.new_slot(to, false));
        }
        let Plan {
            nodes,
            channels,
            transport,
            ..
        } = &mut *self.plan;
        let carrier = match transport {
            _ if nodes[from].is_remote || nodes[to].is_remote => Carrier::Dds,
            Transport::Dds => Carrier::Dds,
            Transport::Shm => Carrier::Shm,
            Transport::Hla => Carrier::Hla,
        };
        let (channel, width) = (channels.len(), sent.numbers.len());
        let bytes = 8 * width + TEXT_GUESS * sent.texts.len();
        channels.push(Channel {
            name: String::new(),
            from,
            to,
            carrier,
            width,
            bytes,
            window: None,
        });
        let outlets = &mut nodes[from].schedule.outlets;
        self.ops[from].push((
            (sent_after, 2),
            Op::Send {
                outlet: outlets.len(),
            },
        ));
        outlets.push(Outlet {
            channel,
            slots: sent,
            batch: 1,
        });
        nodes[to].schedule.inlets.push(Inlet {
            channel,
            slots: received,
        });
        nodes[to].schedule.inlets.len() - 1
    }

    /// All values go in one message, unless `to` needs one of them before `from` has another.
    fn add_channels(&mut self, from: usize, to: usize, mut imports: Vec<Import>) {
        imports.sort_by_key(|import| import.produced);
        let mut rest = imports.as_slice();
        while !rest.is_empty() {
            let mut needed_new = LAST;
            let fits = |import: &&Import| {
                let fits = import.produced < needed_new;
                needed_new = if fits {
                    needed_new.min(import.needed_new)
                } else {
                    needed_new
                };
                fits
            };
            let together;
            (together, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let slots = |slot: fn(&Import) -> u32| {
                let of = |is_text| {
                    together
                        .iter()
                        .filter(|import| import.is_text == is_text)
                        .map(slot)
                        .collect()
                };
                Slots {
                    numbers: of(false),
                    texts: of(true),
                }
            };
            let sent_after = together[together.len() - 1].produced;
            let inlet = self.add_channel(
                (from, to),
                sent_after,
                slots(|import| import.from_slot),
                slots(|import| import.to_slot),
            );
            let needed_old = together
                .iter()
                .map(|import| import.needed_old)
                .min()
                .unwrap_or(LAST);
            for (level, lead) in [(needed_old, 1), (needed_new, 2)]
                .into_iter()
                .filter(|&(level, _)| level != LAST)
            {
                self.ops[to].push(((level, 0), Op::Await { inlet, lead }));
            }
        }
    }

    /// Nodes in a loop hold each other back. Elsewhere, the last node of each path acks the first.
    fn bound_running_ahead(&mut self, window: Option<u32>) {
        let nodes = self.plan.nodes.len();
        let edges: Vec<(usize, usize)> = self
            .plan
            .channels
            .iter()
            .map(|channel| (channel.from, channel.to))
            .collect();
        let groups = groups(nodes, &edges);
        let group_of = membership(nodes, &groups);
        let largest = self
            .plan
            .channels
            .iter()
            .map(|channel| channel.bytes)
            .max()
            .unwrap_or(1);
        let window = window.map_or((WINDOW_BYTES / largest).clamp(2, MAX_WINDOW), |window| {
            window as usize
        });

        let mut crossing: Vec<_> = edges
            .iter()
            .map(|&(from, to)| (group_of[from], group_of[to]))
            .filter(|(from, to)| from != to)
            .collect();
        crossing.sort_unstable();
        crossing.dedup();
        let mut origins = vec![std::collections::BTreeSet::new(); groups.len()];
        let mut is_last = vec![true; groups.len()];
        for (from, to) in crossing {
            let reached = if origins[from].is_empty() {
                [from].into()
            } else {
                origins[from].clone()
            };
            origins[to].extend(reached);
            is_last[from] = false;
        }
        for (group, origins) in origins
            .iter()
            .enumerate()
            .filter(|&(group, _)| is_last[group])
        {
            origins
                .iter()
                .for_each(|&origin| self.add_ack(groups[group][0], groups[origin][0], window));
        }
        let Plan {
            nodes,
            channels,
            order,
            is_sequential,
            ..
        } = &mut *self.plan;
        for outlet in nodes.iter_mut().flat_map(|node| &mut node.schedule.outlets) {
            let Channel {
                from, to, carrier, ..
            } = channels[outlet.channel];
            if group_of[from] != group_of[to] && carrier != Carrier::Shm {
                outlet.batch = (window / 8).max(1);
            }
        }
        let mut node_at_level = HashMap::new();
        let mut models = nodes
            .iter()
            .enumerate()
            .flat_map(|(index, node)| node.models.iter().map(move |model| (index, model.index)));
        let takes_turns = models
            .all(|(node, model)| *node_at_level.entry(order.level[model]).or_insert(node) == node);
        *is_sequential = nodes.len() > 1 && takes_turns && (groups.len() == 1 || window == 1);
    }

    /// The ack carries the sender's first number, so that an open ring publishes every height.
    fn add_ack(&mut self, from: usize, to: usize, window: usize) {
        let outputs = self.plan.nodes[from]
            .models
            .iter()
            .flat_map(|model| &model.outputs);
        let first = outputs
            .filter(|output| output.key.base != BaseType::String)
            .map(|output| output.held)
            .next();
        let slots = |slot| Slots {
            numbers: vec![slot],
            texts: Vec::new(),
        };
        let ignored = self.new_slot(to, false);
        let inlet = self.add_channel(
            (from, to),
            LAST,
            slots(first.unwrap_or(TIME_SLOT)),
            slots(ignored),
        );
        self.ops[to].push((
            (0, 0),
            Op::Await {
                inlet,
                lead: 2 - window as i64,
            },
        ));
        if let Some(channel) = self.plan.channels.last_mut() {
            channel.window = Some(window);
        }
    }
}
