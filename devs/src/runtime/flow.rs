//! The continuous half of DEV&DESS: integrates all instances together, and stops at the first
//! state event.

use super::builtins::Result;
use super::engine::Engine;
use super::model::{Flow, Value};
use super::network::{Network, Target};
use super::stepper::Stepper;
use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

/// How many points of each step are searched for state events.
const SAMPLES: usize = 8;

/// The instances that change between events.
struct System {
    members: Vec<(usize, Flow)>,
    states: Vec<Target>,
}

impl System {
    fn instances(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.0)
    }

    fn load(&self, engine: &mut Engine, time: f64, state: &[f64]) -> Result<()> {
        engine.move_to(time);
        for (target, value) in self.states.iter().zip(state) {
            engine.set(*target, Value::Real(*value));
        }
        self.instances().try_for_each(|id| engine.feed_signals(id))
    }

    /// Writes the rates of the loaded state, followed by its crossing functions.
    fn rates(&self, engine: &mut Engine, out: &mut [f64]) -> Result<()> {
        out.fill(0.0);
        let (mut state, mut crossing) = (0, self.states.len());
        for (id, flow) in &self.members {
            engine.with(*id, |model, cx| {
                model.crossings(cx, &mut out[crossing..]);
                model.rates(cx, &mut out[state..])
            })?;
            state += flow.states.len();
            crossing += flow.crossings;
        }
        Ok(())
    }
}

/// What a step holds first.
#[derive(PartialEq)]
enum Found {
    Nothing,
    Event,
    /// A rate may jump at this time. A pulse can lie between all the stages of a step.
    Switch(f64),
}

pub struct Integrator {
    system: System,
    /// `None` is forward Euler, with steps as long as they can be.
    pub tolerance: Option<f64>,
    stepper: Stepper,
    step: f64,
    state: Vec<f64>,
    /// The crossing functions where they were last observed, and where a search began.
    crossings: Vec<f64>,
    reference: Vec<f64>,
    /// Which of them mark where a rate or a signal may jump.
    switches: Vec<usize>,
    /// Their values at each sample of this step, end to end.
    samples: Vec<f64>,
    /// The times in this step that may lie beyond a crossing.
    suspects: Vec<f64>,
}

impl Integrator {
    /// `None` if nothing flows.
    pub fn new(network: &Network) -> Option<Self> {
        let mut system = System {
            members: Vec::new(),
            states: Vec::new(),
        };
        let (mut crossings, mut switches) = (0, Vec::new());
        for (id, member) in network.members.iter().enumerate() {
            let Some(flow) = member.component.model.flow else {
                continue;
            };
            system.members.push((id, flow));
            let target = |&index: &usize| Target::new(id as u32, index);
            system.states.extend(flow.states.iter().map(target));
            switches.extend(crossings..crossings + flow.switches);
            crossings += flow.crossings;
        }
        let states = system.states.len();
        (!system.members.is_empty()).then(|| Self {
            system,
            tolerance: None,
            stepper: Stepper::new(states, crossings),
            step: 0.0,
            state: vec![0.0; states],
            crossings: vec![0.0; crossings],
            reference: vec![0.0; crossings],
            switches,
            samples: Vec::new(),
            suspects: Vec::new(),
        })
    }

    /// Moves the engine to `until`, or to an earlier state event, which it makes due.
    pub fn advance(&mut self, engine: &mut Engine, until: f64) -> Result<()> {
        const PATIENCE: usize = 1_000_000;
        let (mut steps, mut milestone) = (0, engine.now);
        while engine.now < until {
            self.begin(engine)?;
            self.take_step(engine, until)?;
            let mut found = self.search(engine, self.tolerance.is_some())?;
            // Only once: a rate that switches back and forth would shrink the step to nothing.
            if let Found::Switch(time) = found {
                self.take_step(engine, time)?;
                found = self.search(engine, false)?;
            }
            if found == Found::Event {
                return Ok(());
            }
            for id in self.system.instances() {
                engine.with(id, |model, cx| model.invariant(cx))?;
            }
            steps += 1;
            if steps % PATIENCE == 0
                && engine.now - core::mem::replace(&mut milestone, engine.now) < 1e-2 * engine.span
            {
                return Err(format!(
                    "at t = {} the rates need steps of {:e}: they are too stiff, or switch back \
                     and forth; model a switch as two phases with a gap between their thresholds",
                    engine.now, self.step
                )
                .into());
            }
        }
        Ok(())
    }

