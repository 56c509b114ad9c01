//! Who takes part in a run that is started by hand, and whether they are still there. No I/O.
//!
//! Every member repeats its whole [`Status`], so a lost one needs no repair. One member coordinates: it
//! begins the run once all are present and agree, and gives the verdict. Each watches all that it
//! hears, since a link may be cut between any two.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::status::{MASTER, MAX_RANK, RELEASE, State, Status, Verdict, describe, rank_name};

pub const HEARTBEAT: Duration = Duration::from_millis(100);
/// A member that has been silent for this long is gone.
pub const SILENCE: Duration = Duration::from_millis(1500);
/// How long it may be silent if its process is known to be alive, on a host that is overloaded.
const STARVED: Duration = Duration::from_secs(30);

struct Member {
    status: Status,
    heard: Duration,
    /// How much of its present silence has been excused.
    excused: Duration,
    /// The process that had this name before. If it speaks again, the name is in use twice.
    replaced: Option<u64>,
}

impl Member {
    fn new(status: Status, heard: Duration, replaced: Option<u64>) -> Member {
        Member {
            status,
            heard,
            excused: Duration::ZERO,
            replaced,
        }
    }
}

pub struct Roster {
    pub own: Status,
    coordinator: String,
    others: BTreeMap<String, Member>,
    /// Each flag's value, and a member that gave it.
    agreed: BTreeMap<String, (String, String)>,
    verdict: Option<Verdict>,
    last_poll: Option<Duration>,
}

pub const BLOCKED_LINK: &str =
    "look for a firewall between them, or a link that drops packets of under 1,500 bytes";
const WAITS_FOR: &str = "waits-for";
const KEEP_APART: &str = "keep separate runs apart with --domain or --name-prefix";

pub fn used_twice(name: &str) -> String {
    format!(
        "{} is used twice\n  start each one once, and {KEEP_APART}",
        describe(name)
    )
}

fn version_difference(other: &Status, own: &Status) -> Option<(String, String)> {
    let versions = |status: &Status| match status.facts.get(RELEASE.0) {
        _ if other.protocol != own.protocol => {
            format!("speaks protocol version {}", status.protocol)
        }
        Some(release) => format!("is of release {release}"),
        None => "is of release 0.1.0".into(),
    };
    let are_compared = other.protocol != own.protocol || !other.is_guest();
    Some((versions(other), versions(own))).filter(|(theirs, ours)| are_compared && theirs != ours)
}

impl Roster {
    pub fn new(own: Status, coordinator: &str) -> Roster {
        let mut roster = Roster {
            own,
            coordinator: coordinator.into(),
            others: BTreeMap::new(),
            agreed: BTreeMap::new(),
            verdict: None,
            last_poll: None,
        };
        roster.review();
        roster
    }

    pub fn coordinates(&self) -> bool {
        self.own.name == self.coordinator
    }

    pub fn member(&self, name: &str) -> Option<&Status> {
        if name == self.own.name {
            Some(&self.own)
        } else {
            self.others.get(name).map(|member| &member.status)
        }
    }

    /// How many others this member knows of.
    pub fn heard(&self) -> usize {
        self.others.len()
    }

    /// Whom this member's status is for, where it is not broadcast.
    pub fn audience(&self) -> Vec<String> {
        if self.coordinates() {
            self.others.keys().cloned().collect()
        } else {
            vec![self.coordinator.clone()]
        }
    }

    /// The flags given on any member.
    pub fn agreed(&self) -> BTreeMap<String, String> {
        self.agreed
            .iter()
            .map(|(flag, (value, _))| (flag.clone(), value.clone()))
            .collect()
    }

    /// Why this member has to end, if it has to.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// Everyone who is to take part, the coordinator first, once some member has said so.
    pub fn expected(&self) -> Option<Vec<String>> {
        if let Some((remote, _)) = self.agreed.get("remote") {
            let names = [MASTER].into_iter().chain(remote.lines());
            return Some(names.map(String::from).collect());
        }
        let nodes: usize = self.agreed.get("nodes")?.0.parse().ok()?;
        Some((1..=nodes.min(MAX_RANK)).map(rank_name).collect())
    }

    /// Whom or what the run is waiting for, or `None` if the coordinator can begin.
    pub fn waits_for(&self) -> Option<String> {
        if let Some(coordinator) = self.others.get(&self.coordinator) {
            let awaited = coordinator.status.facts.get(WAITS_FOR);
            return Some(awaited.unwrap_or(&self.coordinator).clone());
        }
        let Some(mut missing) = self.expected() else {
            let size = "the size of the ring (give --nodes on any one node)";
            return Some(match self.coordinator.as_str() {
                MASTER => MASTER.into(),
                _ if self.coordinates() => size.into(),
                coordinator => format!("{coordinator} (rank 1), and {size}"),
            });
        };
        missing.retain(|name| self.member(name).is_none());
        let more = missing.split_off(missing.len().min(8)).len();
        let mut list: Vec<String> = missing.iter().map(|name| describe(name)).collect();
        list.extend((more > 0).then(|| format!("and {more} more")));
        (!list.is_empty()).then(|| list.join(", "))
    }

