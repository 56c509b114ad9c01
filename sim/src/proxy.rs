//! A model in another process. What needs no reply travels with the next call that does.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::model::{Derivatives, Model, Stepped};
use crate::values::{Key, Values};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Carried out first, in order.
    pub preparations: Vec<Preparation>,
    /// Without one, there is no reply.
    pub call: Option<Call>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Preparation {
    Set(Vec<Key>, Values),
    SetInputDerivatives(Derivatives, Vec<f64>),
    Save(usize),
    Restore(usize),
    Announce(Values),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    Get(Vec<Key>),
    GetOutputDerivatives(Derivatives),
    Serialize,
    Deserialize(Vec<u8>),
    ExitInitialization,
    Step {
        time: f64,
        size: f64,
        inputs: Values,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub values: Values,
    /// The time at which the model asked to end the run, if it did.
    pub terminated: Option<f64>,
    /// A discarded step, or a supplied model's fault, which is for the caller to deal with.
    pub discard: Option<Box<Fault>>,
}

/// Carries requests to models and their replies back. `model` is a position in the system.
pub trait Courier: Send {
    fn send(&mut self, model: usize, request: Request);

    /// Waits for the model's next reply.
    fn receive(&mut self, model: usize) -> Result<Reply, Fault>;
}

pub struct Proxy<C: Courier> {
    courier: Arc<Mutex<C>>,
    model: usize,
    preparations: Vec<Preparation>,
    has_prefetched: bool,
}

impl<C: Courier> Proxy<C> {
    pub fn new(courier: Arc<Mutex<C>>, model: usize) -> Proxy<C> {
        Proxy {
            courier,
            model,
            preparations: Vec::new(),
            has_prefetched: false,
        }
    }

    /// Sends what has been set, for a model that goes on without this proxy.
    pub fn flush(&mut self) {
        if !self.preparations.is_empty() {
            self.send(None);
        }
    }

    /// One member of a Model Exchange group saves or restores them all, whichever is asked first.
    fn flush_sets(&mut self) {
        if (self.preparations.iter()).any(|it| matches!(it, Preparation::Set(..))) {
            self.send(None);
        }
    }

    fn courier(&self) -> MutexGuard<'_, C> {
        self.courier.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&mut self, call: Option<Call>) {
        let preparations = std::mem::take(&mut self.preparations);
        self.courier()
            .send(self.model, Request { preparations, call });
    }

    fn receive(&mut self, values: &mut Values) -> Result<Stepped, Fault> {
        let reply = self.courier().receive(self.model)?;
        if let Some(discard) = reply.discard {
            return Err(*discard);
        }
        if !reply.values.has_shape_of(values) {
            return Err(Fault::new("its node gave a malformed reply"));
        }
        *values = reply.values;
        Ok(reply
            .terminated
            .map_or(Stepped::Done, |time| Stepped::Terminated { time }))
    }
}

impl<C: Courier> Model for Proxy<C> {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        self.preparations
            .push(Preparation::Set(keys.to_vec(), values.clone()));
        Ok(())
    }

    fn prefetch(&mut self, keys: &[Key]) {
        self.send(Some(Call::Get(keys.to_vec())));
        self.has_prefetched = true;
    }

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        if !std::mem::take(&mut self.has_prefetched) {
            self.send(Some(Call::Get(keys.to_vec())));
        }
        self.receive(values).map(drop)
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        self.send(Some(Call::ExitInitialization));
        self.receive(&mut Values::default()).map(drop)
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        let inputs = inputs.clone();
        self.send(Some(Call::Step { time, size, inputs }));
        self.receive(outputs)
    }

    fn announce(&mut self, inputs: &Values) -> Result<(), Fault> {
        self.preparations
            .push(Preparation::Announce(inputs.clone()));
        self.flush();
        Ok(())
    }

    fn save(&mut self, slot: usize) -> Result<(), Fault> {
        self.flush_sets();
        self.preparations.push(Preparation::Save(slot));
        Ok(())
    }

    fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        self.flush_sets();
        self.preparations.push(Preparation::Restore(slot));
        Ok(())
    }

    fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        self.send(Some(Call::Serialize));
        let mut state = Values::with_lengths(0, 1);
        self.receive(&mut state)?;
        Ok(state.texts.remove(0))
    }

    fn deserialize(&mut self, state: &[u8]) -> Result<(), Fault> {
        self.send(Some(Call::Deserialize(state.to_vec())));
        self.receive(&mut Values::default()).map(drop)
    }

    fn set_input_derivatives(&mut self, of: &Derivatives, values: &[f64]) -> Result<(), Fault> {
        let set = Preparation::SetInputDerivatives(of.clone(), values.to_vec());
        self.preparations.push(set);
        Ok(())
    }

    fn get_output_derivatives(
        &mut self,
        of: &Derivatives,
        values: &mut [f64],
    ) -> Result<(), Fault> {
        self.send(Some(Call::GetOutputDerivatives(of.clone())));
        let mut reply = Values::with_lengths(values.len(), 0);
        self.receive(&mut reply)?;
        values.copy_from_slice(&reply.numbers);
        Ok(())
    }
}

