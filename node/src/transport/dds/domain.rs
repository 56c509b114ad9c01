//! Where a run's topics live, and who can reach them.

use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) const MAKE_CREDENTIALS: &str =
    "give the folder that scripts/make-credentials wrote for this host";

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
