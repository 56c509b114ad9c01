//! How Model Exchange of FMI 1.0 initializes, and handles events.

use super::calling::{Called, Component, Instance};
use super::events::DiscreteUpdate;
use crate::{Call, State};
use std::ffi::c_int;

/// `fmiEventInfo`.
#[derive(Debug, Default)]
#[repr(C)]
struct EventInfo {
    has_converged: u8,
    references_changed: u8,
    states_changed: u8,
    terminates: u8,
    has_time: u8,
    time: f64,
}

impl From<EventInfo> for DiscreteUpdate {
    fn from(info: EventInfo) -> DiscreteUpdate {
        DiscreteUpdate {
            // The FMU has been asked to finish its own iteration.
            needs_another: false,
            terminates: info.terminates != 0,
            nominals_changed: info.references_changed != 0,
            states_changed: info.states_changed != 0,
            next_event_time: (info.has_time != 0).then_some(info.time),
        }
    }
}

impl Instance {
    /// Takes the place of `exit_initialization` and of the first event.
    pub fn initialize_fmi1_model(&mut self) -> Called<DiscreteUpdate> {
        type Initialize = unsafe extern "C" fn(Component, bool, f64, *mut EventInfo) -> c_int;
        let (call, tolerance) = (Call::ExitInitializationMode, self.experiment.tolerance);
        let mut info = EventInfo::default();
        self.set_time(self.experiment.start)?;
        // SAFETY: see the parent module.
        let status = unsafe {
            self.invoke(call, |f: Initialize, c| {
                f(c, tolerance.is_some(), tolerance.unwrap_or(0.0), &mut info)
            })
        }?;
        self.conclude(call, status, || {
            format!("tolerance={tolerance:?}, {info:?}")
        })?;
        self.state = State::EventMode;
        Ok(info.into())
    }

    pub(crate) fn update_fmi1_event(&mut self) -> Called<DiscreteUpdate> {
        type Update = unsafe extern "C" fn(Component, bool, *mut EventInfo) -> c_int;
        let (call, mut info) = (Call::UpdateDiscreteStates, EventInfo::default());
        // SAFETY: see the parent module.
        let status = unsafe { self.invoke(call, |f: Update, c| f(c, false, &mut info)) }?;
        self.conclude(call, status, || format!("{info:?}"))?;
        Ok(info.into())
    }

    /// Stands in for a call that changes the mode.
    pub(crate) fn note(&mut self, call: Call, next: State) -> Called {
        self.check(call)?;
        self.state = next;
        Ok(())
    }
}
