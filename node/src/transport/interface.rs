//! What every transport is given, and what it does.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use fmi_sim::engine::GlobalTime;
use fmi_sim::plan::Carrier;
use fmi_sim::samples::Samples;
use serde::{Deserialize, Serialize};

use super::addresses::{Attachment, Contact, Endpoints};

/// Called from another thread when something has arrived.
pub type Notify = Arc<dyn Fn() + Send + Sync>;

/// One end of a channel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Route {
    /// The position of this inlet or outlet in the node's schedule.
    pub end: usize,
    pub channel: usize,
    pub carrier: Carrier,
    /// The DDS topic, or the HLA object class.
    pub name: String,
    /// The node at the other end.
    pub peer: usize,
    pub peer_name: String,
    /// Numbers in one sample.
    pub width: usize,
    pub endpoints: Endpoints,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routes {
    pub node: usize,
    /// Tells this run's samples from any other's.
    pub run: u64,
    pub inlets: Vec<Route>,
    pub outlets: Vec<Route>,
    pub dds: Attachment,
    /// Whether this node publishes the global time for other DDS programs.
    pub publishes_time: bool,
    /// Whether the node uses the latest sample of a channel, and not each in turn.
    pub wants_latest: bool,
    pub rti_port: u16,
}

impl Routes {
    pub(super) fn uses(&self, carrier: Carrier) -> bool {
        let mut all = self.inlets.iter().chain(&self.outlets);
        all.any(|route| route.carrier == carrier) || self.publishes_time && carrier == Carrier::Dds
    }
}

/// Carries each channel's stream whole and in order. No method waits for a peer.
pub trait Transport: Send {
    /// `outlet` counts this transport's outlets.
    fn send(&mut self, outlet: usize, samples: &Samples) -> io::Result<()>;

    /// Takes samples without waking their reader, if that is cheap. The next `send` wakes it.
    fn deposit(&mut self, _outlet: usize, _: &Samples) -> bool {
        false
    }

    /// Hands over what has arrived, with the inlet's position in the schedule, and sends what
    /// had to wait.
    fn poll(&mut self, deliver: &mut dyn FnMut(usize, &Samples)) -> io::Result<()>;

    /// Whether earlier samples of this outlet are still waiting to leave.
    fn is_congested(&mut self, outlet: usize) -> bool;

    /// When to poll even if nothing arrives.
    fn deadline(&self) -> Option<Duration> {
        None
    }

    /// Looks, without waiting, for arrivals that do not ring the node's bell.
    fn has_arrivals(&mut self) -> bool {
        false
    }

    /// Returns false at once if arrivals ring the node's bell. Otherwise it waits in place of the
    /// bell: for an arrival, for the bell's count to leave `seen`, or for the deadline.
    fn wait(&mut self, _seen: u32, _deadline: Option<Duration>) -> bool {
        false
    }

    /// What each neighbour has to be told, before it can send here.
    fn contacts(&self) -> Vec<(usize, Contact)> {
        Vec::new()
    }

    fn handle_contact(&mut self, _: &Contact) {}

    /// A peer that cannot be reached yet.
    fn awaited_peer(&self) -> Option<&str> {
        None
    }

    /// Datagrams that were malformed, repeated, or of another run.
    fn dropped(&self) -> u64 {
        0
    }

    fn publish_time(&mut self, _: GlobalTime) {}

    /// A process that works for this node alone.
    fn helper(&self) -> Option<u32> {
        None
    }

    /// The process is about to end.
    fn leave(&mut self) {}
}
