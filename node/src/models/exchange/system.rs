//! The members of a group as one system of equations.

use std::collections::HashMap;

use fmi_sim::exchange::GroupPlan;
use fmi_sim::sources::Series;
use fmi_sim::{Fault, Key, Values};
use fmi_solver::{Equations, Evaluated, Outlook};
use serde::{Deserialize, Serialize};

use super::carrier::{Carried, Carrier, refusal};
use super::inputs::{Given, Inputs};
use super::local::SAME_TIME;
use super::member::{Events, Member, Mode};
use super::part::{Give, Take};

/// An event that takes more rounds than this, and one for each member, does not end.
const MOST_ROUNDS: usize = 1000;

/// All that changes in a run, outside the FMUs and the solver.
#[derive(Clone, Serialize, Deserialize)]
pub struct Memory {
    slots: Values,
    rows: Vec<usize>,
    members: Vec<(Events, Given)>,
    carried: Vec<Carried>,
}

pub struct System {
    pub members: Vec<Member>,
    pub inputs: Vec<Inputs>,
    slots: Values,
    tables: Vec<Series>,
    /// For each table, the row that the time is in. Only an event moves it.
    rows: Vec<usize>,
    continuous: Vec<Carrier>,
    discrete: Vec<Carrier>,
    initial_loops: Vec<Carrier>,
    /// What initialization has given to inputs that sum values from inside and outside the group.
    initial_sums: HashMap<(usize, Key), f64>,
    /// The time and the states that the members have. The time is NaN if they have none in common.
    time: f64,
    states: Vec<f64>,
    has_started: bool,
    /// The next event is for what the inputs have announced.
    pub is_interrupted: bool,
    /// Why the solver was last refused.
    pub fault: Fault,
}

impl System {
    /// Each member comes with the inputs of its plan.
    pub fn new(plan: GroupPlan, members: Vec<(Member, Vec<Key>)>) -> Result<System, Fault> {
        let (mut members, keys): (Vec<Member>, Vec<_>) = members.into_iter().unzip();
        let (mut states, mut indicators, mut inputs) = (0, 0, Vec::new());
        for (member, keys) in members.iter_mut().zip(keys) {
            member.states = states..states + member.states.len();
            member.indicators = indicators..indicators + member.indicators.len();
            (states, indicators) = (member.states.end, member.indicators.end);
            inputs.push(Inputs::new(&keys, member)?);
        }
        let mut carriers = |transfers: Vec<_>| -> Result<Vec<_>, Fault> {
            let carrier = |transfer| Carrier::new(transfer, &mut members);
            transfers.into_iter().map(carrier).collect()
        };
        let mut continuous = carriers(plan.continuous)?;
        continuous.retain(|carrier| !carrier.is_empty());
        Ok(System {
            continuous,
            discrete: carriers(plan.discrete)?,
            initial_loops: carriers(plan.initial_loops)?,
            members,
            inputs,
            slots: Values::with_lengths(plan.number_slots, plan.text_slots),
            rows: vec![0; plan.tables.len()],
            tables: plan.tables,
            initial_sums: HashMap::new(),
            time: f64::NAN,
            states: vec![0.0; states],
            has_started: false,
            is_interrupted: false,
            fault: Fault::default(),
        })
    }

    /// Sets values before the first event. The inputs of an algebraic loop keep its solution.
    pub fn set_initially(
        &mut self,
        member: usize,
        keys: &[Key],
        values: &Values,
    ) -> Result<(), Fault> {
        let solved = self.initial_loops.iter().flat_map(Carrier::targets);
        let solved = Vec::from_iter(solved.filter(|it| it.0 == member).map(|it| it.1));
        let typed = keys.iter().copied().zip(values.typed(keys));
        let (keys, typed): (Vec<_>, Vec<_>) = typed.filter(|it| !solved.contains(&it.0)).unzip();
        let own = &mut self.members[member];
        for (key, value) in keys.iter().zip(&typed) {
            if own.plan.shared_inputs.iter().any(|it| it.0 == *key)
                && let Some(sum) = value.number()
            {
                self.initial_sums.insert((member, *key), sum);
            }
        }
        own.events.is_due = true;
        let list = own.list(&keys)?;
        own.give_values(Give::Set(list), &typed.iter().collect())
    }

    pub fn get(&mut self, member: usize, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        self.members[member].make_readable()?;
        let loops = self.initial_loops.iter_mut();
        for carrier in loops.filter(|it| it.reads_any(member, keys)) {
            for (member, ..) in carrier.targets() {
                self.members[member].make_readable()?;
            }
            carrier.carry(&mut self.members, &mut self.slots)?;
        }
        let list = self.members[member].list(keys)?;
        self.members[member].take_values(Take::Get(list), values)
    }

