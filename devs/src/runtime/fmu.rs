//! A DEVS model behind the export kit. Its FMI variables come in this order: the settings, the
//! variables of every instance, then the top model's input and output ports.

use super::engine::{Engine, Trace};
use super::flow::Integrator;
use super::network::{Network, Target};
use super::{Outbox, Part, Pin, Result, Scalar, Value, Variable};
use crate::kit::{Context, Model, Outcome, Severity};

/// Where a scalar is among the FMI variables of its type.
#[derive(Clone, Copy)]
struct Slot(Scalar, usize);

impl Slot {
    fn read(self, host: &Context) -> Result<Value> {
        Ok(match self {
            Self(Scalar::Bool, at) => Value::Bool(host.booleans[at]),
            Self(Scalar::Real, at) => Value::Real(host.reals[at]),
            Self(Scalar::Enum(last), at) if !(1..=last).contains(&host.integers[at]) => {
                let value = host.integers[at];
                return Err(
                    format!("an enumeration with items 1 to {last} was set to {value}").into(),
                );
            }
            Self(_, at) => Value::Int(host.integers[at].into()),
        })
    }

    /// `None` if it is an integer beyond 32 bits.
    fn write(self, host: &mut Context, value: Value) -> Option<()> {
        match self {
            Self(Scalar::Bool, at) => host.booleans[at] = value.bool(),
            Self(Scalar::Real, at) => host.reals[at] = value.real(),
            Self(_, at) => host.integers[at] = value.int().try_into().ok()?,
        }
        Some(())
    }
}

/// How many references have been handed out, of reals, integers and booleans.
#[derive(Default)]
struct Slots([usize; 3]);

impl Slots {
    fn next(&mut self, scalar: Scalar) -> Slot {
        let count = match scalar {
            Scalar::Real => &mut self.0[0],
            Scalar::Int | Scalar::Enum(_) => &mut self.0[1],
            Scalar::Bool => &mut self.0[2],
        };
        *count += 1;
        Slot(scalar, *count - 1)
    }

    fn message(&mut self, scalars: &[Scalar]) -> Vec<Slot> {
        scalars.iter().map(|scalar| self.next(*scalar)).collect()
    }
}

struct InputPort {
    name: &'static str,
    pin: usize,
    count: Slot,
    message: Vec<Slot>,
    delivered: i64,
}

struct OutputPort {
    count: Slot,
    time: Slot,
    message: Vec<Slot>,
}

struct Simulation {
    network: Network,
    engine: Engine,
    integrator: Option<Integrator>,
    is_tracing: bool,
    /// Each unconnected signal's pin.
    signals: Vec<(Slot, usize)>,
    results: Vec<(Slot, Target)>,
    inputs: Vec<InputPort>,
    outputs: Vec<OutputPort>,
    outbox: Outbox,
    message: Vec<Value>,
}

impl Simulation {
    fn start(fmu: &Fmu, host: &mut Context, time: f64) -> Result<Self> {
        let (network, top) = Network::new(fmu.top)?;
        let mut slots = Slots::default();
        let seed = slots.next(Scalar::Int).read(host)?.int() as i32;
        let is_tracing = slots.next(Scalar::Bool).read(host)?.bool();
        let euler = slots.next(Scalar::Bool).read(host)?.bool();
        let tolerance = slots.next(Scalar::Real).read(host)?.real();
        if !(1e-14..=1.0).contains(&tolerance) {
            return Err(
                format!("devs.tolerance is {tolerance:e}, and must be from 1e-14 to 1").into(),
            );
        }
        let mut simulation = Self {
            engine: Engine::new(&network, top.model.outputs.len(), time, seed),
            integrator: Integrator::new(&network, (!euler).then_some(tolerance)),
            network,
            is_tracing,
            signals: Vec::new(),
            results: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            outbox: Outbox::default(),
            message: Vec::new(),
        };
        let Self {
            network,
            engine,
            signals,
            results,
            ..
        } = &mut simulation;
        for exposed in &network.variables {
            match exposed.variable {
                Variable::Parameter(scalar) => {
                    engine.set(exposed.home, slots.next(scalar).read(host)?)
                }
                Variable::Signal(scalar) => signals.push((slots.next(scalar), exposed.pin)),
                Variable::State(scalar) => {
                    let slot = slots.next(scalar);
                    engine.set(exposed.home, slot.read(host)?);
                    results.push((slot, exposed.home));
                }
                Variable::Computed(scalar) => results.push((slots.next(scalar), exposed.home)),
                Variable::Compound => {}
            }
        }
        for (index, scalars) in top.model.inputs.iter().enumerate() {
            simulation.inputs.push(InputPort {
                name: fmu.input_names[index],
                pin: top.pin(Pin::Input(index)),
                count: slots.next(Scalar::Int),
                message: slots.message(scalars),
                delivered: 0,
            });
        }
        for scalars in top.model.outputs {
            simulation.outputs.push(OutputPort {
                count: slots.next(Scalar::Int),
                time: slots.next(Scalar::Real),
                message: slots.message(scalars),
            });
        }
        simulation.read_signals(host)?;
        simulation.engine.start(&simulation.network)?;
        simulation.write_outputs(host)?;
        Ok(simulation)
    }

