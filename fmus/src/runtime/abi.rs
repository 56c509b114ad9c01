//! The FMI 2.0 co-simulation C functions.
//!
//! The importer promises what the standard asks of it: a component is null or came from
//! `fmi2Instantiate`, is used by one thread at a time, and arrays have the stated length.

#![allow(unsafe_code, non_snake_case)]

use super::component::{Call, Component, State, Status};
use super::state::SavedState;
use crate::kit::Severity;
use alloc::{boxed::Box, ffi::CString, format, rc::Rc, string::String, vec::Vec};
use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::MaybeUninit;

const CO_SIMULATION: c_int = 1;
const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

type Handle<'a> = Option<&'a mut Component>;
type Answer<'a, T> = Option<&'a mut MaybeUninit<T>>;
type Text = *const c_char;
type Logger = unsafe extern "C" fn(*mut c_void, Text, c_int, Text, Text, ...);

#[repr(C)]
struct Callbacks {
    logger: Option<Logger>,
    allocate_free_and_step_finished: [*const c_void; 3],
    environment: *mut c_void,
}

#[inline(always)]
fn serve(handle: Handle, call: Call, body: impl FnOnce(&mut Component) -> Status) -> Status {
    handle.map_or(Status::Error, |component| component.serve(call, body))
}

/// # Safety
/// Unless `count` is 0, `first` points to `count` values that outlive the slice.
#[inline(always)]
unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { core::slice::from_raw_parts(first, count) },
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn read_text(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetTypesPlatform() -> Text {
    c"default".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetVersion() -> Text {
    c"2.0".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fmi2SetDebugLogging(
    _: Handle,
    _on: c_int,
    _count: usize,
    _categories: *const Text,
) -> Status {
    Status::Ok
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2Instantiate(
    name: Text,
    interface: c_int,
    guid: Text,
    _resources: Text,
    callbacks: Option<&Callbacks>,
    _visible: c_int,
    _logging: c_int,
) -> Option<Box<Component>> {
    // SAFETY: the importer passes C strings.
    let (name, guid) = unsafe { (c_string(&read_text(name)), read_text(guid)) };
    let (logger, environment) = (callbacks?.logger, callbacks?.environment);
    let log = move |severity: Severity, message: &str| {
        let Some(logger) = logger else { return };
        // A model logs only what its user is to see, so it has no categories to switch on or off.
        let category = match severity {
            Severity::Info => c"info",
            Severity::Warning => c"logStatusWarning",
            Severity::Error => c"logStatusError",
        };
        // The message is a printf format, in which `#` also begins a variable's reference.
        let format = c_string(&message.replace('%', "%%").replace('#', "##"));
        // SAFETY: all three are C strings, and the format takes no arguments.
        unsafe {
            logger(
                environment,
                name.as_ptr(),
                severity as c_int,
                category.as_ptr(),
                format.as_ptr(),
            )
        }
    };
    if interface != CO_SIMULATION {
        log(Severity::Error, "this FMU is for Co-Simulation only");
        return None;
    }
    Component::new(guid, Rc::new(log)).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn fmi2FreeInstance(component: Option<Box<Component>>) {
    drop(component);
}

#[unsafe(no_mangle)]
extern "C" fn fmi2SetupExperiment(
    handle: Handle,
    _has_tolerance: c_int,
    _tolerance: f64,
    start: f64,
    has_stop: c_int,
    stop: f64,
) -> Status {
    serve(handle, Call::SetupExperiment, |component| {
        component.time = start;
        component.stop_time = if has_stop != 0 { stop } else { f64::INFINITY };
        Status::Ok
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2EnterInitializationMode(handle: Handle) -> Status {
    serve(handle, Call::EnterInitializationMode, |c| {
        c.enter(State::Initializing)
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2ExitInitializationMode(handle: Handle) -> Status {
    serve(handle, Call::ExitInitializationMode, |c| {
        c.exit_initialization()
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2Terminate(handle: Handle) -> Status {
    serve(handle, Call::Terminate, |c| c.enter(State::Terminated))
}

#[unsafe(no_mangle)]
extern "C" fn fmi2Reset(handle: Handle) -> Status {
    serve(handle, Call::Reset, Component::reset)
}

#[unsafe(no_mangle)]
extern "C" fn fmi2DoStep(handle: Handle, time: f64, step: f64, _no_rollback: c_int) -> Status {
    serve(handle, Call::DoStep, |c| c.do_step(time, step))
}

/// Defines a setter that converts each C value with `$convert`.
macro_rules! setter {
    ($name:ident, $c_type:ty, $convert:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            handle: Handle,
            references: *const u32,
            count: usize,
            values: *const $c_type,
        ) -> Status {
            // SAFETY: both arrays have `count` elements.
            let (references, values) = unsafe { (array(references, count), array(values, count)) };
            let pairs = references.iter().copied().zip(values.iter().map($convert));
            serve(handle, Call::Set, |c| c.set(pairs))
        }
    };
}

setter!(fmi2SetReal, f64, |&x| x);
setter!(fmi2SetInteger, c_int, |&n| n);
setter!(fmi2SetBoolean, c_int, |&flag| flag != 0);
setter!(fmi2SetString, Text, |&text| {
    // SAFETY: the importer passes C strings.
    unsafe { read_text(text) }
});

/// Defines a getter of the values stored as `$stored`.
macro_rules! getter {
    ($name:ident, $c_type:ty, $stored:ty) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            handle: Handle,
            references: *const u32,
            count: usize,
            values: *mut $c_type,
        ) -> Status {
            // SAFETY: there are `count` references.
            let references = unsafe { array(references, count) };
            // SAFETY: there is room for a value at each reference's position.
            let put = |i, &value: &$stored| unsafe { values.add(i).write(value.into()) };
            serve(handle, Call::Get, |c| c.get(references, put))
        }
    };
}

getter!(fmi2GetReal, f64, f64);
getter!(fmi2GetInteger, c_int, i32);
getter!(fmi2GetBoolean, c_int, bool);

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2GetString(
    handle: Handle,
    references: *const u32,
    count: usize,
    values: *mut Text,
) -> Status {
    // SAFETY: there are `count` references.
    let references = unsafe { array(references, count) };
    serve(handle, Call::Get, |component| {
        let mut texts = Vec::with_capacity(count);
        let status = component.get(references, |_, text: &String| texts.push(c_string(text)));
        component.returned_strings = texts;
        for (i, text) in component.returned_strings.iter().enumerate() {
            // SAFETY: there is room for a value at each reference's position.
            unsafe { values.add(i).write(text.as_ptr()) }
        }
        status
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2SetRealInputDerivatives(
    handle: Handle,
    references: *const u32,
    count: usize,
    orders: *const c_int,
    values: *const f64,
) -> Status {
    // SAFETY: both arrays have `count` elements.
    let (references, orders) = unsafe { (array(references, count), array(orders, count)) };
    // SAFETY: there are `count` values.
    let values = unsafe { array(values, count) };
    serve(handle, Call::Set, |c| {
        let set = |i| c.set_input_derivative(references[i], orders[i], values[i]);
        let failure = (0..count).map(set).find(|status| *status != Status::Ok);
        failure.unwrap_or(Status::Ok)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2GetRealOutputDerivatives(
    handle: Handle,
    references: *const u32,
    count: usize,
    orders: *const c_int,
    values: *mut f64,
) -> Status {
    // SAFETY: both arrays have `count` elements.
    let (references, orders) = unsafe { (array(references, count), array(orders, count)) };
    serve(handle, Call::GetOutputDerivatives, |c| {
        for i in 0..count {
            match c.output_derivative(references[i], orders[i]) {
                // SAFETY: there is room for a value at each reference's position.
                Ok(value) => unsafe { values.add(i).write(value) },
                Err(status) => return status,
            }
        }
        Status::Ok
    })
}

/// Serves a call about saved states. Its body gives `None` if a pointer that it needs is null.
fn serve_state(handle: Handle, body: impl FnOnce(&mut Component) -> Option<Status>) -> Status {
    serve(handle, Call::FmuState, |c| {
        match c.capabilities.saves_state {
            true => body(c).unwrap_or_else(|| c.fail("a null pointer was given for a state")),
            false => c.fail("this model cannot save its state"),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetFMUstate(
    handle: Handle,
    state: Option<&mut Option<Box<SavedState>>>,
) -> Status {
    serve_state(handle, |c| {
        c.save(state?.get_or_insert_default());
        Some(Status::Ok)
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2SetFMUstate(handle: Handle, state: Option<&SavedState>) -> Status {
    serve_state(handle, |c| Some(c.restore(state?)))
}

#[unsafe(no_mangle)]
extern "C" fn fmi2FreeFMUstate(_: Handle, state: Option<&mut Option<Box<SavedState>>>) -> Status {
    drop(state.and_then(Option::take));
    Status::Ok
}

#[unsafe(no_mangle)]
extern "C" fn fmi2SerializedFMUstateSize(
    handle: Handle,
    state: Option<&SavedState>,
    size: Answer<usize>,
) -> Status {
    serve_state(handle, |_| {
        size?.write(state?.serialized_size());
        Some(Status::Ok)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2SerializeFMUstate(
    handle: Handle,
    state: Option<&SavedState>,
    bytes: *mut u8,
    size: usize,
) -> Status {
    serve_state(handle, |c| {
        if size < state?.serialized_size() {
            return Some(c.fail("the buffer is too small for this state"));
        }
        for (i, byte) in state?.serialized().enumerate() {
            // SAFETY: there is room for `size` bytes.
            unsafe { bytes.add(i).write(byte) }
        }
        Some(Status::Ok)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2DeSerializeFMUstate(
    handle: Handle,
    bytes: *const u8,
    size: usize,
    state: Answer<Box<SavedState>>,
) -> Status {
    // SAFETY: there are `size` bytes.
    let bytes = unsafe { array(bytes, size) };
    serve_state(handle, |c| {
        match c.deserialize(bytes) {
            Ok(saved) => state?.write(Box::new(saved)),
            Err(status) => return Some(status),
        };
        Some(Status::Ok)
    })
}

/// Answers a status query, or discards it if this FMU has no such status.
fn answer<T>(
    handle: Handle,
    place: Answer<T>,
    status: impl FnOnce(&Component) -> Option<T>,
) -> Status {
    serve(handle, Call::GetStatus, |c| match place.zip(status(c)) {
        Some((place, value)) => {
            place.write(value);
            Status::Ok
        }
        None => Status::Discard,
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetRealStatus(handle: Handle, kind: c_int, value: Answer<f64>) -> Status {
    answer(handle, value, |c| {
        (kind == LAST_SUCCESSFUL_TIME).then_some(c.time)
    })
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetBooleanStatus(handle: Handle, kind: c_int, value: Answer<c_int>) -> Status {
    answer(handle, value, |c| {
        (kind == TERMINATED).then_some(c.asked_to_terminate.into())
    })
}

/// Defines the queries that only an asynchronous FMU can answer.
macro_rules! unanswered {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(handle: Handle, _kind: c_int, _value: *mut c_void) -> Status {
            serve(handle, Call::GetStatus, |_| Status::Discard)
        }
    )+};
}

unanswered!(fmi2GetStatus, fmi2GetIntegerStatus, fmi2GetStringStatus);

/// Defines the functions of capabilities that the description does not declare. They read only
/// their first argument, which C's calling convention allows.
macro_rules! undeclared {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(handle: Handle) -> Status {
            handle.map_or(Status::Error, |c| c.fail(&format!("{} is not supported", stringify!($name))))
        }
    )+};
}

undeclared!(fmi2GetDirectionalDerivative, fmi2CancelStep);
