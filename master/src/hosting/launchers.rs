//! Keeps launchers between runs, since a fork costs far less than starting the node program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fmi_os::process::{Child, Launcher, Output};
use fmi_sim::Failure;
use fmi_sys::Scratch;

use crate::locking::lock;

/// What nodes inherit from the moment when their launcher was started.
#[derive(PartialEq)]
struct Inheritance {
    program: PathBuf,
    directory: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

pub struct Launchers {
    /// It is dropped first, so the folder is removed while the launchers are ending.
    scratch: Arc<Scratch>,
    idle: Mutex<Vec<Lease>>,
}

/// A launcher that one run has to itself. Dropping it kills what a failed run has left behind.
pub struct Lease {
    /// A node that has been launched ahead of its run, and waits for its job.
    spare: Option<(Child, Output)>,
    launcher: Launcher,
    inheritance: Inheritance,
    scratch: PathBuf,
}

impl Launchers {
    pub fn new(scratch: Arc<Scratch>) -> Launchers {
        let idle = Mutex::default();
        Launchers { scratch, idle }
    }

    pub fn lease(&self, program: &Path) -> Result<Lease, Failure> {
        let inheritance = Inheritance {
            program: program.into(),
            directory: std::env::current_dir().ok(),
            environment: std::env::vars_os().collect(),
        };
        let idle = lock(&self.idle).pop();
        if let Some(lease) = idle.filter(|it| it.inheritance == inheritance) {
            return Ok(lease);
        }
        let refusal = |error| Failure::run(format!("cannot start {}: {error}", program.display()));
        Ok(Lease {
            spare: None,
            launcher: Launcher::start(program).map_err(refusal)?,
            inheritance,
            scratch: self.scratch.path().into(),
        })
    }

    pub fn give_back(&self, lease: Lease) {
        lock(&self.idle).push(lease);
    }
}

impl Drop for Launchers {
    fn drop(&mut self) {
        for lease in lock(&self.idle).iter_mut() {
            lease.spare = None;
            lease.launcher.dismiss();
        }
    }
}

impl Lease {
    pub fn launch(&mut self) -> Result<(Child, Output), Failure> {
        let launch = || self.launcher.launch(&self.scratch);
        let launched = self.spare.take().map_or_else(launch, Ok);
        launched.map_err(|error| Failure::run(format!("cannot start a node: {error}")))
    }

    /// Has the node that is asked for next start now.
    pub fn launch_ahead(&mut self) -> Result<(), Failure> {
        self.spare = Some(self.launch()?);
        Ok(())
    }
}
