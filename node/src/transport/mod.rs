//! The ways that samples travel between nodes, behind one interface.

mod bell_watch;
pub mod dds;
pub mod hla;
pub mod link;
mod shm;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub use fmi_sim::plan::Carrier;
use serde::{Deserialize, Serialize};

use crate::shm::Segment;
use fmi_sim::engine::GlobalTime;
use fmi_sim::samples::Samples;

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
    pub endpoints: dds::Endpoints,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routes {
    pub node: usize,
    /// Tells this run's samples from any other's.
    pub run: u64,
    pub inlets: Vec<Route>,
    pub outlets: Vec<Route>,
    pub dds: dds::Attachment,
    /// Whether this node publishes the global time for other DDS programs.
    pub publishes_time: bool,
    /// Whether the node uses the latest sample of a channel, and not each in turn.
    pub wants_latest: bool,
    pub rti_port: u16,
}

impl Routes {
    pub fn uses_dds(&self) -> bool {
        let mut all = self.inlets.iter().chain(&self.outlets);
        self.publishes_time || all.any(|route| route.carrier == Carrier::Dds)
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
    fn contacts(&self) -> Vec<(usize, dds::Contact)> {
        Vec::new()
    }

    fn handle_contact(&mut self, _: &dds::Contact) {}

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

/// All the transports of a node, addressed by its outlets.
#[derive(Default)]
pub struct Transports {
    all: Vec<Box<dyn Transport>>,
    /// For each outlet of the schedule: its transport, and its position there.
    outlets: Vec<(usize, usize)>,
}

impl Transports {
    pub fn open(routes: &Routes, segment: &Segment) -> io::Result<Transports> {
        let mut transports = Transports {
            all: Vec::new(),
            outlets: vec![(0, 0); routes.outlets.len()],
        };
        for carrier in [Carrier::Shm, Carrier::Dds, Carrier::Hla] {
            let mut own = routes.clone();
            own.inlets.retain(|route| route.carrier == carrier);
            own.outlets.retain(|route| route.carrier == carrier);
            let publishes_time = carrier == Carrier::Dds && routes.publishes_time;
            if own.inlets.is_empty() && own.outlets.is_empty() && !publishes_time {
                continue;
            }
            for (position, route) in own.outlets.iter().enumerate() {
                transports.outlets[route.end] = (transports.all.len(), position);
            }
            transports.all.push(match carrier {
                Carrier::Shm => Box::new(shm::Shm::new(&own, segment)),
                Carrier::Dds => Box::new(dds::Channels::open(own, segment)?),
                Carrier::Hla => Box::new(hla::Federate::join(own, segment)?),
            });
        }
        Ok(transports)
    }

    #[inline]
    pub fn send(&mut self, outlet: usize, samples: &Samples) -> io::Result<()> {
        let (transport, position) = self.outlets[outlet];
        self.all
            .get_mut(transport)
            .map_or(Ok(()), |transport| transport.send(position, samples))
    }

    #[inline]
    pub fn deposit(&mut self, outlet: usize, samples: &Samples) -> bool {
        let (transport, position) = self.outlets[outlet];
        self.all[transport].deposit(position, samples)
    }

    #[inline]
    pub fn poll(&mut self, deliver: &mut dyn FnMut(usize, &Samples)) -> io::Result<()> {
        self.all.iter_mut().try_for_each(|one| one.poll(deliver))
    }

    #[inline]
    pub fn deadline(&self) -> Option<Duration> {
        self.all.iter().filter_map(|one| one.deadline()).min()
    }

    #[inline]
    pub fn has_arrivals(&mut self) -> bool {
        self.all.iter_mut().any(|one| one.has_arrivals())
    }

    /// See [`Transport::wait`].
    #[inline]
    pub fn wait(&mut self, seen: u32, deadline: Option<Duration>) -> bool {
        self.all.iter_mut().any(|one| one.wait(seen, deadline))
    }

    pub fn contacts(&self) -> Vec<(usize, dds::Contact)> {
        self.all.iter().flat_map(|one| one.contacts()).collect()
    }

    pub fn handle_contact(&mut self, contact: &dds::Contact) {
        self.all
            .iter_mut()
            .for_each(|one| one.handle_contact(contact));
    }

    pub fn awaited_peer(&self) -> Option<&str> {
        self.all.iter().find_map(|one| one.awaited_peer())
    }

    pub fn dropped(&self) -> u64 {
        self.all.iter().map(|one| one.dropped()).sum()
    }

    pub fn publish_time(&mut self, global: GlobalTime) {
        self.all.iter_mut().for_each(|one| one.publish_time(global));
    }

    pub fn helpers(&self) -> impl Iterator<Item = u32> {
        self.all.iter().filter_map(|one| one.helper())
    }

    /// Closes them all. Anything sent from now on goes nowhere.
    pub fn leave(&mut self) {
        for mut transport in self.all.drain(..) {
            transport.leave();
        }
    }

    pub fn is_congested(&mut self, outlet: usize) -> bool {
        let (transport, position) = self.outlets[outlet];
        self.all[transport].is_congested(position)
    }
}
