//! Where a run's topics live, who can reach them, and on which ports.

use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) const MAKE_CREDENTIALS: &str =
    "give the folder that `fmi-master credentials` wrote for this host";

/// RTPS has ports for this many participants of one domain on one host.
pub const MAX_PARTICIPANTS: u16 = 120;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Domain {
    pub id: u16,
    /// Whether other programs may join. If not, the run belongs to this user on this host.
    pub is_open: bool,
    pub prefix: String,
    /// `None` keeps the run on loopback.
    pub interface: Option<Interface>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    name: String,
    address: Ipv4Addr,
    credentials: Option<PathBuf>,
    /// The hosts to look for. If there are any, nothing is sent by multicast.
    peers: Vec<Ipv4Addr>,
}

fn ipv4(address: IpAddr) -> Option<Ipv4Addr> {
    match address {
        IpAddr::V4(address) => Some(address),
        IpAddr::V6(_) => None,
    }
}

fn resolve(host: &str) -> Result<Ipv4Addr, String> {
    let mut found = (host, 0).to_socket_addrs().into_iter().flatten();
    let is_host = |address: &Ipv4Addr| {
        !(address.is_multicast() || address.is_broadcast() || address.is_unspecified())
    };
    let address = found.find_map(|found| ipv4(found.ip()).filter(is_host));
    address.ok_or_else(|| {
        format!("cannot find the host \"{host}\"\n  give --peer one host's name or IPv4 address, without a port")
    })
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
    pub fn find(
        name: &str,
        credentials: Option<&Path>,
        peers: &[String],
    ) -> Result<Interface, String> {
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
            all.iter()
                .filter_map(|found| Some((found.name.as_str(), ipv4(found.ip())?)))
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
            peers: peers
                .iter()
                .map(|host| resolve(host))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Domain {
    /// The interface's name and address.
    pub(super) fn device(&self) -> (&str, Ipv4Addr) {
        match &self.interface {
            Some(interface) => (&interface.name, interface.address),
            None => ("lo", Ipv4Addr::LOCALHOST),
        }
    }

    pub fn is_on_loopback(&self) -> bool {
        self.device().1.is_loopback()
    }

    pub(super) fn credentials(&self) -> Option<&Path> {
        self.interface.as_ref()?.credentials.as_deref()
    }

    pub(super) fn peers(&self) -> &[Ipv4Addr] {
        self.interface
            .as_ref()
            .map_or(&[], |interface| &interface.peers)
    }

    /// The values and text that one datagram carries. Between hosts it fits the packets of
    /// Ethernet and of tunnels, because a datagram in fragments is lost with any one of them.
    pub fn frame_bytes(&self) -> usize {
        if self.interface.is_some() {
            1152
        } else {
            32 << 10
        }
    }

    /// A port of this domain's 250, by the default numbers of RTPS. The last domain has fewer.
    fn port(&self, offset: u16) -> Option<u16> {
        self.id.checked_mul(250)?.checked_add(7400 + offset)
    }

    /// Where announcements go by multicast.
    pub(super) fn multicast_port(&self) -> Option<u16> {
        self.port(0)
    }

    /// Where each participant of a host hears announcements. Its samples arrive on the next port.
    pub(super) fn discovery_ports(&self) -> impl DoubleEndedIterator<Item = u16> {
        (0..MAX_PARTICIPANTS).filter_map(|index| Some(self.port(11 + 2 * index)? - 1))
    }

    /// For nodes that other hosts send to: the ports that RTPS leaves free, and then those of the
    /// last participants.
    pub(super) fn node_ports(&self) -> impl Iterator<Item = u16> {
        let spare = (2..10).filter_map(|offset| self.port(offset));
        spare.chain(self.discovery_ports().rev().map(|port| port + 1))
    }
}
