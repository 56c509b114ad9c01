//! What runs inside an exported FMU: the calling sequence round a [`Model`].
//!
//! The crate that includes this module supplies `instantiate(guid) -> Option<Definition>`.

mod abi;

use crate::kit::{Context, Model, Outcome, Settable, Severity, Slot};
use alloc::{boxed::Box, ffi::CString, format, rc::Rc, string::String, vec::Vec};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
enum Status {
    Ok = 0,
    Warning = 1,
    Discard = 2,
    Error = 3,
    Fatal = 4,
}

/// The co-simulation states of FMI 2.0, section 4.2.4.
#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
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
enum Call {
    SetupExperiment,
    EnterInitializationMode,
    ExitInitializationMode,
    Set,
    Get,
    DoStep,
    GetStatus,
    Terminate,
    Reset,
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
            Call::Reset => state != Fatal,
        }
    }
}

/// A step may start this fraction of its size away from the last one's end, and end as far past
/// the stop time, for importers that round their times.
const TIME_SLACK: f64 = 1e-3;

type Log = dyn Fn(Severity, &str);

struct Component {
    state: State,
    time: f64,
    stop_time: f64,
    context: Context,
    model: Box<dyn Model>,
    /// By type index, then by value reference.
    settable: [Vec<Settable>; 4],
    /// Values have been set since the model was last initialized.
    stale: bool,
    asked_to_terminate: bool,
    /// What the last `fmi2GetString` returned pointers into.
    returned_strings: Vec<CString>,
    guid: String,
    log: Rc<Log>,
}

impl Component {
    fn new(guid: String, log: Rc<Log>) -> Option<Component> {
        let Some((slots, model)) = crate::instantiate(&guid) else {
            log(
                Severity::Error,
                &format!("this library has no model with guid {guid}"),
            );
            return None;
        };
        let of_type = |index| {
            let slots = slots
                .iter()
                .filter(|slot: &&Slot| slot.start.type_index() == index);
            slots.map(|slot| slot.settable).collect()
        };
        let model_log = log.clone();
        Some(Component {
            state: State::Instantiated,
            time: 0.0,
            stop_time: f64::INFINITY,
            context: Context::new(
                &slots,
                Box::new(move |severity, text| model_log(severity, text)),
            ),
            model,
            settable: core::array::from_fn(of_type),
            stale: true,
            asked_to_terminate: false,
            returned_strings: Vec::new(),
            guid,
            log,
        })
    }

    #[inline(always)]
    fn serve(&mut self, call: Call, body: impl FnOnce(&mut Component) -> Status) -> Status {
        if call.is_legal_in(self.state) {
            body(self)
        } else {
            self.refuse_call(call)
        }
    }

    #[cold]
    fn refuse_call(&mut self, call: Call) -> Status {
        self.fail(&format!(
            "{call:?} is not allowed in state {:?}",
            self.state
        ))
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
    fn fail(&mut self, message: &str) -> Status {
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

    fn enter(&mut self, state: State) -> Status {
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

    fn exit_initialization(&mut self) -> Status {
        self.state = State::Stepping;
        self.initialize()
    }

    #[inline(always)]
    fn do_step(&mut self, time: f64, step: f64) -> Status {
        let slack = TIME_SLACK * step + 4.0 * f64::EPSILON * time.abs();
        let is_in_time = (time - self.time).abs() <= slack && time + step <= self.stop_time + slack;
        if !(is_in_time && step > 0.0 && step.is_finite()) {
            return self.refuse_step(time, step);
        }
        let outcome = self.model.step(&mut self.context, time, step);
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
    fn set<T: Stored>(&mut self, values: impl Iterator<Item = (u32, T)>) -> Status {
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
    fn get<T: Stored>(&mut self, references: &[u32], mut put: impl FnMut(usize, &T)) -> Status {
        let status = match self.state {
            State::Initializing => self.initialize(),
            _ => Status::Ok,
        };
        for (position, &reference) in references.iter().enumerate() {
            match T::all(&mut self.context).get(reference as usize) {
                Some(value) => put(position, value),
                None => return self.refuse_reference("get", reference),
            }
        }
        status
    }

    fn reset(&mut self) -> Status {
        let Some(fresh) = Component::new(self.guid.clone(), self.log.clone()) else {
            return Status::Error;
        };
        *self = fresh;
        Status::Ok
    }
}

/// A type that a [`Context`] stores.
trait Stored: Sized {
    const TYPE_INDEX: usize;
    fn all(context: &mut Context) -> &mut [Self];
}

macro_rules! stored {
    ($($index:literal $field:ident: $type:ty),+) => {$(
        impl Stored for $type {
            const TYPE_INDEX: usize = $index;
            fn all(context: &mut Context) -> &mut [Self] {
                &mut context.$field
            }
        }
    )+};
}

stored!(0 reals: f64, 1 integers: i32, 2 booleans: bool, 3 strings: String);
