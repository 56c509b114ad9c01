//! A node's channels as DDS topics: samples on one, and their receipts on another.

use std::io;
use std::net::SocketAddrV4;
use std::time::Duration;

use fmi_sim::engine::GlobalTime;
use fmi_sim::samples::Samples;
use serde::{Deserialize, Serialize};

use super::rtps::{self, ANY_READER, Data, Envelope, Guid, Prefix};
use super::wire::Wire;
use crate::now;
use crate::shm::Segment;
use crate::transport::addresses::Contact;
use crate::transport::interface::{Route, Routes, Transport};
use crate::transport::link::{Receiver, Sender, Shape};

/// `GlobalTime` in the IDL.
#[derive(Serialize, Deserialize)]
pub struct PublishedTime {
    run: u64,
    global: GlobalTime,
}

/// This node's end of a channel.
struct End<Link> {
    route: Route,
    link: Link,
    /// Of the last message that it wrote.
    envelope: Envelope,
    /// The other end, once it is known. Another DDS program is only reached through the gateway.
    peer: Option<SocketAddrV4>,
    /// The highest number of a message that it has read.
    latest: u64,
}

impl<Link> End<Link> {
    fn new(route: Route, link: Link) -> End<Link> {
        End {
            envelope: Envelope::before_first(route.endpoints.writer, ANY_READER),
            route,
            link,
            peer: None,
            latest: 0,
        }
    }

    #[inline]
    fn can_send(&self, wire: &Wire) -> bool {
        self.peer.is_some() || wire.gateway().is_some()
    }

    fn meet(&mut self, contact: &Contact) {
        if self.route.channel == contact.channel {
            (self.peer, self.envelope.reader) = (Some(contact.address), contact.reader.entity);
        }
    }

    /// Whether the message is newer than all before it.
    #[inline]
    fn note(&mut self, data: &Data) -> bool {
        let before = self.latest;
        self.latest = before.max(data.envelope.number);
        self.latest > before
    }
}

impl End<Sender> {
    #[inline]
    fn transmit(&mut self, wire: &mut Wire, now: Duration) {
        if self.can_send(wire) {
            while let Some(frame) = self.link.poll_transmit(now) {
                self.envelope.number += 1;
                wire.push(self.peer, |out| self.envelope.write_frame(out, frame));
            }
            wire.flush(self.peer);
        }
    }
}

/// All that a datagram can change.
struct Links {
    inlets: Vec<End<Receiver>>,
    outlets: Vec<End<Sender>>,
    /// What is in order and has not been handed over, each with its inlet's position in the schedule.
    arrived: Vec<(usize, Samples)>,
    dropped: u64,
}

impl Links {
    #[inline]
    fn handle_datagram(&mut self, datagram: &[u8]) {
        for data in rtps::parse(datagram) {
            let is_accepted = data.is_ok_and(|data| self.handle_data(&data) == Some(true));
            self.dropped += u64::from(!is_accepted);
        }
    }

    #[inline]
    fn handle_data(&mut self, data: &Data) -> Option<bool> {
        let is_for = |route: &Route| route.endpoints.reader == data.envelope.reader;
        if let Some(inlet) = self.inlets.iter_mut().find(|inlet| is_for(&inlet.route)) {
            let frame = data.frame()?;
            let (is_known, end) = (inlet.link.has(frame.sequence), inlet.route.end);
            let fits = inlet
                .link
                .handle_frame(frame, |samples| self.arrived.push((end, samples)));
            // A sender that repeats a frame, to ask for a receipt, writes a new message.
            return Some(fits && (inlet.note(data) || !is_known));
        }
        let outlet = self
            .outlets
            .iter_mut()
            .find(|outlet| is_for(&outlet.route))?;
        let is_repeated = data.envelope.number == outlet.latest;
        let fits = outlet.link.handle_receipt(data.sample()?, now());
        Some(fits && (outlet.note(data) || !is_repeated))
    }
}

pub struct Channels {
    run: u64,
    links: Links,
    wire: Wire,
    time: Option<Envelope>,
    /// With credentials, only nodes of this same participant may be reached directly.
    trusted: Option<Prefix>,
    /// The last wait has read the socket, and the next will read what else is there.
    has_read: bool,
    wants_latest: bool,
}

