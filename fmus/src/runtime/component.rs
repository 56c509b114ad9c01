//! One instance of the FMU, and the calls that each of its states allows.

use crate::kit::{Capabilities, Context, Logger, Model, Outcome, Settable, Severity, Start};
use alloc::{boxed::Box, ffi::CString, format, string::String, vec::Vec};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum Status {
    Ok = 0,
    Warning = 1,
    Discard = 2,
    Error = 3,
    Fatal = 4,
}

/// The co-simulation states of FMI 2.0, section 4.2.4.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Instantiated,
    Initializing,
    Stepping,
    StepFailed,
    Terminated,
    Failed,
    Fatal,
}

/// The calls, grouped by the states that allow them.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    SetupExperiment,
    EnterInitializationMode,
    ExitInitializationMode,
    Set,
    Get,
    DoStep,
    GetStatus,
    Terminate,
    Reset,
    FmuState,
    GetOutputDerivatives,
}

impl Call {
    #[inline(always)]
    fn is_legal_in(self, state: State) -> bool {
        use State::*;
        match self {
            Call::SetupExperiment | Call::EnterInitializationMode => state == Instantiated,
            Call::ExitInitializationMode => state == Initializing,
            Call::Set => matches!(state, Instantiated | Initializing | Stepping),
            Call::Get => !matches!(state, Instantiated | Fatal),
            Call::DoStep => state == Stepping,
            Call::GetStatus => matches!(state, Stepping | StepFailed | Terminated),
            Call::Terminate => matches!(state, Stepping | StepFailed),
            Call::Reset | Call::FmuState => state != Fatal,
            Call::GetOutputDerivatives => !matches!(state, Instantiated | Initializing | Fatal),
        }
    }
}

/// A step may start this fraction of its size away from the last one's end, and end as far past
/// the stop time, for importers that round their times.
const TIME_SLACK: f64 = 1e-3;

// In this order, a step with reals reads few cache lines.
#[repr(C)]
pub struct Component {
    pub context: Context,
    pub state: State,
    /// Values have been set since the model was last initialized.
    pub stale: bool,
    pub asked_to_terminate: bool,
    pub time: f64,
    pub stop_time: f64,
    pub model: Box<dyn Model>,
    /// By type index: the first reference that is computed on demand.
    first_on_demand: [u32; 4],
    /// By type index, then by value reference.
    settable: [Box<[Settable]>; 4],
    pub capabilities: Capabilities,
    /// What the last `fmi2GetString` returned pointers into.
    pub returned_strings: Vec<CString>,
    pub guid: String,
}

impl Component {
    pub fn new(guid: String, log: Logger) -> Option<Component> {
        let Some((slots, capabilities, model)) = crate::instantiate(&guid) else {
            let why = format!("this library has no model with guid {guid}");
            log(Severity::Error, &why);
            return None;
        };
        let of_type = |at| slots.iter().filter(move |it| it.start.type_index() == at);
        Some(Component {
            state: State::Instantiated,
            time: 0.0,
            stop_time: f64::INFINITY,
            context: Context::new(&slots, log),
            model,
            capabilities,
            settable: core::array::from_fn(|at| of_type(at).map(|slot| slot.settable).collect()),
            first_on_demand: core::array::from_fn(|at| {
                of_type(at).take_while(|slot| !slot.on_demand).count() as u32
            }),
            stale: true,
            asked_to_terminate: false,
            returned_strings: Vec::new(),
            guid,
        })
    }

    #[inline(always)]
    pub fn serve(&mut self, call: Call, body: impl FnOnce(&mut Component) -> Status) -> Status {
        if call.is_legal_in(self.state) {
            body(self)
        } else {
            self.refuse_call(call)
        }
    }

    #[cold]
    fn refuse_call(&mut self, call: Call) -> Status {
        let state = self.state;
        self.fail(&format!("{call:?} is not allowed in state {state:?}"))
    }

    #[cold]
    fn refuse_reference(&mut self, verb: &str, reference: u32) -> Status {
        let state = self.state;
        self.fail(&format!(
            "cannot {verb} value reference {reference} in state {state:?}"
        ))
    }

    #[cold]
    fn refuse_step(&mut self, time: f64, step: f64) -> Status {
        let reason = match time + step > self.stop_time {
            true => format!("the stop time is {}", self.stop_time),
            false => format!("the model is at {}", self.time),
        };
        self.fail(&format!("cannot step by {step} from {time}: {reason}"))
    }

    #[cold]
    pub fn fail(&mut self, message: &str) -> Status {
        let outcome = self.context.fail(message);
        self.conclude(outcome)
    }

    fn conclude(&mut self, outcome: Outcome) -> Status {
        let (state, status) = match outcome {
            Outcome::Done => return Status::Ok,
            Outcome::Warning => return Status::Warning,
            Outcome::Terminate { time } => {
                (self.time, self.asked_to_terminate) = (time, true);
                (State::StepFailed, Status::Discard)
            }
            Outcome::Discard => (State::StepFailed, Status::Discard),
            Outcome::Error => (State::Failed, Status::Error),
            Outcome::Fatal => (State::Fatal, Status::Fatal),
        };
        self.state = state;
        status
    }