    /// The coordinator begins the run, with those who are expected.
    pub fn begin(&mut self, run: u64) {
        let expected = self.expected().unwrap_or_default();
        self.own.members = expected
            .iter()
            .filter_map(|name| Some(self.member(name)?.process))
            .collect();
        self.own.facts.remove(WAITS_FOR);
        self.own.given = self.agreed();
        (self.own.run, self.own.state) = (run, State::Running);
    }

    pub fn end(&mut self, verdict: Verdict) {
        (self.own.state, self.own.exit_status, self.own.verdict) =
            (State::Ended, verdict.exit_status, verdict.message);
    }

    /// Whether someone may still need to hear that this member has ended.
    pub fn is_awaited(&self, now: Duration) -> bool {
        self.watched()
            .filter(|member| self.coordinates() || member.status.name == self.coordinator)
            .any(|member| member.status.state != State::Ended && now < member.heard + SILENCE)
    }

    /// The processes that take part, once the coordinator is known to have begun.
    fn processes(&self) -> &[u64] {
        self.member(&self.coordinator).map_or(&[], |it| &it.members)
    }

    /// Whether this process is the one that is known by this name.
    fn knows(&self, name: &str, process: u64) -> bool {
        let holder = self.others.get(name);
        holder.is_some_and(|member| member.status.process == process)
    }

    /// The other members of the run that this one has heard from, the coordinator first.
    fn watched(&self) -> impl Iterator<Item = &Member> {
        let processes = BTreeSet::from_iter(self.processes());
        let followers = self.others.values().filter(move |member| {
            member.status.name != self.coordinator && processes.contains(&member.status.process)
        });
        self.others
            .get(&self.coordinator)
            .into_iter()
            .chain(followers)
    }

    fn conclude(&mut self, exit_status: u8, message: String) {
        self.verdict.get_or_insert(Verdict {
            exit_status,
            message,
        });
    }

    /// Returns whether the sender is new, and so has yet to hear from this member.
    pub fn handle_status(&mut self, status: Status, now: Duration) -> bool {
        if status.process == self.own.process {
            return false;
        }
        let (name, process) = (status.name.clone(), status.process);
        let known = self.knows(&name, process);
        if self.own.state == State::Joining {
            self.hear_while_joining(status, known, now);
        } else if let Some(member) = self.others.get_mut(&status.name).filter(|_| known) {
            (member.heard, member.excused) = (now, Duration::ZERO);
            if member.status.state != State::Ended {
                member.status = status;
            }
        } else if self.has_room_for(&status) {
            // A member that is heard only now, or a stranger to be told that the run is under way.
            self.others
                .insert(status.name.clone(), Member::new(status, now, None));
        }
        !known && self.knows(&name, process)
    }

    fn has_room_for(&self, status: &Status) -> bool {
        let is_member = |status: &Status| self.processes().contains(&status.process);
        match self.member(&status.name) {
            Some(holder) => is_member(status) && !is_member(holder),
            None => self.others.len() < 2 * MAX_RANK,
        }
    }

    fn hear_while_joining(&mut self, status: Status, known: bool, now: Duration) {
        let (name, own) = (status.name.clone(), describe(&self.own.name));
        let includes_us = name == self.coordinator && status.members.contains(&self.own.process);
        let has_left = status.state == State::Ended && (status.run != 0 || status.exit_status != 2);
        // Only the coordinator can tell whether a run that is under way is ours.
        let is_taken = status.run != 0 && name != self.coordinator;
        if (has_left || is_taken) && !includes_us {
            if known {
                self.others.remove(&name);
                self.review();
            }
            return;
        }
        if let Some((theirs, ours)) = version_difference(&status, &self.own) {
            let message = format!(
                "{} {theirs}, but {own} {ours}\n  install the same release of fmi-master on every host",
                describe(&name)
            );
            return self.conclude(2, message);
        }
        let holder = self.others.get(&name);
        let replaced = match known {
            true => holder.and_then(|member| member.replaced),
            false => holder.map(|member| member.status.process),
        };
        if name == self.own.name || holder.is_some_and(|it| it.replaced == Some(status.process)) {
            return self.conclude(2, used_twice(&name));
        }
        if includes_us {
            (self.own.run, self.own.state) = (status.run, State::Running);
        } else if name == self.coordinator && status.state == State::Ended {
            self.conclude(2, status.verdict.clone());
        }
        let under_way = status.run != 0 && name == self.coordinator && !includes_us;
        let ended = status.state == State::Ended;
        let changed = !known || ended || self.others[&name].status.given != status.given;
        if known || self.others.len() < 2 * MAX_RANK {
            self.others
                .insert(name.clone(), Member::new(status, now, replaced));
        }
        if changed && !includes_us {
            self.review();
        }
        if under_way {
            self.conclude(2, format!("{own} is used twice, or is not part of the run that is under way here\n  {KEEP_APART}"));
        } else if ended && !includes_us {
            self.others.remove(&name);
            self.review();
        }
    }

