//! A system across hosts: `fmi-master run --remote` leads, and `fmi-node --system` follows.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use fmi_node::peers::roster::{MASTER, describe};
use fmi_sys::Scratch;
use fmi_system::System;
use sha2::{Digest, Sha256};

use super::{Introduction, await_briefing, take_part};
use crate::Failure;
use crate::cli::flags::RunFlags;
use crate::plan::{Plan, dependencies, list};
use crate::run::{Company, execute};
use crate::settings::Settings;
use crate::supervise::{Archives, Rendezvous, Site, Uplink, random_id, remote};

/// Everything about a system that bears on its result, by what a user would call it.
type Fingerprint = BTreeMap<String, String>;

pub fn sha256(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut std::fs::File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

fn fingerprint(system: &System) -> io::Result<Fingerprint> {
    let mut print = Fingerprint::new();
    if let serde_json::Value::Object(experiment) = serde_json::json!(system.experiment) {
        print.extend(
            experiment
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key, value.to_string())),
        );
    }
    let mut hashes: HashMap<&Path, String> = HashMap::new();
    for (position, model) in system.models.iter().enumerate() {
        let (name, path) = (&model.name, model.fmu.path.as_path());
        if !hashes.contains_key(path) {
            hashes.insert(path, format!("SHA-256 {:.16}", sha256(path)?));
        }
        print.insert(format!("model {name}"), format!("number {}", position + 1));
        print.insert(format!("the FMU of {name}"), hashes[path].clone());
        print.extend(
            model
                .step_size
                .map(|step| (format!("the step of {name}"), step.to_string())),
        );
        print.extend(
            model
                .node
                .clone()
                .map(|node| (format!("the node of {name}"), node)),
        );
        let start_values = model
            .start_values
            .iter()
            .map(|(variable, value)| (&model.variables()[*variable].name, value));
        print.extend(start_values.map(|(variable, value)| {
            (
                format!("the start value of {name}.{variable}"),
                value.to_string(),
            )
        }));
    }
    for connection in &system.connections {
        let factors: Vec<f64> = connection.terms.iter().map(|term| term.factor).collect();
        let name = format!(
            "the connection {}",
            dependencies::describe(system, connection)
        );
        print.insert(
            name,
            format!("gain {factors:?}, offset {}", connection.offset),
        );
    }
    // The order of the connections decides where each value lies in a sample.
    let targets: Vec<String> = system
        .connections
        .iter()
        .map(|connection| system.name(connection.to))
        .collect();
    print.insert(
        "the order of the connections".into(),
        format!("{:.8x}", Sha256::digest(targets.join("\n"))),
    );
    Ok(print)
}

fn compare(ours: &Fingerprint, masters: &Fingerprint, name: &str) -> Result<(), Failure> {
    let keys: std::collections::BTreeSet<&String> = ours
        .keys()
        .chain(masters.keys())
        .filter(|key| ours.get(*key) != masters.get(*key))
        .collect();
    if keys.is_empty() {
        return Ok(());
    }
    let side = |print: &Fingerprint, key| print.get(key).cloned().unwrap_or("none".into());
    let lines: Vec<String> = keys
        .iter()
        .take(20)
        .map(|&key| {
            format!(
                "{key}: {} on the master, {} on {name}",
                side(masters, key),
                side(ours, key)
            )
        })
        .collect();
    Err(Failure::input(format!(
        "the master and {} have different systems:\n    {}\n  copy the same system file and FMUs to every host",
        describe(name),
        lines.join("\n    ")
    )))
}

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
        facts: BTreeMap::new(),
        over_dds: true,
    };
    take_part(
        introduction,
        &mut flags.hosting(scratch, &archives)?,
        |peers, hosting| {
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
        },
    )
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
        let known: std::collections::BTreeSet<String> = system
            .models
            .iter()
            .filter_map(|model| model.node.clone())
            .collect();
        return Err(Failure::input(format!(
            "no model of this system can run in a remote node \"{name}\"; its nodes are: {}\n  give the models node = \"NAME\" in the system file",
            if known.is_empty() {
                "none".into()
            } else {
                list(known, 20)
            }
        )));
    }
    let archives = Archives::unpack(&system, models, scratch)?;
    let ours = fingerprint(&system)?;
    let introduction = Introduction {
        name,
        lead: MASTER,
        given: BTreeMap::new(),
        facts: BTreeMap::new(),
        over_dds: true,
    };
    take_part(
        introduction,
        &mut flags.hosting(scratch, &archives)?,
        |peers, hosting| {
            let (rendezvous, (masters, settings), orders): (
                Rendezvous,
                (Fingerprint, Settings),
                _,
            ) = await_briefing(peers, MASTER)?;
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
        },
    )
}
