//! How a member joins its run, in a ring and in a system alike.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::Duration;

use fmi_node::protocol::decode;
use fmi_node::shm::Frames;
use fmi_os::now;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::words::count;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::peers::Peers;
use super::role::{Execute, Rendezvous, Role, Uplink};
use super::roster::{Roster, used_twice};
use super::status::{MASTER, PROTOCOL, RELEASE, State, Status, describe};
use super::stream::Stream;
use crate::hosting::Hosting;

const POLL: Duration = Duration::from_millis(5);
/// Discovery alone takes a while, so waiting is only worth a word after this.
const QUIET: Duration = Duration::from_millis(400);

/// One supervisor of a run that is started by hand.
pub trait Member {
    /// What the coordinator tells the others, from which each makes the same plan.
    type Terms: Serialize + DeserializeOwned;

    /// Only the coordinator is asked, when everyone is present.
    fn terms(&self, roster: &Roster) -> Result<Self::Terms, Failure>;
    fn plan(&self, terms: &Self::Terms) -> Result<Plan, Failure>;
}

/// What a member tells the others about itself.
#[derive(Default)]
pub struct Introduction<'a> {
    pub name: &'a str,
    pub coordinator: &'a str,
    pub given: BTreeMap<String, String>,
    pub facts: BTreeMap<String, String>,
    /// The members share one memory segment, where others exchange samples over DDS.
    pub shares_memory: bool,
}

/// Waits for the others, and executes this member's part. However that ends, they are told.
pub fn take_part(
    member: &impl Member,
    own: &Introduction,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    let name = own.name;
    let mut status = Status {
        protocol: PROTOCOL,
        process: fmi_os::random_id()?,
        name: name.into(),
        given: own.given.clone(),
        facts: own.facts.clone(),
        ..Status::default()
    };
    status.facts.insert(RELEASE.0.into(), RELEASE.1.into());
    let over_dds = hosting.dds.domain.is_open && !own.shares_memory;
    let peers = Peers::join(status, own.coordinator, &hosting.dds, over_dds);
    let peers = peers.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => Failure::input(used_twice(name)),
        ErrorKind::InvalidInput => Failure::input(error),
        _ => error.into(),
    })?;
    let result = wait_for_everyone(&peers, hosting).and_then(|()| match name == own.coordinator {
        true => coordinate(member, own, &peers, execute),
        false => follow(member, own, &peers, hosting, execute),
    });
    let dropped = peers.lock().dropped;
    if dropped > 0 {
        let dropped = count(dropped, "malformed control message");
        hosting.listener.note(format!("{name}: dropped {dropped}"));
    }
    if let Err(failure) = &result
        && peers.lock().roster.own.state != State::Ended
    {
        peers.leave(failure.clone().into());
    }
    result
}

fn check_ending(peers: &Peers, hosting: &Hosting) -> Result<(), Failure> {
    match peers.lock().roster.verdict() {
        _ if hosting.is_interrupted() => Err(Failure::interrupted()),
        Some(verdict) => Err(Failure {
            exit_status: verdict.exit_status.max(1),
            message: verdict.message.clone(),
        }),
        None => Ok(()),
    }
}

fn wait_for_everyone(peers: &Peers, hosting: &Hosting) -> Result<(), Failure> {
    let (began, timeout) = (now(), hosting.join_timeout);
    let (mut said, mut quiet_until) = (String::new(), began + QUIET.min(timeout / 2));
    let own = describe(&peers.lock().roster.own.name);
    let awaited = |roster: &Roster| {
        let is_joining = roster.own.state == State::Joining;
        roster.waits_for().filter(|_| is_joining)
    };
    loop {
        check_ending(peers, hosting)?;
        let awaited = awaited(&peers.lock().roster);
        let Some(awaited) = awaited else {
            return check_ending(peers, hosting);
        };
        if now() - began > timeout {
            return Err(Failure::run(format!(
                "{own} gave up after {} s of waiting for {awaited}\n  \
                 start them with the same --transport, --domain, --name-prefix and credentials, or allow longer with --timeout",
                timeout.as_secs_f64()
            )));
        }
        if awaited != said && now() >= quiet_until {
            hosting
                .listener
                .note(format_args!("{own} is waiting for {awaited}"));
            (said, quiet_until) = (awaited, now() + QUIET);
        }
        std::thread::sleep(POLL);
    }
}

fn coordinate(
    member: &impl Member,
    own: &Introduction,
    peers: &Peers,
    execute: Execute,
) -> Result<(), Failure> {
    let shared = peers.lock();
    let terms = member.terms(&shared.roster)?;
    let followers = shared.roster.expected().unwrap_or_default();
    let followers = Vec::from_iter(followers.into_iter().skip(1));
    // A guest takes no orders.
    let mut briefed = followers.clone();
    briefed.retain(|name| shared.roster.member(name).is_some_and(|it| !it.is_guest()));
    drop(shared);
    let plan = member.plan(&terms)?;
    let (grid, run) = (plan.timing.grid, fmi_os::random_id()?);
    let experiment = [
        ("start-time", grid.start),
        ("stop-time", grid.stop),
        ("step-size", grid.step),
        ("steps", grid.steps as f64),
    ];
    peers.announce(|roster| {
        let facts = experiment.map(|(name, value)| (name.into(), value.to_string()));
        roster.own.facts.extend(facts);
        roster.begin(run);
    });
    let brief = |mut rendezvous: Rendezvous| {
        rendezvous.segment.take_if(|_| !own.shares_memory);
        for name in &briefed {
            peers.tell(name, &(&rendezvous, &terms));
        }
    };
    let is_here = |&node: &usize| !followers.contains(&plan.nodes[node].host);
    let role = Role::Coordinator {
        peers,
        nodes: plan.all_nodes().filter(is_here).collect(),
        gathers_rows: own.coordinator == MASTER,
        brief: &brief,
    };
    execute(&plan, role)
}

fn follow<M: Member>(
    member: &M,
    own: &Introduction,
    peers: &Peers,
    hosting: &Hosting,
    execute: Execute,
) -> Result<(), Failure> {
    let coordinator = describe(own.coordinator);
    let malformed = || Failure::run(format!("{coordinator} gave a malformed briefing"));
    let mut orders = Frames::default();
    let (mut rendezvous, terms): (Rendezvous, M::Terms) = loop {
        peers.receive(own.coordinator, Stream::Control, orders.input());
        if let Some(briefing) = orders.pop() {
            break decode(briefing).ok_or_else(malformed)?;
        }
        check_ending(peers, hosting)?;
        std::thread::sleep(POLL / 5);
    };
    // No path that comes from the network is ever opened.
    rendezvous.segment.take_if(|_| !own.shares_memory);
    let plan = member.plan(&terms)?;
    let nodes = Some(plan.nodes_of(own.name)).filter(|nodes| !nodes.is_empty());
    let uplink = Uplink {
        peers,
        coordinator: own.coordinator,
        orders,
        sends_rows: own.coordinator == MASTER,
    };
    let role = Role::Follower {
        uplink,
        nodes: nodes.ok_or_else(malformed)?,
        rendezvous,
    };
    execute(&plan, role)
}
