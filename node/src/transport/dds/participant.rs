//! A rustdds participant that can be reached only from where its domain allows.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use fmi_os::udp;
use rustdds::dds::CreateError;
use rustdds::policy::{History, Reliability, ResourceLimits};
use rustdds::{
    DomainParticipant, DomainParticipantBuilder, DomainParticipantStatusEvent as Event, Publisher,
    QosPolicyBuilder, RTPSEntity, StatusEvented, Subscriber, Topic, TopicKind,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use socket2::SockRef;

use super::announcer::{Announcer, PROMPTER};
use super::endpoints::{Reader, Writer};
use super::rtps::{Guid, Prefix};
use crate::now;
use crate::transport::domain::{Domain, MAKE_CREDENTIALS};
use crate::transport::interface::Notify;

/// Private runs use the last domains whose ports lie below those that Linux hands out by itself.
const PRIVATE_DOMAINS: RangeInclusive<u16> = 90..=100;
/// An unusual size, by which we know the sockets that rustdds sends with.
const SEND_BUFFER_BYTES: usize = 212_002;
/// The topics on which only fmi-master's own supervisors write.
pub const ORDERS: &str = "orders";
pub const REPORTS: &str = "reports";

pub struct Participant {
    participant: DomainParticipant,
    publisher: Publisher,
    subscriber: Subscriber,
    domain: Domain,
    announcer: Announcer,
    /// When discovery last told of another participant or its endpoints.
    last_news: Mutex<Option<Duration>>,
}

/// Who is there besides this participant.
pub struct Census {
    /// This participant and others of fmi-master whose nodes send samples straight to ours.
    pub direct: BTreeSet<Prefix>,
    /// The topics that others read.
    pub read: BTreeSet<String>,
}

fn failed(error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("DDS: {error}"))
}

fn is_free(port: u16) -> bool {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
}

/// rustdds has others send to it by multicast whenever it can open the ports for that. So we hold
/// them while it starts, at a loopback address that no other process of ours will choose.
fn withhold_multicast(domain: &Domain) -> io::Result<Vec<UdpSocket>> {
    let Some(port) = domain.multicast_port().filter(|_| !domain.is_on_loopback()) else {
        return Ok(Vec::new());
    };
    let address = Ipv4Addr::from_bits(127 << 24 | 1 << 23 | std::process::id());
    let (announcements, samples) = ((address, port), (address, port + 1));
    if domain.peers().is_empty() {
        return Ok(Vec::from_iter(UdpSocket::bind(samples)));
    }
    let held = io::Result::from_iter([announcements, samples].map(UdpSocket::bind));
    held.map_err(|_| {
        failed(format!(
            "another program on this host uses multicast in domain {}, which --peer is to avoid\n  choose another --domain",
            domain.id
        ))
    })
}

/// The participant, and the sockets that it has opened. `None` if the domain has no ports left.
fn build(domain: &Domain) -> io::Result<Option<(DomainParticipant, Vec<UdpSocket>)>> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    // rustdds would go on to ports past 65535.
    if !domain.discovery_ports().rev().any(is_free) {
        return Ok(None);
    }
    let builder = DomainParticipantBuilder::new(domain.id)
        .with_only_networks([domain.device().1])
        .same_host_loopback(domain.is_on_loopback() || domain.credentials().is_some())
        .socket_send_buffer_size(SEND_BUFFER_BYTES);
    #[cfg(feature = "security")]
    let builder = match domain.credentials() {
        Some(folder) => builder.builtin_security(
            rustdds::DomainParticipantSecurityConfigFiles::with_ros_default_names(
                folder,
                String::new(),
            ),
        ),
        None => builder,
    };
    let _withheld = withhold_multicast(domain)?;
    let (built, sockets) = udp::opened_by(domain.device().1, || builder.build())?;
    match (built, domain.credentials()) {
        (Ok(participant), _) => Ok(Some((participant, sockets))),
        (Err(CreateError::OutOfResources { .. }), _) => Ok(None),
        (Err(error), Some(folder)) => Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!(
                "the credentials in {} cannot be used: {error}\n  {MAKE_CREDENTIALS}",
                folder.display()
            ),
        )),
        (Err(error), None) => Err(failed(error)),
    }
}

/// rustdds listens on every interface, and to every user. This closes its sockets to all that the
/// domain leaves out, and returns the one that it sends unicast with.
fn confine(domain: &Domain, opened: Vec<UdpSocket>) -> io::Result<UdpSocket> {
    let (device, address) = domain.device();
    let is_sender = |socket: &UdpSocket| {
        let bytes = SockRef::from(socket).send_buffer_size();
        bytes.is_ok_and(|bytes| bytes == SEND_BUFFER_BYTES || bytes == 2 * SEND_BUFFER_BYTES)
    };
    let (senders, others): (Vec<_>, Vec<_>) = opened.into_iter().partition(is_sender);
    let mut unicast = None;
    for socket in senders {
        if !domain.peers().is_empty() {
            socket.set_multicast_ttl_v4(0)?;
        }
        // With credentials it has to reach the announcer on loopback. It never reads.
        if domain.credentials().is_none() {
            udp::confine(&socket, device)?;
        }
        if socket.local_addr()?.ip().is_unspecified() {
            SockRef::from(&socket).set_multicast_if_v4(&address)?;
            unicast = Some(socket);
        }
    }
    let unicast = unicast.ok_or_else(|| failed("cannot find the participant's sockets"))?;
    let first_port = domain.multicast_port().unwrap_or_default();
    for socket in others {
        if socket.local_addr()?.port().wrapping_sub(first_port) < 250 {
            udp::confine(&socket, device)?;
            if !domain.is_open {
                // A connected socket hears that one port, which no other user can send from.
                socket.connect((address, unicast.local_addr()?.port()))?;
            }
        }
    }
    Ok(unicast)
}

