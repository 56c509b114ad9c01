//! One running FMU, behind an interface that keeps the calling sequence.
//!
//! Every foreign call here is sound for the same reasons: `component` came from this library's
//! `fmi2Instantiate` and has not been freed, `&mut self` keeps calls apart, and `check` has
//! allowed the call in the current state.

#![allow(unsafe_code)]

mod values;

use crate::api::{Api, Component, Query, Transition};
use crate::load::{FloatModes, Library, Loader};
use crate::logger::{Environment, Log, Text, print_line};
use crate::{Call, CallError, Error, Failure, State, Status, Unpacked};
use std::ffi::c_int;
use std::fmt::Debug;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const CO_SIMULATION: c_int = 1;
const LOGGING_ON: c_int = 1;
const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

/// Held while an FMU is loaded, instantiated or freed: some cannot do that in parallel.
static LOADER: Mutex<Loader> = Mutex::new(Loader::new());

fn loader() -> MutexGuard<'static, Loader> {
    LOADER.lock().unwrap_or_else(PoisonError::into_inner)
}

type Called<T = ()> = Result<T, CallError>;

/// How an instance reports.
pub struct Options {
    pub log: Log,
    /// Prints every call, with its arguments and status, to standard error.
    pub trace_calls: bool,
    /// Passes on the FMU's debug messages too, in every category.
    pub debug_logging: bool,
}

impl Default for Options {
    /// Drops every message.
    fn default() -> Options {
        Options {
            log: Box::new(|_, _, _| {}),
            trace_calls: false,
            debug_logging: false,
        }
    }
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stepped {
    Done,
    /// The FMU got as far as `time`, and asks to end the simulation. Its values can still be read.
    Terminated {
        time: f64,
    },
}

/// A co-simulation instance. Dropping it terminates and frees it, as far as its state allows.
///
/// Gets and sets panic unless there is one value for each reference, and make no call for none.
// In this order, a step of a model with real variables reads one cache line.
#[repr(C, align(64))]
pub struct Instance {
    component: Component,
    state: State,
    trace_calls: bool,
    float_modes: Option<FloatModes>,
    api: Api,
    /// The C strings of the last `set_strings`, end to end.
    characters: Vec<u8>,
    texts: Vec<Text>,
    environment: Arc<Environment>,
    _library: Library,
}

// SAFETY: FMI lets any thread call an instance, one at a time, which `&mut self` ensures.
unsafe impl Send for Instance {}

impl Instance {
    /// Instantiates the FMU as `name`. No two instances share its library's static variables.
    pub fn new(fmu: &Unpacked, name: &str, options: Options) -> Result<Instance, Error> {
        let mut loader = loader();
        let library = loader.load(fmu)?;
        let api = Api::find(&library).map_err(|call| {
            let cause = format!("its library has no function {call}");
            Error::unusable(
                &fmu.archive,
                cause,
                "export it again as FMI 2.0 for Co-Simulation",
            )
        })?;
        let mut float_modes = library.float_modes;
        let environment =
            Environment::new(fmu, &library.root, name, options.log, options.debug_logging);
        let Environment {
            callbacks,
            name,
            guid,
            resources,
            ..
        } = &*environment;
        // SAFETY: the strings and the callbacks stay where they are until the instance is freed.
        let component = under(&mut float_modes, || unsafe {
            (api.instantiate)(
                name.as_ptr(),
                CO_SIMULATION,
                guid.as_ptr(),
                resources.as_ptr(),
                callbacks,
                0,
                LOGGING_ON,
            )
        });
        drop(loader);
        if options.trace_calls {
            let arguments = format!("guid={guid:?}, resources={resources:?}");
            trace(
                &environment,
                Call::Instantiate,
                &arguments,
                &format!("{component:p}"),
            );
        }
        if component.is_null() {
            let cause = format!("fmi2Instantiate failed for {}", environment.instance_name());
            let remedy = "see the FMU's messages; it may need a licence, or its tool installed";
            return Err(Error::unusable(&fmu.archive, cause, remedy));
        }
        let mut instance = Instance {
            float_modes,
            _library: library,
            component,
            state: State::Instantiated,
            trace_calls: options.trace_calls,
            api,
            characters: Vec::new(),
            texts: Vec::new(),
            environment,
        };
        instance.narrow_logging();
        Ok(instance)
    }

    /// An FMU that refuses its own categories goes on as it was.
    fn narrow_logging(&mut self) {
        let categories = self.environment.trouble_categories();
        let (Some(function), false) = (self.api.set_debug_logging, categories.is_empty()) else {
            return;
        };
        let names = Vec::from_iter(categories.iter().map(|name| name.as_ptr()));
        // SAFETY: see the module's comment.
        let status =
            self.foreign(|c| unsafe { function(c, LOGGING_ON, names.len(), names.as_ptr()) });
        if self.trace_calls {
            let status = Status::from_c(status).to_string();
            trace(
                &self.environment,
                Call::SetDebugLogging,
                &format!("{categories:?}"),
                &status,
            );
        }
    }

