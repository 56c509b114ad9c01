//! The FMI calls, the states that allow them, and how they fail.

use crate::{Interface, Version};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The most bytes that one Binary value may have.
pub const MAX_BINARY_BYTES: usize = 64 << 20;

/// How a call ended.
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
#[repr(u16)]
pub enum State {
    Instantiated = 1,
    Initializing = 2,
    /// Step Mode in Co-Simulation, and Continuous-Time Mode in Model Exchange.
    Stepping = 4,
    /// A step was discarded: values can still be read, but there are no more steps.
    Stopped = 8,
    Terminated = 16,
    /// A call returned Error.
    Failed = 32,
    /// A call returned Fatal, or never finished.
    Lost = 64,
    /// Structural parameters can be set.
    Configuring = 128,
    EventMode = 256,
}

const INSTANTIATED: u16 = State::Instantiated as u16;
const INITIALIZING: u16 = State::Initializing as u16;
const STEPPING: u16 = State::Stepping as u16;
const STOPPED: u16 = State::Stopped as u16;
const CONFIGURING: u16 = State::Configuring as u16;
const EVENT_MODE: u16 = State::EventMode as u16;
const RUNNING: u16 = STEPPING | EVENT_MODE | STOPPED;
const SETTABLE: u16 = INSTANTIATED | CONFIGURING | INITIALIZING | STEPPING | EVENT_MODE;
const READABLE: u16 = INITIALIZING | RUNNING | State::Terminated as u16;

/// Declares [`Call`] from a table of each call and the states that allow it.
macro_rules! calls {
    ($($($call:ident)+: $states:expr,)+) => {
        /// A function of the FMI C API, under one name for all versions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Call { $($($call),+),+ }

        impl Call {
            pub(crate) const ALL: &[Call] = &[$($(Call::$call),+),+];

            fn stem(self) -> &'static str {
                match self { $($(Call::$call => stringify!($call)),+),+ }
            }

            /// The bits of the states in which this call is legal.
            #[inline(always)]
            pub(crate) fn legal_states(self) -> u16 {
                match self { $($(Call::$call)|+ => $states),+ }
            }
        }
    };
}

// The first three are all that most steps need, and lie in one cache line of an instance.
calls! {
    DoStep: STEPPING,
    SetReal: SETTABLE,
    GetReal: READABLE,
    Instantiate: 0,
    SetDebugLogging SetupExperiment EnterConfigurationMode EnterInitializationMode: INSTANTIATED,
    ExitConfigurationMode: CONFIGURING,
    ExitInitializationMode: INITIALIZING,
    SetInteger SetBoolean SetString SetFloat32 SetBinary: SETTABLE,
    SetInt8 SetUInt8 SetInt16 SetUInt16 SetUInt32 SetInt64 SetUInt64: SETTABLE,
    GetInteger GetBoolean GetString GetFloat32 GetBinary: READABLE,
    GetInt8 GetUInt8 GetInt16 GetUInt16 GetUInt32 GetInt64 GetUInt64: READABLE,
    EnterEventMode: STEPPING,
    SetClock GetClock UpdateDiscreteStates EnterStepMode: EVENT_MODE,
    GetIntervalDecimal GetShiftDecimal: INITIALIZING | EVENT_MODE,
    GetBooleanStatus GetRealStatus: STOPPED,
    // FMI 1.0 is given its start time before it initializes.
    SetTime: INITIALIZING | STEPPING | EVENT_MODE,
    SetContinuousStates CompletedIntegratorStep: STEPPING,
    GetDerivatives GetEventIndicators GetDirectionalDerivative: STEPPING | EVENT_MODE,
    GetContinuousStates GetNominalsOfContinuousStates: STEPPING | EVENT_MODE,
    EnterContinuousTimeMode: EVENT_MODE,
    SetRealInputDerivatives: STEPPING,
    GetRealOutputDerivatives: STEPPING | STOPPED,
    GetFMUstate SetFMUstate: RUNNING,
    SerializedFMUstateSize SerializeFMUstate DeSerializeFMUstate: RUNNING,
    FreeFMUstate: !(State::Lost as u16),
    Terminate: RUNNING,
    FreeInstance: !(State::Lost as u16),
}

/// A call, as one version and interface of FMI has it. It displays as its name in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub call: Call,
    pub version: Version,
    pub interface: Interface,
}

impl Function {
    /// A number that is never 0, for showing it to another process. Its lowest byte is the call.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.call as u8, self.version as u8, self.interface as u8, 1])
    }

    pub fn from_bits(bits: u32) -> Option<Function> {
        let [call, version, interface, 1] = bits.to_le_bytes().map(usize::from) else {
            return None;
        };
        Some(Function {
            call: *Call::ALL.get(call)?,
            version: *[Version::One, Version::Two, Version::Three].get(version)?,
            interface: *[Interface::CoSimulation, Interface::ModelExchange].get(interface)?,
        })
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use {Interface::*, Version::*};
        let stem = match (self.version, self.interface, self.call) {
            (One, CoSimulation, Call::Instantiate) => "InstantiateSlave",
            (One, CoSimulation, Call::ExitInitializationMode) => "InitializeSlave",
            (One, CoSimulation, Call::Terminate) => "TerminateSlave",
            (One, CoSimulation, Call::FreeInstance) => "FreeSlaveInstance",
            (One, ModelExchange, Call::Instantiate) => "InstantiateModel",
            (One, ModelExchange, Call::FreeInstance) => "FreeModelInstance",
            (One, ModelExchange, Call::ExitInitializationMode) => "Initialize",
            (One, _, Call::UpdateDiscreteStates) => "EventUpdate",
            (One, _, Call::GetNominalsOfContinuousStates) => "GetNominalContinuousStates",
            (Three, _, Call::GetDerivatives) => "GetContinuousStateDerivatives",
            (Two, _, Call::UpdateDiscreteStates) => "NewDiscreteStates",
            (Three, CoSimulation, Call::Instantiate) => "InstantiateCoSimulation",
            (Three, ModelExchange, Call::Instantiate) => "InstantiateModelExchange",
            (Three, _, Call::SetReal) => "SetFloat64",
            (Three, _, Call::GetReal) => "GetFloat64",
            (Three, _, Call::SetInteger) => "SetInt32",
            (Three, _, Call::GetInteger) => "GetInt32",
            (Three, _, Call::GetRealOutputDerivatives) => "GetOutputDerivatives",
            (Three, _, Call::GetFMUstate) => "GetFMUState",
            (Three, _, Call::SetFMUstate) => "SetFMUState",
            (Three, _, Call::FreeFMUstate) => "FreeFMUState",
            (Three, _, Call::SerializedFMUstateSize) => "SerializedFMUStateSize",
            (Three, _, Call::SerializeFMUstate) => "SerializeFMUState",
            (Three, _, Call::DeSerializeFMUstate) => "DeserializeFMUState",
            (.., call) => call.stem(),
        };
        let prefix = ["fmi", "fmi2", "fmi3"][self.version as usize];
        write!(f, "{prefix}{stem}")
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
    #[error("met a value that is over the limit of {} MiB", MAX_BINARY_BYTES >> 20)]
    TooLong,
}

/// A call that failed. It displays as `fmi2DoStep returned Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{function} {failure}")]
pub struct CallError {
    pub function: Function,
    pub failure: Failure,
}
