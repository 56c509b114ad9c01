//! Real plans and engines, joined in memory on a virtual clock.

mod clock;
mod mixers;
mod network;
mod roster;
mod schedules;

use std::path::Path;

use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sys::Scratch;
use fmi_system::Context;

/// Plans systems whose FMU is `model.fmu`. None is ever loaded.
struct Planner(Scratch);

impl Planner {
    fn new(archive: &[u8]) -> Planner {
        let scratch = Scratch::new().unwrap();
        std::fs::write(scratch.path().join("model.fmu"), archive).unwrap();
        Planner(scratch)
    }

    fn plan(&self, system: &str, settings: &Settings) -> Plan {
        let path = self.0.path().join("system.toml");
        std::fs::write(&path, system).unwrap();
        let context = Context {
            scratch: &self.0,
            build_devs: &|_: &Path| Err("no DEVS model here".into()),
        };
        Plan::new(fmi_system::load(&path, &context).unwrap(), settings).unwrap()
    }
}
