//! What a supervisor is to do, once its run has been agreed on.

use std::path::PathBuf;

use fmi_node::shm::Frames;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use serde::{Deserialize, Serialize};

use super::peers::Peers;

/// Carries out this program's part.
pub type Execute<'a> = &'a dyn Fn(&Plan, Role) -> Result<(), Failure>;

/// How the nodes of a run find each other on the coordinator's host.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rendezvous {
    pub run: u64,
    /// Only ever sent to this user's processes on this host.
    pub segment: Option<PathBuf>,
    pub rti_port: u16,
    pub core: Option<usize>,
}

/// The connection with the coordinator.
pub struct Uplink<'a> {
    pub peers: &'a Peers,
    pub coordinator: &'a str,
    /// What has come from the coordinator and has not been read.
    pub orders: Frames,
    /// Whether the coordinator records the rows of this supervisor's nodes.
    pub sends_rows: bool,
}

/// A supervisor's part in a run. One supervisor coordinates it: it initializes the models, keeps
/// the clock, takes commands and decides how the run ends.
pub enum Role<'a> {
    /// It launches every node itself.
    Alone,
    /// It coordinates followers, which are started by hand.
    Coordinator {
        peers: &'a Peers,
        /// The nodes to launch here.
        nodes: Vec<usize>,
        /// Whether the followers send their rows here.
        gathers_rows: bool,
        /// Tells the followers how to find the run.
        brief: &'a dyn Fn(Rendezvous),
    },
    Follower {
        uplink: Uplink<'a>,
        nodes: Vec<usize>,
        rendezvous: Rendezvous,
    },
}

impl<'a> Role<'a> {
    /// Whether this supervisor has rows to record, and does not send them to another.
    pub fn records(&self) -> bool {
        !matches!(self, Role::Follower { uplink, .. } if uplink.sends_rows)
    }

    /// Whether it is one of several supervisors that each know and record only their own model.
    pub fn is_in_ring_by_hand(&self) -> bool {
        match self {
            Role::Alone => false,
            Role::Coordinator { gathers_rows, .. } => !gathers_rows,
            Role::Follower { uplink, .. } => !uplink.sends_rows,
        }
    }

    pub(crate) fn peers(&self) -> Option<&'a Peers> {
        match self {
            Role::Alone => None,
            Role::Coordinator { peers, .. } => Some(peers),
            Role::Follower { uplink, .. } => Some(uplink.peers),
        }
    }
}
