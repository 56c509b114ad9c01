//! What reaches a member from outside its group, between two steps. FMI has its own way, and its
//! own mode, for setting each kind of variable.

use std::collections::{HashMap, HashSet};

use fmi_sim::model::Derivatives;
use fmi_sim::{Fault, Key, Values};
use serde::{Deserialize, Serialize};

use super::member::Member;
use super::part::Give;
use crate::models::lanes::{Subset, positions};

/// Some of a list's variables, which are set in one call.
#[derive(Default)]
struct Pick {
    list: usize,
    keys: Vec<Key>,
    positions: Subset,
    values: Values,
}

impl Pick {
    fn fill(&mut self, whole: &Values) {
        let Subset { numbers, texts } = &self.positions;
        for (number, &at) in self.values.numbers.iter_mut().zip(numbers) {
            *number = whole.numbers[at];
        }
        for (text, &at) in self.values.texts.iter_mut().zip(texts) {
            text.clone_from(&whole.texts[at]);
        }
    }
}

/// A list of variables, sorted by how they are set.
#[derive(Default)]
struct Sorted {
    continuous: Pick,
    discrete: Pick,
    /// Positions in the lane of numbers, with the group's state or slot that each goes to.
    states: Vec<(usize, usize)>,
    slots: Vec<(usize, u32)>,
    /// The keys of the continuous ones, and then of those that go to slots.
    movable: Vec<Key>,
}

impl Sorted {
    fn new(keys: &[Key], member: &mut Member) -> Result<Sorted, Fault> {
        let mut sorted = Sorted::default();
        if keys.is_empty() {
            return Ok(sorted);
        }
        let plan = &member.plan;
        let states = HashMap::<_, _>::from_iter(plan.states.iter().zip(member.states.clone()));
        let slots = HashMap::<_, _>::from_iter(plan.shared_inputs.iter().copied());
        let continuous = HashSet::<_>::from_iter(&plan.continuous_inputs);
        for (key, at) in positions(keys) {
            if let Some(&state) = states.get(&key) {
                sorted.states.push((at, state));
            } else if let Some(&slot) = slots.get(&key) {
                sorted.slots.push((at, slot));
                sorted.movable.push(key);
            } else {
                let pick = match continuous.contains(&key) {
                    true => &mut sorted.continuous,
                    false => &mut sorted.discrete,
                };
                pick.keys.push(key);
                pick.positions.add(key, at);
            }
        }
        sorted.movable.splice(..0, sorted.continuous.keys.clone());
        for pick in [&mut sorted.continuous, &mut sorted.discrete] {
            (pick.list, pick.values) = (member.list(&pick.keys)?, Values::for_keys(&pick.keys));
        }
        Ok(sorted)
    }

    fn overwrite_states(&self, values: &Values, states: &mut [f64]) {
        for &(at, state) in &self.states {
            states[state] = values.numbers[at];
        }
    }

    /// The discrete ones are left alone if they have not changed since `old`.
    fn set(
        &mut self,
        (old, new): (Option<&Values>, &Values),
        member: &mut Member,
        slots: &mut Values,
    ) -> Result<(), Fault> {
        for &(at, slot) in &self.slots {
            slots.numbers[slot as usize] = new.numbers[at];
        }
        let has_changed = old.is_none_or(|old| self.discrete.positions.differs(old, new));
        if has_changed && !self.discrete.keys.is_empty() {
            member.enter_event_mode()?;
            self.discrete.fill(new);
            member.give_values(Give::Set(self.discrete.list), &self.discrete.values)?;
        }
        if !self.continuous.keys.is_empty() {
            self.continuous.fill(new);
            member.give_values(Give::Set(self.continuous.list), &self.continuous.values)?;
        }
        Ok(())
    }
}

/// A continuous input's position among the movable ones, the order of a derivative, and its value.
type Slope = (usize, i32, f64);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Given {
    /// The inputs of the member's plan: for the coming step, and as they were last set.
    announced: Values,
    applied: Option<Values>,
    /// What else is to be set before the coming step.
    changes: Vec<(Vec<Key>, Values)>,
    announced_slopes: Vec<Slope>,
    slopes: Vec<Slope>,
    /// The time at which the slopes begin.
    origin: f64,
}

pub struct Inputs {
    sorted: Sorted,
    pub given: Given,
    is_empty: bool,
    /// The model changes some of them by itself.
    overwrites: bool,
}

