//! What a supervisor and its nodes say to each other.

use std::path::PathBuf;
use std::time::Duration;

use fmi_sys::{Unpacked, Value};
use serde::{Deserialize, Serialize};

pub use crate::encoding::{decode, encode};
use crate::models::Logging;
use crate::shm::Layout;
use crate::transport::Contact;
use crate::transport::Routes;
use crate::wine::Wine;
use fmi_sim::engine::{GlobalTime, Saving};
use fmi_sim::proxy::{Reply, Request};
use fmi_sim::schedule::{ModelPlan, Schedule};
use fmi_sim::sources::Table;
use fmi_sim::stepper::{Timing, state::Saved};
use fmi_sim::{Fault, Key, NotFinite};

/// Everything that a launched node needs. It comes from its own supervisor, never over a network.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    /// The node whose bells the supervisor and its recorder use.
    pub first_node: usize,
    pub schedule: Schedule,
    pub models: Vec<(ModelPlan, Unpacked)>,
    /// The models elsewhere that this node steps, each with its position among them all.
    pub proxied: Vec<(usize, ModelPlan)>,
    /// Those of them that no node has, since the supervisor's program supplies them.
    pub supplied: Vec<usize>,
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
    pub logging: Logging,
    pub join_timeout: Duration,
    /// What it takes to run its FMUs, if they are for Windows and this is Linux.
    pub wine: Option<Wine>,
    /// Where its FMUs work, if not where their supervisor does.
    pub working_directory: Option<PathBuf>,
}

/// From the run's coordinator to a node. `model` is a position in the system.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// How to reach a neighbour.
    Contact(Contact),
    /// From the model's proxy, before the node steps by itself. [`Notice::Reply`] answers it.
    Request {
        model: usize,
        request: Request,
    },
    /// To the node that has the model's proxy.
    Reply {
        model: usize,
        reply: Reply,
    },
    /// Go on from here on [`Order::Start`].
    Resume(Box<Saved>),
    /// Give [`Notice::Saved`] at these points.
    Save(Saving),
    /// Begin no further step for now, and answer with [`Notice::Bound`].
    Halt,
    /// Go on to this point, and save and finish there.
    SaveAndStop(u64),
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
    /// To a node that only hosts its models: free them, load these, and say [`Notice::Loaded`].
    Reload(Vec<(ModelPlan, Unpacked)>),
}

/// From a node to the run's coordinator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Notice {
    /// To be passed on to that node.
    Contact {
        node: usize,
        contact: Contact,
    },
    /// Connected to its neighbours, with every model in initialization.
    Loaded,
    Reply {
        model: usize,
        reply: Reply,
    },
    /// From the node that steps all the models, to be passed on to the one that has this model.
    Request {
        model: usize,
        request: Request,
    },
    Saved(Box<Saved>),
    /// The halted node will not pass this point.
    Bound(u64),
    Started,
    Scheduled {
        model: usize,
        time: f64,
    },
    Held(Held),
    Timing(Timing),
    Starved(Starvation),
    NotFinite(NotFinite),
    /// A model asked to end the run at `time`, so the last row is at `point`.
    Terminated {
        model: usize,
        time: f64,
        point: u64,
    },
    Failed(Fault),
    Finished(Timing),
}

/// A paused node has nothing to do. It says so again if it can still finish a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// Which of the run's pauses this is, from 1.
    pub pause: u32,
    pub reached: f64,
    /// The end of the last step that it has begun.
    pub begun: f64,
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