    fn step(&mut self, host: &mut Context, time: f64, step: f64) -> Result<()> {
        self.read_signals(host)?;
        for (_, pin) in &self.signals {
            for target in self.network.targets(*pin) {
                self.engine
                    .reconsider(&self.network, target.instance as usize)?;
            }
        }
        self.engine.span = step;
        let log = |line: &str| host.log(Severity::Info, line);
        let trace: Trace = if self.is_tracing { Some(&log) } else { None };
        self.engine.settle(&self.network, &mut self.outbox, trace)?;
        self.deliver_inputs(host, trace)?;
        self.run_until(time + step, trace)?;
        self.write_outputs(host)
    }

    fn run_until(&mut self, end: f64, trace: Trace) -> Result<()> {
        let Self {
            engine, network, ..
        } = self;
        // An event that misses the end of the step by a rounding error belongs to this step.
        let horizon = end + (1e-9 * engine.span + 1e-13 * end.abs()).min(1e-3 * engine.span);
        loop {
            let next = engine.agenda.next_time();
            let goal = if next <= horizon { next } else { end };
            match &mut self.integrator {
                Some(integrator) if engine.now < goal => {
                    integrator.advance(engine, network, goal)?
                }
                None if engine.now < goal => engine.now = goal,
                Some(integrator) if engine.now < horizon => {
                    if !integrator.peek(engine, network, horizon)? {
                        return Ok(());
                    }
                }
                _ => return Ok(()),
            }
            engine.settle(network, &mut self.outbox, trace)?;
        }
    }

    fn read_signals(&mut self, host: &Context) -> Result<()> {
        for (slot, pin) in &self.signals {
            let value = slot.read(host)?;
            self.network
                .targets(*pin)
                .iter()
                .for_each(|target| self.engine.set(*target, value));
        }
        Ok(())
    }

    fn deliver_inputs(&mut self, host: &Context, trace: Trace) -> Result<()> {
        for port in &mut self.inputs {
            let (name, before, count) = (port.name, port.delivered, port.count.read(host)?.int());
            if count < before {
                return Err(format!(
                    "{name}.count fell from {before} to {count}; it counts events, so it only rises"
                )
                .into());
            }
            if count > before + 1 && !port.message.is_empty() {
                return Err(format!(
                    "{name}.count rose by {} in one step, but a step brings only one message; use a \
                     shorter step, or put the sender in the same DEVS file",
                    count - before
                )
                .into());
            }
            port.delivered = count;
            for _ in before..count {
                self.message.clear();
                for slot in &port.message {
                    self.message.push(slot.read(host)?);
                }
                self.engine
                    .deliver(&self.network, port.pin, &self.message, 0.0, trace)?;
                self.engine.excuse_standstill();
                self.engine.settle(&self.network, &mut self.outbox, trace)?;
            }
        }
        Ok(())
    }

    fn write_outputs(&mut self, host: &mut Context) -> Result<()> {
        let too_large = |owner: &str, value: Value| -> Box<str> {
            format!(
                "{owner} has reached {}, beyond FMI's 32-bit integers; make it a real",
                value.int()
            )
            .into()
        };
        for (slot, home) in &self.results {
            let value = self.engine.get(&self.network, *home)?;
            if slot.write(host, value).is_none() {
                let fault = Err(too_large("a variable", value));
                return self
                    .engine
                    .with(&self.network, home.instance as usize, |_, _| fault);
            }
        }
        for (port, sent) in self.outputs.iter().zip(&self.engine.sent) {
            let header = [
                (port.count, Value::Int(sent.count)),
                (port.time, Value::Real(sent.time)),
            ];
            let message = port
                .message
                .iter()
                .copied()
                .zip(sent.message.iter().copied());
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
    input_names: &'static [&'static str],
    simulation: Option<Simulation>,
}

impl Fmu {
    pub fn new(top: &'static Part, input_names: &'static [&'static str]) -> Self {
        Self {
            top,
            input_names,
            simulation: None,
        }
    }
}

impl Model for Fmu {
    fn initialize(&mut self, host: &mut Context, start_time: f64) -> Outcome {
        let started = Simulation::start(self, host, start_time);
        let started = started.map(|simulation| self.simulation = Some(simulation));
        started.map_or_else(|why| host.fail(&why), |()| Outcome::Done)
    }

    fn step(&mut self, host: &mut Context, time: f64, step: f64) -> Outcome {
        let simulation = self.simulation.as_mut().expect("the kit initializes first");
        simulation
            .step(host, time, step)
            .map_or_else(|why| host.fail(&why), |()| Outcome::Done)
    }
}
