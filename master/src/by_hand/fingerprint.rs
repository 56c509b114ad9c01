//! Tells whether two hosts have the same system, and names what differs.

use std::io;

use fmi_system::System;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::status::describe;
use crate::facts::{Facts, differences};
use crate::hashes::Hashes;
use fmi_sim::Failure;
use fmi_sim::plan::dependencies;

/// Everything about a system that bears on its result. It has what a system serializes, as a
/// sweep's hash does, so a new field counts by itself.
pub fn fingerprint(system: &System) -> io::Result<Facts> {
    let (mut print, mut hashes) = (Facts::new(), Hashes::default());
    let mut whole = json!(system);
    let mut add = |fields: Value, owner: &str| {
        for (key, value) in fields.as_object().into_iter().flatten() {
            let text = match value {
                Value::Null => continue,
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            print.insert(format!("the {} of {owner}", key.replace('_', " ")), text);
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
        let fields = whole["connections"][position].take();
        let definition = json!({"connection": format!("number {}, {fields}", position + 1)});
        add(definition, &dependencies::describe(system, connection));
    }
    let tables = system.describe_tables_and_connectors();
    let rest = format!("{:.8x}", Sha256::digest(format!("{whole}{tables}")));
    let outline = json!({"outline, tables and connectors": rest});
    add(outline, "the system");
    Ok(print)
}

pub fn compare(ours: &Facts, masters: &Facts, name: &str) -> Result<(), Failure> {
    let line = |(key, [masters, ours]): (_, [_; 2])| {
        format!("{key}: {masters} on the master, {ours} on {name}")
    };
    let lines = Vec::from_iter(differences([masters, ours]).take(20).map(line));
    if lines.is_empty() {
        return Ok(());
    }
    Err(Failure::input(format!(
        "the master and {} have different systems:\n    {}\n  copy the same system file and FMUs to every host",
        describe(name),
        lines.join("\n    ")
    )))
}
