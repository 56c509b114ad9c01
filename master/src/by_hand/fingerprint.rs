//! Tells whether two hosts have the same system, and names what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use fmi_system::System;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::status::describe;
use crate::hashes::Hashes;
use fmi_sim::Failure;
use fmi_sim::plan::dependencies;

/// Everything about a system that bears on its result, by what a user would call it.
pub type Fingerprint = BTreeMap<String, String>;

/// It has what a system serializes, as a sweep's hash does, so a new field counts by itself.
pub fn fingerprint(system: &System) -> io::Result<Fingerprint> {
    let (mut print, mut hashes) = (Fingerprint::new(), Hashes::default());
    let mut whole = json!(system);
    let mut add = |fields: Value, owner: &str| {
        for (key, value) in fields.as_object().into_iter().flatten() {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), String::from);
            print.extend(
                (!value.is_null())
                    .then(|| (format!("the {} of {owner}", key.replace('_', " ")), text)),
            );
        }
    };
    add(whole["experiment"].take(), "the experiment");
    for (position, model) in system.models.iter().enumerate() {
        let hash = format!("SHA-256 {:.16}", hashes.of(&model.fmu.path)?);
        add(
            json!({"position": position + 1, "FMU": hash, "node": model.node}),
            &model.name,
        );
        add(whole["models"][position].take(), &model.name);
        for (variable, value) in &model.start_values {
            let name = format!("{}.{}", model.name, model.variables()[*variable].name);
            add(json!({"start value": value.to_string()}), &name);
        }
    }
    for (position, connection) in system.connections.iter().enumerate() {
        // The order of the connections decides where each value lies in a sample.
        let definition = format!(
            "number {}, {}",
            position + 1,
            whole["connections"][position].take()
        );
        add(
            json!({"connection": definition}),
            &dependencies::describe(system, connection),
        );
    }
    let rest = Sha256::digest(format!(
        "{whole}{}",
        system.describe_tables_and_connectors()
    ));
    add(
        json!({"outline, tables and connectors": format!("{rest:.8x}")}),
        "the system",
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