impl Channels {
    pub fn open(routes: Routes, segment: &Segment) -> io::Result<Channels> {
        let (run, dds) = (routes.run, routes.dds);
        let first = routes.inlets.iter().chain(&routes.outlets).next();
        let writer = first.map(|route| route.endpoints.writer);
        let prefix = writer.or(dds.time_writer).unwrap_or_default().prefix;
        let (shape, frame_bytes) = (|width| Shape { run, width }, dds.domain.frame_bytes());
        let inlet = |route: Route| {
            let link = Receiver::new(shape(route.width), frame_bytes);
            End::new(route, link)
        };
        let outlet = |route: Route| {
            let mut link = Sender::new(shape(route.width), frame_bytes);
            if dds.domain.is_on_loopback() {
                link.expect_no_loss();
            }
            End::new(route, link)
        };
        Ok(Channels {
            run,
            links: Links {
                inlets: routes.inlets.into_iter().map(inlet).collect(),
                outlets: routes.outlets.into_iter().map(outlet).collect(),
                arrived: Vec::new(),
                dropped: 0,
            },
            wire: Wire::open(&dds, prefix, segment, routes.node)?,
            time: (dds.time_writer).map(|it| Envelope::before_first(it, ANY_READER)),
            trusted: dds.domain.credentials().map(|_| prefix),
            has_read: false,
            wants_latest: routes.wants_latest,
        })
    }

    /// Reads what is there, but no more than the neighbours can have sent, whoever else sends.
    fn read(&mut self) {
        for _ in 0..1024 {
            match self.wire.receive() {
                Some(datagram) => self.links.handle_datagram(datagram),
                None => return,
            }
        }
    }

    fn routes(&self) -> impl Iterator<Item = (&Route, bool)> {
        let (inlets, outlets) = (self.links.inlets.iter(), self.links.outlets.iter());
        let inlets = inlets.map(|end| (&end.route, end.link.is_open()));
        inlets.chain(outlets.map(|end| (&end.route, end.link.is_open())))
    }
}

impl Transport for Channels {
    fn send(&mut self, outlet: usize, samples: &Samples) -> io::Result<()> {
        let (now, link) = (now(), &mut self.links.outlets[outlet].link);
        link.push(&samples.numbers, &samples.text);
        // A node that never waits has to look for its receipts.
        if link.awaits_receipt(now) {
            self.read();
        }
        self.links.outlets[outlet].transmit(&mut self.wire, now);
        Ok(())
    }

    fn poll(&mut self, deliver: &mut dyn FnMut(usize, &Samples)) -> io::Result<()> {
        if !std::mem::take(&mut self.has_read) || self.wants_latest {
            self.read();
        }
        for inlet in &mut self.links.inlets {
            if inlet.can_send(&self.wire)
                && let Some(receipt) = inlet.link.poll_receipt()
            {
                inlet.envelope.number += 1;
                self.wire
                    .push(inlet.peer, |out| inlet.envelope.write(out, &receipt));
                self.wire.flush(inlet.peer);
            }
        }
        let now = now();
        for outlet in &mut self.links.outlets {
            outlet.transmit(&mut self.wire, now);
        }
        for (inlet, samples) in self.links.arrived.drain(..) {
            deliver(inlet, &samples);
        }
        Ok(())
    }

    fn has_arrivals(&mut self) -> bool {
        let datagram = self.wire.receive();
        self.has_read = datagram
            .inspect(|it| self.links.handle_datagram(it))
            .is_some();
        self.has_read || !self.links.arrived.is_empty()
    }

    fn wait(&mut self, seen: u32, deadline: Option<Duration>) -> bool {
        if self.links.arrived.is_empty() {
            let datagram = self.wire.wait(seen, deadline);
            self.has_read = datagram
                .inspect(|it| self.links.handle_datagram(it))
                .is_some();
        }
        true
    }

    fn is_congested(&mut self, outlet: usize) -> bool {
        self.links.outlets[outlet].link.is_congested()
    }

    fn deadline(&self) -> Option<Duration> {
        let outlets = self.links.outlets.iter();
        let reachable = outlets.filter(|outlet| outlet.can_send(&self.wire));
        reachable.filter_map(|outlet| outlet.link.deadline()).min()
    }

    fn contacts(&self) -> Vec<(usize, Contact)> {
        let contact = |route: &Route| Contact {
            channel: route.channel,
            address: self.wire.address,
            reader: Guid {
                entity: route.endpoints.reader,
                ..route.endpoints.writer
            },
        };
        self.routes()
            .map(|(route, _)| (route.peer, contact(route)))
            .collect()
    }

    fn handle_contact(&mut self, contact: &Contact) {
        if self.trusted.is_none_or(|it| it == contact.reader.prefix) {
            let links = &mut self.links;
            links.inlets.iter_mut().for_each(|end| end.meet(contact));
            links.outlets.iter_mut().for_each(|end| end.meet(contact));
        }
    }

    fn awaited_peer(&self) -> Option<&str> {
        let unopened = self.routes().find(|(_, is_open)| !is_open);
        unopened.map(|(route, _)| route.peer_name.as_str())
    }

    fn dropped(&self) -> u64 {
        self.links.dropped
    }

    fn publish_time(&mut self, global: GlobalTime) {
        if let Some(envelope) = &mut self.time {
            envelope.number += 1;
            let run = self.run;
            self.wire.push(None, |out| {
                envelope.write(out, &PublishedTime { run, global })
            });
            self.wire.flush(None);
        }
    }
}
