//! The interface on Windows. Its items are documented in `linux/`; comments here say what differs.

pub mod clock;
pub mod cores;
#[cfg(target_env = "gnu")]
mod deferred;
pub mod file;
mod handles;
pub mod host;
mod imports;
mod linux;
pub mod local;
pub mod mailbox;
pub mod memory;
pub mod process;
#[cfg(target_env = "gnu")]
mod random;
pub mod signals;
pub mod socket;
pub mod udp;
