//! A DDS participant that can be reached through one interface only.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::os::fd::{BorrowedFd, RawFd};
use std::path::{Path, PathBuf};

use rustdds::dds::CreateError;
use rustdds::policy::{History, Reliability};
use rustdds::{
    DomainParticipant, DomainParticipantBuilder, Publisher, QosPolicies, QosPolicyBuilder,
    RTPSEntity, Subscriber, Topic, TopicKind,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use socket2::SockRef;

use super::relay::Herald;
use super::{Reader, Writer};
use crate::transport::Notify;

const MAKE_CREDENTIALS: &str = "give the folder that scripts/make-credentials wrote for this host";

/// Where a run's topics live.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Domain {
    pub id: u16,
    pub prefix: String,
    /// `None` keeps the run on loopback.
    pub interface: Option<Interface>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    name: String,
    address: Ipv4Addr,
    credentials: Option<PathBuf>,
}

impl Interface {
    const CREDENTIALS: [&str; 6] = [
        "identity_ca.cert.pem",
        "permissions_ca.cert.pem",
        "cert.pem",
        "key.pem",
        "governance.p7s",
        "permissions.p7s",
    ];

    /// The error is a message for the user.
    pub fn find(name: &str, credentials: Option<&Path>) -> Result<Interface, String> {
        if let Some(folder) = credentials {
            if !cfg!(feature = "security") {
                return Err("this build has no DDS Security, which --credentials needs\n  \
                    install OpenSSL's headers, then install fmi-master again with `--features security`"
                    .into());
            }
            if let Some(missing) = Self::CREDENTIALS
                .iter()
                .find(|file| !folder.join(file).is_file())
            {
                return Err(format!(
                    "{} has no {missing}\n  {MAKE_CREDENTIALS}",
                    folder.display()
                ));
            }
        }
        let all = if_addrs::get_if_addrs()
            .map_err(|error| format!("cannot list the network interfaces: {error}"))?;
        let with_ipv4 = || {
            all.iter().filter_map(|found| match found.ip() {
                IpAddr::V4(address) => Some((found.name.as_str(), address)),
                IpAddr::V6(_) => None,
            })
        };
        let Some((_, address)) = with_ipv4().find(|(found, _)| *found == name) else {
            let names: Vec<_> = with_ipv4().map(|(name, _)| name).collect();
            return Err(format!(
                "no interface \"{name}\" has an IPv4 address\n  choose one of: {}",
                names.join(", ")
            ));
        };
        Ok(Interface {
            name: name.into(),
            address,
            credentials: credentials.map(Path::to_path_buf),
        })
    }

    pub fn is_loopback(&self) -> bool {
        self.address.is_loopback()
    }
}

impl Domain {
    /// The values and text that one datagram carries. Between hosts it fits an Ethernet frame,
    /// because a sample in fragments is lost with any one of them.
    pub fn frame_bytes(&self) -> usize {
        if self.interface.is_some() {
            1152
        } else {
            32 << 10
        }
    }
}

pub struct Participant {
    participant: DomainParticipant,
    publisher: Publisher,
    subscriber: Subscriber,
    qos: QosPolicies,
    prefix: String,
    _herald: Option<std::sync::mpsc::Sender<()>>,
}

fn failed(error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("DDS: {error}"))
}

impl Participant {
    /// Call it before loading any FMU: it takes every UDP socket that opens meanwhile for its own.
    pub fn join(domain: &Domain) -> io::Result<Participant> {
        let (device, address) = match &domain.interface {
            Some(interface) => (interface.name.as_str(), interface.address),
            None => ("lo", Ipv4Addr::LOCALHOST),
        };
        let builder = DomainParticipantBuilder::new(domain.id)
            .with_only_networks([address])
            .same_host_loopback(address.is_loopback());
        #[cfg(feature = "security")]
        let builder = match domain
            .interface
            .as_ref()
            .and_then(|interface| interface.credentials.as_ref())
        {
            Some(folder) => builder.builtin_security(
                rustdds::DomainParticipantSecurityConfigFiles::with_ros_default_names(
                    folder,
                    String::new(),
                ),
            ),
            None => builder,
        };
        let herald = (!address.is_loopback())
            .then(|| Herald::listen(domain.id, device, address))
            .transpose()
            .map_err(|error| failed(format!("discovery needs multicast on {device}: {error}")))?;
        let before = open_sockets()?;
        let participant = builder.build().map_err(|error| {
            let credentials = domain
                .interface
                .as_ref()
                .and_then(|interface| interface.credentials.as_ref());
            match (credentials, error) {
                (Some(folder), error) if !matches!(error, CreateError::OutOfResources { .. }) => {
                    let cause = format!(
                        "the credentials in {} cannot be used: {error}",
                        folder.display()
                    );
                    io::Error::new(
                        io::ErrorKind::InvalidInput,
                        format!("{cause}\n  {MAKE_CREDENTIALS}"),
                    )
                }
                (_, error) => failed(error),
            }
        })?;
        for &socket in open_sockets()?.difference(&before) {
            confine(socket, device)?;
        }
        let qos = QosPolicyBuilder::new()
            .reliability(Reliability::BestEffort)
            .build();
        let guid = participant.guid().to_bytes();
        Ok(Participant {
            _herald: herald.map(|herald| herald.repeat(std::array::from_fn(|index| guid[index]))),
            publisher: participant.create_publisher(&qos).map_err(failed)?,
            subscriber: participant.create_subscriber(&qos).map_err(failed)?,
            participant,
            qos,
            prefix: domain.prefix.clone(),
        })
    }

    fn topic(&self, name: &str, type_name: &str) -> io::Result<Topic> {
        // Room for a link's window. A kept status pins one of rustdds's 256 KB receive buffers.
        let depth = if type_name == "Status" { 8 } else { 72 };
        let (name, type_name) = (
            format!("{}_{name}", self.prefix),
            format!("fmi::{type_name}"),
        );
        let history = QosPolicyBuilder::new()
            .history(History::KeepLast { depth })
            .build();
        self.participant
            .create_topic(
                name,
                type_name,
                &self.qos.modify_by(&history),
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
        let reader = || {
            self.subscriber
                .create_simple_datareader_no_key(&topic, None)
                .map_err(failed)
        };
        Ok(Reader::new([reader()?, reader()?], notify))
    }
}

fn open_sockets() -> io::Result<BTreeSet<RawFd>> {
    let is_socket = |entry: &std::fs::DirEntry| {
        entry.path().read_link().is_ok_and(|target| {
            target
                .as_os_str()
                .as_encoded_bytes()
                .starts_with(b"socket:")
        })
    };
    let entries = std::fs::read_dir("/proc/self/fd")?
        .flatten()
        .filter(is_socket);
    Ok(entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect())
}

/// rustdds binds 0.0.0.0 whichever networks it is given, and does not hand out its sockets.
#[allow(unsafe_code)]
fn confine(socket: RawFd, device: &str) -> io::Result<()> {
    // SAFETY: the participant keeps its UDP sockets open. Any other descriptor is only asked for
    // its type, which fails harmlessly if it has been closed.
    let socket = unsafe { BorrowedFd::borrow_raw(socket) };
    let socket = SockRef::from(&socket);
    if socket
        .protocol()
        .is_ok_and(|protocol| protocol == Some(socket2::Protocol::UDP))
    {
        socket
            .bind_device(Some(device.as_bytes()))
            .map_err(|error| {
                failed(format!(
                    "cannot confine a socket to {device} (Linux 5.7 or later is needed): {error}"
                ))
            })?;
    }
    Ok(())
}
