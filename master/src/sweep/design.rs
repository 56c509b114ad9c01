//! The plan of each case, all of which are checked before the first one runs.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_system::{System, Transport};
use sha2::{Digest, Sha256};

use super::cases::{Cases, label};
use super::first_release::FirstRelease;
use super::recipe::Recipes;
use crate::checkpoint::Checkpoint;
use crate::hashes::sha256;
use crate::inputs::{named_paths, paths_in_table};
use crate::messages::Listener;

pub struct Design {
    pub system: System,
    settings: Settings,
    pub cases: Cases,
    /// For each case, a hash of all that decides its result.
    pub recipes: Vec<String>,
    /// The paths among the texts that any case gives its FMUs.
    pub named: BTreeSet<PathBuf>,
}

/// A case never keeps to the wall clock, whatever its system file says.
pub fn plan(mut system: System, settings: &Settings) -> Result<Plan, Failure> {
    system.experiment.real_time = None;
    Plan::new(system, settings)
}

/// The paths among the texts of all tables.
pub fn paths_in_tables(system: &System, settings: &Settings) -> BTreeSet<PathBuf> {
    let tables = system.tables.iter().chain(&settings.inputs);
    tables.flat_map(paths_in_table).collect()
}

impl Design {
    /// Checks every case, and tells their warnings.
    pub fn new(
        system: System,
        mut settings: Settings,
        cases: Cases,
        listener: &Listener,
    ) -> Result<Design, Failure> {
        if settings.experiment.real_time.is_some() || settings.experiment.sync.is_some() {
            return Err(Failure::input(
                "a sweep does not keep to the wall clock\n  leave out --real-time and --sync",
            ));
        }
        settings.transport = Some(Transport::Shm);
        let tabled = paths_in_tables(&system, &settings);
        let mut design = Design {
            system,
            settings,
            cases,
            recipes: Vec::new(),
            named: tabled.clone(),
        };
        let mut recipes = Recipes::new(&design.plan(0)?, design.settings.inputs.as_ref())?;
        let mut told = HashSet::new();
        for case in 0..design.cases.values.len() {
            let (plan, settings) = design.plan_and_settings(case)?;
            let named = named_paths(&plan.system);
            let recipe = recipes.of(&plan, &settings, named.union(&tabled));
            design.recipes.push(recipe);
            design.named.extend(named);
            let warnings = plan.warnings.into_iter();
            for warning in warnings.filter(|warning| told.insert(warning.clone())) {
                listener.warn(warning);
            }
        }
        Ok(design)
    }

    /// Checks that every case can go on from this checkpoint, which then counts in its recipe.
    pub fn start_from(&mut self, path: &Path) -> Result<Checkpoint, Failure> {
        let (checkpoint, hash) = (Checkpoint::read(path)?, sha256(path)?);
        for case in 0..self.recipes.len() {
            checkpoint.changes_for(&self.plan(case)?)?;
            self.recipes[case] =
                format!("{:x}", Sha256::digest(self.recipes[case].clone() + &hash));
        }
        Ok(checkpoint)
    }

    pub fn plan_and_settings(&self, case: usize) -> Result<(Plan, Settings), Failure> {
        let settings = self.cases.settings(case, &self.settings);
        let both = settings.and_then(|it| Ok((plan(self.system.clone(), &it)?, it)));
        both.map_err(|it| Failure::input(format!("{}: {}", self.describe(case), it.message)))
    }

    pub fn plan(&self, case: usize) -> Result<Plan, Failure> {
        Ok(self.plan_and_settings(case)?.0)
    }

    pub fn first_release(&self) -> Option<FirstRelease> {
        FirstRelease::new(&self.system, &self.settings, &self.plan(0).ok()?)
    }

    /// `case-0003 (e=0.8, g=9)`.
    pub fn describe(&self, case: usize) -> String {
        let parameters = self.cases.parameters(case);
        let parameters = parameters.map(|(name, value)| format!("{name}={value}"));
        format!(
            "{} ({})",
            label(case),
            Vec::from_iter(parameters).join(", ")
        )
    }
}