    /// Merges the flags given anywhere, and concludes if they cannot all hold.
    fn review(&mut self) {
        let mut agreed: BTreeMap<String, (String, String)> = BTreeMap::new();
        let mut conflict = None;
        let others = self.others.values().map(|member| &member.status);
        for status in [&self.own].into_iter().chain(others) {
            for (flag, value) in &status.given {
                let (first, by) = agreed
                    .entry(flag.clone())
                    .or_insert((value.clone(), status.name.clone()));
                if first != value {
                    let (by, other) = (describe(by), describe(&status.name));
                    conflict = Some(format!(
                        "{by} has --{flag} {first}, but {other} has --{flag} {value}\n  give it on one node only, or the same on all"
                    ));
                }
            }
        }
        self.agreed = agreed;
        if let Some(conflict) = conflict {
            self.conclude(2, conflict);
        } else if self
            .expected()
            .is_some_and(|expected| !expected.contains(&self.own.name))
        {
            let own = describe(&self.own.name);
            let message = match self.agreed.get("nodes") {
                Some((nodes, by)) => format!(
                    "{own} is past the end of the ring: {} has --nodes {nodes}\n  ranks count from 1 to {nodes}",
                    describe(by)
                ),
                None => format!(
                    "the master does not expect {own}\n  start the master with --remote {}",
                    self.own.name
                ),
            };
            self.conclude(2, message);
        }
        if let Some(awaited) = self.waits_for().filter(|_| self.coordinates()) {
            self.own.facts.insert(WAITS_FOR.into(), awaited);
        }
    }

    /// A member's signs of life arrive, but what is sent to it does not.
    pub fn handle_blockage(&mut self, member: &str) {
        let (own, member) = (describe(&self.own.name), describe(member));
        let message = format!("what {own} sends does not reach {member}\n  {BLOCKED_LINK}");
        self.conclude(1, message);
    }

    /// Gives more time to the quiet members that `is_alive` vouches for.
    pub fn excuse(&mut self, now: Duration, is_alive: impl Fn(&Status) -> bool) {
        for member in self.others.values_mut() {
            let overdue = now.saturating_sub(member.heard + SILENCE / 2);
            if !overdue.is_zero() && member.excused < STARVED && is_alive(&member.status) {
                member.heard += overdue;
                member.excused += overdue;
            }
        }
    }

    /// Notices who has ended or fallen silent. Call it at least once every [`HEARTBEAT`].
    pub fn handle_time(&mut self, now: Duration) {
        // Time that this process spent suspended is nobody else's silence.
        let gap = now - self.last_poll.replace(now).unwrap_or(now);
        if gap > SILENCE / 2 {
            self.others
                .values_mut()
                .for_each(|member| member.heard = (member.heard + gap).min(now));
        }
        let is_silent = |member: &Member| now >= member.heard + SILENCE;
        if self.own.state == State::Joining {
            let before = self.others.len();
            self.others.retain(|_, member| !is_silent(member));
            if self.others.len() != before {
                self.review();
            }
            return;
        }
        let ending = self.watched().find_map(|member| {
            let Status { name, state, exit_status, verdict, .. } = &member.status;
            let (is_coordinator, name) = (*name == self.coordinator, describe(name));
            match (state, exit_status) {
                // The coordinator speaks for the other followers.
                (State::Ended, _) if !is_coordinator && !self.coordinates() => None,
                (State::Ended, 0) if self.coordinates() => Some((1, format!("{name} left before the end of the run"))),
                (State::Ended, 0..=2) => Some((*exit_status, verdict.clone())),
                (State::Ended, _) => Some((1, format!("{name} was interrupted"))),
                _ if is_silent(member) => Some((1, format!(
                    "{name} has given {} no sign of life for {} s: it was killed or frozen, or the link between them is cut",
                    describe(&self.own.name),
                    SILENCE.as_secs_f64()
                ))),
                _ => None,
            }
        });
        if let Some((exit_status, message)) = ending {
            self.conclude(exit_status, message);
        }
    }
}
