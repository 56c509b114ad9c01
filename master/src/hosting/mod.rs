//! How the nodes on this host are run. None of it changes a result.

mod launchers;
mod wine;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fmi_node::models::Logging;
use fmi_node::transport::dds::{Domain, Membership};
use fmi_node::wine::Wine;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Failure, Fault, Model};
use fmi_sys::{Fmu, Interface, Scratch, Unpacked};
use fmi_system::{Context, System};

use crate::locking::lock;
use crate::messages::Listener;
pub use launchers::{Launchers, Lease};

type Supply = dyn Fn(&ModelPlan) -> Result<Box<dyn Model>, Fault> + Send + Sync;

/// What runs need from the program that starts them. Clones share the unpacked FMUs, which are
/// removed with the last of them, so keep one for as long as its systems are used.
#[derive(Clone)]
pub struct Hosting {
    /// `fmi-node`, or any program that first calls [`serve_if_launched`](crate::serve_if_launched).
    pub node_program: PathBuf,
    pub listener: Listener,
    /// Setting it ends the runs in order, as Ctrl-C does.
    pub interrupt: Arc<AtomicBool>,
    /// Called often during any wait, for a program that sets `interrupt` only when it is asked.
    pub look_for_interrupt: Option<Arc<dyn Fn() + Send + Sync>>,
    pub logging: Logging,
    /// How long one FMI call may take.
    pub step_timeout: Option<Duration>,
    /// How long to wait for other nodes to join.
    pub join_timeout: Duration,
    /// Whether to time every step, and not only a sample of them.
    pub timed: bool,
    /// How many cores a run may fill.
    pub cores: usize,
    pub dds: Membership,
    pub scratch: Arc<Scratch>,
    /// The FMUs' working directory, if not this program's.
    pub working_directory: Option<PathBuf>,
    pub(crate) launchers: Arc<Launchers>,
    /// By the names of their models.
    supplies: HashMap<String, Arc<Supply>>,
    wine: Arc<Mutex<Option<wine::Services>>>,
    /// By the paths of their archives.
    unpacked: Arc<Mutex<HashMap<(PathBuf, Interface), Unpacked>>>,
}

impl Hosting {
    pub fn new(node_program: impl Into<PathBuf>) -> Result<Hosting, Failure> {
        let scratch = Arc::new(Scratch::new()?);
        Ok(Hosting {
            node_program: node_program.into(),
            listener: Listener::default(),
            interrupt: Arc::default(),
            look_for_interrupt: None,
            logging: Logging::default(),
            step_timeout: None,
            join_timeout: Duration::from_secs(60),
            timed: false,
            cores: fmi_os::cores::available(),
            dds: Membership::new(Domain {
                prefix: "fmi".into(),
                ..Domain::default()
            }),
            scratch: scratch.clone(),
            working_directory: None,
            launchers: Arc::new(Launchers::new(scratch)),
            supplies: HashMap::new(),
            wine: Arc::default(),
            unpacked: Arc::default(),
        })
    }

    /// Has a node start now, while the first run is still being prepared.
    pub fn warm_up(&self) -> Result<(), Failure> {
        let mut lease = self.launchers.lease(&self.node_program)?;
        lease.launch_ahead()?;
        self.launchers.give_back(lease);
        Ok(())
    }

    /// A clone that shares everything but the launchers, which it starts for itself.
    pub(crate) fn with_own_launchers(&self) -> Hosting {
        Hosting {
            launchers: Arc::new(Launchers::new(self.scratch.clone())),
            ..self.clone()
        }
    }

    /// Reads an FMU, or a system file of any format.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<System, Failure> {
        Ok(fmi_system::load(path.as_ref(), &self.context())?)
    }

    /// What [`Draft::resolve`](crate::Draft::resolve) needs.
    pub fn context(&self) -> Context<'_> {
        Context {
            scratch: &self.scratch,
            build_devs: &fmi_devs::cached_fmu,
        }
    }

    /// Has this program supply the model of this name, whose FMU is a [stand-in](Fmu::stand_in).
    /// Each run makes an instance, and calls it on the thread that executes the run.
    pub fn supply(
        &mut self,
        name: String,
        make: impl Fn(&ModelPlan) -> Result<Box<dyn Model>, Fault> + Send + Sync + 'static,
    ) {
        self.supplies.insert(name, Arc::new(make));
    }

    pub(crate) fn supplies(&self, name: &str) -> bool {
        self.supplies.contains_key(name)
    }

    /// A new instance, if this program supplies the model.
    pub(crate) fn supplied(&self, model: &ModelPlan) -> Option<Result<Box<dyn Model>, Fault>> {
        let made = self.supplies.get(&model.name)?(model);
        Some(made.map_err(|fault| fault.of(model.index)))
    }

    pub fn is_interrupted(&self) -> bool {
        self.look_for_interrupt.iter().for_each(|look| look());
        self.interrupt.load(Relaxed)
    }

    /// Checks that this machine has what it takes to load the FMU. None of its code runs.
    pub fn check(&self, fmu: &Fmu) -> Result<(), Failure> {
        match fmu.needs_wine() {
            true => wine::find(&self.node_program, fmu).map(drop),
            false => Ok(fmu.check_libraries()?),
        }
    }

    /// Gets Wine ready for this FMU, unless that has been done.
    pub(crate) fn wine(&self, fmu: &Fmu) -> Result<Wine, Failure> {
        let mut slot = lock(&self.wine);
        let services = match slot.take() {
            Some(services) => services,
            None => wine::Services::start(
                wine::find(&self.node_program, fmu)?,
                &self.listener,
                &self.interrupt,
            )?,
        };
        Ok(slot.insert(services).wine.clone())
    }

    /// Unpacks the system's FMUs now. Planning then examines their libraries where they lie, and
    /// does not inflate them for itself.
    pub(crate) fn unpack_all(&self, system: &System) -> Result<(), Failure> {
        let mut models = (system.models.iter()).filter(|model| !self.supplies(&model.name));
        models.try_for_each(|model| self.unpack(&model.fmu).map(drop))
    }

    /// Unpacks the FMU, unless that has been done.
    pub(crate) fn unpack(&self, fmu: &Fmu) -> Result<Unpacked, Failure> {
        let mut all = lock(&self.unpacked);
        let key = (fmu.path.clone(), fmu.interface());
        if !all.contains_key(&key) {
            if fmu.needs_wine() {
                self.wine(fmu)?;
            }
            let unpacked = fmu.unpack(&self.scratch)?;
            unpacked
                .notes
                .iter()
                .for_each(|note| self.listener.note(format_args!("note: {note}")));
            all.insert(key.clone(), unpacked);
        }
        Ok(all[&key].clone())
    }
}
