//! What generated code gives the simulator: the behaviour and the structure of each model.

use core::ops::Range;

use super::builtins::Result;
use super::context::Context;
use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

/// A scalar on its way between models. An enum is its variant's number, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Real(f64),
}

impl Default for Value {
    fn default() -> Self {
        Self::Int(0)
    }
}

impl Saved for Value {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        let (kind, mut bits) = match *self {
            Self::Bool(flag) => (0, flag.into()),
            Self::Int(number) => (1, number as u64),
            Self::Real(number) => (2, number.to_bits()),
        };
        snapshot.visit(&mut bits);
        let values = [
            Self::Bool(bits != 0),
            Self::Int(bits as i64),
            Self::Real(f64::from_bits(bits)),
        ];
        *self = values[snapshot.choice(kind, values.len())];
    }
}

impl Value {
    pub fn bool(self) -> bool {
        self == Self::Bool(true)
    }

    pub fn int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            _ => unreachable!("couplings are typed"),
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Real(value) => value,
            _ => self.int() as f64,
        }
    }
}

/// What an external event did to a model.
pub enum Reaction {
    Ignored,
    /// It changed state, and its clock runs on.
    Stayed,
    Entered,
}

/// The messages of one internal transition.
#[derive(Default)]
pub struct Outbox {
    pub sent: Vec<(usize, Range<usize>)>,
    pub values: Vec<Value>,
}

impl Outbox {
    #[inline(always)]
    pub fn send(&mut self, port: usize, message: &[Value]) {
        let start = self.values.len();
        self.values.extend_from_slice(message);
        self.sent.push((port, start..self.values.len()));
    }
}

/// The behaviour of an atomic model. Ports and variables go by their position in its [`Model`].
pub trait Atomic {
    /// Computes the start values that follow from others.
    fn start(&mut self, cx: &Context) -> Result<()>;
    fn get(&self, cx: &Context, variable: usize) -> Result<Value>;
    fn set(&mut self, variable: usize, value: Value);
    fn visit_state(&mut self, snapshot: &mut Snapshot);
    fn invariant(&self, cx: &Context) -> Result<()>;
    fn advance(&self, cx: &Context) -> Result<f64>;
    fn external(&mut self, cx: &Context, port: usize, message: &[Value]) -> Result<Reaction>;
    /// Sends, then makes the transition of the timeout or else of a state event.
    fn internal(&mut self, cx: &Context, timed_out: bool, outbox: &mut Outbox) -> Result<()>;
    fn has_state_event(&self, cx: &Context) -> Result<bool>;
    /// Writes the rates that this phase gives, in the order of [`Flow::states`].
    fn rates(&self, cx: &Context, rates: &mut [f64]) -> Result<()>;
    /// Writes this phase's crossing functions, such as `a - b` for a comparison of reals.
    fn crossings(&self, cx: &Context, crossings: &mut [f64]);

    /// Starts the clock of a phase, and returns when it runs out. Rounding took `lost` from now.
    #[inline(always)]
    fn enter(&self, cx: &mut Context, lost: f64) -> Result<f64> {
        cx.entered = cx.now;
        self.invariant(cx)?;
        match self.advance(cx)? {
            time if time >= 0.0 => Ok(cx.timeout(time, lost)),
            time => Err(bad_advance(time)),
        }
    }

    /// A whole internal transition in one dynamic call. Returns the next timeout.
    fn fire(
        &mut self,
        cx: &mut Context,
        lost: f64,
        timed_out: bool,
        outbox: &mut Outbox,
    ) -> Result<f64> {
        self.internal(cx, timed_out, outbox)?;
        self.enter(cx, lost)
    }

    /// A whole external transition in one dynamic call. Returns the next timeout, if it reacted.
    fn receive(
        &mut self,
        cx: &mut Context,
        lost: f64,
        due: f64,
        port: usize,
        message: &[Value],
    ) -> Result<Option<f64>> {
        match self.external(cx, port, message)? {
            Reaction::Ignored => Ok(None),
            Reaction::Stayed => self.invariant(cx).map(|()| Some(due)),
            Reaction::Entered => self.enter(cx, lost).map(Some),
        }
    }
}

#[cold]
fn bad_advance(time: f64) -> Box<str> {
    format!("the time advance is {time}, and must be zero or more").into()
}

#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    Bool,
    Int,
    Real,
    /// With the names of its variants.
    Enum(&'static [&'static str]),
}

pub struct Port {
    pub name: &'static str,
    /// The name of its type, if that is a message with fields.
    pub message: Option<&'static str>,
    /// The scalars that an event carries, each with its name as a field.
    pub scalars: &'static [(&'static str, Scalar)],
}

#[derive(Clone, Copy, Debug)]
pub enum Variable {
    Parameter(Scalar),
    Signal(Scalar),
    State(Scalar),
    /// A formula, or a state variable whose start value is computed.
    Computed(Scalar),
    /// The phase or the length of a queue, as an integer that can be recorded.
    Observed,
    /// A message or a constant queue, which stays inside its model.
    Compound,
}

/// The structure of an atomic or coupled model.
pub struct Model {
    pub inputs: &'static [Port],
    pub outputs: &'static [Port],
    pub variables: &'static [Variable],
    /// `None` unless something in it changes between events.
    pub flow: Option<Flow>,
    pub parts: &'static [Part],
    pub couplings: &'static [(End, End)],
    /// Positions in `parts`, highest priority first.
    pub select: &'static [usize],
}

#[derive(Clone, Copy)]
pub struct Flow {
    /// The variables that have rates.
    pub states: &'static [usize],
    /// Room for the crossing functions of any phase.
    pub crossings: usize,
    /// How many of those come first, and mark where a rate or a signal may jump.
    pub switches: usize,
}

/// Makes the instance with this index in its array.
pub type Create = fn(usize) -> Box<dyn Atomic>;

pub fn create<T: Atomic + Default + 'static>(_index: usize) -> Box<dyn Atomic> {
    Box::new(T::default())
}

pub struct Part {
    pub name: &'static str,
    pub model: &'static Model,
    /// The length, if it is an array.
    pub count: Option<usize>,
    /// `None` for a coupled model.
    pub create: Option<Create>,
}

#[derive(Clone, Copy)]
pub enum Pin {
    Input(usize),
    Output(usize),
    Variable(usize),
}

pub enum End {
    Own(Pin),
    /// A position in `parts`, and some of its instances.
    Of(usize, Range<usize>, Pin),
}
