//! The functions of FMI 2.0 Co-Simulation.

#![allow(unsafe_code)]

use crate::Call;
use crate::load::Library;
use crate::logger::{Callbacks, Text};
use std::ffi::{c_int, c_void};

pub(crate) type Component = *mut c_void;
pub(crate) type Transition = unsafe extern "C" fn(Component) -> c_int;
pub(crate) type Setter<T> = unsafe extern "C" fn(Component, *const u32, usize, *const T) -> c_int;
pub(crate) type Getter<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T) -> c_int;
pub(crate) type Query<T> = unsafe extern "C" fn(Component, c_int, *mut T) -> c_int;
type Instantiate =
    unsafe extern "C" fn(Text, c_int, Text, Text, *const Callbacks, c_int, c_int) -> Component;

/// An FMU's functions, the busiest first. Those that a run can do without are optional.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Api {
    pub do_step: unsafe extern "C" fn(Component, f64, f64, c_int) -> c_int,
    pub set_real: Option<Setter<f64>>,
    pub get_real: Option<Getter<f64>>,
    pub set_integer: Option<Setter<c_int>>,
    pub get_integer: Option<Getter<c_int>>,
    pub set_boolean: Option<Setter<c_int>>,
    pub get_boolean: Option<Getter<c_int>>,
    pub set_string: Option<Setter<Text>>,
    pub get_string: Option<Getter<Text>>,
    pub instantiate: Instantiate,
    pub set_debug_logging:
        Option<unsafe extern "C" fn(Component, c_int, usize, *const Text) -> c_int>,
    pub setup_experiment: unsafe extern "C" fn(Component, c_int, f64, f64, c_int, f64) -> c_int,
    pub enter_initialization: Transition,
    pub exit_initialization: Transition,
    pub get_boolean_status: Option<Query<c_int>>,
    pub get_real_status: Option<Query<f64>>,
    pub terminate: Option<Transition>,
    pub free: Option<unsafe extern "C" fn(Component)>,
}

impl Api {
    pub fn find(library: &Library) -> Result<Api, Call> {
        // SAFETY: each field has the type that FMI 2.0 gives the function of that name.
        unsafe {
            Ok(Api {
                instantiate: function(library, Call::Instantiate)?,
                set_debug_logging: function(library, Call::SetDebugLogging).ok(),
                setup_experiment: function(library, Call::SetupExperiment)?,
                enter_initialization: function(library, Call::EnterInitializationMode)?,
                exit_initialization: function(library, Call::ExitInitializationMode)?,
                do_step: function(library, Call::DoStep)?,
                set_real: function(library, Call::SetReal).ok(),
                get_real: function(library, Call::GetReal).ok(),
                set_integer: function(library, Call::SetInteger).ok(),
                get_integer: function(library, Call::GetInteger).ok(),
                set_boolean: function(library, Call::SetBoolean).ok(),
                get_boolean: function(library, Call::GetBoolean).ok(),
                set_string: function(library, Call::SetString).ok(),
                get_string: function(library, Call::GetString).ok(),
                get_boolean_status: function(library, Call::GetBooleanStatus).ok(),
                get_real_status: function(library, Call::GetRealStatus).ok(),
                terminate: function(library, Call::Terminate).ok(),
                free: function(library, Call::FreeInstance).ok(),
            })
        }
    }
}

/// # Safety
/// `F` is the function's type.
unsafe fn function<F: Copy>(library: &Library, call: Call) -> Result<F, Call> {
    // SAFETY: the caller's promise.
    unsafe { library.function(call.name()) }.ok_or(call)
}
