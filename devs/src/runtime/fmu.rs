//! A DEVS model behind the export kit. Its FMI variables come in this order: the settings, the
//! variables of every instance, the top model's input and output ports, what can be observed,
//! and the time of the next event.

use super::arrivals::Arrivals;
use super::builtins::Result;
use super::context::instant_of;
use super::departures::Departures;
use super::engine::Engine;
use super::flow::Integrator;
use super::model::{Outbox, Part, Pin, Scalar, Value, Variable};
use super::network::{Component, Network, Target};
use super::slots::{Slot, Slots};
use super::trace::Trace;
use crate::kit::prelude::*;
use crate::kit::{Context, Model, Outcome, Severity, Snapshot, Start};

/// A state event ties with what is this close to it, as a share of the time since the start. The
/// integrator knows its time no better.
const TIE: f64 = 1e-10;

struct InputPort {
    count: Slot,
    message: Vec<Slot>,
    delivered: i64,
    /// The events last read. A master that holds a value gives the same ones again.
    events: String,
}

impl InputPort {
    fn read_message(&self, host: &Context, message: &mut Vec<Value>) -> Result<()> {
        message.clear();
        for slot in &self.message {
            message.push(slot.read(host)?);
        }
        Ok(())
    }
}

struct OutputPort {
    count: Slot,
    time: Slot,
    message: Vec<Slot>,
}

struct Settings {
    seed: Slot,
    trace: Slot,
    euler: Slot,
    tolerance: Slot,
}

struct Simulation {
    top: Component,
    start_time: f64,
    engine: Engine,
    integrator: Option<Integrator>,
    settings: Settings,
    /// Each unconnected signal's pin.
    signals: Vec<(Slot, usize)>,
    /// Parameters, and the state variables that have a plain start value.
    given: Vec<(Slot, Target)>,
    results: Vec<(Slot, Target)>,
    observed: Vec<(Slot, Target)>,
    inputs: Vec<InputPort>,
    outputs: Vec<OutputPort>,
    arrivals: Arrivals,
    outbox: Outbox,
    message: Vec<Value>,
}

impl Simulation {
    /// A simulation that is to be started or restored.
    fn new(top: &'static Part, host: &Context, time: f64) -> Result<Self> {
        let (network, top) = Network::new(top)?;
        let mut slots = Slots::default();
        let settings = Settings {
            seed: slots.next(Scalar::Int),
            trace: slots.next(Scalar::Bool),
            euler: slots.next(Scalar::Bool),
            tolerance: slots.next(Scalar::Real),
        };
        let mut simulation = Self {
            integrator: Integrator::new(&network),
            engine: Engine::new(network, time, settings.seed.read(host)?.int() as i32),
            top,
            start_time: time,
            arrivals: Arrivals::default(),
            settings,
            signals: Vec::new(),
            given: Vec::new(),
            results: Vec::new(),
            observed: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            outbox: Outbox::default(),
            message: Vec::new(),
        };
        for exposed in &simulation.engine.network.variables {
            let home = exposed.home;
            match exposed.variable {
                Variable::Parameter(scalar) => simulation.given.push((slots.next(scalar), home)),
                Variable::Signal(scalar) => {
                    simulation.signals.push((slots.next(scalar), exposed.pin))
                }
                Variable::State(scalar) => {
                    let slot = slots.next(scalar);
                    simulation.given.push((slot, home));
                    simulation.results.push((slot, home));
                }
                Variable::Computed(scalar) => simulation.results.push((slots.next(scalar), home)),
                Variable::Observed | Variable::Compound => {}
            }
        }
        for port in top.model.inputs {
            simulation.inputs.push(InputPort {
                count: slots.next(Scalar::Int),
                message: slots.message(port),
                delivered: 0,
                events: String::new(),
            });
        }
        for port in top.model.outputs {
            simulation.outputs.push(OutputPort {
                count: slots.next(Scalar::Int),
                time: slots.next(Scalar::Real),
                message: slots.message(port),
            });
        }
        let observed = simulation.engine.network.variables.iter();
        let observed = observed.filter(|exposed| matches!(exposed.variable, Variable::Observed));
        // An FMU at its limit of variables lacks the last of these.
        let room = slots.integers_left(host);
        for exposed in observed.take(room) {
            let slot = slots.next(Scalar::Int);
            simulation.observed.push((slot, exposed.home));
        }
        Ok(simulation)
    }

    fn start(&mut self, host: &mut Context) -> Result<()> {
        let tolerance = self.settings.tolerance.read(host)?.real();
        if !(1e-14..=1.0).contains(&tolerance) {
            return Err(
                format!("devs.tolerance is {tolerance:e}, and must be from 1e-14 to 1").into(),
            );
        }
        for (slot, home) in &self.given {
            self.engine.set(*home, slot.read(host)?);
        }
        self.read_signals(host)?;
        self.engine.start()?;
        self.write_outputs(host)
    }

