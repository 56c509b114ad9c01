//! A DDS participant that can be reached through one interface only.

use std::io;

use rustdds::dds::CreateError;
use rustdds::policy::{History, Reliability, ResourceLimits};
use rustdds::{
    DomainParticipant, DomainParticipantBuilder, Publisher, QosPolicies, QosPolicyBuilder,
    RTPSEntity, Subscriber, Topic, TopicKind,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::confinement::Confinement;
use super::discovery::{Herald, Prompter, multicast_port};
use super::domain::{Domain, MAKE_CREDENTIALS};
use super::{Reader, Writer};
use crate::transport::Notify;

pub struct Participant {
    participant: DomainParticipant,
    publisher: Publisher,
    subscriber: Subscriber,
    qos: QosPolicies,
    prefix: String,
    /// Only on loopback without DDS Security, and until [`Participant::settle`].
    pub prompter: Option<Prompter>,
    _herald: Option<std::sync::mpsc::Sender<()>>,
}

/// How a participant has what is published for it sent between hosts.
#[derive(Clone, Copy, PartialEq)]
pub enum Reception {
    /// For what only it reads. Multicast would wake every participant on the network.
    Unicast,
    Multicast,
}

fn failed(error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("DDS: {error}"))
}

fn build(domain: &Domain, reception: Reception) -> io::Result<DomainParticipant> {
    let (device, address) = domain.device();
    let builder = DomainParticipantBuilder::new(domain.id)
        .with_only_networks([address])
        .same_host_loopback(address.is_loopback());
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
    let confinement = Confinement {
        device: device.into(),
        refused_port: (reception == Reception::Unicast).then(|| multicast_port(domain.id) + 1),
    };
    let built = confinement.during(|| builder.build()).map_err(failed)?;
    built.map_err(|error| match (domain.credentials(), error) {
        (Some(folder), error) if !matches!(error, CreateError::OutOfResources { .. }) => {
            let folder = folder.display();
            let message = format!(
                "the credentials in {folder} cannot be used: {error}\n  {MAKE_CREDENTIALS}"
            );
            io::Error::new(io::ErrorKind::InvalidInput, message)
        }
        (_, error) => failed(error),
    })
}

impl Participant {
    /// Call it before loading any FMU: it takes every UDP socket that opens meanwhile for its own.
    pub fn join(domain: &Domain, reception: Reception) -> io::Result<Participant> {
        let (device, address) = domain.device();
        let herald = (!domain.is_on_loopback())
            .then(|| Herald::listen(domain.id, device, address))
            .transpose()
            .map_err(|error| failed(format!("discovery needs multicast on {device}: {error}")))?;
        let participant = build(domain, reception)?;
        let qos = QosPolicyBuilder::new()
            .reliability(Reliability::BestEffort)
            .build();
        let guid = participant.guid().to_bytes();
        let is_prompted = domain.is_on_loopback() && domain.credentials().is_none();
        let prompter = Prompter::new(&participant).filter(|_| is_prompted);
        Ok(Participant {
            _herald: herald.map(|herald| herald.repeat(std::array::from_fn(|index| guid[index]))),
            publisher: participant.create_publisher(&qos).map_err(failed)?,
            subscriber: participant.create_subscriber(&qos).map_err(failed)?,
            participant,
            qos,
            prefix: domain.prefix.clone(),
            prompter,
        })
    }

    /// Call it once it has heard from another participant.
    pub fn settle(&mut self) -> io::Result<()> {
        self.prompter
            .take()
            .map_or(Ok(()), |prompter| prompter.forget_itself())
    }

    fn topic(&self, name: &str, type_name: &str) -> io::Result<Topic> {
        // Room for a link's window. A kept status pins one of rustdds's 256 KB receive buffers.
        let depth = if type_name == "Status" { 8 } else { 72 };
        let (name, type_name) = (
            format!("{}_{name}", self.prefix),
            format!("fmi::{type_name}"),
        );
        let kept = QosPolicyBuilder::new()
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
                name,
                type_name,
                &self.qos.modify_by(&kept),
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
        T: DeserializeOwned + Send + Sync + 'static,
    {
        let topic = self.topic(topic, type_name)?;
        self.subscriber
            .create_simple_datareader_no_key(&topic, None)
            .map(|reader| Reader::new(reader, notify))
            .map_err(failed)
    }
}
