//! The supervisor's side of its nodes' topics. It announces their readers and writers, and passes
//! on what cannot go straight from node to node: samples to and from other DDS programs, and all
//! that has to be encrypted.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::Duration;

use fmi_os::udp;
use fmi_sim::plan::Carrier;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::channels::PublishedTime;
use super::endpoints::{Reader, Writer};
use super::membership::{Membership, drop_in_background};
use super::participant::{Census, Participant};
use super::rtps::{self, Data, EntityId, Envelope, Guid};
use super::wire::{BUFFER_BYTES, waker};
use crate::now;
use crate::shm::{Party, Segment};
use crate::transport::addresses::Endpoints;
use crate::transport::interface::{Notify, Route, Routes};
use crate::transport::link::{Frame, Receipt};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How soon a participant on this host answers an announcement.
const ANSWER: Duration = Duration::from_millis(10);
/// Discovery is taken to be done when it has been quiet for this long.
const QUIET: Duration = Duration::from_millis(120);
const LONGEST_DISCOVERY: Duration = Duration::from_secs(1);

/// A writer, whatever its type.
trait Publication: Send {
    fn id(&self) -> EntityId;
    fn publish(&self, data: &Data);
}

impl<T: Serialize + DeserializeOwned + Send> Publication for Writer<T> {
    fn id(&self) -> EntityId {
        self.guid().entity
    }

    fn publish(&self, data: &Data) {
        if let Some(sample) = data.sample() {
            self.write(sample);
        }
    }
}

/// A reader, whatever its type.
trait Subscription: Send {
    fn id(&self) -> EntityId;
    /// Puts each new sample into a message, and passes that on with its writer.
    fn forward(&self, envelope: &mut Envelope, pass_on: &mut dyn FnMut(&[u8], Guid));
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Subscription for Reader<T> {
    fn id(&self) -> EntityId {
        self.guid().entity
    }

    fn forward(&self, envelope: &mut Envelope, pass_on: &mut dyn FnMut(&[u8], Guid)) {
        let malformed = self.take(|sample, writer| {
            let mut message = Vec::new();
            (envelope.writer, envelope.number) = (writer, envelope.number + 1);
            envelope.write(&mut message, &sample);
            pass_on(&message, writer);
        });
        // It is the node that counts them.
        (0..malformed).for_each(|_| pass_on(b"malformed", Guid::default()));
    }
}

/// The participant's endpoints for all members, in the order in which they were made.
struct Topics {
    /// Each with the position of its member, and the name of its topic.
    writers: Vec<(usize, String, Box<dyn Publication>)>,
    readers: Vec<(usize, Box<dyn Subscription>)>,
    participant: Arc<Participant>,
}

impl Topics {
    /// Enters the endpoints in the members' routes.
    fn open(
        participant: Arc<Participant>,
        members: &mut [&mut Routes],
        notify: &Notify,
    ) -> io::Result<Topics> {
        let mut topics = Topics {
            writers: Vec::new(),
            readers: Vec::new(),
            participant,
        };
        let is_dds = |route: &&mut Route| route.carrier == Carrier::Dds;
        for (member, routes) in members.iter_mut().enumerate() {
            for route in routes.inlets.iter_mut().filter(is_dds) {
                let receipts = format!("{}_receipts", route.name);
                route.endpoints = Endpoints {
                    writer: topics.add_writer::<Receipt>(member, &receipts, "Receipt")?,
                    reader: topics.add_reader::<Frame>(member, &route.name, "Sample", notify)?,
                };
            }
            for route in routes.outlets.iter_mut().filter(is_dds) {
                let receipts = format!("{}_receipts", route.name);
                route.endpoints = Endpoints {
                    writer: topics.add_writer::<Frame>(member, &route.name, "Sample")?,
                    reader: topics.add_reader::<Receipt>(member, &receipts, "Receipt", notify)?,
                };
            }
            if routes.publishes_time {
                let writer = topics.add_writer::<PublishedTime>(member, "time", "GlobalTime")?;
                routes.dds.time_writer = Some(writer);
            }
        }
        Ok(topics)
    }

    fn add_writer<T>(&mut self, member: usize, topic: &str, type_name: &str) -> io::Result<Guid>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let writer = self.participant.writer::<T>(topic, type_name)?;
        let (guid, name) = (writer.guid(), self.participant.topic_name(topic));
        self.writers.push((member, name, Box::new(writer)));
        Ok(guid)
    }

    fn add_reader<T>(
        &mut self,
        member: usize,
        topic: &str,
        type_name: &str,
        notify: &Notify,
    ) -> io::Result<EntityId>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let reader = self.participant.reader::<T>(topic, type_name, notify)?;
        let id = reader.guid().entity;
        self.readers.push((member, Box::new(reader)));
        Ok(id)
    }
}

/// The work of the gateway's thread, which only a domain that others may join has.
struct Relay {
    membership: Membership,
    /// The routes of each node that uses DDS.
    members: Vec<Routes>,
    topics: Topics,
    census: Census,
    segment: Segment,
    socket: Arc<UdpSocket>,
    notify: Notify,
    /// The nodes go on using the first participant's ids, even if another has taken its place.
    writer_positions: HashMap<EntityId, usize>,
    envelopes: Vec<Envelope>,
}

impl Relay {
    fn address_of(&self, member: usize) -> SocketAddrV4 {
        let Routes { node, dds, .. } = &self.members[member];
        SocketAddrV4::new(dds.host(), self.segment.node(*node).dds_port.load(SeqCst))
    }

