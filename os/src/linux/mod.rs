//! The interface on Linux.

pub mod clock;
pub mod cores;
pub mod file;
pub mod host;
pub mod local;
pub mod mailbox;
pub mod memory;
pub mod process;
pub mod signals;
pub mod socket;
pub mod udp;