impl Inputs {
    pub fn new(keys: &[Key], member: &mut Member) -> Result<Inputs, Fault> {
        Ok(Inputs {
            sorted: Sorted::new(keys, member)?,
            given: Given::default(),
            is_empty: keys.is_empty(),
            overwrites: !member.plan.overwritten.is_empty(),
        })
    }

    pub fn announce(&mut self, inputs: &Values) {
        self.given.announced.copy_from(inputs);
    }

    pub fn change(&mut self, keys: &[Key], values: &Values) {
        self.given.changes.push((keys.to_vec(), values.clone()));
    }

    /// They serve the coming step alone.
    pub fn announce_slopes(&mut self, of: &Derivatives, values: &[f64]) {
        let keys = &self.sorted.movable;
        for ((variable, &order), &value) in of.variables().zip(of.orders()).zip(values) {
            let is_it = |key: &Key| (key.reference, key.element.index) == variable;
            let position = keys.iter().position(is_it);
            let slope = position.map(|position| (position, order, value));
            self.given.announced_slopes.extend(slope);
        }
    }

    /// Whether the equations of the coming step differ from those of the last.
    pub fn has_news(&self) -> bool {
        let given = &self.given;
        let applied = given.applied.as_ref();
        let is_new = || applied.is_none_or(|old| !is_same(old, &given.announced));
        !given.changes.is_empty()
            || !self.is_empty && (self.overwrites || is_new())
            || !(given.slopes.is_empty() && given.announced_slopes.is_empty())
    }

    /// Sets what is new, at `time`. States are changed in the group's vector.
    pub fn apply(
        &mut self,
        time: f64,
        member: &mut Member,
        (states, slots): (&mut [f64], &mut Values),
    ) -> Result<(), Fault> {
        let given = &mut self.given;
        let changes = std::mem::take(&mut given.changes);
        let sort = |(keys, _): &(Vec<Key>, _)| Sorted::new(keys, member);
        let mut sorted_changes: Vec<Sorted> = Result::from_iter(changes.iter().map(sort))?;
        // States are set before Event Mode, and a connection has the last word.
        for (sorted, (_, values)) in sorted_changes.iter().zip(&changes) {
            sorted.overwrite_states(values, states);
        }
        self.sorted.overwrite_states(&given.announced, states);
        let has_states = |sorted: &Sorted| !sorted.states.is_empty();
        if sorted_changes.iter().any(has_states) || has_states(&self.sorted) {
            member.give(Give::Point(time), &states[member.states.clone()])?;
            member.enter_event_mode()?;
        }
        for (sorted, (_, values)) in sorted_changes.iter_mut().zip(&changes) {
            sorted.set((None, values), member, slots)?;
        }
        let old = given.applied.as_ref().filter(|_| !self.overwrites);
        self.sorted.set((old, &given.announced), member, slots)?;
        let applied = given.applied.get_or_insert_default();
        applied.copy_from(&given.announced);
        given.slopes.clear();
        given.slopes.append(&mut given.announced_slopes);
        given.origin = time;
        Ok(())
    }

    /// Moves the inputs along their slopes.
    #[inline]
    pub fn follow_slopes(
        &mut self,
        time: f64,
        member: &mut Member,
        slots: &mut Values,
    ) -> Result<(), Fault> {
        let (given, pick) = (&self.given, &mut self.sorted.continuous);
        let Some(applied) = given.applied.as_ref().filter(|_| !given.slopes.is_empty()) else {
            return Ok(());
        };
        pick.fill(applied);
        for &(at, slot) in &self.sorted.slots {
            slots.numbers[slot as usize] = applied.numbers[at];
        }
        let elapsed = time - given.origin;
        for &(position, order, value) in &given.slopes {
            let term = (1..=order).fold(value, |term, power| term * elapsed / f64::from(power));
            match position.checked_sub(pick.keys.len()) {
                None => pick.values.numbers[position] += term,
                Some(shared) => slots.numbers[self.sorted.slots[shared].1 as usize] += term,
            }
        }
        member.give_values(Give::Set(pick.list), &pick.values)
    }
}

fn is_same(old: &Values, new: &Values) -> bool {
    let mut numbers = old.numbers.iter().zip(&new.numbers);
    numbers.all(|(old, new)| old.to_bits() == new.to_bits()) && old.texts == new.texts
}
