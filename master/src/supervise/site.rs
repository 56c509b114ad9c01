//! One supervisor's share of a run: the shared memory, and the processes that it has launched.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fmi_node::now;
use fmi_node::protocol::Order;
use fmi_node::shm::{Bell, Party, Segment};
use fmi_node::transport::dds::Gateway;
use fmi_node::transport::hla::RtiProcess;
use fmi_node::transport::{Carrier, Notify};
use fmi_os::cores::{self, Pin, threads};
use fmi_os::local::Claim;

use super::job::{Jobs, layout};
use super::process::Process;
use crate::by_hand::Rendezvous;
use crate::hosting::{Hosting, Launchers, Lease};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::schedule::ModelPlan;

const INSPECT_EVERY: Duration = Duration::from_millis(20);
/// A gap this long between two looks means that this process was itself stopped.
const SUSPENDED: Duration = Duration::from_secs(1);
/// How long the processes that FMUs have started get to finish by themselves after a failed run.
const CHILDREN_GRACE: Duration = Duration::from_millis(200);

pub struct Site {
    pub segment: Segment,
    pub rendezvous: Rendezvous,
    /// In the order of their nodes.
    pub processes: Vec<Process>,
    /// The node whose bells this supervisor uses.
    pub first_node: usize,
    step_timeout: Option<Duration>,
    last_inspection: Duration,
    is_printing: bool,
    launcher: Option<Lease>,
    launchers: Arc<Launchers>,
    /// Where the FMUs keep their private files. It is removed when their processes have ended.
    files: PathBuf,
    _rti: Option<(Option<Pin>, RtiProcess)>,
    _core: Option<Claim>,
    _gateway: Option<Gateway>,
}

impl Site {
    /// Sets up what the nodes of a new run share, and launches those of this supervisor.
    pub fn found(
        plan: &Plan,
        hosting: &Hosting,
        run: u64,
        nodes: &[usize],
        revised: &[ModelPlan],
    ) -> Result<Site, Failure> {
        // A thread or a process that an FMU starts would inherit the one core.
        let mut models = plan.system.models.iter();
        let can_pin = plan.is_sequential
            && hosting.dds.domain.is_on_loopback()
            && models.all(|model| !model.fmu.habits().starts_threads);
        let (core, claim) = can_pin.then(cores::claim).flatten().unzip();
        let launch_rti = || RtiProcess::launch(&hosting.node_program, run);
        let rti = plan.uses(Carrier::Hla).then(launch_rti).transpose()?;
        let rendezvous = Rendezvous {
            run,
            segment: None,
            rti_port: rti.as_ref().map_or(0, |rti| rti.port),
            core,
        };
        let mut site = Site::join(plan, hosting, rendezvous, nodes, revised)?;
        let pin = |rti: &RtiProcess| Pin::new(threads(rti.child.id()), core?);
        site._rti = rti.map(|rti| (pin(&rti), rti));
        site._core = claim;
        Ok(site)
    }

    /// Launches these nodes of a run that has been founded.
    pub fn join(
        plan: &Plan,
        hosting: &Hosting,
        rendezvous: Rendezvous,
        nodes: &[usize],
        revised: &[ModelPlan],
    ) -> Result<Site, Failure> {
        if plan.uses(Carrier::Dds) {
            hosting.dds.prepare();
        }
        let segment = match &rendezvous.segment {
            Some(path) => Segment::open(path, layout(plan)),
            None => Segment::create(layout(plan)),
        };
        let unshared = |error| io::Error::other(format!("cannot set up shared memory: {error}"));
        let folder = format!("run-{:x}", fmi_os::random_id()?);
        let mut site = Site {
            segment: segment.map_err(unshared)?,
            rendezvous,
            processes: Vec::new(),
            first_node: nodes.first().copied().unwrap_or(0),
            step_timeout: hosting.step_timeout,
            last_inspection: now(),
            is_printing: false,
            launcher: None,
            launchers: hosting.launchers.clone(),
            files: hosting.scratch.path().join(folder),
            _rti: None,
            _core: None,
            _gateway: None,
        };
        let mut launcher = hosting.launchers.lease(&hosting.node_program)?;
        let launched: Vec<_> = Result::from_iter(nodes.iter().map(|_| launcher.launch()))?;
        site.launcher = Some(launcher);
        let jobs = Jobs {
            plan,
            hosting,
            nodes,
            files: &site.files,
            revised: revised.iter().map(|it| (it.index, it)).collect(),
        };
        let job = |&node: &usize| jobs.of(node, &site.segment, &site.rendezvous);
        let mut jobs = nodes.iter().map(job).collect::<Result<Vec<_>, _>>()?;
        let routes = jobs.iter_mut().map(|job| &mut job.routes);
        site._gateway = Gateway::open(&hosting.dds, &site.segment, routes).map_err(|error| {
            match error.kind() {
                io::ErrorKind::InvalidInput => Failure::input(error),
                _ => error.into(),
            }
        })?;
        for (job, launched) in jobs.into_iter().zip(launched) {
            let process = Process::new(&job, hosting.listener.clone(), &site.segment, launched);
            site.processes.push(process);
        }
        Ok(site)
    }