    fn visit_state(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.start_time);
        snapshot.visit(&mut self.engine);
        snapshot.visit(self.integrator.as_mut_slice());
        snapshot.visit(&mut self.arrivals.0);
        for port in &mut self.inputs {
            snapshot.visit(&mut port.delivered);
            snapshot.visit(&mut port.events);
        }
    }

    fn step(&mut self, host: &mut Context, time: f64, step: f64) -> Result<()> {
        self.read_signals(host)?;
        for (_, pin) in &self.signals {
            self.engine.reconsider_readers(*pin)?;
        }
        (self.engine.span, self.engine.step_start) = (step, time);
        let trend = |&(slot, pin): &(Slot, usize)| Some((pin, slot.trend(host)?));
        self.engine.trends.clear();
        let trends = self.signals.iter().filter_map(trend);
        self.engine.trends.extend(trends);
        if let Some(integrator) = &mut self.integrator {
            let tolerance = self.settings.tolerance.read(host)?.real();
            integrator.tolerance = (!self.settings.euler.read(host)?.bool()).then_some(tolerance);
        }
        self.engine.sent.iter_mut().for_each(Departures::begin_step);
        self.read_events(host)?;
        let log = |line: &str| host.log(Severity::Info, line);
        let trace: Trace = self.settings.trace.read(host)?.bool().then_some(&log);
        self.settle(trace)?;
        self.deliver_counted(host, trace)?;
        self.run_until(time + step, trace)?;
        self.write_outputs(host)
    }

    fn next_time(&self) -> f64 {
        f64::min(self.engine.agenda.next_time(), self.arrivals.next_time())
    }

    /// By how much an event may miss a communication point through rounding.
    fn slack(&self, time: f64) -> f64 {
        let span = self.engine.span;
        (1e-9 * span + 1e-13 * time.abs()).min(1e-3 * span)
    }

    fn run_until(&mut self, end: f64, trace: Trace) -> Result<()> {
        let horizon = end + self.slack(end);
        loop {
            let next = self.next_time();
            let goal = if next <= horizon { next } else { end };
            let engine = &mut self.engine;
            match &mut self.integrator {
                Some(integrator) if engine.now < goal => integrator.advance(engine, goal)?,
                None if engine.now < goal => engine.move_to(goal),
                Some(integrator) if engine.now < horizon => {
                    if !integrator.peek(engine, horizon)? {
                        return Ok(());
                    }
                }
                _ => return Ok(()),
            }
            self.settle(trace)?;
        }
    }

    /// Fires all that is due now. The FMU's own events go before those that arrive.
    fn settle(&mut self, trace: Trace) -> Result<()> {
        let instant = instant_of(self.join_ties()?);
        let earliest = self.engine.now - self.slack(self.engine.now);
        let engine = &mut self.engine;
        engine.settle(instant, &mut self.outbox, trace)?;
        while self.arrivals.next_time() <= instant {
            let Some(event) = self.arrivals.0.pop_front() else {
                break;
            };
            let lost = match event.stamp.time < earliest {
                true => 0.0,
                false => event.stamp.time - engine.now + event.stamp.lost,
            };
            let pin = self.top.pin(Pin::Input(event.port));
            engine.deliver(pin, &event.message, lost, trace)?;
            if !(self.arrivals.0.front()).is_some_and(|next| next.is_sent_with(&event)) {
                engine.excuse_standstill();
                engine.settle(instant, &mut self.outbox, trace)?;
            }
        }
        Ok(())
    }

    /// Makes due the state events that tie with what is due now, and returns the time of the last
    /// timeout or arrival that ties with a state event.
    fn join_ties(&mut self) -> Result<f64> {
        let (now, next) = (self.engine.now, self.next_time());
        let is_any_due = |engine: &Engine| engine.agenda.first_due().is_some();
        let Some(integrator) = &mut self.integrator else {
            return Ok(now);
        };
        if !is_any_due(&self.engine) && next > instant_of(now) {
            return Ok(now);
        }
        let window = (TIE * (now - self.start_time)).min(1e-3 * self.engine.span);
        let until = instant_of(now + window);
        integrator.reach_state_events(&mut self.engine, until)?;
        Ok(match is_any_due(&self.engine) && next <= until {
            true => next.max(self.engine.now),
            false => self.engine.now,
        })
    }

    fn read_signals(&mut self, host: &Context) -> Result<()> {
        for (slot, pin) in &self.signals {
            self.engine.feed(*pin, slot.read(host)?);
        }
        Ok(())
    }

    fn read_events(&mut self, host: &Context) -> Result<()> {
        let waiting = self.arrivals.0.len();
        for (index, (port, text)) in self.inputs.iter_mut().zip(&host.strings).enumerate() {
            if port.events != *text {
                port.events.clone_from(text);
                port.read_message(host, &mut self.message)?;
                let declared = &self.top.model.inputs[index];
                self.arrivals.read(text, index, declared, &self.message)?;
            }
        }
        if self.arrivals.0.len() > waiting {
            self.arrivals.sort();
        }
        Ok(())
    }

    /// Delivers an event for each rise of an input port's count.
    fn deliver_counted(&mut self, host: &Context, trace: Trace) -> Result<()> {
        for (index, port) in self.inputs.iter_mut().enumerate() {
            let name = self.top.model.inputs[index].name;
            let (before, count) = (port.delivered, port.count.read(host)?.int());
            if count < before {
                return Err(format!(
                    "{name}.count fell from {before} to {count}; it counts events, so it only rises"
                )
                .into());
            }
            if count > before + 1 && !port.message.is_empty() {
                return Err(format!(
                    "{name}.count rose by {} in one step, but a count brings only one message; use a \
                     shorter step, or connect events({name})",
                    count - before
                )
                .into());
            }
            port.delivered = count;
            for _ in before..count {
                port.read_message(host, &mut self.message)?;
                let (engine, pin) = (&mut self.engine, self.top.pin(Pin::Input(index)));
                engine.deliver(pin, &self.message, 0.0, trace)?;
                engine.excuse_standstill();
                engine.settle(instant_of(engine.now), &mut self.outbox, trace)?;
            }
        }
        Ok(())
    }

    fn write_on_demand(&mut self, host: &mut Context, like: &Start) {
        match like {
            Start::Real(_) => {
                let next = match self.engine.agenda.first_due() {
                    Some(_) => self.engine.now,
                    None => self.next_time(),
                };
                *host.reals.last_mut().expect("it is devs.next_event") = next.min(f64::MAX);
            }
            Start::String(_) => {
                let texts = &mut host.strings[self.inputs.len()..];
                for (port, text) in self.engine.sent.iter().zip(texts) {
                    text.clear();
                    port.write(text).expect("a string takes any text");
                }
            }
            _ => {
                for (slot, home) in &self.observed {
                    let value = self.engine.get(*home).ok();
                    let written = value.and_then(|value| slot.write(host, value));
                    written.expect("a phase or a length is a small integer");
                }
            }
        }
    }

    fn write_outputs(&mut self, host: &mut Context) -> Result<()> {
        let too_large = |owner: &str, value: Value| -> Box<str> {
            let value = value.int();
            format!("{owner} has reached {value}, beyond FMI's 32-bit integers; make it a real")
                .into()
        };
        for (slot, home) in &self.results {
            let value = self.engine.get(*home)?;
            if slot.write(host, value).is_none() {
                let fault = Err(too_large("a variable", value));
                return self.engine.with(home.instance as usize, |_, _| fault);
            }
        }
        for (port, sent) in self.outputs.iter().zip(&self.engine.sent) {
            let header = [
                (port.count, Value::Int(sent.count)),
                (port.time, Value::Real(sent.time)),
            ];
            let slots = port.message.iter().copied();
            let message = slots.zip(sent.message.iter().copied());
            for (slot, value) in header.into_iter().chain(message) {
                slot.write(host, value)
                    .ok_or_else(|| too_large("a value on an output port", value))?;
            }
        }
        Ok(())
    }
}

