//! What a member of a run that is started by hand says of itself, and the names that it goes by.

use std::collections::BTreeMap;

use fmi_sim::Failure;
pub use fmi_sim::plan::{MASTER, MAX_RANK, rank_name};
use serde::{Deserialize, Serialize};

/// Raised whenever the documented topics change their meaning. `Status` never changes.
pub const PROTOCOL: u32 = 1;
/// A fact: members whose values differ would misread each other's orders and reports.
pub const RELEASE: (&str, &str) = ("release", concat!(env!("CARGO_PKG_VERSION"), "-2"));

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Joining,
    Running,
    Ended,
}

/// `Status` in the IDL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub protocol: u32,
    /// Random, and so different for two processes with one name.
    pub process: u64,
    /// 0 until the coordinator has begun the run.
    pub run: u64,
    pub name: String,
    pub state: State,
    /// Flags that all members must agree on, as far as this one was given them.
    pub given: BTreeMap<String, String>,
    pub facts: BTreeMap<String, String>,
    /// The processes that take part, from a coordinator that has begun.
    pub members: Vec<u64>,
    pub exit_status: u8,
    pub verdict: String,
}

impl Status {
    /// Whether it is another DDS program, which exchanges samples and takes no orders.
    pub fn is_guest(&self) -> bool {
        self.facts.contains_key("guest")
    }
}

/// How a run ended: an exit status, and what to tell the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub exit_status: u8,
    pub message: String,
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Verdict {
        Verdict {
            exit_status: failure.exit_status,
            message: failure.message,
        }
    }
}

/// A member as the user knows it.
pub fn describe(name: &str) -> String {
    match name.strip_prefix("node").map(str::parse::<usize>) {
        Some(Ok(rank)) => format!("{name} (rank {rank})"),
        _ if name == MASTER => "the master".into(),
        _ => format!("node \"{name}\""),
    }
}
