//! Predicts one model's continuous inputs over its step, and gets the prediction into the model.
//! It needs only the samples that the model is sent anyway.

use serde::{Deserialize, Serialize};

use super::trend::{History, Trend};
use crate::fault::Fault;
use crate::grid::Grid;
use crate::model::{Derivatives, Model, Stepped};
use crate::values::{Key, Values};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extrapolation {
    pub order: u8,
    pub delivery: Delivery,
    pub inputs: Vec<Input>,
    /// The derivatives of its own outputs that other models predict with, and their slots.
    pub gives: Derivatives,
    pub fresh_slots: Vec<u32>,
    pub held_slots: Vec<u32>,
}

impl Extrapolation {
    pub fn new(order: u8, delivery: Delivery) -> Extrapolation {
        Extrapolation {
            order,
            delivery,
            inputs: Vec::new(),
            gives: Derivatives::default(),
            fresh_slots: Vec::new(),
            held_slots: Vec::new(),
        }
    }
}

/// How a model learns of an input's course.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Delivery {
    Derivatives,
    /// It holds the mean over the step.
    Mean,
    /// It takes two half steps with the same mean, and holds the value of the end in the second.
    /// An output with direct feedthrough is then on time, and is never read straight after a set.
    Halves,
    /// It holds the value of the end.
    End,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub key: Key,
    /// Among the numbers of the model's inputs.
    pub position: usize,
    pub terms: Vec<Term>,
    pub offset: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    pub slot: u32,
    pub factor: f64,
    pub course: Course,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Course {
    Held,
    /// From a table, whose slope over the step is in this slot.
    Ramp(u32),
    /// Under iteration: the slot has the value at the end of the step.
    Interpolated,
    /// In the step from point k, the slot has the value of the source's last point up to `k + ahead`.
    Sampled {
        multiple: u64,
        ahead: u64,
        /// The slots of the derivatives that the source gives, from the first on.
        derivatives: Vec<u32>,
    },
}

/// One step of a model: from point `index` of the grid, or from within the interval after it.
pub struct Reach<'a> {
    pub grid: &'a Grid,
    pub index: u64,
    pub from: f64,
    /// Where the node's step ends, which for a slow model is before its own does.
    pub to: f64,
    pub size: f64,
}

/// What an [`Extrapolator`] remembers from one step to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    pub order: u8,
    /// For each term of each input: of its values, or of its slopes if the source gives those.
    histories: Vec<History>,
}

pub struct Extrapolator {
    plan: Extrapolation,
    pub memory: Memory,
    marked: Vec<History>,
    takes: Derivatives,
    /// The derivatives in `takes`.
    prepared: Vec<f64>,
    /// For each input, its trend in the step under way.
    trends: Vec<Trend>,
    /// The derivatives in the plan's `gives`.
    pub given: Vec<f64>,
}

impl Term {
    /// The source's trend at the start of the step.
    #[inline]
    fn trend(&self, history: &mut History, order: u8, slots: &[f64], reach: &Reach) -> Trend {
        let value = slots[self.slot as usize];
        let (multiple, ahead, derivatives) = match &self.course {
            Course::Held => return Trend::held(value),
            Course::Ramp(slope) => {
                return Trend {
                    slope: slots[*slope as usize],
                    ..Trend::held(value)
                };
            }
            Course::Interpolated => {
                history.push_smooth(reach.to, value);
                return history.trend(order).after(reach.from - reach.to);
            }
            Course::Sampled {
                multiple,
                ahead,
                derivatives,
            } => (*multiple, *ahead, derivatives.as_slice()),
        };
        let time = match (multiple, ahead) {
            (1, 0) => reach.from,
            (1, _) => reach.to,
            _ => reach.grid.time((reach.index + ahead) / multiple * multiple),
        };
        let given = |slot: &u32| Some(slots[*slot as usize]).filter(|it| it.is_finite());
        let given = |slot| given(slot).unwrap_or(0.0);
        let mut follow = |sample: f64, order: u8| {
            if history.lacks(time) {
                history.push(time, sample);
            }
            history.trend(order)
        };
        let trend = match derivatives {
            _ if order == 0 => return Trend::held(value),
            [] => follow(value, order),
            [slope] => Trend {
                value,
                slope: given(slope),
                bend: follow(given(slope), order - 1).slope,
            },
            [slope, bend, ..] => Trend {
                value,
                slope: given(slope),
                bend: given(bend),
            },
        };
        trend.after(reach.from - time)
    }
}

