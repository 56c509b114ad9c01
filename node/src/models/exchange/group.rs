//! A group's equations together with their solver.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fmi_sim::exchange::GroupPlan;
use fmi_sim::{Fault, Key, Stepped, Values};
use fmi_solver::{Error, Problem, Snapshot, Solver};

use super::member::{Member, Mode};
use super::part::{Give, Take};
use super::system::{Memory, System};
use crate::encoding::{decode, encode};

/// The order of the connections is verified in the first steps, and then once in so many.
const VERIFY_EVERY: u64 = 16;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The solver's state, the group's own, and whether steps may reach past their end.
type Saved = (Snapshot, Memory, bool);

pub struct Group {
    pub system: Arc<Mutex<System>>,
    solver: Solver,
    has_started: bool,
    /// Nothing reaches it from outside, so far.
    is_closed: bool,
    steps: u64,
    saved: HashMap<usize, Saved>,
}

impl Group {
    pub fn new(
        mut plan: GroupPlan,
        [start, stop]: [f64; 2],
        members: Vec<(Member, Vec<Key>)>,
    ) -> Result<Group, Fault> {
        let first = &members[0].0.plan;
        let problem = Problem {
            states: members.iter().map(|it| it.0.states.len()).sum(),
            indicators: members.iter().map(|it| it.0.indicators.len()).sum(),
            dependencies: plan.dependencies.take(),
            tolerance: plan.tolerance,
            is_euler: plan.is_euler,
            start,
            stop,
            interval: first.interval,
            slack: first.slack,
        };
        let is_closed = members.iter().all(|(_, inputs)| inputs.is_empty());
        let system = Arc::new(Mutex::new(System::new(plan, members)?));
        Ok(Group {
            solver: Solver::new(system.clone(), problem),
            system,
            has_started: false,
            is_closed,
            steps: 0,
            saved: HashMap::new(),
        })
    }

    pub fn set(&mut self, member: usize, keys: &[Key], values: &Values) -> Result<(), Fault> {
        let mut system = lock(&self.system);
        if !self.has_started {
            return system.set_initially(member, keys, values);
        }
        system.inputs[member].change(keys, values);
        Ok(())
    }

    /// The first event comes when the last member has left initialization.
    pub fn exit_initialization(&mut self, member: usize) -> Result<(), Fault> {
        let mut system = lock(&self.system);
        system.members[member].exit_initialization()?;
        let mut members = system.members.iter().rev();
        if self.has_started || members.any(|it| it.mode == Mode::Initialization) {
            return Ok(());
        }
        drop(system);
        self.has_started = true;
        self.solver.start().map_err(|error| Fault {
            time: None,
            ..self.explain(error)
        })
    }

    /// Steps every member, with the inputs that have been announced.
    pub fn advance(&mut self, target: f64) -> Result<(), Fault> {
        let has_news = {
            let mut system = lock(&self.system);
            system.is_interrupted = system.inputs.iter().any(|it| it.has_news());
            system.is_interrupted
        };
        if has_news {
            self.is_closed = false;
            self.solver.interrupt().map_err(|it| self.explain(it))?;
        }
        let advanced = self.solver.advance(target, self.is_closed);
        if advanced.map_err(|it| self.explain(it))? == fmi_solver::Advanced::Terminated {
            return Ok(());
        }
        self.steps += 1;
        let mut system = lock(&self.system);
        system.move_to(self.solver.time(), self.solver.states())?;
        match self.steps < VERIFY_EVERY || self.steps.is_multiple_of(VERIFY_EVERY) {
            true => system.verify(),
            false => Ok(()),
        }
    }

    /// How the latest step ended for this member, and its values of a list.
    pub fn results(
        &mut self,
        member: usize,
        list: usize,
        values: &mut Values,
    ) -> Result<Stepped, Fault> {
        let member = &mut lock(&self.system).members[member];
        member.take_values(Take::Get(list), values)?;
        Ok(match member.events.asks_to_end {
            true => Stepped::Terminated {
                time: self.solver.time(),
            },
            false => Stepped::Done,
        })
    }

