//! Launches nodes, watches them, and records their rows. A supervisor never loads an FMU, so it
//! outlives any of them and can say what happened.

mod coordinator;
pub mod ending;
mod follower;
mod hosting;
mod hosts;
mod job;
pub mod lag;
mod launch;
mod outcome;
mod output;
mod process;
pub mod remote;
mod site;
mod stall;

use fmi_node::peers::Peers;
use fmi_node::shm::Party;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

use crate::control::Controls;
use crate::record::{Recorded, Recorder, Signals, Sink};
pub use ending::Ending;
pub use follower::Uplink;
pub use hosting::Hosting;
pub use hosts::Hosts;
pub use job::Rendezvous;
pub use outcome::{History, Outcome};
use remote::Remote;
pub use site::Site;

/// A supervisor's part in a run. One supervisor coordinates it: it initializes the models, keeps
/// the clock, takes commands and decides how the run ends.
pub enum Role<'a> {
    /// It launches every node itself.
    Alone,
    /// It coordinates followers, which are started by hand.
    Coordinator {
        peers: &'a Peers,
        /// The nodes to launch here.
        nodes: Vec<usize>,
        /// Whether the followers send their rows here.
        gathers_rows: bool,
        /// Tells the followers how to find the run.
        brief: &'a dyn Fn(&Site),
    },
    Follower {
        uplink: Uplink<'a>,
        nodes: Vec<usize>,
        rendezvous: Rendezvous,
    },
}

impl<'a> Role<'a> {
    /// Whether this supervisor has rows to record, and does not send them to another.
    pub fn records(&self) -> bool {
        !matches!(self, Role::Follower { uplink, .. } if uplink.sends_rows)
    }

    fn peers(&self) -> Option<&'a Peers> {
        match self {
            Role::Alone => None,
            Role::Coordinator { peers, .. } => Some(peers),
            Role::Follower { uplink, .. } => Some(uplink.peers),
        }
    }

    fn launch(&self, plan: &Plan, hosting: &Hosting) -> Result<Site, Failure> {
        match self {
            Role::Alone => Site::found(
                plan,
                hosting,
                fmi_os::random_id()?,
                &Vec::from_iter(plan.all_nodes()),
            ),
            Role::Coordinator {
                peers,
                nodes,
                brief,
                ..
            } => {
                let run = peers.lock().roster.own.run;
                Site::found(plan, hosting, run, nodes).inspect(brief)
            }
            Role::Follower {
                nodes, rendezvous, ..
            } => Site::join(plan, hosting, rendezvous.clone(), nodes),
        }
    }
}

/// Runs this supervisor's nodes to the end, with their rows going to the sinks.
pub fn supervise(
    plan: &Plan,
    hosting: &Hosting,
    role: Role,
    controls: &mut Controls,
    sinks: &mut [&mut dyn Sink],
) -> Result<Outcome, Failure> {
    let (mut site, peers) = (role.launch(plan, hosting)?, role.peers());
    let nodes = site.processes.iter().map(|process| process.node);
    let mut sources = Vec::from_iter(nodes.map(|node| (vec![node], Party::Node(node))));
    let mut remotes = Vec::new();
    if let Role::Coordinator {
        peers,
        gathers_rows,
        ..
    } = role
    {
        remotes = Remote::all(plan, &site, peers, gathers_rows);
        let gathered = remotes.iter().filter(|_| gathers_rows);
        sources.extend(gathered.map(|it| (it.nodes.clone(), Party::Supervisor(site.first_node))));
    }
    let signals = Signals::new(plan, &site.segment, site.first_node);
    if let Some(peers) = peers {
        peers.lock().notify = Some(site.waker());
    }
    controls.wake_with(site.waker());
    Ok(std::thread::scope(|scope| {
        let record = || Recorder::new(plan, &signals, &sources).run(sinks);
        let recorder = role.records().then(|| scope.spawn(record));
        let mut outcome = match role {
            Role::Follower { uplink, .. } => {
                follower::follow(plan, hosting, &mut site, &signals, uplink)
            }
            _ => coordinator::coordinate(
                plan,
                hosting,
                &mut site,
                &signals,
                (peers, remotes),
                controls,
            ),
        };
        // A slow reader of the result is not to keep a failure from the others.
        if let (Some(peers), Err(failure), false) = (peers, outcome.check(), signals.has_failed()) {
            peers.announce(|roster| roster.end(failure.into()));
        }
        site.close(outcome.check().is_ok() && !signals.has_failed());
        let joined = recorder.map(|it| {
            it.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let (recorded, written) = joined.unwrap_or((Recorded::default(), Ok(())));
        outcome.recorded = recorded;
        if let Err(error) = written {
            outcome.ending = Ending::Failed(Failure::run(error));
        }
        peers.inspect(|peers| peers.leave(outcome.ending.verdict(plan)));
        outcome
    }))
}
