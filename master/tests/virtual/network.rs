//! A network that loses, repeats and reorders, and a node on it whose models are plain mixers.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use fmi_node::protocol::{Fault, Notice, Timing};
use fmi_node::transport::link::{Frame, Receipt, Receiver, Sender, Shape};
use fmi_sim::engine::{Action, Engine};
use fmi_sim::plan::{Plan, key};
use fmi_sim::samples::{Samples, Values};
use fmi_sim::schedule::{Key, Output, Source};
use fmi_sys::{BaseType, Value};

use crate::mixers::{Mixer, SIGNALS};

pub const RUN: u64 = 7;

/// Messages on their way.
pub struct Wire<T> {
    flying: BTreeMap<(Duration, u64), T>,
    random: Rng,
    loss: f64,
    repetition: f64,
    longest_delay: u64,
}

impl<T: Clone> Wire<T> {
    pub fn new(random: &mut Rng) -> Wire<T> {
        Wire {
            flying: BTreeMap::new(),
            loss: random.f64() * 0.3,
            repetition: random.f64() * 0.3,
            longest_delay: random.u64(1..40),
            random: random.fork(),
        }
    }

    pub fn send(&mut self, message: T, now: Duration) {
        for _ in 0..=u8::from(self.random.f64() < self.repetition) {
            if self.random.f64() >= self.loss {
                let arrival = now + Duration::from_millis(self.random.u64(..self.longest_delay));
                self.flying
                    .insert((arrival, self.random.u64(..)), message.clone());
            }
        }
    }

    pub fn receive(&mut self, now: Duration) -> Option<T> {
        let first = self.flying.first_entry()?;
        (first.key().0 <= now).then(|| first.remove())
    }
}

#[derive(Clone)]
pub enum Datagram {
    Frame(usize, Frame),
    Receipt(usize, Receipt),
}

/// What a model does in its first step from a point on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Error,
    Terminate,
}

pub struct Node<'a> {
    plan: &'a Plan,
    index: usize,
    pub engine: Engine,
    /// All of the system's, of which it steps its own.
    mixers: Vec<Mixer>,
    /// For each variable: which signal it is, and which input unless it is the output.
    signals: HashMap<Key, (usize, Option<usize>)>,
    senders: Vec<(usize, Sender)>,
    receivers: Vec<(usize, Receiver)>,
    pub mishap: Option<(Mishap, usize, u64)>,
    pub rows: Vec<Samples>,
    pub notices: Vec<Notice>,
    is_done: bool,
}

pub fn typed(base: BaseType, number: f64) -> Value {
    match base {
        BaseType::Integer => Value::Integer(number as i32),
        BaseType::Boolean => Value::Boolean(number != 0.0),
        _ => Value::Real(number),
    }
}

fn store(values: &mut Values, slot: u32, value: &Value) {
    values.numbers[slot as usize] = match *value {
        Value::Real(real) => real,
        Value::Integer(integer) => integer.into(),
        Value::Boolean(boolean) => boolean.into(),
        Value::String(ref text) => return values.texts[slot as usize].clone_from(text),
    };
}

