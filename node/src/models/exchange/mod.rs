//! Model Exchange FMUs. Each is a model to the engine, and those of a group share one solver:
//! whichever is stepped first steps them all.

mod carrier;
pub mod companion;
mod group;
mod inputs;
mod local;
mod member;
mod part;
mod system;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use fmi_sim::exchange::MemberPlan;
use fmi_sim::model::Derivatives;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Model, Stepped, Values};
use fmi_sys::Unpacked;

use group::{Group, lock};
pub use local::Local;
use member::Member;
pub use part::Part;

/// What the members of a group share.
#[derive(Default)]
struct Shared {
    /// There is one when every member has been loaded.
    group: Option<Group>,
    loaded: Vec<(Member, Vec<Key>)>,
    /// How many steps, saves and restores the group has done.
    turns: u64,
    /// How many members have announced their inputs for the next step.
    announced: usize,
    failure: Option<Fault>,
}

/// The groups of this process whose members are still being loaded.
#[derive(Default)]
pub struct Gathering(HashMap<usize, Arc<Mutex<Shared>>>);

impl Gathering {
    pub fn add(
        &mut self,
        (plan, own): (&ModelPlan, &MemberPlan),
        fmu: &Unpacked,
        part: Box<dyn Part>,
    ) -> Result<Exchange, Fault> {
        let mut member = Member::new(part, plan.index, own.clone(), fmu);
        let exchange = Exchange {
            shared: self.0.entry(own.group).or_default().clone(),
            position: own.position,
            members: own.members,
            outputs: member.list(&plan.output_keys())?,
            turns: 0,
        };
        let mut shared = lock(&exchange.shared);
        shared.loaded.push((member, plan.input_keys()));
        if shared.loaded.len() == own.members {
            self.0.remove(&own.group);
            let mut members = std::mem::take(&mut shared.loaded);
            members.sort_by_key(|(member, _)| member.plan.position);
            let whole = members[0].0.plan.whole.take().unwrap_or_default();
            let times = [plan.start_time, plan.stop_time];
            shared.group = Some(Group::new(whole, times, members)?);
        }
        drop(shared);
        Ok(exchange)
    }
}

pub struct Exchange {
    shared: Arc<Mutex<Shared>>,
    position: usize,
    members: usize,
    /// The list of the outputs of its plan.
    outputs: usize,
    turns: u64,
}

impl Shared {
    /// After a fault, every member gives that fault.
    #[inline]
    fn with<T>(&mut self, work: impl FnOnce(&mut Group) -> Result<T, Fault>) -> Result<T, Fault> {
        let result = match (&self.failure, &mut self.group) {
            (Some(fault), _) => return Err(fault.clone()),
            (None, Some(group)) => work(group),
            (None, None) => Err(Fault::new("the rest of its group has not been loaded")),
        };
        result.map_err(|mut fault| {
            // The solver has already tried shorter steps.
            fault.is_discard = false;
            self.failure.insert(fault).clone()
        })
    }

    /// Every member is asked to do the same, and the first of them does it for all.
    #[inline]
    fn once(
        &mut self,
        turns: &mut u64,
        work: impl FnOnce(&mut Group) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        *turns += 1;
        if *turns <= self.turns {
            return Ok(());
        }
        self.turns = *turns;
        self.with(work)
    }
}

impl Model for Exchange {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        lock(&self.shared).with(|group| group.set(self.position, keys, values))
    }

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        lock(&self.shared).with(|group| lock(&group.system).get(self.position, keys, values))
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        lock(&self.shared).with(|group| group.exit_initialization(self.position))
    }

    fn announce(&mut self, inputs: &Values) -> Result<(), Fault> {
        let mut shared = lock(&self.shared);
        shared.announced += 1;
        shared.with(|group| {
            lock(&group.system).inputs[self.position].announce(inputs);
            Ok(())
        })
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        let is_alone = self.members == 1;
        if is_alone && !(inputs.numbers.is_empty() && inputs.texts.is_empty()) {
            self.announce(inputs)?;
        }
        let mut shared = lock(&self.shared);
        let is_ready = is_alone || std::mem::take(&mut shared.announced) >= self.members;
        shared.once(&mut self.turns, |group| match is_ready {
            true => group.advance(time + size),
            false => Err(Fault::new(
                "it was stepped before its group had all its inputs",
            )),
        })?;
        shared.with(|group| group.results(self.position, self.outputs, outputs))
    }

    fn save(&mut self, slot: usize) -> Result<(), Fault> {
        lock(&self.shared).once(&mut self.turns, |group| group.save(slot))
    }

    fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        lock(&self.shared).once(&mut self.turns, |group| group.restore(slot))
    }

    /// The first member's state is that of the whole group.
    fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        match self.position {
            0 => lock(&self.shared).with(Group::serialize),
            _ => Ok(Vec::new()),
        }
    }

    fn deserialize(&mut self, state: &[u8]) -> Result<(), Fault> {
        match self.position {
            0 => lock(&self.shared).with(|group| group.deserialize(state)),
            _ => Ok(()),
        }
    }

    fn set_input_derivatives(&mut self, of: &Derivatives, values: &[f64]) -> Result<(), Fault> {
        lock(&self.shared).with(|group| {
            lock(&group.system).inputs[self.position].announce_slopes(of, values);
            Ok(())
        })
    }
}
