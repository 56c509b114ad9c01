//! What a supervisor holds so that a run's DDS participants on this host meet each other.

use std::net::UdpSocket;

use fmi_node::cores::Claim;
use fmi_node::transport::dds::{
    Domain, MAX_PARTICIPANTS, MAX_SECLUDED, Relay, claim_domain, seclude,
};
use fmi_sim::plan::{Carrier, Plan};

use crate::supervise::Hosting;
use fmi_sim::Failure;

#[derive(Default)]
pub struct Discovery {
    _relay: Option<Relay>,
    _private: Vec<(Claim, Vec<UdpSocket>)>,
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

    /// Takes as many free domains as the nodes need for their ports. Each meets only its neighbours.
    pub fn private(hosting: &mut Hosting, nodes: usize) -> Result<Discovery, Failure> {
        let mut discovery = Discovery::default();
        for _ in 0..nodes.div_ceil(MAX_SECLUDED) {
            let (id, claim) = claim_domain().ok_or_else(|| {
                Failure::run("no DDS domain is free on this host\n  use --transport shm, or choose a --domain")
            })?;
            hosting.private_domains.push(id);
            discovery._private.push((claim, seclude(id)));
        }
        hosting.domain.id = hosting.private_domains[0];
        Ok(discovery)
    }
}

pub fn check_participants(plan: &Plan, shares_domain: bool) -> Result<(), Failure> {
    let here = plan.nodes.iter().filter(|node| !node.is_remote).count();
    let is_one_domain = shares_domain || here < plan.nodes.len();
    if plan.transport == Carrier::Dds && is_one_domain && here > MAX_PARTICIPANTS {
        return Err(Failure::input(format!(
            "{here} nodes are too many for a DDS domain that others may join, which has room for {MAX_PARTICIPANTS} participants on one host\n  use --transport shm"
        )));
    }
    Ok(())
}
