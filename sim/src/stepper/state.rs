//! Saves a stepper between two steps, and takes it back there.

use serde::{Deserialize, Serialize};

use super::member::Changes;
use super::{Stepper, caller};
use crate::coupling::extrapolation::Memory;
use crate::fault::Fault;
use crate::schedule::{ModelPlan, OutputKind};
use crate::sources::Source;
use crate::values::Values;

/// Models at a point of the grid where each has ended a step. Nothing in it depends on placement,
/// so those of several nodes join into that of the run. It is stored in checkpoints.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Saved {
    pub point: u64,
    pub models: Vec<SavedModel>,
    pub caller: Option<caller::Memory>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedModel {
    /// Its position in the system.
    pub index: usize,
    state: Vec<u8>,
    /// Its outputs as they were read, with their value references, and their derivatives.
    outputs: Values,
    references: Vec<u32>,
    derivatives: Vec<f64>,
    prediction: Option<Memory>,
    /// The events that wait for it, by input and sender.
    events: Vec<Vec<u8>>,
}

/// All that a stepper knows at any point, without its models' states. It is for that stepper only.
#[derive(Clone)]
pub struct Bookmark {
    point: u64,
    slots: Values,
    members: Vec<(f64, Changes, Option<Memory>)>,
    caller: Option<caller::Memory>,
}

fn event_slots(plan: &ModelPlan) -> impl Iterator<Item = usize> {
    let senders = plan.inputs.iter().flat_map(|(_, source)| match source {
        Source::Events(senders) => senders.as_slice(),
        _ => &[],
    });
    senders.map(|(_, slot)| *slot as usize)
}

fn references(plan: &ModelPlan) -> Vec<u32> {
    plan.outputs.iter().map(|it| it.key.reference).collect()
}

fn misfit() -> Fault {
    Fault {
        bad_input: true,
        ..Fault::new("the checkpoint is of a run that was coupled in another way")
    }
}

impl Stepper {
    /// To be called on [`Progress::Save`](super::Progress::Save).
    pub fn save(&mut self) -> Result<Saved, Fault> {
        let (slots, mut models) = (&self.engine.values, Vec::new());
        for member in &mut self.stages.members {
            let (plan, extrapolator) = (&member.plan, member.extrapolator.as_ref());
            let state = member.model.serialize();
            models.push(SavedModel {
                index: plan.index,
                state: state.map_err(|fault| fault.of(plan.index))?,
                outputs: member.outputs.clone(),
                references: references(plan),
                derivatives: extrapolator.map_or(Vec::new(), |it| it.given.clone()),
                prediction: extrapolator.map(|it| it.memory.clone()),
                events: event_slots(plan)
                    .map(|it| slots.texts[it].clone())
                    .collect(),
            });
        }
        Ok(Saved {
            point: self.engine.steps(),
            models,
            caller: self.caller.as_ref().map(|caller| caller.memory()),
        })
    }

    /// Goes on from a saved run, right after [`Stepper::start`]. `saved` has its models in order.
    pub fn resume(&mut self, saved: Saved) -> Result<(), Fault> {
        let is_on_grid = saved.point <= self.engine.schedule().grid.steps;
        if !is_on_grid || saved.models.len() != self.stages.members.len() {
            return Err(misfit());
        }
        self.engine.jump_to(saved.point);
        let (time, slots) = (self.engine.time(), &mut self.engine.values);
        slots.texts.iter_mut().for_each(Vec::clear);
        self.stages.events.clear();
        for (member, kept) in self.stages.members.iter_mut().zip(saved.models) {
            let (plan, outputs) = (&member.plan, &mut member.outputs);
            let blame = |fault: Fault| fault.of(plan.index);
            member.model.deserialize(&kept.state).map_err(blame)?;
            if kept.references == references(plan) && kept.outputs.has_shape_of(outputs) {
                *outputs = kept.outputs;
            } else {
                let keys = plan.output_keys();
                member.model.get(&keys, outputs).map_err(blame)?;
            }
            // Its latest events are among those that wait for their receivers.
            let texts = plan.outputs.iter().filter(|it| it.key.is_text());
            for (output, text) in texts.zip(&mut outputs.texts) {
                if output.kind != OutputKind::Value {
                    text.clear();
                }
            }
            match (&mut member.extrapolator, kept.prediction) {
                (None, None) => {}
                (Some(own), Some(memory))
                    if own.fits(&memory) && own.given.len() == kept.derivatives.len() =>
                {
                    (own.memory, own.given) = (memory, kept.derivatives);
                }
                _ => return Err(blame(misfit())),
            }
            for (slot, events) in event_slots(plan).zip(kept.events) {
                slots.texts[slot] = events;
            }
            member.reached = time;
            let is_to_come = |point: u64| point.next_multiple_of(member.multiple) >= saved.point;
            member.changes.retain(|change| is_to_come(change.0));
            member.scatter(slots, &mut self.stages.events);
            member.release_outputs(slots);
        }
        let fits = match (&mut self.caller, &saved.caller) {
            (Some(caller), Some(memory)) => caller.recall(memory),
            (own, kept) => own.is_none() && kept.is_none(),
        };
        fits.then_some(()).ok_or_else(misfit)
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        let members = self.stages.members.iter().map(|member| {
            let prediction = member.extrapolator.as_ref().map(|it| it.memory.clone());
            (member.reached, member.changes.clone(), prediction)
        });
        Bookmark {
            point: self.engine.steps(),
            slots: self.engine.values.clone(),
            members: members.collect(),
            caller: self.caller.as_ref().map(|caller| caller.memory()),
        }
    }

    pub(crate) fn return_to(&mut self, bookmark: &Bookmark) {
        self.engine.lift_stop();
        self.engine.jump_to(bookmark.point);
        self.engine.values.copy_from(&bookmark.slots);
        self.tables.rewind();
        self.stages.events.clear();
        let members = self.stages.members.iter_mut();
        for (member, (reached, changes, prediction)) in members.zip(&bookmark.members) {
            member.reached = *reached;
            member.changes.clone_from(changes);
            if let Some((own, memory)) = member.extrapolator.as_mut().zip(prediction.as_ref()) {
                own.memory.clone_from(memory);
            }
        }
        if let Some((caller, memory)) = self.caller.as_mut().zip(bookmark.caller.as_ref()) {
            caller.recall(memory);
        }
    }
}
