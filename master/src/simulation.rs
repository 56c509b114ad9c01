//! Makes a [`Simulation`], with its FMUs in node processes or in the caller's own.

use std::sync::{Arc, Mutex};

use fmi_node::models::Loader;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::Proxy;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::settings::Settings;
use fmi_sim::{Failure, Fault, Simulation};
use fmi_system::System;

use crate::messages::Message;
use crate::supervise::{Hosting, Hosts};

fn plan(system: System, settings: &Settings, hosting: &Hosting) -> Result<Arc<Plan>, Failure> {
    let plan = Plan::central(system, settings)?;
    plan.warnings
        .iter()
        .for_each(|warning| hosting.listener.warn(warning));
    Ok(Arc::new(plan))
}

/// The FMUs run in `fmi-node` processes, which end when the simulation is dropped.
pub fn isolated(
    system: System,
    settings: &Settings,
    hosting: &Hosting,
) -> Result<Simulation, Failure> {
    let plan = plan(system, settings, hosting)?;
    let hosting = hosting.clone();
    Simulation::new(plan.clone(), move |models| {
        let hosts = Arc::new(Mutex::new(Hosts::launch(&plan, &hosting)?));
        let proxy = |model: &ModelPlan| Box::new(Proxy::new(hosts.clone(), model.index)) as _;
        Ok(models.iter().map(proxy).collect())
    })
}

/// The FMUs run in this process, which is faster, but a crash of theirs ends it. Make and use the
/// simulation on one thread. A system whose FMUs could disturb each other is refused.
pub fn in_process(
    system: System,
    settings: &Settings,
    hosting: &Hosting,
) -> Result<Simulation, Failure> {
    let mut others = system.models.iter().filter(|_| system.models.len() > 1);
    if let Some((name, reason)) =
        others.find_map(|it| Some((&it.name, it.fmu.habits().own_process.as_ref()?)))
    {
        return Err(Failure::input(format!(
            "{name} needs a process of its own, since {reason}\n  make the simulation isolated"
        )));
    }
    let plan = plan(system, settings, hosting)?;
    // The instances hold the printer, and with it the folder that their files are in.
    let kept = hosting.clone();
    let printer = Arc::new(move |lines: &str| kept.listener.tell(Message::Printed(lines)));
    let (mut loader, hosting) = (Loader::new(hosting.logging, printer, None), hosting.clone());
    Simulation::new(plan.clone(), move |models| {
        let load = |model: &ModelPlan| {
            let fmu = hosting.unpack(&plan.system.models[model.index].fmu);
            let loaded = fmu
                .map_err(Fault::new)
                .and_then(|fmu| loader.load(model, &fmu));
            loaded.map_err(|fault| plan.describe_fault(0, &fault.of(model.index)))
        };
        models.iter().map(load).collect()
    })
}