impl Request {
    /// Every variable that it names.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        let got = match &self.call {
            Some(Call::Get(keys)) => keys.as_slice(),
            _ => &[],
        };
        let set = self.preparations.iter().flat_map(|it| match it {
            Preparation::Set(keys, _) => keys.as_slice(),
            _ => &[],
        });
        set.chain(got)
    }

    /// Every derivative that it names.
    pub fn derivatives(&self) -> impl Iterator<Item = &Derivatives> {
        let got = match &self.call {
            Some(Call::GetOutputDerivatives(of)) => Some(of),
            _ => None,
        };
        let set = self.preparations.iter().filter_map(|it| match it {
            Preparation::SetInputDerivatives(of, _) => Some(of),
            _ => None,
        });
        set.chain(got)
    }

    /// Carries it out where the model is. `ports` have the shapes of its inputs and its outputs.
    pub fn serve(self, model: &mut dyn Model, ports: [&Values; 2]) -> Result<Option<Reply>, Fault> {
        let check = |is_sound: bool| match is_sound {
            true => Ok(()),
            false => Err(Fault::new("it was sent a malformed request")),
        };
        check(self.derivatives().all(|of| of.orders().len() == of.len()))?;
        for preparation in &self.preparations {
            match preparation {
                Preparation::Set(keys, values) => {
                    check(values.has_shape_of(&Values::for_keys(keys)))?;
                    model.set(keys, values)?;
                }
                Preparation::SetInputDerivatives(of, values) => {
                    check(values.len() == of.len())?;
                    model.set_input_derivatives(of, values)?;
                }
                Preparation::Announce(inputs) => {
                    check(inputs.has_shape_of(ports[0]))?;
                    model.announce(inputs)?;
                }
                Preparation::Save(slot) => model.save(*slot)?,
                Preparation::Restore(slot) => model.restore(*slot)?,
            }
        }
        let mut reply = Reply::default();
        match self.call {
            None => return Ok(None),
            Some(Call::Get(keys)) => {
                reply.values = Values::for_keys(&keys);
                model.get(&keys, &mut reply.values)?;
            }
            Some(Call::GetOutputDerivatives(of)) => {
                reply.values = Values::with_lengths(of.len(), 0);
                model.get_output_derivatives(&of, &mut reply.values.numbers)?;
            }
            Some(Call::Serialize) => reply.values.texts.push(model.serialize()?),
            Some(Call::Deserialize(state)) => model.deserialize(&state)?,
            Some(Call::ExitInitialization) => model.exit_initialization()?,
            Some(Call::Step { time, size, inputs }) => {
                check(inputs.has_shape_of(ports[0]))?;
                reply.values = ports[1].clone();
                match model.step(time, size, &inputs, &mut reply.values) {
                    Ok(Stepped::Done) => {}
                    Ok(Stepped::Terminated { time }) => reply.terminated = Some(time),
                    Err(fault) if fault.is_discard => reply.discard = Some(Box::new(fault)),
                    Err(fault) => return Err(fault),
                }
            }
        }
        Ok(Some(reply))
    }
}
