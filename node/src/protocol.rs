//! What a supervisor and its nodes say to each other.

use std::path::PathBuf;
use std::time::Duration;

use fmi_sys::{Unpacked, Value};
use serde::{Deserialize, Serialize};

use crate::shm::Layout;
use crate::transport::Routes;
use fmi_sim::engine::GlobalTime;
use fmi_sim::schedule::{Key, ModelPlan, Schedule, Table};

/// Everything that a launched node needs. It comes over the node's standard input, never a network.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// The node whose bells the supervisor and its recorder use.
    pub first_node: usize,
    pub schedule: Schedule,
    pub models: Vec<(ModelPlan, Unpacked)>,
    pub table: Table,
    pub segment: PathBuf,
    pub layout: Layout,
    pub routes: Routes,
    /// The core that a sequential run's nodes share while their steps are quick.
    pub core: Option<usize>,
    /// Whether giving way to other processes is likely to be quicker than sleeping.
    pub yields: bool,
    /// How many threads may step heavy models at once.
    pub threads: usize,
    /// Whether to time every step, rather than a sample of them.
    pub timed: bool,
    /// Whether any samples of the run travel by a way that can stop delivering.
    pub can_stall: bool,
    pub trace_calls: bool,
    pub join_timeout: Duration,
    /// Removed by the node if its supervisor is killed.
    pub scratch: PathBuf,
}

/// From the supervisor that leads the run to a node. `model` is a position in the system.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// During initialization.
    Set {
        model: usize,
        values: Vec<(Key, Value)>,
    },
    /// During initialization; answered by [`Notice::Values`].
    Get {
        model: usize,
        keys: Vec<Key>,
    },
    /// Leave initialization, and step as far as this point of the grid.
    Start {
        until: u64,
    },
    /// `arrived` is when this host first had it, on the host's clock.
    Time {
        global: GlobalTime,
        arrived: Duration,
    },
    Pause(bool),
    /// Set a value before the model's first step from `point` or later. Without a point it is the
    /// next step, and [`Notice::Scheduled`] tells when that begins.
    Change {
        model: usize,
        key: Key,
        value: Value,
        point: Option<u64>,
    },
    StopAt(u64),
    Exit,
}

/// From a node to the supervisor that leads the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Notice {
    /// Connected to its neighbours, with every model in initialization.
    Loaded,
    Values(Vec<Value>),
    Started,
    Scheduled {
        model: usize,
        time: f64,
    },
    Timing(Timing),
    Starved(Starvation),
    /// A model asked to end the run at `time`, so the last row is at `point`.
    Terminated {
        model: usize,
        time: f64,
        point: u64,
    },
    Failed(Fault),
    Finished(Timing),
}

/// A node has done nothing but wait for a sample, since it last looked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Starvation {
    /// The channel, and the number of the sample, from 0.
    pub awaited: (usize, u64),
    /// Each channel that it sends on, and how many samples it has sent there.
    pub sent: Vec<(usize, u64)>,
    /// Grows with every part of a sample that arrives.
    pub arrivals: u64,
}

impl Starvation {
    /// How often a node looks.
    pub const PERIOD: Duration = Duration::from_millis(200);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fault {
    pub model: Option<usize>,
    /// The simulation time, once stepping has begun.
    pub time: Option<f64>,
    /// The last point of the grid that the node reached.
    pub point: u64,
    pub cause: String,
    pub last_messages: Vec<String>,
    /// The cause lies in what the user gave, not in the run.
    pub bad_input: bool,
}

/// A node's figures from the first step up to `time`. Durations are in seconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timing {
    pub time: f64,
    pub steps: u64,
    pub step_size: f64,
    /// How far the node was behind the clock as its latest step began, in simulated seconds.
    pub lag: f64,
    pub stepping: f64,
    pub computing: f64,
    /// Each model's position in the system and its time computing, at the end only.
    pub models: Vec<(usize, f64)>,
    /// From the end of one step to the end of the next.
    pub lap: Spread,
    pub lateness: Spread,
    pub missed_deadlines: u64,
    pub dropped_samples: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spread {
    pub median: f64,
    pub p99: f64,
    pub worst: f64,
}

/// Appends a message's bytes.
pub fn encode(message: &impl Serialize, out: &mut Vec<u8>) {
    postcard::to_io(message, out).expect("messages have known lengths, and a vector takes any");
}

pub fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
