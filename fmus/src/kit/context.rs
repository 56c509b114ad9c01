//! What a running model sees of its FMU: its values, its inputs' derivatives and its log.

use super::description::{Slot, Start};
use super::snapshot::{Saved, Snapshot};
use alloc::{rc::Rc, string::String, vec::Vec};

/// How a call to a model ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Done,
    /// Done, with something that the user should know.
    Warning,
    /// The model got as far as `time`, and asks to end the simulation.
    Terminate {
        time: f64,
    },
    /// The step could not be completed.
    Discard,
    Error,
    Fatal,
}

/// How serious a message is. The numbers are those of `fmi2Status`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Info = 0,
    Warning = 1,
    Error = 3,
}

/// Takes each message of a model.
pub type Logger = Rc<dyn Fn(Severity, &str)>;

/// A model's values, each at the reference that `Description::add` returned, and its log.
// What every step reads comes last, next to what its component reads.
#[repr(C)]
pub struct Context {
    pub(crate) logger: Logger,
    pub strings: Vec<String>,
    pub booleans: Vec<bool>,
    /// Integers and enumerations.
    pub integers: Vec<i32>,
    pub reals: Vec<f64>,
    /// Of each real, up to the last that has been given any.
    derivatives: Vec<[f64; 2]>,
    /// The length of the step that they served, or 0 if that is still to come.
    derivatives_age: f64,
}

#[allow(dead_code, reason = "only an FMU's library calls some of these")]
impl Context {
    /// Holds the start values of `slots`.
    pub fn new(slots: &[Slot], logger: Logger) -> Context {
        let mut context = Context {
            reals: Vec::new(),
            integers: Vec::new(),
            booleans: Vec::new(),
            strings: Vec::new(),
            derivatives: Vec::new(),
            derivatives_age: 0.0,
            logger,
        };
        for slot in slots {
            match &slot.start {
                Start::Real(x) => context.reals.push(*x),
                Start::Integer(n) => context.integers.push(*n),
                Start::Boolean(flag) => context.booleans.push(*flag),
                Start::String(text) => context.strings.push(text.clone()),
            }
        }
        context
    }

    /// A real input with the derivatives that the importer gave for this step, or else zeros.
    /// During a step it is as of the step's start, and afterwards as of its end.
    #[inline]
    pub fn input(&self, reference: usize) -> Trend {
        let value = self.reals[reference];
        match self.derivatives.get(reference) {
            Some(&[slope, bend]) => Trend([value, slope, bend]).after(self.derivatives_age),
            None => Trend([value, 0.0, 0.0]),
        }
    }

    pub(crate) fn set_derivative(&mut self, reference: usize, order: usize, value: f64) {
        self.forget_used_derivatives();
        let length = self.derivatives.len().max(reference + 1);
        self.derivatives.resize(length, [0.0; 2]);
        self.derivatives[reference][order - 1] = value;
    }

    /// Derivatives serve one step, so an input that is given no new ones is held.
    #[inline]
    pub(crate) fn forget_used_derivatives(&mut self) {
        if self.derivatives_age != 0.0 {
            self.derivatives.clear();
            self.derivatives_age = 0.0;
        }
    }

    #[inline]
    pub(crate) fn use_derivatives(&mut self, step: f64) {
        self.derivatives_age = step;
    }

    /// Passes a message to the importer.
    pub fn log(&self, severity: Severity, message: &str) {
        (self.logger)(severity, message);
    }

    /// Logs why the model cannot go on, and returns [`Outcome::Error`].
    pub fn fail(&self, message: &str) -> Outcome {
        self.log(Severity::Error, message);
        Outcome::Error
    }
}

impl Saved for Context {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.reals[..]);
        snapshot.visit(&mut self.integers[..]);
        snapshot.visit(&mut self.booleans[..]);
        snapshot.visit(&mut self.strings[..]);
        snapshot.visit(&mut self.derivatives);
        snapshot.visit(&mut self.derivatives_age);
    }
}

/// A value with its first two derivatives, from which it can be extrapolated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trend(pub [f64; 3]);

impl Trend {
    pub fn is_constant(self) -> bool {
        self.0[1] == 0.0 && self.0[2] == 0.0
    }

    pub fn value_after(self, time: f64) -> f64 {
        let [value, slope, bend] = self.0;
        match self.is_constant() {
            true => value,
            false => value + time * (slope + time / 2.0 * bend),
        }
    }

    pub fn after(self, time: f64) -> Trend {
        let [_, slope, bend] = self.0;
        Trend([self.value_after(time), slope + time * bend, bend])
    }

    /// The mean value from now until `time` later.
    pub fn mean_over(self, time: f64) -> f64 {
        let [value, slope, bend] = self.0;
        Trend([value, slope / 2.0, bend / 3.0]).value_after(time)
    }

    /// The sum of these, each times its factor.
    pub fn sum(terms: &[(f64, Trend)]) -> Trend {
        let of_order = |order: usize| terms.iter().map(|(k, trend)| k * trend.0[order]).sum();
        Trend(core::array::from_fn(of_order))
    }
}
