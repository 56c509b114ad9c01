//! A system across hosts: `fmi-master run --remote` coordinates, and `fmi-node --system` follows.

use std::collections::BTreeSet;

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sim::words::list;
use fmi_system::System;

use super::fingerprint::{compare, fingerprint};
use super::joining::{Introduction, Member, take_part};
use super::role::Execute;
use super::roster::Roster;
use super::status::MASTER;
use crate::facts::Facts;
use crate::hosting::Hosting;

struct Host<'a> {
    name: &'a str,
    /// As this host's file has it.
    system: &'a System,
    fingerprint: Facts,
    /// Only the master's count.
    settings: &'a Settings,
}

impl Member for Host<'_> {
    type Terms = (Facts, Settings);

    fn terms(&self, _: &Roster) -> Result<Self::Terms, Failure> {
        Ok((self.fingerprint.clone(), self.settings.clone()))
    }

    fn plan(&self, (masters, settings): &Self::Terms) -> Result<Plan, Failure> {
        compare(&self.fingerprint, masters, self.name)?;
        let system = self.system.clone().resized(&[], &settings.start_values)?;
        match settings.is_sound(&system) {
            true => Plan::new(system, settings),
            false => Err(Failure::run("the master gave malformed settings")),
        }
    }
}

fn join(
    name: &str,
    system: &System,
    settings: &Settings,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    let host = Host {
        name,
        system,
        fingerprint: fingerprint(system)?,
        settings,
    };
    let remote = Vec::from_iter(BTreeSet::from_iter(settings.remote.clone()));
    let remote = ("remote".into(), remote.join("\n"));
    let own = Introduction {
        name,
        coordinator: MASTER,
        given: (name == MASTER).then_some(remote).into_iter().collect(),
        ..Introduction::default()
    };
    take_part(&host, &own, hosting, execute)
}

/// `system` is as its file has it, and `plan` follows from it and the settings.
pub fn coordinate(
    system: &System,
    plan: &Plan,
    settings: &Settings,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    if let Some(model) = system.models.iter().find(|it| hosting.supplies(&it.name)) {
        return Err(Failure::input(format!(
            "`{}` is in no file, and a remote node must read the same system\n  export it as an FMU, or leave out --remote",
            model.name
        )));
    }
    let here = plan.nodes.iter().filter(|node| !node.is_remote);
    for model in here.flat_map(|node| &node.models) {
        hosting.unpack(&system.models[model.index].fmu)?;
    }
    join(MASTER, system, settings, hosting, execute)
}

pub fn follow(
    system: System,
    name: &str,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    let all = || system.models.iter();
    let own = Vec::from_iter(all().filter(|model| model.node.as_deref() == Some(name)));
    if own.is_empty() || name == MASTER {
        let known = BTreeSet::from_iter(all().filter_map(|model| model.node.clone()));
        return Err(Failure::input(format!(
            "no model of this system can run in a remote node \"{name}\"; its nodes are: {}\n  give the models node = \"NAME\" in the system file",
            list(known, 20)
        )));
    }
    for model in own {
        hosting.unpack(&model.fmu)?;
    }
    join(name, &system, &Settings::default(), hosting, execute)
}
