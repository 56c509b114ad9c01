//! One supervisor's share of a run: the shared memory, and the processes that it has launched.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::Duration;

use fmi_node::cores::{Claim, Pin, claim_core, threads};
use fmi_node::now;
use fmi_node::protocol::{Job, Order};
use fmi_node::roles::node_command;
use fmi_node::shm::{Bell, Layout, Party, Segment};
use fmi_node::transport::dds::Domain;
use fmi_node::transport::{Carrier, Route, Routes};
use fmi_sys::{Scratch, Unpacked};
use fmi_system::{System, Transport};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Resource, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::launch::{Spares, launch};
use super::process::Process;
use crate::plan::Plan;
use crate::{Failure, say};

const INSPECT_EVERY: Duration = Duration::from_millis(20);
/// A gap this long between two looks means that this process was itself stopped.
const SUSPENDED: Duration = Duration::from_secs(1);
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// With more nodes than this on a core, the scheduler takes too long to come round to the right one.
const YIELDING_NODES_PER_CORE: usize = 12;

/// How the nodes on this host are run. None of it changes the result.
#[derive(Clone)]
pub struct Hosting<'a> {
    pub scratch: &'a Scratch,
    pub archives: &'a Archives,
    pub spares: Option<&'a Spares>,
    pub domain: Domain,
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
}

/// How the nodes of a run find each other on the lead's host.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rendezvous {
    pub run: u64,
    /// Only ever sent to this user's processes on this host.
    pub segment: Option<PathBuf>,
    pub rti_port: u16,
    pub core: Option<usize>,
}

pub fn random_id() -> u64 {
    let mut bytes = [0; 8];
    let _ = rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty());
    u64::from_ne_bytes(bytes).max(1)
}

struct Rti(Child);

impl Rti {
    fn launch(run: u64) -> io::Result<(Rti, u16)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        rustix::net::listen(&listener, 4096)?;
        let port = listener.local_addr()?.port();
        let rti = Rti(node_command()
            .arg("--mock-rti")
            .stdin(Stdio::piped())
            .stdout(OwnedFd::from(listener))
            .spawn()?);
        rti.0
            .stdin
            .as_ref()
            .map_or(Ok(()), |mut line| line.write_all(&run.to_le_bytes()))?;
        Ok((rti, port))
    }
}

impl Drop for Rti {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Site<'a> {
    pub plan: &'a Plan,
    pub segment: Segment,
    pub rendezvous: Rendezvous,
    pub processes: Vec<Process<'a>>,
    /// The node whose bells this supervisor uses.
    pub first_node: usize,
    step_timeout: Option<Duration>,
    last_inspection: Duration,
    is_printing: bool,
    _rti: Option<(Option<Pin>, Rti)>,
    _core: Option<Claim>,
}

fn layout(plan: &Plan) -> Layout {
    let bytes = |channel: &crate::plan::Channel| match channel.carrier {
        Carrier::Shm => (channel.bytes * 4)
            .next_power_of_two()
            .clamp(16 << 10, 4 << 20),
        _ => 0,
    };
    Layout {
        nodes: plan.nodes.len(),
        models: plan.system.models.len(),
        channel_bytes: plan.channels.iter().map(bytes).collect(),
    }
}