    /// Moves on to a state event if there is one before `until`, which is a mere rounding error
    /// away. Otherwise nothing moves.
    pub fn peek(&mut self, engine: &mut Engine, until: f64) -> Result<bool> {
        self.begin(engine)?;
        self.stepper.euler(until);
        if self.observe(engine, until)? {
            return Ok(self.search(engine, false)? == Found::Event);
        }
        self.system
            .load(engine, self.stepper.start, &self.stepper.origin)?;
        Ok(false)
    }

    /// Moves on to the last state event that begins to hold before `until`, and makes it due.
    /// Without one, nothing moves.
    pub fn reach_state_events(&mut self, engine: &mut Engine, until: f64) -> Result<()> {
        let mut before = engine.now;
        // The phase may be about to end because its rates do.
        if self.crossings.is_empty() || until <= before || self.begin(engine).is_err() {
            return Ok(());
        }
        let due = self.count_state_events(engine);
        self.stepper.euler(until);
        let mut count_at = |time: f64| {
            self.stepper.state_at(time, &mut self.state);
            let loaded = self.system.load(engine, time, &self.state);
            loaded.map_or(0, |()| self.count_state_events(engine))
        };
        let (all, mut after) = (count_at(until), until);
        if all <= due {
            return (self.system).load(engine, before, &self.stepper.origin);
        }
        while before.next_up() < after {
            let middle = before.midpoint(after);
            match count_at(middle) < all {
                true => before = middle,
                false => after = middle,
            }
        }
        count_at(after);
        engine.located(self.system.instances())
    }

    fn count_state_events(&self, engine: &mut Engine) -> usize {
        let holds =
            |&id: &usize| engine.with(id, |model, cx| model.has_state_event(cx)) == Ok(true);
        self.system.instances().filter(holds).count()
    }

    fn begin(&mut self, engine: &mut Engine) -> Result<()> {
        let stepper = &mut self.stepper;
        stepper.start = engine.now;
        self.system.rates(engine, &mut stepper.stages[0])?;
        for (i, target) in self.system.states.iter().enumerate() {
            let (value, rate) = (engine.get(*target)?.real(), stepper.stages[0][i]);
            stepper.origin[i] = value;
            if !(value + rate).is_finite() {
                let why = format!(
                    "a state variable is {value:e} and its rate is {rate:e}; both must be finite"
                );
                return engine.with(target.instance as usize, |_, _| Err(why.into()));
            }
        }
        Ok(())
    }

    fn take_step(&mut self, engine: &mut Engine, until: f64) -> Result<()> {
        let Some(tolerance) = self.tolerance else {
            self.stepper.euler(until);
            return Ok(());
        };
        let start = self.stepper.start;
        let shortest = 4.0 * f64::EPSILON * start.abs().max(engine.span);
        // A crossing function that jumps is never resolved, so it has a say only down to here.
        let fine_enough = 1e-4 * engine.span;
        if self.step == 0.0 {
            self.step = fine_enough;
        }
        let mut rates = |time: f64, state: &[f64], out: &mut [f64]| {
            self.system.load(engine, time, state)?;
            self.system.rates(engine, out)
        };
        loop {
            let end = until.min(start + self.step.max(shortest));
            let step = end - start;
            let (error, roughness) = self.stepper.dormand_prince(end, tolerance, &mut rates)?;
            let suited = |error: f64| step * (0.9 * error.powf(-0.2)).clamp(0.2, 5.0);
            let next = suited(error).min(suited(roughness).max(fine_enough));
            if error <= 1.0
                && (roughness <= 1.0 || self.step.min(step) <= fine_enough.max(shortest))
            {
                self.step = match end == until {
                    true => self.step.max(next),
                    false => next,
                };
                return Ok(());
            }
            if self.step <= shortest {
                // The rates jump or end here, as a square root does at zero: step over the point.
                self.stepper.euler(end);
                self.step = 4.0 * shortest;
                return Ok(());
            }
            self.step = next.min(0.9 * self.step);
        }
    }

    /// Loads a point of the step, notes its crossing functions, and says if a state event holds.
    fn observe(&mut self, engine: &mut Engine, time: f64) -> Result<bool> {
        self.stepper.state_at(time, &mut self.state);
        self.system.load(engine, time, &self.state)?;
        self.crossings.fill(0.0);
        let (mut holds, mut first) = (false, 0);
        for (id, flow) in &self.system.members {
            holds |= engine.with(*id, |model, cx| {
                model.crossings(cx, &mut self.crossings[first..]);
                model.has_state_event(cx)
            })?;
            first += flow.crossings;
        }
        Ok(holds)
    }

