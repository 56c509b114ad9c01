//! Channels as DDS topics: samples on one, and their receipts on another.

mod confinement;
mod discovery;
mod domain;
mod endpoints;
mod participant;
mod waiting;

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde::Serialize;

use super::link::{Frame, Receipt, Receiver, Sender, Shape};
use super::{Notify, Route, Routes, Transport};
use crate::now;
use crate::shm::{Party, Segment};
pub use discovery::{MAX_PARTICIPANTS, MAX_SECLUDED, Relay, claim_domain, seclude};
pub use domain::{Domain, Interface};
pub use endpoints::{Reader, Writer};
use fmi_sim::engine::GlobalTime;
use fmi_sim::samples::Samples;
pub use participant::{Participant, Reception};

/// `GlobalTime` in the IDL.
#[derive(Serialize)]
struct PublishedTime {
    run: u64,
    global: GlobalTime,
}

struct Inlet {
    route: Route,
    link: Receiver,
    frames: Reader<Frame>,
    receipts: Writer<Receipt>,
}

struct Outlet {
    route: Route,
    link: Sender,
    frames: Writer<Frame>,
    receipts: Reader<Receipt>,
}

impl Outlet {
    fn transmit(&mut self, now: Duration) -> io::Result<()> {
        while let Some(frame) = self.link.poll_transmit(now) {
            self.frames.write(frame.clone())?;
        }
        Ok(())
    }
}

pub struct Dds {
    run: u64,
    inlets: Vec<Inlet>,
    outlets: Vec<Outlet>,
    time: Option<Writer<PublishedTime>>,
    dropped: u64,
    participant: Participant,
    segment: Segment,
}

impl Dds {
    pub fn open(routes: Routes, segment: &Segment, notify: &Notify) -> io::Result<Dds> {
        let participant = Participant::join(&routes.domain, Reception::Unicast)?;
        if let Some(prompter) = &participant.prompter {
            let board = segment.node(routes.node);
            board.dds_port.store(prompter.port, SeqCst);
            for route in routes.inlets.iter().chain(&routes.outlets) {
                segment.bell(Party::Node(route.peer)).ring();
            }
        }
        let (run, frame_bytes) = (routes.run, routes.domain.frame_bytes());
        let shape = |route: &Route| Shape {
            run,
            width: route.width,
        };
        let receipts = |route: &Route| format!("{}_receipts", route.name);
        let inlets = routes.inlets.into_iter().map(|route| {
            Ok(Inlet {
                link: Receiver::new(shape(&route), frame_bytes),
                frames: participant.reader(&route.name, "Sample", notify)?,
                receipts: participant.writer(&receipts(&route), "Receipt")?,
                route,
            })
        });
        let outlets = routes.outlets.into_iter().map(|route| {
            let mut link = Sender::new(shape(&route), frame_bytes);
            if routes.domain.is_on_loopback() {
                link.expect_no_loss();
            }
            Ok(Outlet {
                link,
                frames: participant.writer(&route.name, "Sample")?,
                receipts: participant.reader(&receipts(&route), "Receipt", notify)?,
                route,
            })
        });
        Ok(Dds {
            run,
            inlets: inlets.collect::<io::Result<_>>()?,
            outlets: outlets.collect::<io::Result<_>>()?,
            time: routes
                .publishes_time
                .then(|| participant.writer("time", "GlobalTime"))
                .transpose()?,
            dropped: 0,
            participant,
            segment: segment.clone(),
        })
    }

    /// The links whose other end has not answered yet.
    fn unopened(&self) -> impl Iterator<Item = &Route> {
        let inlets = self.inlets.iter().filter(|inlet| !inlet.link.is_open());
        let outlets = self.outlets.iter().filter(|outlet| !outlet.link.is_open());
        inlets
            .map(|inlet| &inlet.route)
            .chain(outlets.map(|outlet| &outlet.route))
    }

    /// Neighbours that share our memory show their ports there. The others hear us by themselves.
    /// It is repeated at every poll until all have answered.
    fn meet_neighbours(&mut self) -> io::Result<()> {
        let Some(prompter) = &self.participant.prompter else {
            return Ok(());
        };
        let port = |route: &Route| self.segment.node(route.peer).dds_port.load(SeqCst);
        let ports: BTreeSet<u16> = self.unopened().map(port).collect();
        if ports.is_empty() {
            return self.participant.settle();
        }
        ports
            .into_iter()
            .try_for_each(|port| prompter.introduce_to(port))
    }
}

impl Transport for Dds {
    fn send(&mut self, outlet: usize, samples: &Samples) -> io::Result<()> {
        let outlet = &mut self.outlets[outlet];
        outlet.link.push(&samples.numbers, &samples.text);
        outlet.transmit(now())
    }

    fn poll(&mut self, deliver: &mut dyn FnMut(usize, &Samples)) -> io::Result<()> {
        for Inlet {
            route,
            link,
            frames,
            receipts,
        } in &mut self.inlets
        {
            self.dropped += frames
                .take(|frame| link.handle_frame(frame, |samples| deliver(route.end, &samples)));
            if let Some(receipt) = link.poll_receipt() {
                receipts.write(receipt)?;
            }
        }
        let now = now();
        for outlet in &mut self.outlets {
            self.dropped += outlet
                .receipts
                .take(|receipt| outlet.link.handle_receipt(receipt, now));
            outlet.transmit(now)?;
        }
        self.meet_neighbours()
    }

    fn is_congested(&mut self, outlet: usize) -> bool {
        self.outlets[outlet].link.is_congested()
    }

    fn deadline(&self) -> Option<Duration> {
        self.outlets
            .iter()
            .filter_map(|outlet| outlet.link.deadline())
            .min()
    }

    fn awaited_peer(&self) -> Option<&str> {
        self.unopened().next().map(|route| route.peer_name.as_str())
    }

    fn dropped(&self) -> u64 {
        self.dropped
    }

    fn publish_time(&mut self, global: GlobalTime) {
        if let Some(writer) = &self.time {
            // Nothing in the run depends on it, and the next one replaces it.
            let _ = writer.write(PublishedTime {
                run: self.run,
                global,
            });
        }
    }
}