    /// Gives the members this time and these states, and the inputs that follow from them.
    #[inline]
    pub fn move_to(&mut self, time: f64, states: &[f64]) -> Result<(), Fault> {
        if time == self.time && states == self.states {
            return Ok(());
        }
        self.time = f64::NAN;
        for (member, inputs) in self.members.iter_mut().zip(&mut self.inputs) {
            member.give(Give::Point(time), &states[member.states.clone()])?;
            inputs.follow_slopes(time, member, &mut self.slots)?;
        }
        self.carry(time)?;
        self.states.copy_from_slice(states);
        self.time = time;
        Ok(())
    }

    #[inline]
    fn carry(&mut self, time: f64) -> Result<(), Fault> {
        for (table, &row) in self.tables.iter().zip(&self.rows) {
            table.fill(time, row, &mut self.slots);
        }
        let mut carriers = self.continuous.iter_mut();
        carriers.try_for_each(|carrier| carrier.carry(&mut self.members, &mut self.slots))
    }

    /// Fails if the FMUs' direct feedthrough is not what the order of the connections rests on.
    pub fn verify(&mut self) -> Result<(), Fault> {
        let mut carriers = self.continuous.iter_mut();
        carriers.try_for_each(|carrier| carrier.verify(&mut self.members, &self.slots))
    }

    /// Takes over from initialization, which has left consistent values on the connections.
    fn start(&mut self) -> Result<(), Fault> {
        self.initial_loops.clear();
        for carrier in &mut self.continuous {
            carrier.read(&mut self.members, &mut self.slots)?;
            for (member, key, source) in carrier.targets() {
                let mut shared = self.members[member].plan.shared_inputs.iter();
                if let Some(&(_, slot)) = shared.find(|it| it.0 == key)
                    && let Some(sum) = self.initial_sums.get(&(member, key))
                {
                    self.slots.numbers[slot as usize] = sum - source.number(&self.slots.numbers);
                }
            }
            carrier.guess_from(&self.slots);
        }
        Ok(())
    }

    fn event(
        &mut self,
        time: f64,
        states: &mut [f64],
        nominals: &mut [f64],
    ) -> Result<Outlook, Fault> {
        let is_first = !std::mem::replace(&mut self.has_started, true);
        match is_first {
            true => self.start()?,
            false => self.move_to(time, states)?,
        }
        let mut is_smooth = true;
        for (table, row) in self.tables.iter().zip(&mut self.rows) {
            let before = *row;
            table.sample(time, row, &mut self.slots);
            // Two rows with one time make a jump.
            is_smooth &= *row <= before + 1;
        }
        let is_interrupted = std::mem::take(&mut self.is_interrupted);
        for (member, inputs) in self.members.iter_mut().zip(&mut self.inputs) {
            member.events.is_due |= member.events.next_time <= time;
            if is_interrupted && inputs.has_news() {
                inputs.apply(time, member, (states, &mut self.slots))?;
                is_smooth = false;
            }
        }
        self.iterate(time, is_first)?;
        let is_terminated = self.members.iter().any(|it| it.events.asks_to_end);
        for member in &mut self.members {
            if member.mode == Mode::Event && !is_terminated {
                member.give(Give::EnterContinuousTimeMode, &[])?;
                (member.mode, is_smooth) = (Mode::Continuous, false);
                member.take(Take::States, &mut states[member.states.clone()])?;
                member.take(Take::Nominals, &mut nominals[member.states.clone()])?;
                member.read_indicators()?;
            }
        }
        self.states.copy_from_slice(states);
        self.time = time;
        Ok(Outlook {
            next_time: self.next_time(time),
            is_smooth,
            is_terminated,
        })
    }

    /// Lets each member that has a reason take a round of the event, sources first, until none has.
    fn iterate(&mut self, time: f64, mut is_first: bool) -> Result<(), Fault> {
        let (mut is_stale, mut culprit) = (true, (0, None));
        for _ in 0..MOST_ROUNDS + self.members.len() {
            let mut is_settled = true;
            for position in 0..self.members.len() {
                if std::mem::take(&mut is_stale) {
                    self.carry(time)?;
                }
                let carrier = &mut self.discrete[position];
                carrier.carry_changes(&mut self.members, &mut self.slots, is_first)?;
                let member = &mut self.members[position];
                let crossed = member.read_indicators()?;
                if (member.events.is_due || crossed.is_some()) && !member.events.asks_to_end {
                    member.update()?;
                    (is_settled, is_stale) = (false, true);
                    if crossed.is_some() || culprit.1.is_none() {
                        culprit = (position, crossed);
                    }
                }
            }
            if is_settled {
                return Ok(());
            }
            is_first = false;
        }
        let member = &self.members[culprit.0];
        let cause = match culprit.1 {
            Some(at) => format!("{} goes on changing sides", member.plan.indicator_names[at]),
            None => "it asks for one round after another".into(),
        };
        let remedy = "look for conditions that undo each other, and give them hysteresis";
        Err(Fault::new(format!("an event does not end: {cause}\n  {remedy}")).of(member.index))
    }