    /// Leaves the engine at the step's first state event or switch, or else at its end.
    fn search(&mut self, engine: &mut Engine, heed_switches: bool) -> Result<Found> {
        self.list_suspects(engine)?;
        let mut clear = self.stepper.start;
        self.reference
            .copy_from_slice(&self.stepper.stages[0][self.state.len()..]);
        for suspect in 0..self.suspects.len() {
            let suspect = self.suspects[suspect];
            // Past this many crossings it is noise about zero, and only the condition counts.
            let mut crossings_left = 4 * self.crossings.len();
            while self.has_changed(engine, suspect, crossings_left > 0)? {
                let mut changed = suspect;
                for _ in 0..64 {
                    let middle = clear.midpoint(changed);
                    if middle <= clear || middle >= changed {
                        break;
                    }
                    match self.has_changed(engine, middle, crossings_left > 0)? {
                        true => changed = middle,
                        false => clear = middle,
                    }
                }
                if self.observe(engine, changed)? {
                    engine.located(self.system.instances())?;
                    return Ok(Found::Event);
                }
                if heed_switches && self.has_switched(changed) {
                    return Ok(Found::Switch(changed));
                }
                clear = changed;
                self.reference.copy_from_slice(&self.crossings);
                crossings_left = crossings_left.saturating_sub(1);
            }
            clear = suspect;
        }
        Ok(Found::Nothing)
    }

    /// Whether the crossing just observed at `time` is a switch, and well inside the step.
    fn has_switched(&self, time: f64) -> bool {
        let Stepper { start, end, .. } = self.stepper;
        (time - start).min(end - time) > 1e-4 * (end - start)
            && self.switches.iter().any(|at| self.has_crossed(*at))
    }

    fn has_crossed(&self, at: usize) -> bool {
        self.crossings[at].partial_cmp(&0.0) != self.reference[at].partial_cmp(&0.0)
    }

    fn has_changed(&mut self, engine: &mut Engine, time: f64, signs_count: bool) -> Result<bool> {
        let holds = self.observe(engine, time)?;
        Ok(holds || (signs_count && (0..self.crossings.len()).any(|at| self.has_crossed(at))))
    }

    /// Lists the samples at which something has changed, and the points between samples at which
    /// a crossing function turns close to zero: it may cross there and come back unseen.
    fn list_suspects(&mut self, engine: &mut Engine) -> Result<()> {
        let (start, end, count) = (self.stepper.start, self.stepper.end, self.crossings.len());
        let time = |k: usize| end.min(start + (end - start) * k as f64 / SAMPLES as f64);
        self.suspects.clear();
        self.samples.clear();
        self.reference
            .copy_from_slice(&self.stepper.stages[0][self.state.len()..]);
        self.samples.extend_from_slice(&self.reference);
        for k in (1..=SAMPLES).filter(|_| count > 0) {
            if self.has_changed(engine, time(k), true)? {
                self.suspects.push(time(k));
            }
            self.reference.copy_from_slice(&self.crossings);
            self.samples.extend_from_slice(&self.crossings);
        }
        for at in count..SAMPLES * count {
            let (k, j, side) = (at / count, at % count, self.samples[at].signum());
            let [a, b, c] = [at - count, at, at + count].map(|at| side * self.samples[at]);
            let (slope, bend) = ((c - a) / 2.0, a - 2.0 * b + c);
            if slope.abs() < 1.5 * bend && b - slope * slope / (2.0 * bend) < bend / 4.0 {
                let (mut low, mut high) = (time(k - 1), time(k + 1));
                for _ in 0..40 {
                    let thirds = [low + (high - low) / 3.0, high - (high - low) / 3.0];
                    self.observe(engine, thirds[0])?;
                    let first = side * self.crossings[j];
                    self.observe(engine, thirds[1])?;
                    match first < side * self.crossings[j] {
                        true => high = thirds[1],
                        false => low = thirds[0],
                    }
                }
                self.suspects
                    .insert(self.suspects.partition_point(|t| *t < high), high);
            }
        }
        self.suspects.push(end);
        Ok(())
    }
}

impl Saved for Integrator {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.step);
        snapshot.visit(&mut self.stepper.peaks[..]);
    }
}