    /// Has each node send us its samples for as long as somebody needs them from us.
    fn take_census(&mut self) {
        self.census = self.topics.participant.census();
        let mut is_read = vec![false; self.members.len()];
        for (member, topic, _) in &self.topics.writers {
            is_read[*member] |= self.census.read.contains(topic);
        }
        for (Routes { node, .. }, is_read) in self.members.iter().zip(is_read) {
            if self.segment.node(*node).uses_gateway.swap(is_read, SeqCst) != is_read {
                self.segment.bell(Party::Node(*node)).ring();
            }
        }
    }

    fn publish(&self, datagram: &[u8], source: SocketAddrV4) {
        for data in rtps::parse(datagram).flatten() {
            let position = self.writer_positions.get(&data.envelope.writer.entity);
            if let Some((member, topic, writer)) = position.map(|&at| &self.topics.writers[at])
                && source == self.address_of(*member)
                && self.census.read.contains(topic)
            {
                writer.publish(&data);
            }
        }
    }

    fn forward(&mut self) {
        for (position, (member, reader)) in self.topics.readers.iter().enumerate() {
            let node = self.address_of(*member);
            reader.forward(&mut self.envelopes[position], &mut |message, writer| {
                if !self.census.direct.contains(&writer.prefix) {
                    let _ = udp::send(&self.socket, message, node);
                }
            });
        }
    }

    fn run(mut self, is_closing: &AtomicBool) {
        let (mut buffer, mut next_look, mut last_news) = (vec![0; 1 << 16], now(), None);
        loop {
            if now() >= next_look {
                next_look = now() + LOOK_EVERY;
                self.replace_ended_participant();
                let news = self.topics.participant.last_news();
                if std::mem::replace(&mut last_news, news) != news {
                    self.take_census();
                }
            }
            self.forward();
            let was_closing = is_closing.load(SeqCst);
            match self.socket.recv_from(&mut buffer) {
                Ok((length, std::net::SocketAddr::V4(source))) => {
                    self.publish(&buffer[..length], source)
                }
                _ if was_closing => break,
                _ => {}
            }
            // Without readers, no time is needed for the last samples to leave.
            if is_closing.load(SeqCst) && self.census.read.is_empty() {
                break;
            }
        }
        drop_in_background(self.topics);
    }

    fn replace_ended_participant(&mut self) {
        if let Ok(current) = self.membership.participant()
            && !Arc::ptr_eq(&current, &self.topics.participant)
            && let members = &mut Vec::from_iter(&mut self.members)
            && let Ok(topics) = Topics::open(current, members, &self.notify)
        {
            drop_in_background(std::mem::replace(&mut self.topics, topics));
        }
    }
}

/// It serves the nodes until it is dropped.
pub struct Gateway(Option<Serving>);

enum Serving {
    Private(Topics),
    Open(JoinHandle<()>, Arc<AtomicBool>, Notify),
}

impl Gateway {
    /// Makes the endpoints of those nodes that use DDS, and enters them in their routes.
    pub fn open<'a>(
        membership: &Membership,
        segment: &Segment,
        nodes: impl Iterator<Item = &'a mut Routes>,
    ) -> io::Result<Option<Gateway>> {
        let nodes = &mut Vec::from_iter(nodes.filter(|routes| routes.uses(Carrier::Dds)));
        if nodes.is_empty() {
            return Ok(None);
        }
        let participant = membership.participant()?;
        if !membership.domain.is_open {
            let topics = Topics::open(participant, nodes, &(Arc::new(|| {}) as Notify))?;
            return Ok(Some(Gateway(Some(Serving::Private(topics)))));
        }
        let socket = Arc::new(UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?);
        socket.set_read_timeout(Some(LOOK_EVERY))?;
        socket2::SockRef::from(&*socket).set_recv_buffer_size(BUFFER_BYTES)?;
        let address = SocketAddrV4::new(Ipv4Addr::LOCALHOST, socket.local_addr()?.port());
        let notify: Notify = Arc::new(waker(socket.clone(), address, participant.prefix()));
        let topics = Topics::open(participant.clone(), nodes, &notify)?;
        for routes in nodes.iter_mut() {
            routes.dds.gateway = Some(address);
        }
        let writers = topics.writers.iter().map(|(.., writer)| writer.id());
        let readers = topics.readers.iter().map(|(_, reader)| reader.id());
        let envelope = |reader| Envelope::before_first(Guid::default(), reader);
        let relay = Relay {
            writer_positions: writers.zip(0..).collect(),
            envelopes: readers.map(envelope).collect(),
            membership: membership.clone(),
            census: participant.census(),
            members: nodes.iter().map(|routes| Routes::clone(routes)).collect(),
            topics,
            segment: segment.clone(),
            socket,
            notify: notify.clone(),
        };
        let is_closing = Arc::new(AtomicBool::new(false));
        let closing = is_closing.clone();
        let thread = std::thread::Builder::new().spawn(move || relay.run(&closing))?;
        await_listeners(&participant);
        let serving = Serving::Open(thread, is_closing, notify);
        Ok(Some(Gateway(Some(serving))))
    }
}

/// Gives programs that are already listening the time to find the new writers, so that they hear
/// the first samples too.
fn await_listeners(participant: &Participant) {
    let (began, mut announced) = (now(), None);
    while now() < began + LONGEST_DISCOVERY {
        announced = announced.or(participant.has_announced().then(now));
        let settled = match participant.last_news() {
            Some(news) => Some(news.max(began) + QUIET),
            None => announced.map(|at| at + ANSWER),
        };
        if settled.is_some_and(|at| now() >= at) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        match self.0.take() {
            Some(Serving::Private(topics)) => drop_in_background(topics),
            Some(Serving::Open(thread, is_closing, notify)) => {
                is_closing.store(true, SeqCst);
                notify();
                let _ = thread.join();
            }
            None => {}
        }
    }
}