impl Extrapolator {
    pub fn new(plan: Extrapolation) -> Extrapolator {
        let mut takes = Derivatives::default();
        for input in &plan.inputs {
            if plan.delivery == Delivery::Derivatives {
                (1..=plan.order).for_each(|order| takes.push(input.key, order));
            }
        }
        let terms = plan.inputs.iter().map(|input| input.terms.len()).sum();
        Extrapolator {
            memory: Memory {
                order: plan.order,
                histories: vec![History::default(); terms],
            },
            marked: Vec::new(),
            takes,
            prepared: Vec::new(),
            trends: vec![Trend::default(); plan.inputs.len()],
            given: vec![0.0; plan.gives.len()],
            plan,
        }
    }

    /// Whether this memory can be its own.
    pub fn fits(&self, memory: &Memory) -> bool {
        memory.histories.len() == self.memory.histories.len() && memory.order <= self.plan.order
    }

    /// Takes the first sample of the sources that will have stepped before it next looks.
    pub fn begin(&mut self, time: f64, slots: &[f64]) {
        let terms = self.plan.inputs.iter().flat_map(|input| &input.terms);
        for (term, history) in terms.zip(&mut self.memory.histories) {
            if !matches!(&term.course, Course::Sampled { derivatives, .. } if !derivatives.is_empty())
            {
                history.push(time, slots[term.slot as usize]);
            }
        }
    }

    pub fn mark(&mut self) {
        self.marked.clone_from(&self.memory.histories);
    }

    pub fn rewind(&mut self) {
        self.memory.histories.clone_from(&self.marked);
    }

    /// Puts what the model is to start its step with in place of the gathered values.
    pub fn predict(&mut self, slots: &[f64], reach: &Reach, inputs: &mut [f64]) {
        let (order, mut histories) = (self.memory.order, self.memory.histories.iter_mut());
        for (input, trend) in self.plan.inputs.iter().zip(&mut self.trends) {
            *trend = Trend::held(input.offset);
            for (term, history) in input.terms.iter().zip(histories.by_ref()) {
                trend.add(term.factor, term.trend(history, order, slots, reach));
            }
            inputs[input.position] = match self.plan.delivery {
                Delivery::Derivatives => trend.value,
                Delivery::Mean => trend.mean_over(reach.size),
                Delivery::Halves => trend.value - trend.bend * reach.size * reach.size / 6.0,
                Delivery::End => trend.value_after(reach.size),
            };
        }
    }

    /// What was predicted for the input at this position, at the end of a step of this size.
    pub fn predicted(&self, position: usize, size: f64) -> Option<f64> {
        let found = self
            .plan
            .inputs
            .iter()
            .position(|it| it.position == position);
        Some(self.trends[found?].value_after(size))
    }

    /// Gives the model the predicted derivatives, if it takes any.
    pub fn pass_derivatives(&mut self, model: &mut dyn Model) -> Result<(), Fault> {
        if self.takes.is_empty() {
            return Ok(());
        }
        self.prepared.clear();
        for trend in &self.trends {
            self.prepared.push(trend.slope);
            self.prepared
                .extend((self.plan.order > 1).then_some(trend.bend));
        }
        model.set_input_derivatives(&self.takes, &self.prepared)
    }

    /// Steps the model with what [`Extrapolator::predict`] has prepared.
    pub fn step(
        &mut self,
        model: &mut dyn Model,
        [mut from, mut size, stop]: [f64; 3],
        inputs: &mut Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        if self.plan.delivery == Delivery::Halves && !self.trends.is_empty() {
            let stepped = model.step(from, size / 2.0, inputs, outputs)?;
            if stepped != Stepped::Done {
                return Ok(stepped);
            }
            for (input, trend) in self.plan.inputs.iter().zip(&self.trends) {
                inputs.numbers[input.position] = trend.value_after(size);
            }
            (from, size) = (from + size / 2.0, size / 2.0);
            if from + size > stop {
                size = size_within(from, stop);
            }
        }
        let stepped = model.step(from, size, inputs, outputs)?;
        if stepped == Stepped::Done {
            self.read_derivatives(model)?;
        }
        Ok(stepped)
    }

    #[inline]
    pub fn read_derivatives(&mut self, model: &mut dyn Model) -> Result<(), Fault> {
        match self.given.is_empty() {
            true => Ok(()),
            false => model.get_output_derivatives(&self.plan.gives, &mut self.given),
        }
    }

    #[inline]
    pub fn scatter(&self, slots: &mut [f64]) {
        for (&slot, &value) in self.plan.fresh_slots.iter().zip(&self.given) {
            slots[slot as usize] = value;
        }
    }

    pub fn release(&self, slots: &mut [f64]) {
        for (&held, &fresh) in self.plan.held_slots.iter().zip(&self.plan.fresh_slots) {
            slots[held as usize] = slots[fresh as usize];
        }
    }
}

/// The size of a step from `from` to `to` that does not pass `to`, even by rounding.
pub fn size_within(from: f64, to: f64) -> f64 {
    match to - from {
        size if from + size > to => size.next_down(),
        size => size,
    }
}
