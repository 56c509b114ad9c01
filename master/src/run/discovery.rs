//! What a supervisor holds so that a run's DDS participants on this host meet each other.

use std::net::UdpSocket;

use fmi_node::cores::Claim;
use fmi_node::transport::dds::{Domain, Relay, claim_domain, seclude};

use crate::Failure;

#[derive(Default)]
pub struct Discovery {
    _relay: Option<Relay>,
    _first_places: Vec<UdpSocket>,
    _domain: Option<Claim>,
}

impl Discovery {
    /// In a domain that other programs know, everyone is to meet everyone.
    pub fn open(domain: &Domain) -> Discovery {
        Discovery {
            _relay: domain
                .is_on_loopback()
                .then(|| Relay::start(domain.id))
                .flatten(),
            ..Discovery::default()
        }
    }

    /// Takes a free domain, in which each node meets only its neighbours.
    pub fn private(domain: &mut Domain, nodes: usize) -> Result<Discovery, Failure> {
        let (id, claim) = claim_domain().ok_or_else(|| {
            Failure::run(
                "no DDS domain is free on this host\n  use --transport shm, or choose a --domain",
            )
        })?;
        domain.id = id;
        Ok(Discovery {
            _relay: None,
            _first_places: seclude(id, nodes),
            _domain: Some(claim),
        })
    }
}
