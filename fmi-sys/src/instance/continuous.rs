//! The calls that only Model Exchange has. FMI 1.0 has no modes, so there a change of mode is
//! only noted.

use super::calling::{Called, Component, Instance};
use crate::{Call, State, Version};
use std::ffi::c_int;

/// What an FMU says of a step that the solver has accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Completion {
    pub has_event: bool,
    pub terminates: bool,
}

impl Instance {
    pub fn enter_continuous_time_mode(&mut self) -> Called {
        match self.version {
            Version::One => self.note(Call::EnterContinuousTimeMode, State::Stepping),
            _ => self.transition(Call::EnterContinuousTimeMode, State::Stepping),
        }
    }

    #[inline]
    pub fn set_time(&mut self, time: f64) -> Called {
        type Set = unsafe extern "C" fn(Component, f64) -> c_int;
        // SAFETY: see the parent module.
        let status = unsafe { self.invoke(Call::SetTime, |f: Set, c| f(c, time)) }?;
        self.conclude(Call::SetTime, status, || format!("time={time:?}"))
    }

    #[inline]
    pub fn set_continuous_states(&mut self, states: &[f64]) -> Called {
        type Set = unsafe extern "C" fn(Component, *const f64, usize) -> c_int;
        let (call, start, length) = (Call::SetContinuousStates, states.as_ptr(), states.len());
        if length == 0 {
            return Ok(());
        }
        // SAFETY: see the parent module.
        let status = unsafe { self.invoke(call, |f: Set, c| f(c, start, length)) }?;
        self.conclude(call, status, || format!("{states:?}"))
    }

    pub fn get_continuous_states(&mut self, states: &mut [f64]) -> Called {
        self.get_vector(Call::GetContinuousStates, states)
    }

    pub fn get_nominals(&mut self, nominals: &mut [f64]) -> Called {
        self.get_vector(Call::GetNominalsOfContinuousStates, nominals)
    }

    #[inline]
    pub fn get_derivatives(&mut self, derivatives: &mut [f64]) -> Called {
        self.get_vector(Call::GetDerivatives, derivatives)
    }

    #[inline]
    pub fn get_event_indicators(&mut self, indicators: &mut [f64]) -> Called {
        self.get_vector(Call::GetEventIndicators, indicators)
    }

    #[inline]
    fn get_vector(&mut self, call: Call, values: &mut [f64]) -> Called {
        type Get = unsafe extern "C" fn(Component, *mut f64, usize) -> c_int;
        let (start, length) = (values.as_mut_ptr(), values.len());
        if length == 0 {
            return Ok(());
        }
        // SAFETY: see the parent module.
        let status = unsafe { self.invoke(call, |f: Get, c| f(c, start, length)) }?;
        self.conclude(call, status, || format!("{values:?}"))
    }

    /// How fast the unknowns change as the knowns change at the rates in `seed`. Both are named by
    /// their references, and before FMI 3.0 each has one value.
    pub fn get_directional_derivative(
        &mut self,
        [unknowns, knowns]: [&[u32]; 2],
        seed: &[f64],
        rates: &mut [f64],
    ) -> Called {
        type References = *const u32;
        type Two = unsafe extern "C" fn(
            Component,
            References,
            usize,
            References,
            usize,
            *const f64,
            *mut f64,
        ) -> c_int;
        type Three = unsafe extern "C" fn(
            Component,
            References,
            usize,
            References,
            usize,
            *const f64,
            usize,
            *mut f64,
            usize,
        ) -> c_int;
        let call = Call::GetDirectionalDerivative;
        let (of, rows) = (unknowns.as_ptr(), unknowns.len());
        let (by, columns) = (knowns.as_ptr(), knowns.len());
        let (given, seeds) = (seed.as_ptr(), seed.len());
        let (found, room) = (rates.as_mut_ptr(), rates.len());
        let status = if self.version == Version::Three {
            let foreign = |f: Three, c| {
                // SAFETY: see the parent module.
                unsafe { f(c, of, rows, by, columns, given, seeds, found, room) }
            };
            // SAFETY: see the parent module.
            unsafe { self.invoke(call, foreign) }
        } else {
            assert!((rows, columns) == (room, seeds));
            // SAFETY: see the parent module.
            unsafe { self.invoke(call, |f: Two, c| f(c, of, rows, by, columns, given, found)) }
        }?;
        self.conclude(call, status, || format!("seed={seed:?}, rates={rates:?}"))
    }

    /// `is_final` promises that no earlier state will be restored.
    pub fn complete_integrator_step(&mut self, is_final: bool) -> Called<Completion> {
        type One = unsafe extern "C" fn(Component, *mut u8) -> c_int;
        let call = Call::CompletedIntegratorStep;
        let (status, [has_event, terminates]) = match self.version {
            Version::One => {
                let mut has_event = 0;
                // SAFETY: see the parent module.
                let status = unsafe { self.invoke(call, |f: One, c| f(c, &mut has_event)) }?;
                (status, [has_event != 0, false])
            }
            Version::Two => self.ask_for_completion::<c_int>(is_final)?,
            Version::Three => self.ask_for_completion::<u8>(is_final)?,
        };
        let completion = Completion {
            has_event,
            terminates,
        };
        self.conclude(call, status, || format!("{completion:?}"))
            .map(|()| completion)
    }

    fn ask_for_completion<Flag: From<bool> + Into<c_int>>(
        &mut self,
        is_final: bool,
    ) -> Called<(c_int, [bool; 2])> {
        type Complete<Flag> = unsafe extern "C" fn(Component, Flag, *mut Flag, *mut Flag) -> c_int;
        let mut flags = [false, false].map(Flag::from);
        let [has_event, terminates] = &mut flags;
        // SAFETY: see the parent module.
        let status = unsafe {
            self.invoke(Call::CompletedIntegratorStep, |f: Complete<Flag>, c| {
                f(c, is_final.into(), has_event, terminates)
            })
        }?;
        Ok((status, flags.map(|flag| flag.into() != 0)))
    }
}
