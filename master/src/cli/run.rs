//! `fmi-master ring` and `fmi-master run`.

use std::path::PathBuf;
use std::sync::Mutex;

use clap::Args;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::{Settings, positive};
use fmi_system::System;

use super::console::catch_interrupts;
use super::flags::{RingFlags, RunFlags, SystemFlags};
use super::report::even_if_unlaunched;
use super::session::{Session, Taken};
use crate::control::settable;
use crate::estimate::Estimate;
use crate::supervise::{Hosting, Role};
use crate::{by_hand, report, ring};

const DEFAULT_RING: usize = 3;

#[derive(Args)]
pub struct Ring {
    /// The FMU of every node [default: the built-in bouncing ball]
    #[arg(long, value_name = "FILE", help_heading = "Ring")]
    fmu: Option<PathBuf>,
    #[command(flatten)]
    ring: RingFlags,
    #[command(flatten)]
    pub flags: RunFlags,
    #[command(flatten)]
    pub estimate: EstimateFlags,
}

#[derive(Args)]
pub struct Arguments {
    /// An .fmu, .toml, .devs.toml, .ssp or .ssd file, or an OspSystemStructure.xml
    pub file: PathBuf,
    #[command(flatten)]
    pub system: SystemFlags,
    #[command(flatten)]
    pub flags: RunFlags,
    #[command(flatten)]
    pub estimate: EstimateFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Error estimate")]
pub struct EstimateFlags {
    /// Repeat the run with 1/2, 1/4 and 1/8 of the step, and print each variable's error
    #[arg(long)]
    estimate_error: bool,
    /// Fail unless each error is under this share of its variable's range [default: only suggest a
    /// step for 0.01]
    #[arg(long, value_name = "SHARE", value_parser = positive, requires = "estimate_error")]
    error_tolerance: Option<f64>,
}

impl EstimateFlags {
    pub fn prepare<'a>(
        &self,
        plan: &'a Plan,
        settings: &'a Settings,
    ) -> Result<Option<Estimate<'a>>, Failure> {
        self.estimate_error
            .then(|| Estimate::new(plan, settings, self.error_tolerance))
            .transpose()
    }
}

pub fn ring(arguments: &Ring) -> Result<(), Failure> {
    let (fmu, ring, flags) = (&arguments.fmu, &arguments.ring, &arguments.flags);
    even_if_unlaunched(flags.output.report.as_deref(), || {
        flags.check_outputs(fmu.as_deref())?;
        let hosting = flags.hosting()?;
        catch_interrupts(&hosting.interrupt)?;
        let built_in = hosting.scratch.path().join("bouncingBall.fmu");
        if fmu.is_none() {
            std::fs::write(&built_in, fmus::archive("bouncingBall"))?;
        }
        let rank = ring.rank(fmu.as_deref().unwrap_or(&built_in))?;
        let ranks = vec![rank; ring.nodes.unwrap_or(DEFAULT_RING)];
        let system = ring::system(&ranks, ring.open, &hosting.context())?;
        let settings = flags.settings(&system, &hosting.listener)?;
        hosting.unpack_all(&system)?;
        let plan = ring::plan(system, &ranks, &settings, |_| true)?;
        launch(plan, &settings, flags, &arguments.estimate, &hosting, None)
    })
}

pub fn system(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { file, flags, .. } = arguments;
    even_if_unlaunched(flags.output.report.as_deref(), || {
        flags.check_outputs([file.as_path()])?;
        let hosting = &flags.hosting()?;
        catch_interrupts(&hosting.interrupt)?;
        execute(arguments, hosting.load(file)?, hosting, None)
    })
}

/// Runs the system that has been loaded from the arguments' file.
pub fn execute(
    arguments: &Arguments,
    loaded: System,
    hosting: &Hosting,
    taken: Option<&Mutex<Taken>>,
) -> Result<(), Failure> {
    let (flags, estimate) = (&arguments.flags, &arguments.estimate);
    let system = flags.models.resize(loaded.clone())?;
    flags.protect(&system)?;
    let settings = (arguments.system).settings(flags, &system, &hosting.listener)?;
    if settings.remote.is_empty() {
        hosting.unpack_all(&system)?;
        let plan = Plan::new(system, &settings)?;
        return launch(plan, &settings, flags, estimate, hosting, taken);
    }
    let plan = Plan::new(system, &settings)?;
    estimate.prepare(&plan, &settings)?;
    by_hand::system::coordinate(&loaded, &plan, &settings, hosting, &|plan, role| {
        Session {
            plan,
            flags,
            hosting,
            taken,
        }
        .run(role, None)
    })
}

/// Launches every node on this host. The report, the live view and the comparison get the variables that they need.
fn launch(
    plan: Plan,
    settings: &Settings,
    flags: &RunFlags,
    estimate: &EstimateFlags,
    hosting: &Hosting,
    taken: Option<&Mutex<Taken>>,
) -> Result<(), Failure> {
    let mut shown = Vec::new();
    if flags.output.report.is_some() || flags.control.watch {
        shown.extend(report::position_variables(&plan.system));
    }
    if flags.control.watch {
        shown.extend(settable(&plan));
    }
    for signal in flags.comparison.read()?.iter().flat_map(|it| &it.signals) {
        shown.extend(plan.system.find_all(signal.bare_name()).unwrap_or_default());
    }
    let plan = &plan.also_recording(settings, shown)?;
    Session {
        plan,
        flags,
        hosting,
        taken,
    }
    .run(Role::Alone, estimate.prepare(plan, settings)?)
}
