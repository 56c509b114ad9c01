//! What a node is told of its DDS endpoints, and what it tells its neighbours.

use std::net::{Ipv4Addr, SocketAddrV4};

use serde::{Deserialize, Serialize};

use super::domain::Domain;

/// What the GUIDs of a participant and of all its endpoints start with.
pub type Prefix = [u8; 12];
/// A reader or a writer within its participant.
pub type EntityId = [u8; 4];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guid {
    pub prefix: Prefix,
    pub entity: EntityId,
}

/// One end of a channel has a writer and a reader: of samples and of their receipts, or the reverse.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Endpoints {
    pub writer: Guid,
    pub reader: EntityId,
}

/// A node's part in its supervisor's participant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attachment {
    pub domain: Domain,
    /// Whether it may have a neighbour on another host.
    pub crosses_hosts: bool,
    /// Where samples go that the participant is to publish. A private run has no such place.
    pub gateway: Option<SocketAddrV4>,
    /// The writer of the global time, if this node publishes it.
    pub time_writer: Option<Guid>,
}

impl Attachment {
    /// The address of the node's socket. Encrypted samples reach other hosts through the gateway.
    pub(super) fn host(&self) -> Ipv4Addr {
        match self.crosses_hosts && self.domain.credentials().is_none() {
            true => self.domain.device().1,
            false => Ipv4Addr::LOCALHOST,
        }
    }
}

/// How to reach one end of a channel directly.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contact {
    pub channel: usize,
    pub address: SocketAddrV4,
    pub reader: Guid,
}
