//! The supervisors of a run that is started by hand in several places: who they are, and whole
//! streams between them. A thread of its own keeps up the signs of life, however slow a step is.

mod bus;
mod local;
pub mod roster;
pub mod status;

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::now;
use crate::shm::Bell;
use crate::transport::Notify;
use crate::transport::dds::Membership;
use crate::transport::link::{Receiver, Sender, Shape};
pub use bus::Parcel;
use bus::{Bus, Content, Datagram, DdsBus, LocalBus};
use roster::{HEARTBEAT, Roster};
use status::{State, Status, Verdict};

/// Past this many unread bytes a stream's frames are turned away, which stalls its sender.
const MAX_UNREAD: usize = 1 << 20;
/// How long an ending member goes on saying so, at most.
const LINGER: Duration = Duration::from_millis(600);
/// How long a stream's frames may go unanswered: once it is open, and before.
const BLOCKED: Duration = Duration::from_secs(2);
const UNOPENED: Duration = Duration::from_secs(30);
const LAST_WORDS: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stream {
    Control,
    Rows,
}

struct Duplex {
    process: u64,
    sender: Sender,
    receiver: Receiver,
    unread: Vec<u8>,
    has_refused: bool,
}

impl Duplex {
    fn handle(&mut self, content: Content, now: Duration) {
        match content {
            Content::Receipt(receipt) => drop(self.sender.handle_receipt(receipt, now)),
            Content::Full => self.sender.handle_refusal(),
            Content::Frame(_) if self.unread.len() > MAX_UNREAD => self.has_refused = true,
            Content::Frame(frame) => {
                self.receiver
                    .handle_frame(frame, |part| self.unread.extend(part.text));
            }
        }
    }

    fn poll_transmit(&mut self, now: Duration) -> Option<Content> {
        let refusal = std::mem::take(&mut self.has_refused).then_some(Content::Full);
        refusal
            .or_else(|| self.receiver.poll_receipt().map(Content::Receipt))
            .or_else(|| self.sender.poll_transmit(now).cloned().map(Content::Frame))
    }

    fn is_blocked(&self) -> bool {
        let unanswered = self.sender.unanswered_for();
        if self.sender.is_open() {
            unanswered > BLOCKED
        } else {
            unanswered > UNOPENED && self.sender.is_congested()
        }
    }
}

pub struct Shared {
    pub roster: Roster,
    /// Datagrams that were malformed.
    pub dropped: u64,
    /// Called when there is news.
    pub notify: Option<Notify>,
    bus: Box<dyn Bus>,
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
        lead: &str,
        membership: &Membership,
        over_dds: bool,
    ) -> io::Result<Peers> {
        let domain = &membership.domain;
        let is_local = domain.interface.is_none();
        if is_local {
            own.facts
                .insert(local::PID.into(), std::process::id().to_string());
        }
        let bell = Arc::new(Bell::default());
        let notify: Notify = Arc::new({
            let bell = bell.clone();
            move || bell.ring()
        });
        let bus: Box<dyn Bus> = if over_dds {
            Box::new(DdsBus::open(membership, own.name == lead, &notify)?)
        } else {
            Box::new(LocalBus::open(domain, &own.name, &notify)?)
        };
        let shared = Arc::new(Mutex::new(Shared {
            roster: Roster::new(own, lead),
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
        if let Some(duplex) = self
            .lock()
            .stream(member, stream)
            .filter(|_| !bytes.is_empty())
        {
            duplex.sender.push(&[], bytes);
            self.bell.ring();
        }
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

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Shared {
    fn stream(&mut self, member: &str, stream: Stream) -> Option<&mut Duplex> {
        let shape = Shape {
            run: self.roster.own.run,
            width: 1,
        };
        let process = self
            .roster
            .member(member)
            .filter(|_| shape.run != 0)?
            .process;
        Some(
            self.streams
                .entry((member.into(), stream))
                .or_insert_with(|| Duplex {
                    process,
                    sender: Sender::new(shape, self.frame_bytes),
                    receiver: Receiver::new(shape, self.frame_bytes),
                    unread: Vec::new(),
                    has_refused: false,
                }),
        )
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
        self.dropped += bus.receive(&mut |datagram| match datagram {
            Datagram::Status(status) => {
                has_news |= status.state != State::Running;
                if roster.handle_status(status, now) {
                    *next_status = (*next_status).min(now + LAST_WORDS / 4);
                }
            }
            Datagram::Parcel(Parcel {
                from,
                to,
                stream,
                content,
            }) => {
                let mut all = streams.iter_mut().filter(|_| to == roster.own.process);
                let Some((_, duplex)) =
                    all.find(|(key, duplex)| key.1 == stream && duplex.process == from)
                else {
                    return;
                };
                has_news = true;
                duplex.handle(content, now);
            }
        });
        let is_due = now >= *next_status;
        if is_due || (has_news && !roster.leads()) {
            roster.excuse(now, |status| self.is_local && local::is_alive(status));
            roster.handle_time(now);
        }
        if is_due {
            bus.send(&roster.audience(), Datagram::Status(roster.own.clone()));
            *next_status = now
                + if roster.own.state == State::Ended {
                    LAST_WORDS
                } else if self.is_local && !roster.leads() {
                    // All hear all, which a large ring's one host would feel. Nothing is lost here.
                    HEARTBEAT * (roster.heard() / 3).clamp(1, 6) as u32
                } else {
                    HEARTBEAT
                };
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