impl<'a> Node<'a> {
    pub fn new(plan: &'a Plan, index: usize, mixers: Vec<Mixer>, frame_bytes: usize) -> Node<'a> {
        let schedule = &plan.nodes[index].schedule;
        let shape = |channel: usize| Shape {
            run: RUN,
            width: plan.channels[channel].width,
        };
        let signals = plan.system.models[0]
            .variables()
            .iter()
            .filter_map(|variable| {
                let signal = SIGNALS
                    .iter()
                    .position(|name| variable.name.starts_with(name))?;
                let input = ["1", "2"]
                    .iter()
                    .position(|number| variable.name.ends_with(number));
                Some((key(variable), (signal, input)))
            });
        let mut node = Node {
            plan,
            index,
            engine: Engine::new(schedule.clone()),
            mixers,
            signals: signals.collect(),
            senders: schedule
                .outlets
                .iter()
                .map(|outlet| {
                    (
                        outlet.channel,
                        Sender::new(shape(outlet.channel), frame_bytes),
                    )
                })
                .collect(),
            receivers: schedule
                .inlets
                .iter()
                .map(|inlet| {
                    (
                        inlet.channel,
                        Receiver::new(shape(inlet.channel), frame_bytes),
                    )
                })
                .collect(),
            mishap: None,
            rows: Vec::new(),
            notices: Vec::new(),
            is_done: false,
        };
        for model in &plan.nodes[index].models {
            node.show(model.index, &model.outputs, |output| output.fresh);
            node.show(model.index, &model.outputs, |output| output.held);
        }
        node
    }

    fn show(&mut self, model: usize, outputs: &[Output], slot: fn(&Output) -> u32) {
        for output in outputs {
            let value = &self.mixers[model].outputs[self.signals[&output.key].0];
            store(&mut self.engine.values, slot(output), value);
        }
    }

    pub fn handle_datagram(&mut self, datagram: Datagram, now: Duration) {
        match datagram {
            Datagram::Frame(channel, frame) => {
                let inlet = self
                    .receivers
                    .iter()
                    .position(|(own, _)| *own == channel)
                    .unwrap();
                let deliver = |samples| self.engine.handle_samples(inlet, &samples);
                assert!(self.receivers[inlet].1.handle_frame(frame, deliver));
            }
            Datagram::Receipt(channel, receipt) => {
                let (_, sender) = self
                    .senders
                    .iter_mut()
                    .find(|(own, _)| *own == channel)
                    .unwrap();
                assert!(sender.handle_receipt(receipt, now));
            }
        }
    }

    /// Each datagram goes with the node that it is for.
    pub fn transmit(&mut self, wire: &mut Wire<(usize, Datagram)>, now: Duration) {
        for (channel, sender) in &mut self.senders {
            while let Some(frame) = sender.poll_transmit(now) {
                wire.send(
                    (
                        self.plan.channels[*channel].to,
                        Datagram::Frame(*channel, frame.clone()),
                    ),
                    now,
                );
            }
        }
        for (channel, receiver) in &mut self.receivers {
            if let Some(receipt) = receiver.poll_receipt() {
                wire.send(
                    (
                        self.plan.channels[*channel].from,
                        Datagram::Receipt(*channel, receipt),
                    ),
                    now,
                );
            }
        }
    }

    /// Goes as far as the end of one step.
    pub fn advance(&mut self, now: Duration) {
        while !self.is_done {
            let mut samples = Samples::default();
            match self.engine.poll(|| now) {
                Action::Begin => {}
                Action::Step(stage) => self.step(stage),
                Action::Send { outlet } => {
                    samples.push(
                        &self.engine.schedule().outlets[outlet].slots,
                        &self.engine.values,
                    );
                    self.senders[outlet].1.push(&samples.numbers, &samples.text);
                }
                Action::Record => {
                    samples.push(&self.engine.schedule().row, &self.engine.values);
                    self.rows.push(samples);
                }
                Action::End | Action::Await { .. } | Action::Wait(_) => return,
                Action::Finished => self.finish(Notice::Finished(Timing::default())),
            }
        }
    }

    fn finish(&mut self, last_word: Notice) {
        self.notices.push(last_word);
        self.is_done = true;
    }

    fn step(&mut self, stage: Range<usize>) {
        let models = &self.plan.nodes[self.index].models[stage];
        let (span, grid) = (self.engine.span(), self.plan.timing.grid);
        let due = || {
            models
                .iter()
                .filter(|model| span.index.is_multiple_of(model.multiple))
        };
        for model in due() {
            for (key, source) in &model.inputs {
                let (signal, input) = self.signals[key];
                self.mixers[model.index].inputs[input.unwrap()][signal] = match (key.base, source) {
                    (BaseType::String, &Source::Slot(slot)) => {
                        Value::String(self.engine.values.texts[slot as usize].clone())
                    }
                    (base, source) => typed(base, source.number(&self.engine.values.numbers)),
                };
            }
        }
        for model in due() {
            let (index, point) = (model.index, span.index);
            match self
                .mishap
                .filter(|&(_, victim, at)| (victim, at) == (index, point))
            {
                Some((Mishap::Error, ..)) => {
                    let cause = "fmi2DoStep returned Error".into();
                    let fault = Fault {
                        model: Some(index),
                        time: Some(span.from),
                        point,
                        cause,
                        ..Fault::default()
                    };
                    return self.finish(Notice::Failed(fault));
                }
                Some((Mishap::Terminate, ..)) => {
                    self.engine.handle_stop(point);
                    self.notices.push(Notice::Terminated {
                        model: index,
                        time: span.from,
                        point,
                    });
                }
                None => self.mixers[index].step(grid.size(point, model.multiple)),
            }
            self.show(index, &model.outputs, |output| output.fresh);
        }
        let is_last = span.index + 1 == grid.steps;
        for model in models
            .iter()
            .filter(|model| is_last || (span.index + 1).is_multiple_of(model.multiple))
        {
            self.show(model.index, &model.outputs, |output| output.held);
        }
    }
}
