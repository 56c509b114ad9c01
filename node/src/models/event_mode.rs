//! An FMI 3.0 Co-Simulation FMU that has Event Mode. Its step is cut wherever it returns early or a
//! clock is due, and an event at the step's end belongs to that step.

use std::collections::{BTreeSet, HashMap};

use fmi_sim::model::Derivatives;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Model, Stepped, Values};
use fmi_sys::{BaseType, Call, Clock, Instance, Selection, State, Ticks, Unpacked, time_slack};
use serde::{Deserialize, Serialize};

use super::clock::Ticker;
use super::hosted::Hosted;
use super::lanes::{Subset, positions};
use crate::encoding::{decode, encode};

/// After so many rounds of events without time going on, the model is taken to be stuck.
const MOST_ROUNDS: u64 = 100_000;

pub struct WithEvents {
    hosted: Hosted,
    /// The inputs that are set in Step Mode, and the outputs that belong to no clock.
    continuous: Selection,
    outputs: Selection,
    /// The inputs that are set in Event Mode when they change, and their positions in the two lanes.
    discrete: Selection,
    discrete_positions: Subset,
    clocks: Vec<ClockPorts>,
    /// The position in its lane of each output that has a value only when a clock ticks.
    clocked_positions: HashMap<Key, usize>,
    can_vary_step: bool,
    time_scale: f64,
    memory: Memory,
    /// By the slots of the FMU's saved states.
    saved: HashMap<usize, Memory>,
}

struct ClockPorts {
    clock: Clock,
    /// Its own positions among the words of the inputs and of the outputs.
    input: Option<usize>,
    output: Vec<usize>,
    /// The variables that belong to it.
    inputs: Selection,
    outputs: Selection,
}

/// All that changes in a step outside the FMU. Times are in the FMU's own unit.
#[derive(Clone, Serialize, Deserialize)]
struct Memory {
    time: f64,
    /// The rounds of events since the time last went on.
    rounds: u64,
    asks_to_end: bool,
    tickers: Vec<Ticker>,
    /// The inputs when a discrete one last changed.
    inputs: Values,
    /// The outputs that belong to a clock, as of its last tick.
    held: Values,
}

fn copy(key: Key, from: &Values, source: usize, to: &mut Values, target: usize) {
    match key.is_text() {
        true => to.texts[target].clone_from(&from.texts[source]),
        false => to.numbers[target] = from.numbers[source],
    }
}

fn is_clock(key: &Key) -> bool {
    key.base == BaseType::Clock
}

impl WithEvents {
    pub fn new(plan: &ModelPlan, fmu: &Unpacked, hosted: Hosted) -> WithEvents {
        let (inputs, outputs) = (plan.input_keys(), plan.output_keys());
        let clocked = BTreeSet::from_iter(fmu.clocks.iter().flat_map(|clock| &clock.variables));
        let is_clocked = |key: &Key| clocked.contains(&key.reference);
        let is_plain = |key: &Key| !is_clock(key) && !is_clocked(key);
        let is_discrete = |key: &Key| is_plain(key) && fmu.discrete.contains(&key.reference);
        let ports = |clock: &Clock| {
            let is_own = |(key, _): &(Key, usize)| key.reference == clock.reference;
            let variables = BTreeSet::from_iter(&clock.variables);
            ClockPorts {
                clock: clock.clone(),
                input: positions(&inputs).find(is_own).map(|it| it.1),
                output: positions(&outputs).filter(is_own).map(|it| it.1).collect(),
                inputs: hosted.select(&inputs, |key| variables.contains(&key.reference)),
                outputs: hosted.select(&outputs, |key| variables.contains(&key.reference)),
            }
        };
        let mut discrete_positions = Subset::default();
        for (key, position) in positions(&inputs).filter(|(key, _)| is_discrete(key)) {
            discrete_positions.add(key, position);
        }
        WithEvents {
            continuous: hosted.select(&inputs, |key| is_plain(key) && !is_discrete(key)),
            outputs: hosted.select(&outputs, is_plain),
            discrete: hosted.select(&inputs, is_discrete),
            discrete_positions,
            clocks: fmu.clocks.iter().map(ports).collect(),
            clocked_positions: positions(&outputs)
                .filter(|(key, _)| is_clocked(key))
                .collect(),
            saved: HashMap::new(),
            can_vary_step: fmu.capabilities.can_vary_step,
            time_scale: plan.time_scale,
            memory: Memory {
                time: plan.own_times()[0],
                rounds: 0,
                asks_to_end: false,
                tickers: vec![Ticker::default(); fmu.clocks.len()],
                inputs: Values::default(),
                held: Values::for_keys(&outputs),
            },
            hosted,
        }
    }

