//! A model in another process. Whatever is set travels with the next step or get, in one message.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::model::{Model, Stepped};
use crate::values::{Key, Values};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Carried out first, in order.
    pub sets: Vec<(Vec<Key>, Values)>,
    /// Without one, there is no reply.
    pub call: Option<Call>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    Get(Vec<Key>),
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
    sets: Vec<(Vec<Key>, Values)>,
    has_prefetched: bool,
}

impl<C: Courier> Proxy<C> {
    pub fn new(courier: Arc<Mutex<C>>, model: usize) -> Proxy<C> {
        Proxy {
            courier,
            model,
            sets: Vec::new(),
            has_prefetched: false,
        }
    }

    /// Sends what has been set, for a model that goes on without this proxy.
    pub fn flush(&mut self) {
        if !self.sets.is_empty() {
            self.send(None);
        }
    }

    fn courier(&self) -> MutexGuard<'_, C> {
        self.courier.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&mut self, call: Option<Call>) {
        let sets = std::mem::take(&mut self.sets);
        self.courier().send(self.model, Request { sets, call });
    }

    fn receive(&mut self, values: &mut Values) -> Result<Stepped, Fault> {
        let reply = self.courier().receive(self.model)?;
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
        self.sets.push((keys.to_vec(), values.clone()));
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
}

impl Request {
    /// Every variable that it names.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        let got = match &self.call {
            Some(Call::Get(keys)) => keys.as_slice(),
            _ => &[],
        };
        self.sets.iter().flat_map(|(keys, _)| keys).chain(got)
    }

    /// Carries it out where the model is. `ports` have the shapes of its inputs and its outputs.
    pub fn serve(self, model: &mut dyn Model, ports: [&Values; 2]) -> Result<Option<Reply>, Fault> {
        let check = |values: &Values, shape: &Values| match values.has_shape_of(shape) {
            true => Ok(()),
            false => Err(Fault::new("it was sent a malformed request")),
        };
        for (keys, values) in &self.sets {
            check(values, &Values::for_keys(keys))?;
            model.set(keys, values)?;
        }
        let mut reply = Reply::default();
        match self.call {
            None => return Ok(None),
            Some(Call::Get(keys)) => {
                reply.values = Values::for_keys(&keys);
                model.get(&keys, &mut reply.values)?;
            }
            Some(Call::ExitInitialization) => model.exit_initialization()?,
            Some(Call::Step { time, size, inputs }) => {
                check(&inputs, ports[0])?;
                reply.values = ports[1].clone();
                if let Stepped::Terminated { time } =
                    model.step(time, size, &inputs, &mut reply.values)?
                {
                    reply.terminated = Some(time);
                }
            }
        }
        Ok(Some(reply))
    }
}