impl Participant {
    pub fn join(domain: &Domain) -> io::Result<Participant> {
        let ids = match domain.is_open {
            true => domain.id..=domain.id,
            false => PRIVATE_DOMAINS,
        };
        for id in ids.rev() {
            let domain = Domain {
                id,
                ..domain.clone()
            };
            let Some((participant, opened)) = build(&domain)? else {
                continue;
            };
            let sender = confine(&domain, opened)?;
            let (guid, index) = (Guid::from(participant.guid()), participant.participant_id());
            let qos = QosPolicyBuilder::new().build();
            return Ok(Participant {
                announcer: Announcer::start(&domain, guid.prefix, index.into(), sender)?,
                publisher: participant.create_publisher(&qos).map_err(failed)?,
                subscriber: participant.create_subscriber(&qos).map_err(failed)?,
                participant,
                domain,
                last_news: Mutex::default(),
            });
        }
        Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!(
                "DDS domain {} has ports for {} participants on one host, and all are taken\n  choose a lower --domain, or use --transport shm",
                domain.id,
                domain.discovery_ports().count()
            ),
        ))
    }

    /// rustdds ends its threads when their process is stopped and continued, as by Ctrl-Z.
    pub(super) fn has_ended(&self) -> bool {
        let mut ports = self.domain.discovery_ports();
        let port = ports.nth(self.participant.participant_id().into());
        self.participant.assert_liveliness().is_err() || port.is_some_and(is_free)
    }

    pub(super) fn prefix(&self) -> Prefix {
        Guid::from(self.participant.guid()).prefix
    }

    pub(super) fn has_announced(&self) -> bool {
        self.announcer.has_announced()
    }

    /// When another participant, or one of its endpoints, last came or went.
    pub(super) fn last_news(&self) -> Option<Duration> {
        let mut last = self
            .last_news
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let events = self.participant.status_listener();
        while let Some(event) = events.try_recv_status() {
            let about = match event {
                Event::ParticipantDiscovered { dpd } => Some(dpd.guid),
                Event::ReaderDetected { reader: end } | Event::WriterDetected { writer: end } => {
                    Some(end.guid)
                }
                Event::ReaderLost { guid, .. } => Some(guid),
                Event::ParticipantLost { .. } => None,
                _ => continue,
            };
            let about = about.map(|guid| Guid::from(guid).prefix);
            if about.is_none_or(|prefix| prefix != self.prefix() && prefix != PROMPTER) {
                *last = Some(now());
            }
        }
        *last
    }

    pub(super) fn census(&self) -> Census {
        let mut direct = BTreeSet::from([self.prefix()]);
        // With credentials, nothing is to leave this participant unencrypted.
        if self.domain.credentials().is_none() {
            let own_topics = [ORDERS, REPORTS].map(|name| self.topic_name(name));
            for writer in self.participant.discovered_writers() {
                if own_topics.contains(&writer.publication_topic_data.topic_name) {
                    direct.insert(Guid::from(writer.writer_proxy.remote_writer_guid).prefix);
                }
            }
        }
        let mut read = BTreeSet::new();
        for reader in self.participant.discovered_readers() {
            if !direct.contains(&Guid::from(reader.reader_proxy.remote_reader_guid).prefix) {
                read.insert(reader.subscription_topic_data.topic_name);
            }
        }
        Census { direct, read }
    }

    pub(super) fn topic_name(&self, name: &str) -> String {
        format!("{}_{name}", self.domain.prefix)
    }

    fn topic(&self, name: &str, type_name: &str) -> io::Result<Topic> {
        // Room for a link's window. A kept status pins one of rustdds's 256 KB receive buffers.
        let depth = if type_name == "Status" { 8 } else { 136 };
        let qos = QosPolicyBuilder::new()
            .reliability(Reliability::BestEffort)
            .history(History::KeepLast { depth })
            // Or else rustdds keeps 64, whatever the depth.
            .resource_limits(ResourceLimits {
                max_samples: depth,
                max_instances: 1,
                max_samples_per_instance: depth,
            })
            .build();
        self.participant
            .create_topic(
                self.topic_name(name),
                format!("fmi::{type_name}"),
                &qos,
                TopicKind::NoKey,
            )
            .map_err(failed)
    }

    pub fn writer<T: Serialize>(&self, topic: &str, type_name: &str) -> io::Result<Writer<T>> {
        let topic = self.topic(topic, type_name)?;
        self.publisher
            .create_datawriter_no_key_cdr(&topic, None)
            .map(Writer)
            .map_err(failed)
    }

    pub fn reader<T>(&self, topic: &str, type_name: &str, notify: &Notify) -> io::Result<Reader<T>>
    where
        T: DeserializeOwned + 'static,
    {
        let topic = self.topic(topic, type_name)?;
        self.subscriber
            .create_simple_datareader_no_key(&topic, None)
            .map(|reader| Reader::new(reader, notify))
            .map_err(failed)
    }
}
