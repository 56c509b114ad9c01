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

/// From a supervisor to its launcher. The supervisor numbers the children.
#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Start {
        child: u64,
        name: String,
        temporary: PathBuf,
    },
    /// Kill the child and every process that it has started.
    Kill { child: u64 },
    /// A supervisor that leaves without saying this has been killed.
    Goodbye,
}
