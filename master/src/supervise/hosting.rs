//! How the nodes on this host are run. None of it changes the result.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use fmi_node::transport::dds::Domain;
use fmi_sys::{Scratch, Unpacked};
use fmi_system::{Model, System};

use super::launch::Spares;
use crate::{Failure, say};

#[derive(Clone)]
pub struct Hosting<'a> {
    pub scratch: &'a Scratch,
    pub archives: &'a Archives,
    pub spares: Option<&'a Spares>,
    pub domain: Domain,
    /// If the run has domains to itself, they take the place of that one, each for some nodes.
    pub private_domains: Vec<u16>,
    pub join_timeout: Duration,
    pub step_timeout: Option<Duration>,
    pub trace_calls: bool,
    /// Whether to time every step.
    pub timed: bool,
    /// The cores that this run may fill.
    pub cores: usize,
}

/// Unpacked FMUs, by the paths of their archives.
#[derive(Default)]
pub struct Archives(HashMap<PathBuf, Unpacked>);

impl Archives {
    /// Unpacks the FMUs of these models, each once.
    pub fn unpack(
        system: &System,
        models: impl IntoIterator<Item = usize>,
        scratch: &Scratch,
    ) -> Result<Archives, Failure> {
        let mut archives = Archives::default();
        for fmu in models.into_iter().map(|model| &system.models[model].fmu) {
            if !archives.0.contains_key(&fmu.path) {
                let unpacked = fmu.unpack(scratch)?;
                unpacked.notes.iter().for_each(|note| say!("note: {note}"));
                archives.0.insert(fmu.path.clone(), unpacked);
            }
        }
        Ok(archives)
    }

    pub(super) fn of(&self, model: &Model) -> &Unpacked {
        &self.0[&model.fmu.path]
    }
}
