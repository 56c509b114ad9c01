//! One of a node's models, and the ties between its ports and the node's slots.

use std::collections::VecDeque;

use fmi_sys::Value;
use smallvec::SmallVec;

use super::blocks::{Blocks, all_finite};
use crate::coupling::extrapolation::{Extrapolator, Reach};
use crate::fault::{Fault, NotFinite};
use crate::model::{Model, Stepped};
use crate::proxy::{Call, Reply, Request};
use crate::schedule::{ModelPlan, OutputKind};
use crate::sources::Source;
use crate::values::{Key, Values};

/// After so many variables of one model, a further one that is not finite is no news.
const MOST_NOT_FINITE: usize = 8;

/// The slot of a model's states that a step is repeated from. Later ones are free for others.
pub const MARK: usize = 0;

/// Values to set before the first step from a point on, in order.
pub type Changes = VecDeque<(u64, Key, Value)>;

/// What came of a step, other than that it was taken. Models are positions in the system.
#[derive(Debug)]
pub enum Event {
    /// The model asked to end the run at this time.
    Terminated {
        model: usize,
        time: f64,
    },
    NotFinite(NotFinite),
    Failed(Fault),
}

// In this order, the step of a plain member reads few cache lines.
#[repr(C)]
pub struct Member {
    pub model: Box<dyn Model>,
    /// It has only a few numbers, which go to and from the slots as they are.
    is_plain: bool,
    /// NaN is among the gathered inputs of a plain member.
    has_nan: bool,
    /// It is solved together with other models.
    pub(super) is_joined: bool,
    pub multiple: u64,
    /// The time at which its next step begins.
    pub reached: f64,
    pub(super) extrapolator: Option<Box<Extrapolator>>,
    /// The slot of each number among the inputs of a plain member, and among the outputs of any.
    input_slots: SmallVec<[u32; 4]>,
    number_slots: SmallVec<[u32; 4]>,
    pub(super) changes: Changes,
    inputs: Values,
    pub(super) outputs: Values,
    /// For each lane of the inputs, where its values come from.
    number_sources: Box<[Source]>,
    text_sources: Box<[Source]>,
    text_slots: Box<[(u32, OutputKind)]>,
    input_blocks: Option<Box<Blocks>>,
    output_blocks: Option<Box<Blocks>>,
    /// The slots of outputs that have a scale.
    scaled_slots: Box<[(u32, [f64; 2])]>,
    /// Room for the changes that are being set.
    due: Box<(Vec<Key>, Values)>,
    pub plan: Box<ModelPlan>,
    not_finite: Vec<Key>,
}

impl Member {
    pub fn new(plan: ModelPlan, model: Box<dyn Model>) -> Member {
        let sources = |is_text: bool| {
            let inputs = plan.inputs.iter().filter(|it| it.0.is_text() == is_text);
            inputs.map(|(_, source)| source.clone()).collect()
        };
        let slots = |is_text: bool| {
            let outputs = (plan.outputs.iter()).filter(move |it| it.key.is_text() == is_text);
            outputs.map(|output| (output.fresh, output.kind))
        };
        let number_sources: Box<[Source]> = sources(false);
        let copied = number_sources.iter().map(|source| match source {
            Source::Slot(slot) => Some(*slot),
            _ => None,
        });
        let mut member = Member {
            model,
            is_plain: false,
            has_nan: false,
            input_slots: copied.clone().flatten().collect(),
            input_blocks: Blocks::find(&Vec::from_iter(copied)),
            output_blocks: Blocks::find(&Vec::from_iter(slots(false).map(|it| Some(it.0)))),
            inputs: Values::for_keys(&plan.input_keys()),
            outputs: Values::for_keys(&plan.output_keys()),
            extrapolator: (plan.extrapolation.clone()).map(|it| Box::new(Extrapolator::new(it))),
            number_sources,
            text_sources: sources(true),
            number_slots: slots(false).map(|(slot, _)| slot).collect(),
            text_slots: slots(true).collect(),
            scaled_slots: (plan.outputs.iter())
                .filter_map(|it| Some((it.fresh, it.scale?)))
                .collect(),
            changes: plan.changes.iter().cloned().collect(),
            due: Box::default(),
            multiple: plan.multiple,
            is_joined: plan.exchange.as_ref().is_some_and(|it| it.members > 1),
            reached: plan.start_time,
            plan: Box::new(plan),
            not_finite: Vec::new(),
        };
        member.is_plain = member.input_slots.len() == member.number_sources.len()
            && member.text_sources.is_empty()
            && member.text_slots.is_empty()
            && member.input_blocks.is_none()
            && member.output_blocks.is_none()
            && member.scaled_slots.is_empty()
            && member.extrapolator.is_none()
            && member.plan.input_modifiers.is_empty()
            && member.plan.output_modifiers.is_empty();
        member
    }

