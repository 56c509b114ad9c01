//! What is known of a launched process, and what its launcher is asked, on every system.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A program that is given this first argument must call [`crate::process::serve`].
pub const LAUNCHER_ARGUMENT: &str = "--launcher";

/// How long processes get to end their FMUs once their supervisor has been killed.
pub(crate) const ORPHAN_GRACE: Duration = Duration::from_millis(1500);

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Running,
    /// A signal has suspended it.
    Stopped,
    /// Another process has asked it to end. It leaves that to its supervisor.
    AskedToEnd,
    Ended(End),
}

/// Crashes and kills carry the system's words for them, such as `SIGABRT (signal 6)`.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Exited(i32),
    Crashed(String),
    Killed(String),
    NotStarted(String),
}

impl End {
    /// On Windows, an exception that ends a process becomes its exit status.
    pub fn of_windows_status(status: i32) -> End {
        let cause = match status as u32 {
            0xC000_0005 => "an access violation",
            0xC000_001D => "an illegal instruction",
            0xC000_0094 => "a division by zero",
            0xC000_00FD => "a stack overflow",
            0x4000_0015 | 0xC000_0409 => "an abort",
            0xE06D_7363 => "an uncaught C++ exception",
            0x8000_0000..0xF000_0000 => "an exception",
            _ => return End::Exited(status),
        };
        End::Crashed(format!("{cause} (status {status:#X})"))
    }
}

/// From a supervisor to its launcher. The supervisor numbers the children.
#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Start {
        child: u64,
        temporary: PathBuf,
    },
    /// Kill the child and every process that it has started. One without a job has started none.
    Kill {
        child: u64,
        has_job: bool,
    },
    /// A supervisor that leaves without saying this has been killed.
    Goodbye,
}
