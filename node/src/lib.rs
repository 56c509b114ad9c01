//! One process's share of a co-simulation: its FMUs and its transports.
//!
//! [`worker`] is the process. It steps [`models`], and exchanges their samples by a [`transport`].

mod encoding;
pub mod models;
pub mod protocol;
pub mod roles;
pub mod shm;
pub mod transport;
pub mod wine;
pub mod worker;

use std::time::Duration;

pub use fmi_os::now;

/// The earlier of two optional deadlines.
pub fn earliest(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}
