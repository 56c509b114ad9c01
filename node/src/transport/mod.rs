//! The ways that samples travel between nodes, behind one interface.

mod addresses;
mod bell_watch;
pub mod dds;
mod domain;
pub mod hla;
mod interface;
pub mod link;
mod shm;

use std::io;
use std::time::Duration;

pub use fmi_sim::plan::Carrier;

use crate::shm::Segment;
pub use addresses::Contact;
use fmi_sim::engine::GlobalTime;
use fmi_sim::samples::Samples;
pub use interface::{Notify, Route, Routes, Transport};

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
            if !routes.uses(carrier) {
                continue;
            }
            let mut own = routes.clone();
            own.inlets.retain(|route| route.carrier == carrier);
            own.outlets.retain(|route| route.carrier == carrier);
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

    pub fn contacts(&self) -> Vec<(usize, Contact)> {
        self.all.iter().flat_map(|one| one.contacts()).collect()
    }

    pub fn handle_contact(&mut self, contact: &Contact) {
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
