//! Flattens the hierarchy once, so that an event goes straight from one atomic model to another.

use core::ops::Range;

use super::builtins::Result;
use super::model::{Create, End, Model, Part, Pin, Port, Variable};
use crate::kit::prelude::*;

/// Of the paths through couplings, which broadcasts between arrays multiply.
const MAX_HOPS: usize = 50_000_000;

/// An input port or a variable of an atomic instance, or an output port of the top model.
#[derive(Clone, Copy)]
pub struct Target {
    pub instance: u32,
    pub index: u32,
}

impl Target {
    pub const OUTSIDE: u32 = u32::MAX;

    pub fn new(instance: u32, index: usize) -> Self {
        let index = index as u32;
        Self { instance, index }
    }
}

pub struct Member {
    pub name: String,
    pub index: usize,
    pub create: Create,
    pub component: Component,
}

/// An instance of a model, whose pins are numbered from `first_pin`.
#[derive(Clone, Copy)]
pub struct Component {
    pub model: &'static Model,
    first_pin: usize,
}

impl Component {
    pub fn pin(self, pin: Pin) -> usize {
        self.first_pin
            + match pin {
                Pin::Input(index) => index,
                Pin::Output(index) => self.model.inputs.len() + index,
                Pin::Variable(index) => self.model.inputs.len() + self.model.outputs.len() + index,
            }
    }
}

/// A variable of some instance.
#[derive(Clone, Copy)]
pub struct Exposed {
    pub variable: Variable,
    pub pin: usize,
    /// Means nothing for a coupled model's signal, which exists only in its targets.
    pub home: Target,
}

#[derive(Default)]
pub struct Network {
    /// The atomic instances, highest priority first.
    pub members: Vec<Member>,
    /// In the order of declaration, without the signals that a coupling feeds.
    pub variables: Vec<Exposed>,
    /// The top model's.
    pub outputs: &'static [Port],
    /// Where each pin's targets begin.
    offsets: Vec<u32>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Default)]
struct Junction {
    onward: Vec<usize>,
    is_fed: bool,
    end: Option<Target>,
}

impl Network {
    pub fn new(top: &'static Part) -> Result<(Self, Component)> {
        let (mut network, mut pins) = (Self::default(), Vec::new());
        let (component, mut variables) = network.expand(top, "", 0, &mut pins);
        for index in 0..top.model.outputs.len() {
            pins[component.pin(Pin::Output(index))].end = Some(Target::new(Target::OUTSIDE, index));
        }
        variables.retain(|variable| !pins[variable.pin].is_fed);
        (network.variables, network.outputs) = (variables, top.model.outputs);

        let (mut pending, mut hops) = (Vec::new(), 0);
        for (pin, junction) in pins.iter().enumerate() {
            network.offsets.push(network.targets.len() as u32);
            pending.extend((!junction.is_fed).then_some(pin));
            while let Some(next) = pending.pop() {
                network.targets.extend(pins[next].end);
                pending.extend(pins[next].onward.iter().rev());
                hops += 1;
                if hops > MAX_HOPS {
                    return Err(format!("the couplings make more than {MAX_HOPS} routes").into());
                }
            }
        }
        network.offsets.push(network.targets.len() as u32);
        Ok((network, component))
    }

    /// The positions in `targets` of all that a pin leads to.
    #[inline]
    pub fn routes(&self, pin: usize) -> Range<usize> {
        self.offsets[pin] as usize..self.offsets[pin + 1] as usize
    }

    fn expand(
        &mut self,
        part: &Part,
        name: &str,
        index: usize,
        pins: &mut Vec<Junction>,
    ) -> (Component, Vec<Exposed>) {
        let model = part.model;
        let component = Component {
            model,
            first_pin: pins.len(),
        };
        let end = component.pin(Pin::Variable(model.variables.len()));
        pins.resize(end, Junction::default());
        let instance = self.members.len() as u32;
        let target = |index| Target::new(instance, index);
        let mut variables = Vec::new();
        for (at, &variable) in model.variables.iter().enumerate() {
            let pin = component.pin(Pin::Variable(at));
            variables.push(Exposed {
                variable,
                pin,
                home: target(at),
            });
            if let (Variable::Signal(_), Some(_)) = (variable, part.create) {
                pins[pin].end = Some(target(at));
            }
        }
        if let Some(create) = part.create {
            for at in 0..model.inputs.len() {
                pins[component.pin(Pin::Input(at))].end = Some(target(at));
            }
            self.members.push(Member {
                name: name.strip_prefix('.').unwrap_or(part.name).to_owned(),
                index,
                create,
                component,
            });
            return (component, variables);
        }

        let mut inner = vec![Vec::new(); model.parts.len()];
        for &at in model.select {
            let part = &model.parts[at];
            for index in 0..part.count.unwrap_or(1) {
                let name = match part.count {
                    Some(_) => format!("{name}.{}[{index}]", part.name),
                    None => format!("{name}.{}", part.name),
                };
                inner[at].push(self.expand(part, &name, index, pins));
            }
        }
        for (from, to) in model.couplings {
            let [from, to] = [from, to].map(|end| match end {
                End::Own(pin) => vec![component.pin(*pin)],
                End::Of(part, some, pin) => inner[*part][some.clone()]
                    .iter()
                    .map(|i| i.0.pin(*pin))
                    .collect(),
            });
            for pair in 0..from.len().max(to.len()) {
                let (from, to) = (from[pair % from.len()], to[pair % to.len()]);
                pins[from].onward.push(to);
                pins[to].is_fed = true;
            }
        }
        for (_, theirs) in inner.iter().flatten() {
            variables.extend_from_slice(theirs);
        }
        (component, variables)
    }
}
