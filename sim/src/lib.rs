//! Plans and steps a system of models. Nothing here does I/O or calls the operating system: the
//! caller says what has arrived and what time it is.

pub mod engine;
mod failure;
pub mod grid;
pub mod plan;
pub mod samples;
pub mod schedule;
pub mod settings;
pub mod settling;
pub mod time_server;
pub mod words;

pub use failure::Failure;
