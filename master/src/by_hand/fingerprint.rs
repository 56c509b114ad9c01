//! Tells whether two hosts have the same system, and names what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use fmi_node::peers::status::describe;
use fmi_system::System;
use sha2::{Digest, Sha256};

use crate::hashes::Hashes;
use fmi_sim::Failure;
use fmi_sim::plan::dependencies;

/// Everything about a system that bears on its result, by what a user would call it.
pub type Fingerprint = BTreeMap<String, String>;

pub fn fingerprint(system: &System) -> io::Result<Fingerprint> {
    let mut print = Fingerprint::new();
    if let serde_json::Value::Object(experiment) = serde_json::json!(system.experiment) {
        print.extend(
            experiment
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key, value.to_string())),
        );
    }
    let mut hashes = Hashes::default();
    for (position, model) in system.models.iter().enumerate() {
        let (name, hash) = (&model.name, hashes.of(&model.fmu.path)?);
        print.insert(format!("model {name}"), format!("number {}", position + 1));
        print.insert(format!("the FMU of {name}"), format!("SHA-256 {hash:.16}"));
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
            format!(
                "gain {factors:?}, offset {}, mapping {:?}, messages {:?}",
                connection.offset, connection.mapping, connection.messages
            ),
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
    print.insert(
        "the tables and connectors".into(),
        format!(
            "{:.8x}",
            Sha256::digest(system.describe_tables_and_connectors())
        ),
    );
    Ok(print)
}

pub fn compare(ours: &Fingerprint, masters: &Fingerprint, name: &str) -> Result<(), Failure> {
    let keys: BTreeSet<&String> = ours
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