    /// Time events that only rounding keeps apart are taken together.
    fn next_time(&self, now: f64) -> Option<f64> {
        let rows = self.tables.iter().zip(&self.rows);
        let rows = rows.flat_map(|(table, &row)| table.times[row..].iter().find(|&&it| it > now));
        let times = rows.chain(self.members.iter().map(|it| &it.events.next_time));
        let times = times.copied().filter(|time| time.is_finite());
        let first = times.clone().reduce(f64::min)?;
        let together = times.filter(|time| time - first <= SAME_TIME * first.abs());
        together.reduce(f64::max)
    }

    pub fn save(&mut self) -> Memory {
        self.time = f64::NAN;
        let members = self.members.iter().zip(&self.inputs);
        let carriers = self.continuous.iter_mut().chain(&mut self.discrete);
        Memory {
            slots: self.slots.clone(),
            rows: self.rows.clone(),
            members: Vec::from_iter(
                members.map(|(it, inputs)| (it.events.clone(), inputs.given.clone())),
            ),
            carried: carriers.map(Carrier::save).collect(),
        }
    }

    pub fn restore(&mut self, memory: &Memory) {
        self.time = f64::NAN;
        self.slots.clone_from(&memory.slots);
        self.rows.clone_from(&memory.rows);
        let members = self.members.iter_mut().zip(&mut self.inputs);
        for ((member, inputs), saved) in members.zip(&memory.members) {
            (member.events, inputs.given) = saved.clone();
            member.mode = Mode::Continuous;
        }
        let carriers = self.continuous.iter_mut().chain(&mut self.discrete);
        carriers
            .zip(&memory.carried)
            .for_each(|(it, saved)| it.restore(saved));
    }

    #[inline]
    fn answer<T>(&mut self, work: impl FnOnce(&mut System) -> Result<T, Fault>) -> Evaluated<T> {
        work(self).map_err(|fault| refusal(fault, &mut self.fault))
    }
}

impl Equations for System {
    fn derivatives(&mut self, time: f64, states: &[f64], derivatives: &mut [f64]) -> Evaluated {
        self.answer(|system| {
            system.move_to(time, states)?;
            let mut members = system.members.iter_mut();
            members
                .try_for_each(|it| it.take(Take::Derivatives, &mut derivatives[it.states.clone()]))
        })
    }

    fn indicators(&mut self, time: f64, states: &[f64], indicators: &mut [f64]) -> Evaluated {
        self.answer(|system| {
            system.move_to(time, states)?;
            let mut members = system.members.iter_mut();
            members.try_for_each(|it| {
                it.take(Take::Indicators, &mut indicators[it.indicators.clone()])
            })
        })
    }

    /// Through connections, a difference costs no more than these would.
    fn directional_derivatives(
        &mut self,
        time: f64,
        states: &[f64],
        seed: &[f64],
        product: &mut [f64],
    ) -> Evaluated<bool> {
        let is_able = |it: &Member| {
            it.capabilities.has_directional_derivatives && it.plan.states.len() == states.len()
        };
        if !matches!(&self.members[..], [only] if is_able(only)) {
            return Ok(false);
        }
        self.answer(|system| {
            system.move_to(time, states)?;
            system.members[0].give(Give::Seed, seed)?;
            system.members[0].take(Take::Product, product)?;
            Ok(true)
        })
    }

    fn complete_step(&mut self, time: f64, states: &[f64]) -> Evaluated<bool> {
        let mut members = self.members.iter();
        if !members.any(|it| it.capabilities.needs_completed_integrator_step) {
            return Ok(false);
        }
        self.answer(|system| {
            system.move_to(time, states)?;
            let mut members = system.members.iter_mut();
            members.try_fold(false, |has_event, it| Ok(it.complete_step()? || has_event))
        })
    }

    fn handle_event(
        &mut self,
        time: f64,
        states: &mut [f64],
        nominals: &mut [f64],
    ) -> Evaluated<Outlook> {
        self.answer(|system| system.event(time, states, nominals))
    }
}
