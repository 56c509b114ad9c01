//! One process's share of a co-simulation: its FMUs and its transports.
//!
//! [`transport::link`] and [`peers::roster`] do no I/O: they are told what arrived and what
//! time it is. [`worker`] drives them with real FMUs and transports.

pub mod cores;
pub mod models;
pub mod peers;
pub mod protocol;
pub mod roles;
pub mod shm;
pub mod transport;
pub mod worker;

use std::time::Duration;

/// The time on this host's monotonic clock, which all its processes share.
#[inline]
pub fn now() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The earlier of two optional deadlines.
pub fn earliest(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}
