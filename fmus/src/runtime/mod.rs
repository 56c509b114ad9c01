//! What runs inside an exported FMU: the C functions, and the calling sequence round a model.
//!
//! The crate that includes this module supplies `instantiate(guid) -> Option<Definition>`.

mod abi;
mod component;
mod state;
