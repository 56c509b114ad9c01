//! All that decides the results of a sweep.

use std::collections::HashSet;

use fmi_system::System;
use sha2::{Digest, Sha256};

use super::cases::Cases;
use super::folder::label;
use crate::hashes::Hashes;
use crate::messages::Listener;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;

pub struct Design {
    pub system: System,
    settings: Settings,
    pub cases: Cases,
    /// Has taken in what the cases share.
    common: Sha256,
}

/// The FMUs count by their contents, since those of an SSP archive have new paths each time.
fn fingerprint(system: &System, settings: &Settings) -> Result<Sha256, Failure> {
    let System {
        experiment,
        connections,
        single,
        ..
    } = system;
    let version = env!("CARGO_PKG_VERSION");
    let mut hash =
        Sha256::new_with_prefix(format!("{version} {experiment:?} {connections:?} {single}"));
    hash.update(system.describe_tables_and_connectors());
    hash.update(serde_json::json!(settings).to_string());
    let mut hashes = Hashes::default();
    for model in &system.models {
        hash.update(format!(
            "{:?}",
            (
                &model.name,
                hashes.of(&model.fmu.path)?,
                &model.start_values,
                model.step_size
            )
        ));
    }
    Ok(hash)
}

impl Design {
    /// Checks every case, and tells their warnings.
    pub fn new(
        system: System,
        settings: Settings,
        cases: Cases,
        listener: &Listener,
    ) -> Result<Design, Failure> {
        let design = Design {
            common: fingerprint(&system, &settings)?,
            system,
            settings,
            cases,
        };
        design.check(listener)?;
        Ok(design)
    }

    pub fn plan(&self, case: usize) -> Result<Plan, Failure> {
        Plan::new(
            self.system.clone(),
            &self.cases.settings(case, &self.settings)?,
        )
    }

    /// `case-0003 (e=0.8, g=9)`.
    pub fn describe(&self, case: usize) -> String {
        let parameters = self
            .cases
            .parameters(case)
            .map(|(name, value)| format!("{name}={value}"));
        format!(
            "{} ({})",
            label(case),
            Vec::from_iter(parameters).join(", ")
        )
    }

    /// A mistake in the last case is not to wait for all the others.
    fn check(&self, listener: &Listener) -> Result<(), Failure> {
        let mut told = HashSet::new();
        for case in 0..self.cases.values.len() {
            let plan = self.plan(case).map_err(|failure| {
                Failure::input(format!("{}: {}", self.describe(case), failure.message))
            })?;
            for warning in plan
                .warnings
                .into_iter()
                .filter(|warning| told.insert(warning.clone()))
            {
                listener.warn(warning);
            }
        }
        Ok(())
    }

    /// A hash of all that decides the case's result.
    pub fn recipe(&self, case: usize) -> String {
        let parameters = format!("{:?}", Vec::from_iter(self.cases.parameters(case)));
        format!(
            "{:x}",
            self.common.clone().chain_update(parameters).finalize()
        )
    }
}