    #[cold]
    fn explain(&self, error: Error) -> Fault {
        let system = lock(&self.system);
        let owner = |has: &dyn Fn(&Member) -> bool| {
            let found = system.members.iter().find(|member| has(member));
            found.unwrap_or(&system.members[0])
        };
        let of_state = |state: usize, what: &str| {
            let member = owner(&|it| it.states.contains(&state));
            let name = &member.plan.state_names[state - member.states.start];
            (member, format!("{name} {what}"))
        };
        let (member, cause) = match error {
            Error::Refused => {
                let mut fault = system.fault.clone();
                if std::mem::take(&mut fault.is_discard) && !fault.cause.contains('\n') {
                    fault.cause += ", and no shorter step helps";
                }
                fault.time = Some(self.solver.time());
                return fault;
            }
            Error::NotFinite { state } => of_state(
                state,
                "or its derivative is NaN or infinite\n  \
                 look for a division by zero, or a solution that grows without bound",
            ),
            Error::Stalled { state } => of_state(
                state,
                "changes too fast for any step of the solver\n  \
                 look for a solution that grows without bound, or a jump that has no event",
            ),
            Error::Chattering { indicator } => {
                let member = owner(&|it| match indicator {
                    Some(indicator) => it.indicators.contains(&indicator),
                    None => it.events.is_due || it.events.next_time <= self.solver.time(),
                });
                let cause = indicator.map_or("it asks for one event after another".into(), |it| {
                    let name = &member.plan.indicator_names[it - member.indicators.start];
                    format!("{name} crosses zero again and again")
                });
                let remedy = "give the condition hysteresis, or the model a mode in which it rests";
                let cause = format!("it chatters: {cause}, while time hardly goes on\n  {remedy}");
                (member, cause)
            }
        };
        Fault {
            time: Some(self.solver.time()),
            ..Fault::new(cause).of(member.index)
        }
    }

    /// The FMUs are to be saved after this.
    fn snapshot(&mut self) -> Result<Saved, Fault> {
        let snapshot = self.solver.save().map_err(|it| self.explain(it))?;
        Ok((snapshot, lock(&self.system).save(), self.is_closed))
    }

    /// The FMUs have been restored before this. A group that has just been saved does it too, and
    /// so goes on exactly as a restored one.
    fn resume(&mut self, (snapshot, memory, is_closed): &Saved) -> Result<(), Fault> {
        self.is_closed = *is_closed;
        lock(&self.system).restore(memory);
        self.solver
            .restore(snapshot)
            .map_err(|it| self.explain(it))?;
        match self.solver.is_terminated() {
            true => Ok(()),
            false => lock(&self.system).move_to(self.solver.time(), self.solver.states()),
        }
    }

    fn tell_all(&self, what: &Give) -> Result<(), Fault> {
        let members = &mut lock(&self.system).members;
        members
            .iter_mut()
            .try_for_each(|it| it.give(what.clone(), &[]))
    }

    pub fn save(&mut self, slot: usize) -> Result<(), Fault> {
        let saved = self.snapshot()?;
        self.tell_all(&Give::Save(slot))?;
        self.resume(&saved)?;
        self.saved.insert(slot, saved);
        Ok(())
    }

    pub fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        let saved = self.saved.remove(&slot);
        let saved = saved.ok_or_else(|| Fault::new("it has saved no such state"))?;
        self.tell_all(&Give::Restore(slot))?;
        self.resume(&saved)?;
        self.saved.insert(slot, saved);
        Ok(())
    }

    pub fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        let (saved, mut states, mut bytes) = (self.snapshot()?, Vec::new(), Vec::new());
        for member in &mut lock(&self.system).members {
            let mut state = Values::with_lengths(0, 1);
            member.take_values(Take::Serialized, &mut state)?;
            states.push(state);
        }
        self.resume(&saved)?;
        encode(&(saved, states), &mut bytes);
        Ok(bytes)
    }

    pub fn deserialize(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let mut system = lock(&self.system);
        let fits = |(saved, states): &(Saved, Vec<Values>)| {
            self.solver.fits(&saved.0) && states.len() == system.members.len()
        };
        let found = decode(bytes).filter(fits);
        let (saved, states) =
            found.ok_or_else(|| Fault::new("the saved state is another model's"))?;
        for (member, state) in system.members.iter_mut().zip(&states) {
            member.give_values(Give::Deserialize, state)?;
        }
        drop(system);
        self.resume(&saved)
    }
}
