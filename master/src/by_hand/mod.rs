//! Runs whose parts are started separately, in any order, and have to find each other.

mod fingerprint;
mod profile;
pub mod ring;
pub mod system;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::Duration;

use fmi_node::now;
use fmi_node::peers::roster::used_twice;
use fmi_node::peers::status::{PROTOCOL, State, Status, describe};
use fmi_node::peers::{Peers, Stream};
use fmi_node::protocol::decode;
use fmi_node::shm::Frames;
use serde::de::DeserializeOwned;

use crate::supervise::{Hosting, Rendezvous, Role};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

/// Carries out this program's part, once the run has been agreed on.
pub type Execute<'a> = &'a dyn Fn(&Plan, Role) -> Result<(), Failure>;

const POLL: Duration = Duration::from_millis(5);
/// Discovery alone takes a while, so waiting is only worth a word after this.
const QUIET: Duration = Duration::from_millis(400);

/// What a member tells the others about itself.
#[derive(Default)]
struct Introduction<'a> {
    name: &'a str,
    lead: &'a str,
    given: BTreeMap<String, String>,
    facts: BTreeMap<String, String>,
    over_dds: bool,
}

/// Waits until the run can begin or, if this member does not lead, has begun. Then does `part`.
/// However that ends, the others are told.
fn take_part(
    own: Introduction,
    hosting: &Hosting,
    part: impl FnOnce(&Peers) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let Introduction {
        name,
        lead,
        given,
        facts,
        over_dds,
    } = own;
    let status = Status {
        protocol: PROTOCOL,
        process: fmi_os::random_id()?,
        name: name.into(),
        given,
        facts,
        ..Status::default()
    };
    let peers = Peers::join(
        status,
        lead,
        &hosting.dds,
        over_dds && hosting.dds.domain.is_open,
    )
    .map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => Failure::input(used_twice(name)),
        ErrorKind::InvalidInput => Failure::input(error),
        _ => error.into(),
    })?;
    let result = wait_for_everyone(&peers, hosting).and_then(|()| part(&peers));
    let (has_ended, dropped) = {
        let shared = peers.lock();
        (shared.roster.own.state == State::Ended, shared.dropped)
    };
    if dropped > 0 {
        hosting.listener.note(format_args!(
            "{name}: dropped {}",
            fmi_sim::words::count(dropped, "malformed control message")
        ));
    }
    if let (Err(failure), false) = (&result, has_ended) {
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
    loop {
        check_ending(peers, hosting)?;
        let (own, awaited) = {
            let roster = &peers.lock().roster;
            (
                describe(&roster.own.name),
                roster
                    .waits_for()
                    .filter(|_| roster.own.state == State::Joining),
            )
        };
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

/// The lead's first message, and whatever came after it.
fn await_briefing<T: DeserializeOwned>(
    peers: &Peers,
    hosting: &Hosting,
    lead: &str,
) -> Result<(Rendezvous, T, Frames), Failure> {
    let mut orders = Frames::default();
    loop {
        peers.receive(lead, Stream::Control, orders.input());
        if let Some(bytes) = orders.pop() {
            let (rendezvous, content) = decode(bytes).ok_or_else(|| {
                Failure::run(format!("{} gave a malformed briefing", describe(lead)))
            })?;
            return Ok((rendezvous, content, orders));
        }
        check_ending(peers, hosting)?;
        std::thread::sleep(POLL / 5);
    }
}