    pub fn enter(&mut self, state: State) -> Status {
        self.state = state;
        Status::Ok
    }

    #[cold]
    fn initialize(&mut self) -> Status {
        if !core::mem::take(&mut self.stale) {
            return Status::Ok;
        }
        match self.model.initialize(&mut self.context, self.time) {
            Outcome::Terminate { .. } | Outcome::Discard => self.fail("stopped in initialization"),
            outcome => self.conclude(outcome),
        }
    }

    pub fn exit_initialization(&mut self) -> Status {
        self.state = State::Stepping;
        self.initialize()
    }

    #[inline(always)]
    pub fn do_step(&mut self, time: f64, step: f64) -> Status {
        let slack = TIME_SLACK * step + 4.0 * f64::EPSILON * time.abs();
        let is_in_time = (time - self.time).abs() <= slack && time + step <= self.stop_time + slack;
        if !(is_in_time && step > 0.0 && step.is_finite()) {
            return self.refuse_step(time, step);
        }
        self.context.forget_used_derivatives();
        let outcome = self.model.step(&mut self.context, time, step);
        self.context.use_derivatives(step);
        if matches!(outcome, Outcome::Done | Outcome::Warning) {
            self.time = time + step;
        }
        if outcome == Outcome::Done {
            Status::Ok
        } else {
            self.conclude(outcome)
        }
    }

    #[inline(always)]
    pub fn set<T: Stored>(&mut self, values: impl Iterator<Item = (u32, T)>) -> Status {
        let needed = match self.state {
            State::Stepping => Settable::Always,
            _ => Settable::UntilInitialized,
        };
        self.stale = true;
        for (reference, value) in values {
            let settable = self.settable[T::TYPE_INDEX].get(reference as usize);
            match T::all(&mut self.context).get_mut(reference as usize) {
                Some(place) if settable.is_some_and(|&when| when >= needed) => *place = value,
                _ => return self.refuse_reference("set", reference),
            }
        }
        Status::Ok
    }

    /// Calls `put` with the position and the value of each reference.
    #[inline(always)]
    pub fn get<T: Stored>(&mut self, references: &[u32], mut put: impl FnMut(usize, &T)) -> Status {
        let status = match self.state {
            State::Initializing => self.initialize(),
            _ => Status::Ok,
        };
        let mut ready = self.first_on_demand[T::TYPE_INDEX];
        for (position, &reference) in references.iter().enumerate() {
            if reference >= ready {
                self.model.write_on_demand(&mut self.context, &T::example());
                ready = u32::MAX;
            }
            match T::all(&mut self.context).get(reference as usize) {
                Some(value) => put(position, value),
                None => return self.refuse_reference("get", reference),
            }
        }
        status
    }

    pub fn set_input_derivative(&mut self, reference: u32, order: i32, value: f64) -> Status {
        let settable = self.settable[f64::TYPE_INDEX].get(reference as usize);
        if !self.capabilities.interpolates_inputs
            || settable != Some(&Settable::WithDerivatives)
            || !(1..=2).contains(&order)
        {
            return self.refuse_reference(&format!("set derivative {order} of"), reference);
        }
        self.context
            .set_derivative(reference as usize, order as usize, value);
        Status::Ok
    }

    pub fn output_derivative(&mut self, reference: u32, order: i32) -> Result<f64, Status> {
        let trend = self.model.output_trend(&self.context, reference as usize);
        let is_offered = (1..=self.capabilities.output_derivatives).contains(&(order as usize));
        let value = trend.and_then(|trend| trend.0.get(order as usize).copied());
        value
            .filter(|_| is_offered)
            .ok_or_else(|| self.refuse_reference(&format!("get derivative {order} of"), reference))
    }

    pub fn reset(&mut self) -> Status {
        let Some(fresh) = Component::new(self.guid.clone(), self.context.logger.clone()) else {
            return Status::Error;
        };
        *self = fresh;
        Status::Ok
    }
}

/// A type that a [`Context`] stores.
pub trait Stored: Sized {
    const TYPE_INDEX: usize;
    fn example() -> Start;
    fn all(context: &mut Context) -> &mut [Self];
}

macro_rules! stored {
    ($($index:literal $field:ident: $variant:ident($type:ty)),+) => {$(
        impl Stored for $type {
            const TYPE_INDEX: usize = $index;
            fn example() -> Start {
                Start::$variant(Self::default())
            }
            fn all(context: &mut Context) -> &mut [Self] {
                &mut context.$field
            }
        }
    )+};
}

stored!(0 reals: Real(f64), 1 integers: Integer(i32), 2 booleans: Boolean(bool), 3 strings: String(String));