    /// Answers a proxy of this model.
    pub fn serve(&mut self, request: Request) -> Result<Option<Reply>, Fault> {
        let time = match request.call {
            Some(Call::Step { time, .. }) => Some(time),
            _ => None,
        };
        let reply = request.serve(&mut *self.model, [&self.inputs, &self.outputs]);
        reply.map_err(|fault| Fault { time, ..fault }.of(self.plan.index))
    }

    /// It comes after initialization, at whose end some FMUs change their outputs.
    pub(super) fn read_first_outputs(&mut self) -> Result<(), Fault> {
        self.model
            .get(&self.plan.output_keys(), &mut self.outputs)?;
        match &mut self.extrapolator {
            Some(extrapolator) => extrapolator.read_derivatives(&mut *self.model),
            None => Ok(()),
        }
    }

    /// Sets a value before the model's first step from this point of the grid or a later one.
    pub fn schedule_change(&mut self, point: u64, key: Key, value: Value) {
        let position = self.changes.partition_point(|change| change.0 <= point);
        self.changes.insert(position, (point, key, value));
    }

    /// Takes the inputs for the next step from the slots.
    #[inline(always)]
    pub(super) fn gather(&mut self, slots: &mut Values) {
        if !self.is_plain {
            return self.gather_all(slots);
        }
        let mut has_nan = false;
        for (number, &slot) in self.inputs.numbers.iter_mut().zip(&self.input_slots) {
            *number = slots.numbers[slot as usize];
            has_nan |= number.is_nan();
        }
        self.has_nan = has_nan;
    }

    #[inline(never)]
    fn gather_all(&mut self, slots: &mut Values) {
        if let Some(blocks) = &self.input_blocks {
            blocks.gather(&slots.numbers, &mut self.inputs.numbers);
            for &other in &blocks.others {
                self.inputs.numbers[other] = self.number_sources[other].number(&slots.numbers);
            }
        } else {
            for (number, source) in self.inputs.numbers.iter_mut().zip(&self.number_sources) {
                *number = source.number(&slots.numbers);
            }
        }
        for (text, source) in self.inputs.texts.iter_mut().zip(&self.text_sources) {
            match source {
                Source::Slot(slot) => text.clone_from(&slots.texts[*slot as usize]),
                Source::Events(senders) => take_events(senders, slots, text),
                _ => {}
            }
        }
        for modifier in &self.plan.input_modifiers {
            modifier.apply(self.reached, &mut self.inputs);
        }
    }

    /// Replaces the gathered values of continuous inputs by their prediction.
    #[inline(never)]
    pub(super) fn predict(&mut self, slots: &Values, reach: &Reach) {
        if let Some(extrapolator) = &mut self.extrapolator {
            extrapolator.predict(&slots.numbers, reach, &mut self.inputs.numbers);
        }
    }

    /// The value that a number among its inputs had at the end of the step, and its source's.
    pub(super) fn input(&self, position: usize, size: f64, slots: &[f64]) -> [f64; 2] {
        let predicted = (self.extrapolator.as_ref()).and_then(|it| it.predicted(position, size));
        [
            predicted.unwrap_or(self.inputs.numbers[position]),
            self.number_sources[position].number(slots),
        ]
    }