pub struct Fmu {
    top: &'static Part,
    simulation: Option<Simulation>,
}

impl Fmu {
    pub fn new(top: &'static Part) -> Self {
        Self {
            top,
            simulation: None,
        }
    }
}

impl Model for Fmu {
    fn initialize(&mut self, host: &mut Context, start_time: f64) -> Outcome {
        let started = Simulation::new(self.top, host, start_time)
            .and_then(|simulation| self.simulation.insert(simulation).start(host));
        started.map_or_else(|why| host.fail(&why), |()| Outcome::Done)
    }

    fn step(&mut self, host: &mut Context, time: f64, step: f64) -> Outcome {
        let simulation = self.simulation.as_mut().expect("the kit initializes first");
        simulation
            .step(host, time, step)
            .map_or_else(|why| host.fail(&why), |()| Outcome::Done)
    }

    fn visit_state(&mut self, host: &Context, snapshot: &mut Snapshot) {
        let mut has_started = self.simulation.is_some();
        snapshot.visit(&mut has_started);
        let fresh = || Simulation::new(self.top, host, 0.0).ok();
        self.simulation = has_started
            .then(|| self.simulation.take().or_else(fresh))
            .flatten();
        if let Some(simulation) = &mut self.simulation {
            simulation.visit_state(snapshot);
        }
    }

    fn write_on_demand(&mut self, host: &mut Context, like: &Start) {
        if let Some(simulation) = &mut self.simulation {
            simulation.write_on_demand(host, like);
        }
    }
}