    fn ticker(&mut self, key: &Key) -> Option<&mut Ticker> {
        let mut clocks = self.clocks.iter();
        let position = clocks.position(|ports| ports.clock.reference == key.reference)?;
        self.memory.tickers.get_mut(position)
    }

    /// Takes note of a step's inputs, and returns whether a discrete one has changed.
    fn take_inputs(&mut self, inputs: &Values) -> bool {
        let (known, discrete) = (&mut self.memory.inputs, &self.discrete_positions);
        let has_changed = match known.has_shape_of(inputs) {
            true => discrete.differs(known, inputs),
            false => !discrete.numbers.is_empty() || !discrete.texts.is_empty(),
        };
        if has_changed {
            known.copy_from(inputs);
        }
        for (ports, ticker) in self.clocks.iter().zip(&mut self.memory.tickers) {
            if let Some(position) = ports.input {
                ticker.give(inputs.numbers[position]);
            }
        }
        has_changed
    }

    fn is_due(&self, slack: f64) -> bool {
        let Memory { time, tickers, .. } = &self.memory;
        tickers.iter().any(|ticker| ticker.is_due(time + slack))
    }

    fn count_round(&mut self) -> Result<(), Fault> {
        self.memory.rounds += 1;
        match self.memory.rounds > MOST_ROUNDS {
            true => Err(Fault::new(format!(
                "its events do not end: there were {MOST_ROUNDS} at one time"
            ))),
            false => Ok(()),
        }
    }

    fn enter_event_mode(&mut self) -> Result<(), Fault> {
        self.hosted
            .call(Call::EnterEventMode, Instance::enter_event_mode)
    }

    /// Goes from Event Mode to Step Mode, through as many rounds as the FMU and its clocks need.
    /// Without `inputs`, those that belong to a clock keep their values.
    fn finish_event(&mut self, inputs: Option<&Values>, slack: f64) -> Result<(), Fault> {
        loop {
            self.count_round()?;
            self.tick_clocks(inputs, slack)?;
            let update = self
                .hosted
                .call(Call::UpdateDiscreteStates, Instance::update_discrete_states)?;
            if update.terminates {
                self.memory.asks_to_end = true;
                return Ok(());
            }
            if !update.needs_another && !self.is_due(slack) {
                return self
                    .hosted
                    .call(Call::EnterStepMode, Instance::enter_step_mode);
            }
        }
    }

    /// The inputs' clocks come first, since the outputs' may depend on them.
    fn tick_clocks(&mut self, inputs: Option<&Values>, slack: f64) -> Result<(), Fault> {
        let (hosted, memory) = (&mut self.hosted, &mut self.memory);
        let (time, tickers, held) = (memory.time, &mut memory.tickers, &mut memory.held);
        let mut active = Vec::new();
        for (index, (ports, ticker)) in self.clocks.iter().zip(&mut *tickers).enumerate() {
            if ticker.is_due(time + slack) {
                ticker.tick(&ports.clock, hosted)?;
                active.push(index);
            }
        }
        let set_inputs = |ports: &mut ClockPorts, hosted: &mut Hosted| {
            inputs.map_or(Ok(()), |inputs| hosted.set(&mut ports.inputs, inputs))
        };
        for &index in &active {
            set_inputs(&mut self.clocks[index], hosted)?;
        }
        for (index, ports) in self.clocks.iter_mut().enumerate() {
            let reference = ports.clock.reference;
            if ports.clock.ticks == Ticks::ByModel
                && hosted.call(Call::GetClock, |it| it.is_clock_active(reference))?
            {
                set_inputs(ports, hosted)?;
                active.push(index);
            }
        }
        for (index, (ports, ticker)) in self.clocks.iter_mut().zip(tickers).enumerate() {
            let is_active = active.contains(&index);
            if is_active {
                ticker.count += 1.0;
                hosted.get(&mut ports.outputs, held)?;
            }
            if is_active || ports.clock.ticks == Ticks::OnCountdown {
                ticker.reschedule(&ports.clock, hosted, time)?;
            }
        }
        Ok(())
    }

    /// Steps towards `end`, which is `size` away, as far as the next tick or an early return.
    fn advance(&mut self, end: f64, size: f64, inputs: &Values, slack: f64) -> Result<(), Fault> {
        let from = self.memory.time;
        let ticks = self.memory.tickers.iter().filter_map(Ticker::next);
        let (until, size) = match ticks.reduce(f64::min).filter(|&tick| tick < end - slack) {
            Some(_) if !self.can_vary_step => {
                let remedy = "choose a step size that divides the clock's interval";
                return Err(Fault::new(format!(
                    "a clock of it ticks within a step, and it cannot vary its step\n  {remedy}"
                )));
            }
            Some(tick) => (tick, tick - from),
            None => (end, size),
        };
        let progress = self
            .hosted
            .call(Call::DoStep, |it| it.advance(from, size))?;
        self.memory.time = match progress.returned_early || progress.terminates {
            true => progress.time.max(from).min(until),
            false => until,
        };
        self.memory.asks_to_end = progress.terminates;
        match self.memory.time > from + slack {
            true => self.memory.rounds = 0,
            false => self.count_round()?,
        }
        if !progress.terminates && (progress.has_event || self.is_due(slack)) {
            self.enter_event_mode()?;
            self.finish_event(Some(inputs), slack)?;
        }
        Ok(())
    }
}