    /// Keeps the state that [`Member::rewind`] returns to.
    pub(super) fn mark(&mut self) -> Result<(), Fault> {
        self.extrapolator.iter_mut().for_each(|it| it.mark());
        self.model.save(MARK).map_err(|it| it.of(self.plan.index))
    }

    pub(super) fn rewind(&mut self, time: f64) -> Result<(), Fault> {
        self.reached = time;
        self.extrapolator.iter_mut().for_each(|it| it.rewind());
        self.model
            .restore(MARK)
            .map_err(|it| it.of(self.plan.index))
    }

    /// Sets the values that are due at this point, and tells whether there were any.
    #[inline(always)]
    pub(super) fn apply_changes(&mut self, point: u64) -> Result<bool, Fault> {
        let mut has_changed = false;
        while self.changes.front().is_some_and(|change| change.0 <= point) {
            self.apply_first_changes(point)?;
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Sets, in one call, the first change and those of the same type that are due right after it.
    #[inline(never)]
    fn apply_first_changes(&mut self, point: u64) -> Result<(), Fault> {
        let ((keys, values), base) = (&mut *self.due, self.changes[0].1.base);
        keys.clear();
        values.numbers.clear();
        values.texts.clear();
        let is_due = |change: &&(u64, Key, Value)| change.0 <= point && change.1.base == base;
        for (_, key, value) in self.changes.iter().take_while(is_due) {
            keys.push(*key);
            values.push(value);
        }
        self.changes.drain(..keys.len());
        self.model.set(keys, values)
    }

    /// Takes the place of `scatter` in a step of the node in which this model takes none.
    pub(super) fn rest(&self, slots: &mut Values) {
        for &(slot, kind) in &self.text_slots {
            if kind == OutputKind::LeavingEvents {
                slots.texts[slot as usize].clear();
            }
        }
    }

    /// Gives a joined model all that its group is to step with.
    pub(super) fn announce(&mut self, point: u64) -> Result<(), Fault> {
        self.prepare(point)?;
        self.model.announce(&self.inputs)
    }

    #[inline(always)]
    fn prepare(&mut self, point: u64) -> Result<(), Fault> {
        self.apply_changes(point)?;
        let is_doubtful = match self.is_plain {
            true => self.has_nan,
            false => !all_finite(&self.inputs.numbers),
        };
        if is_doubtful {
            self.check_inputs()?;
        }
        match &mut self.extrapolator {
            Some(extrapolator) => extrapolator.pass_derivatives(&mut *self.model),
            None => Ok(()),
        }
    }

    /// Steps with the gathered inputs. It touches no slot, so any thread may do it.
    #[inline(always)]
    pub(super) fn step(&mut self, point: u64, from: f64, size: f64) -> Result<Stepped, Fault> {
        if !self.is_joined {
            self.prepare(point)?;
        }
        let (model, inputs, outputs) = (&mut *self.model, &mut self.inputs, &mut self.outputs);
        match &mut self.extrapolator {
            None => model.step(from, size, inputs, outputs),
            Some(it) => it.step(model, [from, size, self.plan.stop_time], inputs, outputs),
        }
    }

    /// A sum of infinities, or another program in a ring, can give NaN where no model did.
    #[cold]
    fn check_inputs(&self) -> Result<(), Fault> {
        let keys = self.plan.inputs.iter().map(|(key, _)| *key);
        let keys = keys.filter(|key| !key.is_text());
        let mut inputs = keys.zip(&self.inputs.numbers);
        match inputs.find(|(key, number)| key.is_real() && number.is_nan()) {
            Some((key, _)) if !self.plan.allows_nan => Err(Fault::not_a_number(key)),
            _ => Ok(()),
        }
    }

    /// Puts the outputs into their fresh slots. Returns false if that has failed the model.
    #[inline(always)]
    pub(super) fn scatter(&mut self, slots: &mut Values, events: &mut VecDeque<Event>) -> bool {
        let are_finite = match self.is_plain {
            true => put(self.outputs.numbers.iter().zip(&self.number_slots), slots),
            false => self.scatter_all(slots),
        };
        are_finite || self.check_outputs(events)
    }

    /// Returns whether all the numbers are finite.
    #[inline(never)]
    fn scatter_all(&self, slots: &mut Values) -> bool {
        let (numbers, number_slots) = (&self.outputs.numbers, &self.number_slots);
        let are_finite = match &self.output_blocks {
            Some(blocks) => {
                let others = (blocks.others.iter()).map(|&it| (&numbers[it], &number_slots[it]));
                put(others, slots) & blocks.scatter(numbers, &mut slots.numbers)
            }
            None => put(numbers.iter().zip(number_slots), slots),
        };
        for (text, &(slot, kind)) in self.outputs.texts.iter().zip(&self.text_slots) {
            match kind {
                OutputKind::WaitingEvents => slots.texts[slot as usize].extend(text),
                _ => slots.texts[slot as usize].clone_from(text),
            }
        }
        for modifier in &self.plan.output_modifiers {
            modifier.apply(self.reached, slots);
        }
        for &(slot, [factor, offset]) in &self.scaled_slots {
            slots.numbers[slot as usize] = factor * slots.numbers[slot as usize] + offset;
        }
        if let Some(extrapolator) = &self.extrapolator {
            extrapolator.scatter(&mut slots.numbers);
        }
        are_finite
    }

    #[cold]
    fn check_outputs(&mut self, events: &mut VecDeque<Event>) -> bool {
        let (model, time) = (self.plan.index, self.reached);
        let outputs = self.plan.outputs.iter().filter(|it| !it.key.is_text());
        for (output, &value) in outputs.zip(&self.outputs.numbers) {
            let variable = output.key;
            if value.is_finite() || !variable.is_real() {
                continue;
            }
            if value.is_nan() && output.is_connected && !self.plan.allows_nan {
                let fault = Fault {
                    time: Some(time),
                    ..Fault::not_a_number(variable)
                };
                events.push_back(Event::Failed(fault.of(model)));
                return false;
            }
            if self.not_finite.len() < MOST_NOT_FINITE && !self.not_finite.contains(&variable) {
                self.not_finite.push(variable);
                events.push_back(Event::NotFinite(NotFinite {
                    model,
                    variable,
                    time,
                    value,
                }));
            }
        }
        true
    }

    /// Shows the fresh outputs to everyone, now that the run has reached their time.
    pub(super) fn release_outputs(&self, slots: &mut Values) {
        if let Some(extrapolator) = &self.extrapolator {
            extrapolator.release(&mut slots.numbers);
        }
        for output in &self.plan.outputs {
            let (fresh, held) = (output.fresh as usize, output.held as usize);
            if !output.key.is_text() {
                slots.numbers[held] = slots.numbers[fresh];
            } else if let Ok([held, fresh]) = slots.texts.get_disjoint_mut([held, fresh]) {
                held.clone_from(fresh);
            }
        }
    }
}

/// Puts each number into its slot, and returns whether they are all finite.
#[inline(always)]
fn put<'a>(numbers: impl Iterator<Item = (&'a f64, &'a u32)>, slots: &mut Values) -> bool {
    numbers.fold(true, |are_finite, (&number, &slot)| {
        slots.numbers[slot as usize] = number;
        are_finite & number.is_finite()
    })
}

fn take_events(senders: &[(String, u32)], slots: &mut Values, input: &mut Vec<u8>) {
    input.clear();
    for (heading, slot) in senders {
        let events = &mut slots.texts[*slot as usize];
        if !events.is_empty() {
            input.extend(heading.as_bytes());
            input.append(events);
        }
    }
}
