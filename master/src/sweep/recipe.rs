//! A hash of all that decides a case's result, and of nothing else.
//!
//! It takes in whatever the system and the settings serialize, so a new field counts by itself.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::{Experiment, Settings};
use fmi_system::InputTable;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::hashes::{Hashes, sha256};
use crate::workspace::Stamp;

/// Raised by a release that gives other results for the same input, so that cases are run again.
const REVISION: u32 = 1;

pub struct Recipes {
    /// Has taken in what the cases share.
    common: Sha256,
    /// What is at each path that a case has named.
    contents: HashMap<PathBuf, Option<String>>,
}

impl Recipes {
    /// `plan` is that of any case.
    pub fn new(plan: &Plan, inputs: Option<&InputTable>) -> Result<Recipes, Failure> {
        // The FMUs count by their contents, since those of an SSP archive have new paths each time.
        let (mut hashes, mut fmus) = (Hashes::default(), Vec::new());
        for model in &plan.system.models {
            fmus.push(match model.fmu.is_stand_in() {
                // Nothing tells whether a supplied model is still the same, so no stored case holds.
                true => fmi_os::random_id()?.to_string(),
                false => hashes.of(&model.fmu.path)?.to_owned(),
            });
        }
        let tables = plan.system.tables.iter().chain(inputs);
        let columns = plan.selected.iter();
        let common = json!({
            "revision": REVISION,
            "fmus": fmus,
            "system": of_system(plan),
            "tables": Vec::from_iter(tables.map(|table| (&table.times, &table.columns))),
            "columns": Vec::from_iter(columns.map(|it| (&it.name, it.port, it.factor, it.offset))),
        });
        Ok(Recipes {
            common: Sha256::new_with_prefix(canonical(common).to_string()),
            contents: HashMap::new(),
        })
    }

    /// `named` are the paths among the case's texts.
    pub fn of<'a>(
        &mut self,
        plan: &Plan,
        settings: &Settings,
        named: impl Iterator<Item = &'a PathBuf>,
    ) -> String {
        let start_values = plan.system.models.iter().map(|model| {
            let values = model.start_values.iter();
            Vec::from_iter(values.map(|(variable, value)| (variable, value.to_string())))
        });
        let files = named.filter_map(|path| {
            let known = self.contents.entry(path.clone());
            let contents = known.or_insert_with(|| contents(path)).clone()?;
            Some((path.to_string_lossy(), contents))
        });
        let own = json!({
            "settings": of_settings(settings),
            "start-values": Vec::from_iter(start_values),
            "files": Vec::from_iter(files),
        });
        let hash = self.common.clone().chain_update(canonical(own).to_string());
        format!("{:x}", hash.finalize())
    }
}

pub fn of_system(plan: &Plan) -> Value {
    let mut system = json!(plan.system);
    system["experiment"]["transport"] = Value::Null;
    canonical(system)
}

/// Without where and how fast the models run, and without what the plan holds in resolved form.
pub fn of_settings(settings: &Settings) -> Value {
    let experiment = Experiment {
        window: None,
        sync_interval: None,
        max_lag: None,
        ..settings.experiment.clone()
    };
    let mut settings = json!(Settings {
        experiment,
        transport: None,
        nodes: None,
        inputs: None,
        start_values: Vec::new(),
        output_variables: Vec::new(),
        ..settings.clone()
    });
    settings["cores"] = Value::Null;
    canonical(settings)
}

/// Sorts the keys, and drops what is unset or off, so that adding an option changes no recipe.
fn canonical(value: Value) -> Value {
    let is_set = |(_, value): &(String, Value)| match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => true,
    };
    match value {
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(mut members) => {
            members.sort_keys();
            let members = members.into_iter().map(|(key, it)| (key, canonical(it)));
            members.filter(is_set).collect()
        }
        plain => plain,
    }
}

/// A file's hash, or the names, sizes and dates of the files in a folder.
fn contents(path: &Path) -> Option<String> {
    if path.is_file() {
        return sha256(path).ok();
    }
    let entries = fs::read_dir(path).ok()?.flatten().map(|entry| entry.path());
    let mut files = Vec::from_iter(entries.filter(|path| path.is_file()));
    files.sort();
    let stamps = files.iter().map(|it| (it.to_string_lossy(), Stamp::of(it)));
    Some(json!(Vec::from_iter(stamps)).to_string())
}