impl Model for WithEvents {
    /// Between steps it is an event.
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        for (key, position) in positions(keys).filter(|(key, _)| is_clock(key)) {
            self.ticker(&key)
                .into_iter()
                .for_each(|ticker| ticker.give(values.numbers[position]));
        }
        let mut others = self.hosted.select(keys, |key| !is_clock(key));
        if self.hosted.instance().state() != State::Stepping {
            return self.hosted.set(&mut others, values);
        }
        self.enter_event_mode()?;
        self.hosted.set(&mut others, values)?;
        self.finish_event(None, 0.0)
    }

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        let has_started = self.hosted.instance().state() != State::Initializing;
        let held_at = |key: &Key| self.clocked_positions.get(key).filter(|_| has_started);
        let is_readable = |key: &Key| !is_clock(key) && held_at(key).is_none();
        let mut readable = self.hosted.select(keys, is_readable);
        self.hosted.get(&mut readable, values)?;
        for (key, position) in positions(keys) {
            held_at(&key).inspect(|&&held| copy(key, &self.memory.held, held, values, position));
        }
        for (key, position) in positions(keys).filter(|(key, _)| is_clock(key)) {
            values.numbers[position] = self.ticker(&key).map_or(0.0, |ticker| ticker.count);
        }
        Ok(())
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        if self.hosted.instance().state() != State::Initializing {
            return Ok(());
        }
        let memory = &mut self.memory;
        for (ports, ticker) in self.clocks.iter_mut().zip(&mut memory.tickers) {
            self.hosted.get(&mut ports.outputs, &mut memory.held)?;
            ticker.start(&ports.clock, &mut self.hosted, memory.time)?;
        }
        self.hosted
            .call(Call::ExitInitializationMode, Instance::exit_initialization)?;
        self.finish_event(None, 0.0)
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        let (time, size) = (time * self.time_scale, size * self.time_scale);
        let (end, slack) = (time + size, time_slack(time + size, size));
        let has_changed = self.take_inputs(inputs);
        if !self.memory.asks_to_end {
            self.memory.time = time;
            self.hosted.set(&mut self.continuous, inputs)?;
            if has_changed || self.is_due(slack) {
                self.enter_event_mode()?;
                self.hosted.set(&mut self.discrete, inputs)?;
                self.finish_event(Some(inputs), slack)?;
            }
        }
        let mut rest = size;
        while rest > slack && !self.memory.asks_to_end {
            self.advance(end, rest, inputs, slack)?;
            rest = end - self.memory.time;
        }
        self.hosted.get(&mut self.outputs, outputs)?;
        for (ports, ticker) in self.clocks.iter().zip(&self.memory.tickers) {
            for &position in &ports.output {
                outputs.numbers[position] = ticker.count;
            }
        }
        for (&key, &position) in &self.clocked_positions {
            copy(key, &self.memory.held, position, outputs, position);
        }
        Ok(match self.memory.asks_to_end {
            true => Stepped::Terminated {
                time: self.memory.time / self.time_scale,
            },
            false => Stepped::Done,
        })
    }

    fn save(&mut self, slot: usize) -> Result<(), Fault> {
        self.saved.insert(slot, self.memory.clone());
        self.hosted.save(slot)
    }

    fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        (self.saved.get(&slot)).inspect(|&saved| self.memory.clone_from(saved));
        self.hosted.restore(slot)
    }

    fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        encode(&(&self.memory, self.hosted.serialize()?), &mut bytes);
        Ok(bytes)
    }

    /// What it holds of clocked outputs is only of use if the same ones are read.
    fn deserialize(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let fits = |(saved, _): &(Memory, Vec<u8>)| {
            saved.held.has_shape_of(&self.memory.held) || self.clocked_positions.is_empty()
        };
        let (memory, state) = decode(bytes).filter(fits).ok_or_else(|| {
            Fault::new("it has clocks, and was saved with other output variables")
        })?;
        self.memory = memory;
        self.hosted.deserialize(&state)
    }

    fn get_output_derivatives(
        &mut self,
        of: &Derivatives,
        values: &mut [f64],
    ) -> Result<(), Fault> {
        (self.hosted).get_output_derivatives(of, values, self.time_scale)
    }
}
