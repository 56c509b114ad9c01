//! Keeps the files of runs apart that are made one after another, as a sweep's cases are.

mod layout;
mod mirror;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fmi_sim::Failure;
use fmi_system::System;

use crate::supervise::Hosting;
pub use layout::{Layout, Stamp};
use mirror::Mirror;
pub use mirror::{Reads, files_in};

pub struct Workspace {
    hosting: Hosting,
    mirror: Option<Mirror>,
}

/// The working directory to give the system's runs, or `None` if no FMU of it can open a file.
/// See [`Layout::survey`].
pub fn survey(
    system: &System,
    named: &BTreeSet<PathBuf>,
    hosting: &Hosting,
    is_left_out: &dyn Fn(&Path) -> bool,
) -> Result<Option<Arc<Layout>>, Failure> {
    let mut models = system.models.iter();
    let uses_files = models.any(|model| model.fmu.habits().writes_files);
    let survey = || Layout::survey(named, hosting.scratch.path(), is_left_out).map(Arc::new);
    uses_files.then(survey).transpose().map_err(failure)
}

impl Workspace {
    pub fn new(hosting: &Hosting, layout: Option<Arc<Layout>>) -> Result<Workspace, Failure> {
        let mirror = layout.map(|layout| Mirror::new(layout, hosting.scratch.path()));
        let (mirror, mut hosting) = (mirror.transpose().map_err(failure)?, hosting.clone());
        hosting.working_directory = mirror.as_ref().map(Mirror::directory);
        Ok(Workspace { hosting, mirror })
    }

    /// Hosts one run. What it writes to its working directory goes to the folder `kept`, which is
    /// made if there is anything.
    pub fn host<T>(
        &mut self,
        kept: Option<&Path>,
        run: impl FnOnce(&Hosting) -> Result<T, Failure>,
    ) -> Result<(T, Reads), Failure> {
        let result = run(&self.hosting);
        let reads = self.mirror.as_mut().map(|mirror| mirror.restore(kept));
        let reads = reads.transpose().map_err(failure)?;
        Ok((result?, reads.unwrap_or_default()))
    }
}

fn failure(error: io::Error) -> Failure {
    Failure::run(format!(
        "cannot keep each run's files apart: {error}\n  free some space, or set TMPDIR to another folder"
    ))
}
