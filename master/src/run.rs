//! One run from a plan to its files, as `ring`, `run` and `fmi-node` all do it.

use std::path::PathBuf;

use fmi_node::cores::Claim;
use fmi_node::now;
use fmi_node::peers::Peers;
use fmi_node::transport::dds::{Relay, claim_domain};
use fmi_sys::Scratch;
use fmi_system::Transport;

use crate::cli::flags::RunFlags;
use crate::control::Controls;
use crate::control::socket::{self, Identity};
use crate::plan::Plan;
use crate::record::{Csv, Sink};
use crate::supervise::{Archives, Hosting, Rendezvous, Role, Site, Uplink, random_id, supervise};
use crate::{Failure, say, summary};

/// Who else supervises a part of the run.
pub enum Company<'a> {
    Alone,
    Lead {
        peers: &'a Peers,
        /// The nodes to launch here.
        nodes: Vec<usize>,
        gathers_rows: bool,
        /// Tells the others how to find the run.
        brief: &'a dyn Fn(&Site),
    },
    Follower {
        uplink: Uplink<'a>,
        node: usize,
        rendezvous: Rendezvous,
    },
}

/// What a launched run holds so that its DDS participants meet each other, and nobody else's.
pub struct Discovery {
    _relay: Option<Relay>,
    _domain: Option<Claim>,
}

impl Discovery {
    /// Takes a free domain, unless `is_agreed`: other programs are to know which it is.
    pub fn prepare(hosting: &mut Hosting, is_agreed: bool) -> Result<Discovery, Failure> {
        let mut claim = None;
        if !is_agreed {
            let free = claim_domain().ok_or_else(|| Failure::run("no DDS domain is free on this host\n  use --transport shm, or choose a --domain"))?;
            (hosting.domain.id, claim) = (free.0, Some(free.1));
        }
        let is_on_loopback = hosting
            .domain
            .interface
            .as_ref()
            .is_none_or(|interface| interface.is_loopback());
        Ok(Discovery {
            _relay: is_on_loopback
                .then(|| Relay::start(hosting.domain.id))
                .flatten(),
            _domain: claim,
        })
    }
}

/// Launches every node of the plan on this host.
pub fn launch(plan: &Plan, flags: &RunFlags, scratch: &Scratch) -> Result<(), Failure> {
    let archives = Archives::unpack(&plan.system, 0..plan.system.models.len(), scratch)?;
    let mut hosting = flags.hosting(scratch, &archives)?;
    let is_agreed = flags.network.domain.is_some()
        || flags.network.name_prefix.is_some()
        || hosting.domain.interface.is_some();
    let _discovery = (plan.transport == Transport::Dds)
        .then(|| Discovery::prepare(&mut hosting, is_agreed))
        .transpose()?;
    execute(plan, flags, &hosting, Company::Alone)
}

pub fn execute(
    plan: &Plan,
    flags: &RunFlags,
    hosting: &Hosting,
    company: Company,
) -> Result<(), Failure> {
    let output = &flags.output;
    let records_here = !matches!(&company, Company::Follower { uplink, .. } if uplink.sends_rows);
    let mut csv = records_here
        .then(|| Csv::create(plan, output.output_file.as_deref()))
        .transpose()?;
    let mut controls = Controls::new(plan, command_log(flags), flags.control.replay.as_deref())?;
    plan.warnings
        .iter()
        .for_each(|warning| say!("warning: {warning}"));
    if !matches!(company, Company::Follower { .. }) {
        let identity = Identity {
            pid: Some(std::process::id()),
            domain: Some(hosting.domain.id),
            name_prefix: Some(hosting.domain.prefix.clone()),
        };
        socket::serve(hosting.scratch, plan, &identity, controls.controller())?;
    }
    let lead = |controls, peers| Role::Lead {
        controls,
        shows_progress: true,
        peers,
    };
    let (site, role) = match company {
        Company::Alone => (
            Site::found(
                plan,
                hosting,
                random_id(),
                &Vec::from_iter(plan.all_nodes()),
            )?,
            lead(&mut controls, None),
        ),
        Company::Lead {
            peers,
            nodes,
            gathers_rows,
            brief,
        } => {
            let run = peers.lock().roster.own.run;
            let site = Site::found(plan, hosting, run, &nodes)?;
            brief(&site);
            (site, lead(&mut controls, Some((peers, gathers_rows))))
        }
        Company::Follower {
            uplink,
            node,
            rendezvous,
        } => (
            Site::join(plan, hosting, rendezvous, &[node])?,
            Role::Follower(uplink),
        ),
    };
    let mut sinks: Vec<&mut dyn Sink> = csv.iter_mut().map(|csv| csv as &mut dyn Sink).collect();
    let outcome = supervise(site, role, &mut sinks);
    controls.finish(outcome.recorded.last_time);

    let result = summary::tell(plan, &outcome, csv.as_ref(), now() - flags.launched);
    let timings = output.timings_file.as_deref().map_or(Ok(()), |path| {
        summary::write_timings(path, plan, &outcome, flags.launched)
    });
    result.and(timings)
}

fn command_log(flags: &RunFlags) -> PathBuf {
    let beside_result = flags
        .output
        .output_file
        .as_ref()
        .filter(|path| !path.starts_with("/dev"))
        .map(|path| path.with_extension("commands.csv"));
    let default = || format!("fmi-master-{}.commands.csv", std::process::id()).into();
    flags
        .control
        .command_log
        .clone()
        .or(beside_result)
        .unwrap_or_else(default)
}
