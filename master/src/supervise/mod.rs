//! Launches nodes, watches them, and records their rows. A supervisor never loads an FMU, so it
//! outlives any of them and can say what happened.

mod continuity;
mod coordinator;
pub mod ending;
mod follower;
mod hosts;
mod job;
pub mod lag;
mod outcome;
mod output;
mod process;
mod remote;
mod site;
mod stall;

use std::panic::resume_unwind;

use fmi_node::shm::Party;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

use crate::by_hand::Rendezvous;
pub use crate::by_hand::Role;
use crate::control::Controls;
pub use crate::hosting::Hosting;
use crate::record::{Recorded, Recorder, Signals, Sink};
pub use continuity::{Continuity, Saves};
pub use ending::Ending;
pub use hosts::Hosts;
pub use outcome::{History, Outcome};
use remote::Remote;
use site::Site;

fn launch(role: &Role, plan: &Plan, hosting: &Hosting) -> Result<Site, Failure> {
    match role {
        Role::Alone => {
            let nodes = Vec::from_iter(plan.all_nodes());
            Site::found(plan, hosting, fmi_os::random_id()?, &nodes, &[])
        }
        Role::Coordinator {
            peers,
            nodes,
            brief,
            ..
        } => {
            let run = peers.lock().roster.own.run;
            let site = Site::found(plan, hosting, run, nodes, &[])?;
            brief(Rendezvous {
                segment: Some(site.segment.path()),
                ..site.rendezvous.clone()
            });
            Ok(site)
        }
        Role::Follower {
            nodes, rendezvous, ..
        } => Site::join(plan, hosting, rendezvous.clone(), nodes, &[]),
    }
}

/// Runs this supervisor's nodes to the end, with their rows going to the sinks.
pub fn supervise(
    plan: &Plan,
    hosting: &Hosting,
    role: Role,
    controls: &mut Controls,
    continuity: &Continuity,
    sinks: &mut [&mut dyn Sink],
) -> Result<Outcome, Failure> {
    let (mut site, peers) = (launch(&role, plan, hosting)?, role.peers());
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
    sources.retain(|(nodes, _)| nodes.iter().any(|&node| plan.takes_steps(node)));
    let signals = Signals::new(plan, &site.segment, site.first_node);
    if let Some(peers) = peers {
        peers.lock().notify = Some(site.waker());
    }
    controls.wake_with(site.waker());
    Ok(std::thread::scope(|scope| {
        let record = || {
            Recorder::new(plan, &signals, &sources)
                .starting_at(continuity.first_point())
                .run(sinks)
        };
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
                continuity,
            ),
        };
        // A slow reader of the result is not to keep a failure from the others.
        if let (Some(peers), Err(failure), false) = (peers, outcome.check(), signals.has_failed()) {
            peers.announce(|roster| roster.end(failure.into()));
        }
        site.close(outcome.check().is_ok() && !signals.has_failed());
        let joined = recorder.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
        let (recorded, written) = joined.unwrap_or((Recorded::default(), Ok(())));
        outcome.recorded = recorded;
        if let Err(error) = written {
            outcome.ending = Ending::Failed(Failure::run(error));
        }
        peers.inspect(|peers| peers.leave(outcome.ending.verdict(plan)));
        outcome
    }))
}