    /// Has nodes that only host their models free them, and load them anew.
    pub fn reload(
        &mut self,
        plan: &Plan,
        hosting: &Hosting,
        revised: &[ModelPlan],
    ) -> Result<(), Failure> {
        let jobs = Jobs {
            plan,
            hosting,
            nodes: &Vec::from_iter(self.processes.iter().map(|it| it.node)),
            files: &self.files,
            revised: revised.iter().map(|it| (it.index, it)).collect(),
        };
        for process in &mut self.processes {
            let job = jobs.of(process.node, &self.segment, &self.rendezvous)?;
            process.order(&Order::Reload(job.models));
        }
        Ok(())
    }

    /// The position of a node's process, if it was launched here.
    pub fn position(&self, node: usize) -> Option<usize> {
        self.processes
            .binary_search_by_key(&node, |process| process.node)
            .ok()
    }

    pub fn bell(&self) -> &Bell {
        self.segment.bell(Party::Supervisor(self.first_node))
    }

    /// Wakes this supervisor from another thread.
    pub fn waker(&self) -> Notify {
        let (segment, party) = (self.segment.clone(), Party::Supervisor(self.first_node));
        Arc::new(move || segment.bell(party).ring())
    }

    /// Passes on what the nodes print, and looks for faults, if it is time to. Returns whether it
    /// was.
    pub fn inspect(&mut self, now: Duration) -> bool {
        let gap = now.saturating_sub(self.last_inspection);
        if self.is_printing || gap >= INSPECT_EVERY {
            self.is_printing = self.forward_output(Duration::ZERO);
        }
        if gap < INSPECT_EVERY {
            return false;
        }
        let suspended = if gap > SUSPENDED { gap } else { Duration::ZERO };
        self.processes
            .iter_mut()
            .for_each(|process| process.inspect(now, suspended, self.step_timeout));
        self.last_inspection = now;
        true
    }

    pub fn next_inspection(&self) -> Duration {
        if self.is_printing {
            now() + Duration::from_micros(200)
        } else {
            self.last_inspection + INSPECT_EVERY
        }
    }

    fn forward_output(&mut self, patience: Duration) -> bool {
        let outputs = self.processes.iter_mut().map(|process| &mut process.output);
        let open = Vec::from_iter(outputs.filter(|output| !output.is_closed));
        let ready = fmi_os::process::readable(open.iter().map(|output| &output.pipe), patience);
        let ready = open.into_iter().zip(ready).filter(|(_, ready)| *ready);
        ready.fold(false, |any, (output, _)| output.forward() | any)
    }

    /// Has every node end its FMUs and exit. Unless the run has succeeded, the processes that the
    /// FMUs have started are killed too.
    pub fn close(&mut self, has_succeeded: bool) {
        let (began, step_timeout) = (now(), self.step_timeout);
        self.processes.iter_mut().for_each(Process::dismiss);
        let mut has_ended = vec![false; self.processes.len()];
        while has_ended.contains(&false) {
            self.forward_output_until(now() + INSPECT_EVERY);
            let deadline = now() + Duration::from_millis(1);
            for (process, has_ended) in self.processes.iter_mut().zip(&mut has_ended) {
                let patience = deadline.saturating_sub(now());
                *has_ended = *has_ended || process.see_out(patience, now() - began, step_timeout);
            }
        }
        let is_clean = has_succeeded && !self.processes.iter().any(|process| process.has_failed);
        if is_clean {
            self.forward_output_until(now());
            self.processes.drain(..).for_each(Process::release);
            (self.launcher.take().into_iter()).for_each(|it| self.launchers.give_back(it));
        } else {
            self.forward_output_until(now() + CHILDREN_GRACE);
        }
        self.processes.clear();
        self.launcher = None;
        let _ = std::fs::remove_dir_all(&self.files);
    }

    /// Returns sooner if every output has closed.
    fn forward_output_until(&mut self, deadline: Duration) {
        while self.processes.iter().any(|it| !it.output.is_closed) {
            self.forward_output(deadline.saturating_sub(now()));
            if now() >= deadline {
                return;
            }
        }
    }
}
