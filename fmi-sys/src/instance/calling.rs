//! An instance, and the one way in which it is called.

use crate::load::{FloatModes, Library};
use crate::logger::{Environment, print_line};
use crate::{Call, CallError, Failure, Function, Interface, State, Status, Version};
use std::ffi::{c_int, c_void};
use std::{fmt, mem, ptr::NonNull, sync::Arc};

pub(crate) type Component = *mut c_void;
pub(crate) type Called<T = ()> = Result<T, CallError>;

/// The span of a run, and the tolerance for a model's solver.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Experiment {
    pub tolerance: Option<f64>,
    pub start: f64,
    pub stop: Option<f64>,
}

/// An instance of an FMU of any version, for either interface. Dropping it terminates and frees
/// it, as far as its state allows.
// In this order, a step of a model with real variables reads one cache line.
#[repr(C, align(64))]
pub struct Instance {
    pub(super) component: Component,
    pub(crate) state: State,
    pub(crate) version: Version,
    pub(crate) interface: Interface,
    pub(super) trace_calls: bool,
    /// A state from before the step under way may yet be restored.
    pub(super) may_go_back: bool,
    /// `states` is not empty.
    pub(super) has_states: bool,
    pub(super) float_modes: Option<FloatModes>,
    /// Each is looked up when it is first called, since FMUs leave out those that few importers use.
    pub(super) functions: [Option<NonNull<c_void>>; Call::ALL.len()],
    pub(crate) experiment: Experiment,
    /// It leaves initialization in Event Mode.
    pub(super) has_event_mode: bool,
    pub(super) environment: Arc<Environment>,
    pub(super) library: std::sync::Arc<Library>,
    /// The saved states by their slots, each with the mode that it was saved in.
    pub(super) states: Vec<(*mut c_void, State)>,
}

// SAFETY: FMI lets any thread call an instance, one at a time, which `&mut self` ensures.
unsafe impl Send for Instance {}

impl Instance {
    pub fn state(&self) -> State {
        self.state
    }

    /// No further call is made, because another instance of its library has returned Fatal.
    pub fn give_up(&mut self) {
        self.state = State::Lost;
    }

    /// Whether the importer handles its events.
    pub fn has_event_mode(&self) -> bool {
        self.has_event_mode
    }

    pub fn version(&self) -> Version {
        self.version
    }

    #[inline(always)]
    pub fn function(&self, call: Call) -> Function {
        Function {
            call,
            version: self.version,
            interface: self.interface,
        }
    }

    #[cold]
    pub(crate) fn error(&self, call: Call, failure: Failure) -> CallError {
        CallError {
            function: self.function(call),
            failure,
        }
    }

    #[inline(always)]
    pub(crate) fn check(&self, call: Call) -> Called {
        match call.legal_states() & self.state as u16 {
            0 => self.check_exception(call),
            _ => Ok(()),
        }
    }

    /// FMI 3.0 gives start values before initialization too.
    #[cold]
    fn check_exception(&self, call: Call) -> Called {
        let is_get = call.legal_states() == Call::GetReal.legal_states();
        match (self.version, self.state) {
            (Version::Three, State::Instantiated | State::Configuring) if is_get => Ok(()),
            _ => Err(self.error(call, Failure::IllegalIn(self.state))),
        }
    }

    #[inline(always)]
    pub(crate) fn address(&mut self, call: Call) -> Called<NonNull<c_void>> {
        match self.functions[call as usize] {
            Some(address) => Ok(address),
            None => self.look_up(call),
        }
    }

    #[cold]
    fn look_up(&mut self, call: Call) -> Called<NonNull<c_void>> {
        self.functions[call as usize] = self.library.function(self.function(call));
        self.functions[call as usize].ok_or_else(|| self.error(call, Failure::Missing))
    }

    /// Gives `foreign` the function and the component, if the state allows the call. What it
    /// returns goes to [`Instance::conclude`].
    ///
    /// # Safety
    /// `F` is the type of that function, in this instance's version.
    #[inline(always)]
    pub(crate) unsafe fn invoke<F: Copy, T>(
        &mut self,
        call: Call,
        foreign: impl FnOnce(F, Component) -> T,
    ) -> Called<T> {
        self.check(call)?;
        // SAFETY: the caller's promise.
        let (function, component) = (unsafe { cast(self.address(call)?) }, self.component);
        Ok(match &mut self.float_modes {
            None => foreign(function, component),
            Some(modes) => modes.during(move || foreign(function, component)),
        })
    }

    /// Makes a call that has no arguments, and leads to the state `next`.
    pub(crate) fn transition(&mut self, call: Call, next: State) -> Called {
        type Plain = unsafe extern "C" fn(Component) -> c_int;
        // SAFETY: see the module's comment.
        let status = unsafe { self.invoke(call, |f: Plain, c| f(c)) }?;
        self.conclude(call, status, String::new)?;
        self.state = next;
        Ok(())
    }

    /// Traces a call, and follows its status into the next state.
    #[inline(always)]
    pub(crate) fn conclude(
        &mut self,
        call: Call,
        status: c_int,
        arguments: impl FnOnce() -> String,
    ) -> Called {
        if status == 0 && !self.trace_calls {
            return Ok(());
        }
        // Wrapped only here, so that a call which succeeds does not store what the closure holds.
        #[allow(clippy::redundant_closure)]
        self.conclude_slowly(call, Status::from_c(status), move || arguments())
    }

    #[cold]
    #[inline(never)]
    fn conclude_slowly(
        &mut self,
        call: Call,
        status: Status,
        arguments: impl FnOnce() -> String,
    ) -> Called {
        self.trace(call, arguments, status);
        let error = self.error(call, Failure::Returned(status));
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

    pub(super) fn trace(
        &self,
        call: Call,
        arguments: impl FnOnce() -> String,
        result: impl fmt::Display,
    ) {
        if self.trace_calls {
            let (name, function) = (self.environment.instance_name(), self.function(call));
            print_line(format!("{name}: {function}({}) -> {result}", arguments()));
        }
    }
}

/// # Safety
/// `F` is the type of the function at that address.
#[inline(always)]
pub(super) unsafe fn cast<F: Copy>(address: NonNull<c_void>) -> F {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller's promise.
    unsafe { mem::transmute_copy(&address) }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.environment.instance_name();
        write!(f, "Instance({name}, {:?})", self.state)
    }
}
