//! The recipes that release 0.1.0 wrote to a journal, so that its finished cases still count.
//!
//! It hashed the text in which Rust printed its structures. That text is spelled out here.

use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sys::Value;
use fmi_system::{Connection, Port, System};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::recipe::{of_settings, of_system};
use crate::hashes::Hashes;

/// Every key that describes something which that release could do.
const KNOWN_KEYS: &str = "experiment start-time stop-time step-size output-interval tolerance \
    algorithm min-step max-step single models name step_size interface_type time_scale \
    connections to terms from model variable factor offset overwrite";

pub struct FirstRelease(Sha256);

impl FirstRelease {
    /// `None` where that release may have given a wrong result, or another one than today's.
    /// `system` and `settings` are what the cases share, and `plan` is that of any case.
    pub fn new(system: &System, settings: &Settings, plan: &Plan) -> Option<FirstRelease> {
        let is_same = has_known_keys(&of_system(plan))
            && has_known_keys(&of_settings(settings))
            && system.tables.is_empty()
            && (plan.selected.iter()).all(|it| it.factor == 1.0 && it.offset == 0.0)
            && plan.system.models.iter().all(was_run_rightly);
        is_same.then_some(())?;
        let connections = Vec::from_iter(system.connections.iter().map(connection_text));
        let mut hash = Sha256::new_with_prefix(format!(
            "0.1.0 {} [{}] {}{}",
            experiment_text(system),
            connections.join(", "),
            system.single,
            settings_text(settings)
        ));
        let mut hashes = Hashes::default();
        for model in &system.models {
            let values = model.start_values.iter().map(|(variable, value)| {
                let value = match value {
                    Value::Real(number) => format!("Real({number:?})"),
                    Value::Boolean(flag) => format!("Boolean({flag})"),
                    Value::String(text) => format!("String({text:?})"),
                    whole => format!("Integer({whole})"),
                };
                format!("({variable}, {value})")
            });
            let (fmu, values) = (hashes.of(&model.fmu.path).ok()?, Vec::from_iter(values));
            let (name, values, step) = (&model.name, values.join(", "), model.step_size);
            hash.update(format!("({name:?}, {fmu:?}, [{values}], {step:?})"));
        }
        Some(FirstRelease(hash))
    }

    pub fn recipe(&self, parameters: &[(&String, &String)]) -> String {
        let hash = self.0.clone().chain_update(format!("{parameters:?}"));
        format!("{:x}", hash.finalize())
    }
}

/// Its cases shared their files, and its models their process and threads. It counted every FMU's
/// time in seconds, and took a number for the name of an enumeration's item.
fn was_run_rightly(model: &fmi_system::Model) -> bool {
    let habits = model.fmu.habits();
    let mut items = model.variables().iter().flat_map(|it| it.kind.items());
    !(habits.writes_files || habits.is_thread_bound || habits.sets_float_modes)
        && habits.own_process.is_none()
        && model.time_scale == 1.0
        && model.interface_type == fmi_system::InterfaceType::CoSimulation
        && items.all(|item| item.name.parse::<f64>().is_err())
}

fn has_known_keys(value: &serde_json::Value) -> bool {
    let is_known = |key: &str| KNOWN_KEYS.split_whitespace().any(|known| known == key);
    let mut members = value.as_object().into_iter().flatten();
    members.all(|(key, value)| is_known(key) && has_known_keys(value))
        && value.as_array().into_iter().flatten().all(has_known_keys)
}

fn experiment_text(System { experiment: it, .. }: &System) -> String {
    format!(
        "Experiment {{ start_time: {:?}, stop_time: {:?}, step_size: {:?}, output_interval: {:?}, \
         tolerance: {:?}, real_time: None, algorithm: {:?}, transport: {:?} }}",
        it.start_time,
        it.stop_time,
        it.step_size,
        it.output_interval,
        it.tolerance,
        it.algorithm,
        it.transport
    )
}

fn connection_text(it: &Connection) -> String {
    let port =
        |Port { model, variable }| format!("Port {{ model: {model}, variable: {variable} }}");
    let terms = it.terms.iter().map(|term| {
        let (from, factor) = (port(term.from), term.factor);
        format!("Term {{ from: {from}, factor: {factor:?} }}")
    });
    format!(
        "Connection {{ to: {}, terms: [{}], offset: {:?}, overwrite: {}, conversion: {:?} }}",
        port(it.to),
        Vec::from_iter(terms).join(", "),
        it.offset,
        it.overwrite,
        it.conversion
    )
}

fn settings_text(settings: &Settings) -> String {
    let it = &settings.experiment;
    let inputs = settings.inputs.as_ref().map(|table| {
        let columns = table.columns.iter().map(|it| {
            json!({ "interpolate": it.interpolate, "port": it.port, "values": it.values })
        });
        json!({ "columns": Vec::from_iter(columns), "times": table.times, "warnings": table.warnings })
    });
    let text = json!({
        "algorithm": settings.algorithm,
        "cores": 0,
        "experiment": {
            "max-lag": it.max_lag, "max-step": it.max_step, "min-step": it.min_step,
            "output-interval": it.output_interval, "real-time": null, "start-time": it.start_time,
            "step-size": it.step_size, "stop-time": it.stop_time, "sync": null,
            "sync-interval": it.sync_interval, "window": it.window,
        },
        "inputs": inputs,
        "nodes": settings.nodes,
        "output_variables": settings.output_variables,
        "remote": [],
        "shares_domain": false,
        "start_values": settings.start_values,
        "transport": "shm",
    });
    text.to_string()
}