impl<'a> Site<'a> {
    /// Sets up what the nodes of a new run share, and launches those of this supervisor.
    pub fn found(
        plan: &'a Plan,
        hosting: &Hosting,
        run: u64,
        nodes: &[usize],
    ) -> io::Result<Site<'a>> {
        let is_on_one_host = hosting
            .domain
            .interface
            .as_ref()
            .is_none_or(|interface| interface.is_loopback());
        let (core, claim) = (plan.is_sequential && is_on_one_host)
            .then(claim_core)
            .flatten()
            .unzip();
        let (rti, rti_port) = plan
            .uses(Carrier::Hla)
            .then(|| Rti::launch(run))
            .transpose()?
            .unzip();
        let rendezvous = Rendezvous {
            run,
            segment: None,
            rti_port: rti_port.unwrap_or(0),
            core,
        };
        let mut site = Site::join(plan, hosting, rendezvous, nodes)?;
        site._rti = rti.map(|rti| {
            (
                core.and_then(|core| Pin::new(threads(rti.0.id()), core)),
                rti,
            )
        });
        site._core = claim;
        Ok(site)
    }

    /// Launches these nodes of a run that has been founded.
    pub fn join(
        plan: &'a Plan,
        hosting: &Hosting,
        rendezvous: Rendezvous,
        nodes: &[usize],
    ) -> io::Result<Site<'a>> {
        let segment = match &rendezvous.segment {
            Some(path) => Segment::open(path, layout(plan)),
            None => Segment::create(layout(plan)),
        };
        let mut site = Site {
            plan,
            segment: segment.map_err(|error| {
                io::Error::other(format!("cannot set up shared memory: {error}"))
            })?,
            rendezvous,
            processes: Vec::new(),
            first_node: nodes.first().copied().unwrap_or(0),
            step_timeout: hosting.step_timeout,
            last_inspection: now(),
            is_printing: false,
            _rti: None,
            _core: None,
        };
        // Each node takes two descriptors here, and each DDS topic four there.
        let mut limit = getrlimit(Resource::Nofile);
        limit.current = limit
            .current
            .max(limit.maximum.map(|most| most.min(1 << 16)));
        let _ = setrlimit(Resource::Nofile, limit);
        let names: Vec<&str> = nodes
            .iter()
            .map(|&node| plan.nodes[node].name.as_str())
            .collect();
        let launched = match (hosting.spares, names.as_slice()) {
            (Some(spares), [name]) => spares.take(name)?,
            _ => launch(&names)?,
        };
        for (&node, launched) in nodes.iter().zip(launched) {
            let job = site.job(hosting, node, nodes.len());
            site.processes.push(Process::new(
                &plan.nodes[node],
                &job,
                &site.segment,
                launched,
            )?);
        }
        Ok(site)
    }

    fn job(&self, hosting: &Hosting, node: usize, neighbours: usize) -> Job {
        let (plan, own) = (self.plan, &self.plan.nodes[node]);
        let route = |(end, channel): (usize, usize)| {
            let shared = &plan.channels[channel];
            let peer = if shared.from == node {
                shared.to
            } else {
                shared.from
            };
            let (name, peer_name) = (shared.name.clone(), plan.describe_node(peer));
            Route {
                end,
                channel,
                carrier: shared.carrier,
                name,
                peer,
                peer_name,
                width: shared.width,
            }
        };
        let cores = if self.rendezvous.core.is_some() {
            1
        } else {
            hosting.cores
        };
        let fmu = |model: usize| hosting.archives.0[&plan.system.models[model].fmu.path].clone();
        let speaks_dds = plan
            .channels
            .iter()
            .find(|channel| channel.carrier == Carrier::Dds)
            .map(|channel| channel.from);
        let time_publisher = speaks_dds.or((plan.transport == Transport::Dds).then_some(0));
        let channels = own
            .schedule
            .inlets
            .iter()
            .map(|inlet| &plan.channels[inlet.channel]);
        Job {
            node,
            first_node: self.first_node,
            schedule: own.schedule.clone(),
            models: own
                .models
                .iter()
                .map(|model| (model.clone(), fmu(model.index)))
                .collect(),
            table: own.table.clone(),
            segment: self.segment.path(),
            layout: layout(plan),
            routes: Routes {
                run: self.rendezvous.run,
                inlets: own
                    .schedule
                    .inlets
                    .iter()
                    .map(|inlet| inlet.channel)
                    .enumerate()
                    .map(route)
                    .collect(),
                outlets: own
                    .schedule
                    .outlets
                    .iter()
                    .map(|outlet| outlet.channel)
                    .enumerate()
                    .map(route)
                    .collect(),
                domain: hosting.domain.clone(),
                publishes_time: plan.timing.pacing.is_some() && time_publisher == Some(node),
                rti_port: self.rendezvous.rti_port,
            },
            core: self.rendezvous.core,
            yields: plan.nodes.len() <= YIELDING_NODES_PER_CORE * cores
                && channels
                    .into_iter()
                    .all(|channel| channel.carrier == Carrier::Shm),
            threads: if plan.is_sequential {
                hosting.cores
            } else {
                (hosting.cores / neighbours).max(1)
            },
            timed: hosting.timed,
            trace_calls: hosting.trace_calls,
            join_timeout: hosting.join_timeout,
            scratch: hosting.scratch.path().to_path_buf(),
        }
    }

    pub fn bell(&self) -> &Bell {
        self.segment.bell(Party::Supervisor(self.first_node))
    }

    /// Wakes this supervisor from another thread.
    pub fn waker(&self) -> Arc<dyn Fn() + Send + Sync> {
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
        let mut open: Vec<_> = self
            .processes
            .iter_mut()
            .map(|process| &mut process.output)
            .filter(|output| !output.is_closed)
            .collect();
        let mut interests: Vec<_> = open
            .iter()
            .map(|output| PollFd::new(&output.pipe, PollFlags::IN))
            .collect();
        let _ = rustix::event::poll(&mut interests, Timespec::try_from(patience).ok().as_ref());
        let ready: Vec<bool> = interests
            .iter()
            .map(|interest| !interest.revents().is_empty())
            .collect();
        open.iter_mut()
            .zip(ready)
            .filter(|(_, ready)| *ready)
            .fold(false, |any, (output, _)| output.forward() | any)
    }

    /// Lets every process exit by itself, and kills those that do not.
    pub fn close(&mut self) {
        self.processes
            .iter_mut()
            .for_each(|process| process.order(&Order::Exit));
        let patience = now() + EXIT_GRACE;
        while let Some(left) = patience.checked_sub(now()).filter(|_| {
            self.processes
                .iter()
                .any(|process| !process.output.is_closed)
        }) {
            self.forward_output(left);
        }
        self.processes.clear();
    }
}
