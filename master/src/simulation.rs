//! Makes a [`Simulation`], with its FMUs in node processes or in the caller's own.

use std::sync::{Arc, Mutex};

use fmi_node::models::Loader;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::Proxy;
use fmi_sim::samples::Samples;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::settings::Settings;
use fmi_sim::{Failure, Fault, Simulation};
use fmi_system::System;

use crate::messages::Message;
use crate::record::{Forms, Sink};
use crate::supervise::{Hosting, Hosts};

fn plan(system: System, settings: &Settings, hosting: &Hosting) -> Result<Arc<Plan>, Failure> {
    let plan = Plan::central(system, settings)?;
    plan.warnings
        .iter()
        .for_each(|warning| hosting.listener.warn(warning));
    Ok(Arc::new(plan))
}

/// The FMUs run in `fmi-node` processes, which end when the simulation is dropped. A reset keeps
/// them, unless an FMU could leave anything there for its next instance.
pub fn isolated(
    system: System,
    settings: &Settings,
    hosting: &Hosting,
) -> Result<Simulation, Failure> {
    let plan = plan(system, settings, hosting)?;
    let (hosting, mut kept) = (hosting.clone(), None::<Arc<Mutex<Hosts>>>);
    Simulation::new(plan.clone(), move |models| {
        let reload =
            |hosts: &Arc<Mutex<Hosts>>| hosts.lock().is_ok_and(|mut it| it.reload(&plan, models));
        let hosts = match kept.take().filter(reload) {
            Some(hosts) => kept.insert(hosts),
            None => kept.insert(Arc::new(Mutex::new(Hosts::launch(
                &plan, models, &hosting,
            )?))),
        };
        let load = |model: &ModelPlan| {
            let proxy = || Ok(Box::new(Proxy::new(hosts.clone(), model.index)) as _);
            let loaded = hosting.supplied(model).unwrap_or_else(proxy);
            loaded.map_err(|fault| plan.describe_fault(0, &fault))
        };
        models.iter().map(load).collect()
    })
}

/// The FMUs run in this process, which is faster, but a crash of theirs ends it. Make and use the
/// simulation on one thread. A system whose FMUs could disturb each other is refused. A reset
/// keeps the libraries, with their static variables.
pub fn in_process(
    system: System,
    settings: &Settings,
    hosting: &Hosting,
) -> Result<Simulation, Failure> {
    let fmus = system.models.iter().filter(|it| !it.fmu.is_stand_in());
    if let Some(model) = fmus.clone().find(|it| it.fmu.needs_wine()) {
        return Err(Failure::input(format!(
            "{} is for Windows, and so needs a process under Wine\n  make the simulation isolated",
            model.name
        )));
    }
    let mut others = fmus.clone().filter(|_| fmus.clone().count() > 1);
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
    let hosting = hosting.clone();
    Simulation::new(plan.clone(), move |models| {
        let mut loader = Loader::new(hosting.logging, printer.clone(), None);
        let load = |model: &ModelPlan| {
            let loaded = hosting.supplied(model).unwrap_or_else(|| {
                let fmu = hosting.unpack(&plan.system.models[model.index].fmu);
                let fmu = fmu.map_err(|it| Fault::new(it.message))?;
                loader.load(model, &fmu.reusing_libraries())
            });
            loaded.map_err(|fault| plan.describe_fault(0, &fault.of(model.index)))
        };
        models.iter().map(load).collect()
    })
}

/// Steps to the end. The sink gets the present row, and then each that a run would give it.
pub fn step_to_end(
    simulation: &mut Simulation,
    hosting: &Hosting,
    sink: &mut dyn Sink,
) -> Result<(), Failure> {
    let columns = &simulation.plan().columns;
    let (forms, mut numbers) = (Forms::new(columns), Vec::new());
    let width = columns.iter().filter(|it| it.base.is_text()).count();
    let mut texts = vec![String::new(); width];
    let record = |time, row: &Samples| {
        numbers.clone_from(&row.numbers);
        for (position, text) in (0..width).zip(row.text.split(|&byte| byte == 0)) {
            forms.put_text(text, position, &mut texts);
        }
        forms.finish(&mut numbers, &mut texts);
        Ok(sink.row(time, &numbers, &texts)?)
    };
    simulation.step_to_end(record, || hosting.is_interrupted())?;
    Ok(sink.flush()?)
}