    #[inline(always)]
    fn foreign<T>(&mut self, call: impl FnOnce(Component) -> T) -> T {
        let component = self.component;
        under(&mut self.float_modes, move || call(component))
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// Many FMUs refuse a step that ends even one ulp past `stop`.
    pub fn setup_experiment(
        &mut self,
        tolerance: Option<f64>,
        start: f64,
        stop: Option<f64>,
    ) -> Called {
        self.check(Call::SetupExperiment)?;
        let optional = |x: Option<f64>| (c_int::from(x.is_some()), x.unwrap_or(0.0));
        let ((has_tolerance, within), (has_stop, until)) = (optional(tolerance), optional(stop));
        let function = self.api.setup_experiment;
        // SAFETY: see the module's comment.
        let status =
            self.foreign(|c| unsafe { function(c, has_tolerance, within, start, has_stop, until) });
        self.conclude(Call::SetupExperiment, status, || {
            format!("tolerance={tolerance:?}, start={start:?}, stop={stop:?}")
        })
    }

    pub fn enter_initialization(&mut self) -> Called {
        let function = Some(self.api.enter_initialization);
        self.change_state(Call::EnterInitializationMode, function, State::Initializing)
    }

    pub fn exit_initialization(&mut self) -> Called {
        let function = Some(self.api.exit_initialization);
        self.change_state(Call::ExitInitializationMode, function, State::Stepping)
    }

    pub fn terminate(&mut self) -> Called {
        let result = self.change_state(Call::Terminate, self.api.terminate, State::Terminated);
        if matches!(self.state, State::Stepping | State::Stopped) {
            // Terminating was discarded; dropping the instance must not try again.
            self.state = State::Failed;
        }
        result
    }

    /// Steps from `time` by `step`. A discarded step is an error, unless the FMU asks to terminate.
    #[inline]
    pub fn do_step(&mut self, time: f64, step: f64) -> Called<Stepped> {
        self.check(Call::DoStep)?;
        let function = self.api.do_step;
        // SAFETY: see the module's comment.
        let status = self.foreign(move |c| unsafe { function(c, time, step, 1) });
        match self.conclude(Call::DoStep, status, move || {
            format!("time={time:?}, step={step:?}")
        }) {
            Ok(()) => Ok(Stepped::Done),
            Err(error) => self.after_failed_step(error, time),
        }
    }

    #[inline(always)]
    fn check(&self, call: Call) -> Called {
        if call.legal_states() & self.state as u8 != 0 {
            return Ok(());
        }
        Err(CallError {
            call,
            failure: Failure::IllegalIn(self.state),
        })
    }

    fn change_state(&mut self, call: Call, function: Option<Transition>, next: State) -> Called {
        self.check(call)?;
        if let Some(function) = function {
            // SAFETY: see the module's comment.
            let status = self.foreign(|c| unsafe { function(c) });
            self.conclude(call, status, String::new)?;
        }
        self.state = next;
        Ok(())
    }

    #[inline(always)]
    fn conclude(
        &mut self,
        call: Call,
        status: c_int,
        arguments: impl FnOnce() -> String,
    ) -> Called {
        if status == 0 && !self.trace_calls {
            return Ok(());
        }
        self.conclude_slowly(call, Status::from_c(status), arguments)
    }

    #[cold]
    #[inline(never)]
    fn conclude_slowly(
        &mut self,
        call: Call,
        status: Status,
        arguments: impl FnOnce() -> String,
    ) -> Called {
        if self.trace_calls {
            trace(&self.environment, call, &arguments(), &status.to_string());
        }
        let error = CallError {
            call,
            failure: Failure::Returned(status),
        };
        match status {
            Status::Ok => return Ok(()),
            Status::Warning => {
                self.environment.warn_once(|| error.to_string());
                return Ok(());
            }
            Status::Discard if call == Call::DoStep => self.state = State::Stopped,
            Status::Discard => {}
            Status::Error => self.state = State::Failed,
            Status::Fatal | Status::Pending => self.state = State::Lost,
        }
        Err(error)
    }

    #[cold]
    fn after_failed_step(&mut self, error: CallError, start: f64) -> Called<Stepped> {
        if self.query(
            Call::GetBooleanStatus,
            self.api.get_boolean_status,
            TERMINATED,
            0,
        ) == 0
        {
            return Err(error);
        }
        let time = self.query(
            Call::GetRealStatus,
            self.api.get_real_status,
            LAST_SUCCESSFUL_TIME,
            start,
        );
        Ok(Stepped::Terminated { time })
    }

    /// The FMU's answer, or `unknown` if it cannot be asked or writes none.
    fn query<T: Copy + Debug>(
        &mut self,
        call: Call,
        function: Option<Query<T>>,
        kind: c_int,
        unknown: T,
    ) -> T {
        let (Some(function), Ok(())) = (function, self.check(call)) else {
            return unknown;
        };
        let mut answer = unknown;
        // SAFETY: see the module's comment.
        let status = self.foreign(|c| unsafe { function(c, kind, &mut answer) });
        let result = self.conclude(call, status, || format!("kind={kind}, value={answer:?}"));
        result.map_or(unknown, |()| answer)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // A failure has been logged by the FMU, and there is no caller left to tell.
        self.terminate().ok();
        let (Some(free), Ok(())) = (self.api.free, self.check(Call::FreeInstance)) else {
            // The FMU lives on, and may still use the pointers that it was given.
            return mem::forget(self.environment.clone());
        };
        let _one_at_a_time = loader();
        // SAFETY: see the module's comment; nothing uses `component` after this.
        self.foreign(|c| unsafe { free(c) });
        if self.trace_calls {
            trace(&self.environment, Call::FreeInstance, "", "done");
        }
    }
}

impl Debug for Instance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = self.environment.instance_name();
        write!(f, "Instance({name}, {:?})", self.state)
    }
}

#[inline(always)]
fn under<T>(modes: &mut Option<FloatModes>, foreign: impl FnOnce() -> T) -> T {
    match modes {
        None => foreign(),
        Some(modes) => modes.during(foreign),
    }
}

fn trace(environment: &Environment, call: Call, arguments: &str, result: &str) {
    let name = environment.instance_name();
    print_line(format!("{name}: {call}({arguments}) -> {result}"));
}
