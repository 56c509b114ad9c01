//! Commands to a running simulation: from `fmi-master ctl`, from the keyboard, or from a log.

mod command;
mod controls;
mod hold;
pub mod log;
pub mod socket;

pub(crate) use command::Steering;
pub use command::{Command, Controller, NodeStatus, Reply, Snapshot, settable};
pub(crate) use controls::Controls;
pub(crate) use hold::Hold;
