//! A system across hosts: `fmi-master run --remote` leads, and `fmi-node --system` follows.

use std::collections::BTreeSet;

use fmi_node::peers::status::MASTER;
use fmi_sys::Scratch;
use fmi_system::System;

use super::fingerprint::{Fingerprint, compare, fingerprint};
use super::{Introduction, await_briefing, take_part};
use crate::Failure;
use crate::cli::flags::RunFlags;
use crate::run::{Company, execute};
use crate::supervise::{Archives, Rendezvous, Site, Uplink, random_id, remote};
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sim::words::list;

/// `system` is as its file has it, and `plan` follows from it and the settings.
pub fn lead(
    system: &System,
    plan: &Plan,
    settings: &Settings,
    flags: &RunFlags,
    scratch: &Scratch,
) -> Result<(), Failure> {
    let nodes: Vec<usize> = plan
        .all_nodes()
        .filter(|&node| !plan.nodes[node].is_remote)
        .collect();
    let archives = Archives::unpack(
        system,
        (0..system.models.len()).filter(|&model| nodes.contains(&plan.node_of[model])),
        scratch,
    )?;
    let briefing = (fingerprint(system)?, settings);
    let remotes = || {
        plan.nodes
            .iter()
            .filter(|node| node.is_remote)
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
    let hosting = &flags.hosting(scratch, &archives)?;
    take_part(introduction, hosting, |peers| {
        peers.announce(|roster| roster.begin(random_id()));
        let brief = |site: &Site| {
            remotes().for_each(|name| remote::send(peers, name, &(&site.rendezvous, &briefing)))
        };
        execute(
            plan,
            flags,
            hosting,
            Company::Lead {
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
    flags: &RunFlags,
    scratch: &Scratch,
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
    let archives = Archives::unpack(&system, models, scratch)?;
    let ours = fingerprint(&system)?;
    let introduction = Introduction {
        name,
        lead: MASTER,
        over_dds: true,
        ..Introduction::default()
    };
    let hosting = &flags.hosting(scratch, &archives)?;
    take_part(introduction, hosting, |peers| {
        let (rendezvous, (masters, settings), orders): (Rendezvous, (Fingerprint, Settings), _) =
            await_briefing(peers, MASTER)?;
        compare(&ours, &masters, name)?;
        let plan = Some(&settings)
            .filter(|settings| settings.is_sound(&system))
            .map(|settings| Plan::new(system, settings))
            .transpose()?;
        let node = plan.as_ref().and_then(|plan| {
            plan.nodes
                .iter()
                .position(|node| node.name == name && node.is_remote)
        });
        let (plan, node) = plan
            .zip(node)
            .ok_or_else(|| Failure::run("the master gave a malformed briefing"))?;
        let uplink = Uplink {
            peers,
            lead: MASTER,
            orders,
            sends_rows: true,
        };
        execute(
            &plan,
            flags,
            hosting,
            Company::Follower {
                uplink,
                node,
                rendezvous: Rendezvous {
                    segment: None,
                    ..rendezvous
                },
            },
        )
    })
}
