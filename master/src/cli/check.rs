//! `fmi-master check`.

use std::collections::HashSet;

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_system::{Diagnostics, System};

use super::console::answer;
use super::flags::{RunFlags, SystemFlags};
use super::run::Arguments;
use crate::hosting::Hosting;
use crate::messages::Listener;
use crate::{check, control};

/// As much of a system as names can be checked against, and its mistakes.
pub type Loaded = (Option<System>, Diagnostics);

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { file, flags, .. } = arguments;
    flags.check_outputs([file.as_path()])?;
    let hosting = flags.hosting()?;
    let loaded = fmi_system::load_despite_mistakes(file, &hosting.context());
    answer(&explain(arguments, loaded, &hosting)?)
}

/// `loaded` is what the arguments' file has given.
pub fn explain(
    arguments: &Arguments,
    loaded: Loaded,
    hosting: &Hosting,
) -> Result<String, Failure> {
    let Arguments { file, flags, .. } = arguments;
    let planned = plan(loaded, &arguments.system, flags, &hosting.listener);
    // Mistakes in the file are what a check is for: it has then failed, and was not misused.
    let (plan, settings) = planned.map_err(|failure| match file.exists() {
        true => Failure::run(failure.message),
        false => failure,
    })?;
    flags.protect(&plan.system)?;
    // A remote node has the libraries of its own host.
    let (mut seen, models) = (HashSet::new(), plan.system.models.iter().zip(&plan.node_of));
    for (model, _) in models.filter(|(_, node)| !plan.nodes[**node].is_remote) {
        if !model.fmu.is_stand_in() && seen.insert(&model.fmu.path) {
            hosting
                .check(&model.fmu)
                .map_err(|lack| Failure::run(lack.message))?;
        }
    }
    flags.comparison.read()?;
    arguments.estimate.prepare(&plan, &settings)?;
    Ok(check::explain(&plan))
}

/// The plan and its settings, or all the mistakes of the system, the input file, flags and log.
fn plan(
    (system, problems): Loaded,
    system_flags: &SystemFlags,
    flags: &RunFlags,
    listener: &Listener,
) -> Result<(Plan, Settings), Failure> {
    let mut failures = Vec::from_iter(problems.or_value(()).err().map(Failure::from));
    let plan = system.map(|system| {
        let system = flags.models.resize(system)?;
        let settings = system_flags
            .settings(flags, &system, listener)
            .or_else(|failure| {
                failures.push(failure);
                let mut flags = flags.clone();
                flags.models.input_file = None;
                flags.models.parameter_set.clear();
                flags.models.scenario = None;
                system_flags.settings(&flags, &system, listener)
            })?;
        let mut plan = Plan::new(system, &settings)?;
        if let Some(log) = &flags.control.replay {
            let entries = control::log::read(log, &plan)?;
            plan.warnings.extend(control::log::warning(&entries, &plan));
        }
        Ok((plan, settings))
    });
    match plan {
        Some(Ok(planned)) if failures.is_empty() => return Ok(planned),
        Some(Err(failure)) => failures.push(failure),
        _ => {}
    }
    let messages = Vec::from_iter(failures.into_iter().map(|failure| failure.message));
    Err(Failure::input(messages.join("\n\nerror: ")))
}
