//! The connection with the other members of a run. A thread of its own keeps up the signs of life,
//! however slow a step is.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fmi_node::protocol::encode;
use fmi_node::shm::{Bell, frame};
use fmi_node::transport::Notify;
use fmi_node::transport::dds::Membership;
use fmi_node::transport::link::Sender;
use fmi_os::now;

use super::bus::{Bus, Datagram};
use super::roster::{HEARTBEAT, Roster};
use super::status::{State, Status, Verdict};
use super::stream::{Duplex, Parcel, Stream};
use crate::locking::lock;

/// The fact by which a member of a run on one host gives the id of its process.
const PID: &str = "pid";
/// How long an ending member goes on saying so, at most.
const LINGER: Duration = Duration::from_millis(600);
const LAST_WORDS: Duration = Duration::from_millis(20);

pub struct Shared {
    pub roster: Roster,
    /// Datagrams that were malformed.
    pub dropped: u64,
    /// Called when there is news.
    pub notify: Option<Notify>,
    bus: Bus,
    /// Every member is on this host.
    is_local: bool,
    frame_bytes: usize,
    streams: BTreeMap<(String, Stream), Duplex>,
    next_status: Duration,
}

pub struct Peers {
    shared: Arc<Mutex<Shared>>,
    bell: Arc<Bell>,
}

impl Peers {
    /// Starts announcing `own`: over DDS, or else to this user's processes on this host.
    pub fn join(
        mut own: Status,
        coordinator: &str,
        membership: &Membership,
        over_dds: bool,
    ) -> io::Result<Peers> {
        let domain = &membership.domain;
        let is_local = domain.interface.is_none();
        if is_local {
            own.facts.insert(PID.into(), std::process::id().to_string());
        }
        let bell = Arc::new(Bell::default());
        let rung = bell.clone();
        let notify: Notify = Arc::new(move || rung.ring());
        let bus = match over_dds {
            true => Bus::dds(membership, own.name == coordinator, &notify)?,
            false => Bus::local(domain, &own.name, notify)?,
        };
        let shared = Arc::new(Mutex::new(Shared {
            roster: Roster::new(own, coordinator),
            dropped: 0,
            notify: None,
            bus,
            is_local,
            frame_bytes: domain.frame_bytes(),
            streams: BTreeMap::new(),
            next_status: Duration::ZERO,
        }));
        let peers = Peers {
            shared: shared.clone(),
            bell: bell.clone(),
        };
        std::thread::spawn(move || {
            while Arc::strong_count(&shared) > 1 {
                let seen = bell.count();
                let deadline = lock(&shared).serve(now());
                bell.sleep(seen, Some(deadline));
            }
        });
        Ok(peers)
    }

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// Changes the roster, and tells the others at once.
    pub fn announce(&self, change: impl FnOnce(&mut Roster)) {
        let mut shared = self.lock();
        change(&mut shared.roster);
        shared.next_status = Duration::ZERO;
        self.bell.ring();
    }

    pub fn send(&self, member: &str, stream: Stream, bytes: &[u8]) {
        if !bytes.is_empty()
            && let Some(duplex) = self.lock().stream(member, stream)
        {
            duplex.sender.push(&[], bytes);
            self.bell.ring();
        }
    }

    /// Sends an order, a report or a briefing.
    pub fn tell(&self, member: &str, message: &impl serde::Serialize) {
        let mut bytes = Vec::new();
        frame(&mut bytes, |out| encode(message, out));
        self.send(member, Stream::Control, &bytes);
    }

    /// Appends what has arrived on a stream.
    pub fn receive(&self, member: &str, stream: Stream, out: &mut Vec<u8>) {
        if let Some(duplex) = self.lock().stream(member, stream) {
            out.append(&mut duplex.unread);
        }
    }

    pub fn sender_is(&self, member: &str, stream: Stream, condition: fn(&Sender) -> bool) -> bool {
        self.lock()
            .stream(member, stream)
            .is_some_and(|duplex| condition(&duplex.sender))
    }

    /// Tells the others how this member ended, and stays until they know.
    pub fn leave(&self, verdict: Verdict) {
        // Whoever disagrees with us may not have discovered us yet.
        let disagrees = verdict.exit_status == 2 && self.lock().roster.own.run == 0;
        self.announce(|roster| roster.end(verdict));
        let patience = now() + LINGER;
        loop {
            std::thread::sleep(LAST_WORDS * 2);
            let roster = &self.lock().roster;
            if now() >= patience
                || !(disagrees || (roster.own.run != 0 && roster.is_awaited(now())))
            {
                return;
            }
        }
    }
}

fn is_running(member: &Status) -> bool {
    let process = member.facts.get(PID).and_then(|id| id.parse().ok());
    process.is_some_and(fmi_os::process::is_running)
}

impl Shared {
    fn stream(&mut self, member: &str, stream: Stream) -> Option<&mut Duplex> {
        let (run, process) = (self.roster.own.run, self.roster.member(member)?.process);
        let new = || Duplex::new(process, run, self.frame_bytes);
        let entry = self.streams.entry((member.into(), stream));
        (run != 0).then(|| entry.or_insert_with(new))
    }

    /// Receives and sends, and returns when to do so again.
    fn serve(&mut self, now: Duration) -> Duration {
        let Shared {
            roster,
            streams,
            bus,
            next_status,
            ..
        } = self;
        let mut has_news = false;
        self.dropped += bus.receive(|datagram| match datagram {
            Datagram::Status(status) => {
                has_news |= status.state != State::Running;
                if roster.handle_status(status, now) {
                    *next_status = (*next_status).min(now + LAST_WORDS / 4);
                }
            }
            Datagram::Parcel(parcel) => {
                let found = streams.iter_mut().find(|((_, stream), duplex)| {
                    (*stream, duplex.process) == (parcel.stream, parcel.from)
                });
                if let Some((_, duplex)) = found.filter(|_| parcel.to == roster.own.process) {
                    duplex.handle(parcel.content, now);
                    has_news = true;
                }
            }
        });
        let is_due = now >= *next_status;
        if is_due || (has_news && !roster.coordinates()) {
            roster.excuse(now, |status| self.is_local && is_running(status));
            roster.handle_time(now);
        }
        if is_due {
            bus.send(&roster.audience(), Datagram::Status(roster.own.clone()));
            let pause = match self.is_local && !roster.coordinates() {
                _ if roster.own.state == State::Ended => LAST_WORDS,
                // All hear all, which a large ring's one host would feel. Nothing is lost here.
                true => HEARTBEAT * (roster.heard() / 3).clamp(1, 6) as u32,
                false => HEARTBEAT,
            };
            *next_status = now + pause;
        }
        let mut deadline = *next_status;
        for ((member, stream), duplex) in streams {
            while let Some(content) = duplex.poll_transmit(now) {
                let parcel = Parcel {
                    from: roster.own.process,
                    to: duplex.process,
                    stream: *stream,
                    content,
                };
                bus.send(std::slice::from_ref(member), Datagram::Parcel(parcel));
            }
            // On one host, silence can only be a process that is starved or gone.
            if !self.is_local && duplex.is_blocked() {
                roster.handle_blockage(member);
            }
            deadline = deadline.min(duplex.sender.deadline().unwrap_or(deadline));
        }
        if let Some(notify) = self.notify.as_ref().filter(|_| has_news) {
            notify();
        }
        deadline
    }
}
