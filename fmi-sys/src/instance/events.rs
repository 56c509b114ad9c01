//! Event Mode, and the clocks of FMI 3.0.

use super::calling::{Called, Component, Instance};
use crate::{Call, State, Version};
use std::ffi::c_int;

/// What an FMU says after one round of an event.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DiscreteUpdate {
    pub needs_another: bool,
    pub terminates: bool,
    pub nominals_changed: bool,
    pub states_changed: bool,
    pub next_event_time: Option<f64>,
}

/// What an FMU says of the time until a clock's next tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    Unknown,
    Unchanged,
    Changed(f64),
}

/// `fmi2EventInfo`. FMI 3.0 has an argument for each of its fields.
#[derive(Default)]
#[repr(C)]
struct EventInfo<Flag>([Flag; 5], f64);

impl<Flag: Into<c_int>> From<EventInfo<Flag>> for DiscreteUpdate {
    fn from(EventInfo(flags, time): EventInfo<Flag>) -> DiscreteUpdate {
        let [
            needs_another,
            terminates,
            nominals_changed,
            states_changed,
            has_time,
        ] = flags.map(|flag| flag.into() != 0);
        DiscreteUpdate {
            needs_another,
            terminates,
            nominals_changed,
            states_changed,
            next_event_time: has_time.then_some(time),
        }
    }
}

impl Instance {
    pub fn enter_event_mode(&mut self) -> Called {
        match self.version {
            Version::One => self.note(Call::EnterEventMode, State::EventMode),
            _ => self.transition(Call::EnterEventMode, State::EventMode),
        }
    }

    pub fn enter_step_mode(&mut self) -> Called {
        self.transition(Call::EnterStepMode, State::Stepping)
    }

    pub fn update_discrete_states(&mut self) -> Called<DiscreteUpdate> {
        type Two = unsafe extern "C" fn(Component, *mut EventInfo<c_int>) -> c_int;
        type Three = unsafe extern "C" fn(
            Component,
            *mut u8,
            *mut u8,
            *mut u8,
            *mut u8,
            *mut u8,
            *mut f64,
        ) -> c_int;
        if self.version == Version::One {
            return self.update_fmi1_event();
        }
        let call = Call::UpdateDiscreteStates;
        let (status, update): (_, DiscreteUpdate) = if self.version == Version::Three {
            let mut info = EventInfo::default();
            let EventInfo([again, end, nominals, states, has_time], time) = &mut info;
            // SAFETY: see the module's comment.
            let status = unsafe {
                self.invoke(call, |f: Three, c| {
                    f(c, again, end, nominals, states, has_time, time)
                })
            }?;
            (status, info.into())
        } else {
            let mut info = EventInfo::default();
            // SAFETY: see the module's comment.
            (
                unsafe { self.invoke(call, |f: Two, c| f(c, &mut info)) }?,
                info.into(),
            )
        };
        self.conclude(call, status, || format!("{update:?}"))
            .map(|()| update)
    }

    /// Makes an input clock tick.
    pub fn activate_clock(&mut self, clock: u32) -> Called {
        self.ask_of_clock(Call::SetClock, clock, 1u8).map(drop)
    }

    /// Whether an output clock ticks in this round of the event.
    pub fn is_clock_active(&mut self, clock: u32) -> Called<bool> {
        self.ask_of_clock(Call::GetClock, clock, 0u8)
            .map(|active| active != 0)
    }

    /// The time from the start to a periodic clock's first tick.
    pub fn clock_shift(&mut self, clock: u32) -> Called<f64> {
        self.ask_of_clock(Call::GetShiftDecimal, clock, 0.0)
    }

    pub fn clock_interval(&mut self, clock: u32) -> Called<Interval> {
        type Get =
            unsafe extern "C" fn(Component, *const u32, usize, *mut f64, *mut c_int) -> c_int;
        let (call, mut seconds, mut qualifier) = (Call::GetIntervalDecimal, 0.0, 0);
        // SAFETY: see the module's comment.
        let status = unsafe {
            self.invoke(call, |f: Get, c| {
                f(c, &clock, 1, &mut seconds, &mut qualifier)
            })
        }?;
        let interval = match qualifier {
            1 => Interval::Unchanged,
            2 => Interval::Changed(seconds),
            _ => Interval::Unknown,
        };
        self.conclude(call, status, || format!("reference={clock}, {interval:?}"))
            .map(|()| interval)
    }

    fn ask_of_clock<T: Copy + std::fmt::Debug>(
        &mut self,
        call: Call,
        clock: u32,
        mut value: T,
    ) -> Called<T> {
        type Access<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T) -> c_int;
        // SAFETY: see the module's comment.
        let status = unsafe { self.invoke(call, |f: Access<T>, c| f(c, &clock, 1, &mut value)) }?;
        self.conclude(call, status, || {
            format!("reference={clock}, value={value:?}")
        })
        .map(|()| value)
    }
}
