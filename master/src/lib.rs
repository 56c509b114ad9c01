//! A co-simulation master for FMI 2.0: in one process, across hosts over DDS, or in real time.
//!
//! Flags and system files become a `System`, `fmi_sim` resolves it into each node's share, and
//! `supervise` launches the nodes and records their rows. The programs are the interface: this
//! library may change in any release.

mod bench;
mod by_hand;
mod check;
pub mod cli;
mod control;
mod estimate;
mod hashes;
mod record;
mod report;
mod ring;
mod run;
mod summary;
mod supervise;
mod sweep;
mod watch;

pub use fmi_sim::Failure;
pub use supervise::{ending, lag};

/// Tells the user something on standard error. Unlike `eprintln!`, it survives a closed pipe.
macro_rules! say {
    ($($argument:tt)*) => {
        $crate::supervise::console::print(&format!("{}\n", format_args!($($argument)*)))
    };
}
pub(crate) use say;
