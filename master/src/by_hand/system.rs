//! A system across hosts: `fmi-master run --remote` leads, and `fmi-node --system` follows.

use std::collections::BTreeSet;

use fmi_node::peers::status::MASTER;
use fmi_system::System;

use super::fingerprint::{Fingerprint, compare, fingerprint};
use super::{Execute, Introduction, await_briefing, take_part};
use crate::supervise::{Hosting, Rendezvous, Role, Site, Uplink, remote};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sim::words::list;

/// `system` is as its file has it, and `plan` follows from it and the settings.
pub fn coordinate(
    system: &System,
    plan: &Plan,
    settings: &Settings,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    let nodes: Vec<usize> = plan
        .all_nodes()
        .filter(|&node| !plan.nodes[node].is_remote)
        .collect();
    for model in nodes.iter().flat_map(|&node| &plan.nodes[node].models) {
        hosting.unpack(&system.models[model.index].fmu)?;
    }
    let briefing = (fingerprint(system)?, settings);
    let remotes = || {
        plan.nodes
            .iter()
            .filter(|node| node.is_remote && node.name == node.host)
            .map(|node| node.name.as_str())
    };
    let given = [("remote".into(), Vec::from_iter(remotes()).join("\n"))].into();
    let introduction = Introduction {
        name: MASTER,
        lead: MASTER,
        given,
        over_dds: true,
        ..Introduction::default()
    };
    take_part(introduction, hosting, |peers| {
        let run = fmi_os::random_id()?;
        peers.announce(|roster| roster.begin(run));
        let brief = |site: &Site| {
            remotes().for_each(|name| remote::send(peers, name, &(&site.rendezvous, &briefing)))
        };
        execute(
            plan,
            Role::Coordinator {
                peers,
                nodes,
                gathers_rows: true,
                brief: &brief,
            },
        )
    })
}

pub fn follow(
    system: System,
    name: &str,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    let models: Vec<usize> = (0..system.models.len())
        .filter(|&model| system.models[model].node.as_deref() == Some(name))
        .collect();
    if models.is_empty() || name == MASTER {
        let known: BTreeSet<String> = system
            .models
            .iter()
            .filter_map(|model| model.node.clone())
            .collect();
        return Err(Failure::input(format!(
            "no model of this system can run in a remote node \"{name}\"; its nodes are: {}\n  give the models node = \"NAME\" in the system file",
            list(known, 20)
        )));
    }
    for model in models {
        hosting.unpack(&system.models[model].fmu)?;
    }
    let ours = fingerprint(&system)?;
    let introduction = Introduction {
        name,
        lead: MASTER,
        over_dds: true,
        ..Introduction::default()
    };
    take_part(introduction, hosting, |peers| {
        let (rendezvous, (masters, settings), orders): (Rendezvous, (Fingerprint, Settings), _) =
            await_briefing(peers, hosting, MASTER)?;
        compare(&ours, &masters, name)?;
        let plan = Some(&settings)
            .filter(|settings| settings.is_sound(&system))
            .map(|settings| Plan::new(system, settings))
            .transpose()?;
        let plan = plan.filter(|plan| {
            plan.nodes
                .iter()
                .any(|node| node.name == name && node.is_remote)
        });
        let plan = plan.ok_or_else(|| Failure::run("the master gave a malformed briefing"))?;
        let uplink = Uplink {
            peers,
            coordinator: MASTER,
            orders,
            sends_rows: true,
        };
        execute(
            &plan,
            Role::Follower {
                uplink,
                nodes: plan.nodes_of(name),
                rendezvous: Rendezvous {
                    segment: None,
                    ..rendezvous
                },
            },
        )
    })
}
