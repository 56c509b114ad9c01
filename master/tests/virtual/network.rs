//! A network that loses, repeats and reorders, and a node on it whose models are plain mixers.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use fastrand::Rng;
use fmi_node::protocol::Notice;
use fmi_node::transport::link::{Frame, Receipt, Receiver, Sender, Shape};
use fmi_sim::plan::Plan;
use fmi_sim::samples::Samples;
use fmi_sim::stepper::{Event, Member, Progress, Stepper, Timing};
use fmi_sim::{Fault, Key, Model, Stepped, Values};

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

/// A plain mixer behind the interface that the engine steps.
struct MixerModel {
    mixer: Mixer,
    /// For each variable: which signal it is, and which input unless it is the output.
    signals: HashMap<Key, (usize, Option<usize>)>,
    inputs: Vec<Key>,
    outputs: Vec<Key>,
    /// With the time of the step that it strikes in.
    mishap: Option<(Mishap, f64)>,
}

impl Model for MixerModel {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        for (key, value) in keys.iter().zip(values.typed(keys)) {
            let (signal, input) = self.signals[key];
            self.mixer.inputs[input.unwrap()][signal] = value;
        }
        Ok(())
    }

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        *values = keys
            .iter()
            .map(|key| &self.mixer.outputs[self.signals[key].0])
            .collect();
        Ok(())
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        match self.mishap.filter(|&(_, at)| at == time) {
            Some((Mishap::Error, _)) => return Err(Fault::new("fmi2DoStep returned Error")),
            Some((Mishap::Terminate, _)) => return Ok(Stepped::Terminated { time }),
            None => self.set(&self.inputs.clone(), inputs)?,
        }
        self.mixer.step(size);
        self.get(&self.outputs.clone(), outputs)
            .map(|()| Stepped::Done)
    }
}

pub struct Node<'a> {
    plan: &'a Plan,
    pub stepper: Stepper,
    senders: Vec<(usize, Sender)>,
    receivers: Vec<(usize, Receiver)>,
    pub rows: Vec<Samples>,
    pub notices: Vec<Notice>,
    is_done: bool,
}

impl<'a> Node<'a> {
    /// `mixers` are all of the system's, and `mishap` names a model and a point.
    pub fn new(
        plan: &'a Plan,
        index: usize,
        mixers: &[Mixer],
        mishap: Option<(Mishap, usize, u64)>,
        frame_bytes: usize,
    ) -> Node<'a> {
        let (node, schedule) = (&plan.nodes[index], &plan.nodes[index].schedule);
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
                Some((Key::of(variable), (signal, input)))
            });
        let mut stepper = Stepper::new(schedule.clone(), node.table.clone(), false);
        for model in &node.models {
            let mishap = mishap.filter(|&(_, victim, _)| victim == model.index);
            let mixer = MixerModel {
                mixer: mixers[model.index].clone(),
                signals: signals.clone().collect(),
                inputs: model.input_keys(),
                outputs: model.output_keys(),
                mishap: mishap.map(|(mishap, _, point)| (mishap, schedule.grid.time(point))),
            };
            stepper.add(Member::new(model.clone(), Box::new(mixer)));
        }
        stepper.start().unwrap();
        let sender = |channel| (channel, Sender::new(shape(channel), frame_bytes));
        let receiver = |channel| (channel, Receiver::new(shape(channel), frame_bytes));
        Node {
            plan,
            stepper,
            senders: schedule
                .outlets
                .iter()
                .map(|it| sender(it.channel))
                .collect(),
            receivers: schedule
                .inlets
                .iter()
                .map(|it| receiver(it.channel))
                .collect(),
            rows: Vec::new(),
            notices: Vec::new(),
            is_done: false,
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
                let deliver = |samples| self.stepper.engine.handle_samples(inlet, &samples);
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
            match self.stepper.poll(&|| now) {
                Progress::Event(Event::Failed(fault)) => self.finish(Notice::Failed(fault)),
                Progress::Event(Event::Terminated { model, time }) => {
                    let point = self.plan.timing.grid.index_at(time);
                    self.notices.push(Notice::Terminated { model, time, point });
                }
                Progress::Event(event) => panic!("{event:?}"),
                Progress::Send { outlet } => {
                    samples.push(
                        &self.stepper.engine.schedule().outlets[outlet].slots,
                        &self.stepper.engine.values,
                    );
                    self.senders[outlet].1.push(&samples.numbers, &samples.text);
                }
                Progress::Record => {
                    samples.push(
                        &self.stepper.engine.schedule().row,
                        &self.stepper.engine.values,
                    );
                    self.rows.push(samples);
                }
                Progress::Stepped | Progress::Await { .. } | Progress::Wait(_) => return,
                Progress::Substep | Progress::Save => {}
                Progress::Finished => self.finish(Notice::Finished(Timing::default())),
            }
        }
    }

    fn finish(&mut self, last_word: Notice) {
        self.notices.push(last_word);
        self.is_done = true;
    }
}
