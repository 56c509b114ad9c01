//! The export kit: describe a model's variables, implement [`Model`], and get an FMI 2.0
//! co-simulation FMU from [`crate::build`].
//!
//! It uses only `core` and `alloc`, so that a bare `rustc` can compile it.

mod description;
pub mod prelude;

pub use description::{Causality, Description, Experiment, Start, Unit, Variability, Variable};

use alloc::{boxed::Box, string::String, vec::Vec};

/// A model's behaviour. Its variables live in the [`Context`].
pub trait Model {
    /// Computes everything that is calculated from start values and inputs. It is called again
    /// whenever one of those has changed during initialization.
    fn initialize(&mut self, _context: &mut Context, _start_time: f64) -> Outcome {
        Outcome::Done
    }

    /// Advances from `time` by `step`, which is positive.
    fn step(&mut self, context: &mut Context, time: f64, step: f64) -> Outcome;

    /// Called before the importer reads strings, so that a costly one is written only if wanted.
    fn write_strings(&mut self, _context: &mut Context) {}
}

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

type Logger = Box<dyn Fn(Severity, &str)>;

/// A model's values, each at the reference that [`Description::add`] returned, and its log.
pub struct Context {
    pub reals: Vec<f64>,
    /// Integers and enumerations.
    pub integers: Vec<i32>,
    pub booleans: Vec<bool>,
    pub strings: Vec<String>,
    logger: Logger,
}

impl Context {
    /// Holds the start values of `slots`.
    pub fn new(slots: &[Slot], logger: Logger) -> Context {
        let mut context = Context {
            reals: Vec::new(),
            integers: Vec::new(),
            booleans: Vec::new(),
            strings: Vec::new(),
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

/// When an importer may set a variable.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Settable {
    Never,
    UntilInitialized,
    Always,
}

/// All that a running FMU needs to know about one variable.
#[derive(Clone, Debug)]
pub struct Slot {
    pub start: Start,
    pub settable: Settable,
}

/// A fresh model with its variables.
pub type Definition = (Vec<Slot>, Box<dyn Model>);
