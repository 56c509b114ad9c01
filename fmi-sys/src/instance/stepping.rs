//! Takes a step of Co-Simulation.

use super::calling::{Called, Component, Instance};
use crate::{Call, CallError, State, Version};
use std::{ffi::c_int, fmt::Debug};

const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stepped {
    Done,
    /// The FMU got as far as `time`, and asks to end the simulation. Its values can still be read.
    Terminated {
        time: f64,
    },
}

/// How a step of FMI 3.0 ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub has_event: bool,
    pub terminates: bool,
    pub returned_early: bool,
    /// How far it got.
    pub time: f64,
}

impl Instance {
    /// Steps from `time` by `step`. A discarded step is an error, unless the FMU asks to terminate.
    /// An instance with Event Mode is stepped by [`Instance::advance`] instead.
    #[inline(always)]
    pub fn do_step(&mut self, time: f64, step: f64) -> Called<Stepped> {
        type DoStep<Flag> = unsafe extern "C" fn(Component, f64, f64, Flag) -> c_int;
        // SAFETY: see the module's comment.
        let status = unsafe {
            match self.version {
                Version::Two => {
                    let is_final = c_int::from(self.leaves_past_behind());
                    self.invoke(Call::DoStep, move |f: DoStep<c_int>, c| {
                        f(c, time, step, is_final)
                    })?
                }
                Version::One => self.invoke(Call::DoStep, move |f: DoStep<bool>, c| {
                    f(c, time, step, true)
                })?,
                Version::Three => {
                    let Progress {
                        terminates, time, ..
                    } = self.advance(time, step)?;
                    return Ok(if terminates {
                        Stepped::Terminated { time }
                    } else {
                        Stepped::Done
                    });
                }
            }
        };
        match self.conclude(Call::DoStep, status, move || arguments(time, step)) {
            Ok(()) => Ok(Stepped::Done),
            Err(error) => self.after_failed_step(error, time),
        }
    }

    /// The step of FMI 3.0, which may end early or at an event. It panics in other versions.
    #[inline(always)]
    pub fn advance(&mut self, time: f64, step: f64) -> Called<Progress> {
        type Flag = *mut u8;
        type DoStep =
            unsafe extern "C" fn(Component, f64, f64, bool, Flag, Flag, Flag, *mut f64) -> c_int;
        assert!(self.version == Version::Three);
        let (mut flags, mut reached) = ([0; 3], time + step);
        let ([event, end, early], is_final) = (&mut flags, self.leaves_past_behind());
        // SAFETY: see the module's comment.
        let status = unsafe {
            self.invoke(Call::DoStep, |f: DoStep, c| {
                f(c, time, step, is_final, event, end, early, &mut reached)
            })
        }?;
        let [event, end, early] = flags;
        match self.conclude(Call::DoStep, status, move || arguments(time, step)) {
            Err(error) if end == 0 || self.state != State::Stopped => Err(error),
            _ => Ok(Progress {
                has_event: event != 0,
                terminates: end != 0,
                returned_early: early != 0,
                time: reached,
            }),
        }
    }

    #[cold]
    fn after_failed_step(&mut self, error: CallError, start: f64) -> Called<Stepped> {
        if self.version == Version::One
            || self.query::<c_int>(Call::GetBooleanStatus, TERMINATED, 0) == 0
        {
            return Err(error);
        }
        let time = self.query(Call::GetRealStatus, LAST_SUCCESSFUL_TIME, start);
        Ok(Stepped::Terminated { time })
    }

    /// The FMU's answer, or `unknown` if it cannot be asked or writes none.
    fn query<T: Copy + Debug>(&mut self, call: Call, kind: c_int, unknown: T) -> T {
        type Query<T> = unsafe extern "C" fn(Component, c_int, *mut T) -> c_int;
        let mut answer = unknown;
        // SAFETY: see the module's comment.
        let status = unsafe { self.invoke(call, |f: Query<T>, c| f(c, kind, &mut answer)) };
        let shown = || format!("kind={kind}, value={answer:?}");
        status
            .and_then(|status| self.conclude(call, status, shown))
            .map_or(unknown, |()| answer)
    }
}

fn arguments(time: f64, step: f64) -> String {
    format!("time={time:?}, step={step:?}")
}
