//! Keeps launchers between runs, since a fork costs far less than starting the node program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fmi_os::process::{Child, Launcher, Output};
use fmi_sim::Failure;

use crate::locking::lock;

/// What nodes inherit from the moment when their launcher was started.
#[derive(PartialEq)]
struct Inheritance {
    program: PathBuf,
    directory: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

#[derive(Clone, Default)]
pub struct Launchers(Arc<Mutex<Vec<(Launcher, Inheritance)>>>);

/// A launcher that one run has to itself. Dropping it kills what a failed run has left behind.
pub struct Lease {
    launcher: Launcher,
    inheritance: Inheritance,
    from: Launchers,
}

impl Launchers {
    pub fn lease(&self, program: &Path) -> Result<Lease, Failure> {
        let inheritance = Inheritance {
            program: program.into(),
            directory: std::env::current_dir().ok(),
            environment: std::env::vars_os().collect(),
        };
        let idle = lock(&self.0).pop();
        let launcher = match idle.filter(|(_, its)| *its == inheritance) {
            Some((launcher, _)) => launcher,
            None => Launcher::start(program).map_err(|error| {
                Failure::run(format!("cannot start {}: {error}", program.display()))
            })?,
        };
        Ok(Lease {
            launcher,
            inheritance,
            from: self.clone(),
        })
    }
}

impl Lease {
    pub fn launch(&self, name: &str, scratch: &Path) -> Result<(Child, Output), Failure> {
        let launched = self.launcher.launch(name, scratch);
        launched.map_err(|error| Failure::run(format!("cannot start a node: {error}")))
    }

    pub fn give_back(self) {
        lock(&self.from.0).push((self.launcher, self.inheritance));
    }
}
