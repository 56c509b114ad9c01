//! The FMI calls, the states that allow them, and how they fail.

use serde::{Deserialize, Serialize};
use std::fmt;

/// `fmi2Status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(u8)]
pub enum Status {
    Ok,
    Warning,
    Discard,
    Error,
    Fatal,
    Pending,
}

impl Status {
    /// An FMU that returns a number outside the standard cannot be trusted further.
    pub(crate) fn from_c(status: i32) -> Status {
        match status {
            0 => Status::Ok,
            1 => Status::Warning,
            2 => Status::Discard,
            3 => Status::Error,
            5 => Status::Pending,
            _ => Status::Fatal,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Status::Ok => f.write_str("OK"),
            other => fmt::Debug::fmt(other, f),
        }
    }
}

/// Where an instance is in the calling sequence. Each state is one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum State {
    Instantiated = 1,
    Initializing = 2,
    Stepping = 4,
    /// A step was discarded: values can still be read, but there are no more steps.
    Stopped = 8,
    Terminated = 16,
    /// A call returned Error.
    Failed = 32,
    /// A call returned Fatal, or never finished.
    Lost = 64,
}

/// Declares [`Call`] from a table of each call and the states that allow it.
macro_rules! calls {
    ($($call:ident: $($state:ident)|*,)+) => {
        /// A function of the FMI 2.0 C API.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Call { $($call),+ }

        impl Call {
            /// The C function's name, such as `fmi2DoStep`.
            pub fn name(self) -> &'static str {
                match self { $(Call::$call => concat!("fmi2", stringify!($call))),+ }
            }

            /// The inverse of `call as u8`.
            pub fn from_u8(number: u8) -> Option<Call> {
                [$(Call::$call),+].get(usize::from(number)).copied()
            }

            /// The bits of the states in which this call is legal.
            #[inline(always)]
            pub(crate) fn legal_states(self) -> u8 {
                match self { $(Call::$call => 0 $(| State::$state as u8)*),+ }
            }
        }
    };
}

calls! {
    Instantiate: ,
    SetDebugLogging: Instantiated,
    SetupExperiment: Instantiated,
    EnterInitializationMode: Instantiated,
    ExitInitializationMode: Initializing,
    SetReal: Instantiated | Initializing | Stepping,
    SetInteger: Instantiated | Initializing | Stepping,
    SetBoolean: Instantiated | Initializing | Stepping,
    SetString: Instantiated | Initializing | Stepping,
    GetReal: Initializing | Stepping | Stopped | Terminated,
    GetInteger: Initializing | Stepping | Stopped | Terminated,
    GetBoolean: Initializing | Stepping | Stopped | Terminated,
    GetString: Initializing | Stepping | Stopped | Terminated,
    DoStep: Stepping,
    GetBooleanStatus: Stopped,
    GetRealStatus: Stopped,
    Terminate: Stepping | Stopped,
    FreeInstance: Instantiated | Initializing | Stepping | Stopped | Terminated | Failed,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Failure {
    #[error("returned {0}")]
    Returned(Status),
    #[error("is not allowed in state {0:?}")]
    IllegalIn(State),
    #[error("is missing from the FMU's library")]
    Missing,
    #[error("cannot pass a string that holds a NUL character")]
    NulInString,
}

/// A call that failed. It displays as `fmi2DoStep returned Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{call} {failure}")]
pub struct CallError {
    pub call: Call,
    pub failure: Failure,
}
