//! The lead's line to a node that another supervisor has launched.

use fmi_node::peers::roster::State;
use fmi_node::peers::{Peers, Stream};
use fmi_node::protocol::{Notice, Order, Timing, decode, encode};
use fmi_node::shm::{Frames, PipeWriter, frame};
use serde::Serialize;

/// The fact by which another DDS program says that it takes no orders.
pub const GUEST: &str = "guest";

pub fn send(peers: &Peers, member: &str, message: &impl Serialize) {
    let mut bytes = Vec::new();
    frame(&mut bytes, |out| encode(message, out));
    peers.send(member, Stream::Control, &bytes);
}

pub struct Remote<'a> {
    peers: &'a Peers,
    name: &'a str,
    /// Another DDS program, which only exchanges samples.
    pub is_guest: bool,
    notices: Frames,
    /// On a guest's behalf.
    implied: Vec<Notice>,
    /// Where its rows go, if it does not record them itself.
    rows: Option<PipeWriter>,
}

impl<'a> Remote<'a> {
    pub fn new(peers: &'a Peers, name: &'a str, rows: Option<PipeWriter>) -> Remote<'a> {
        let is_guest = peers
            .lock()
            .roster
            .member(name)
            .is_some_and(|status| status.facts.contains_key(GUEST));
        let implied = if is_guest {
            vec![Notice::Loaded]
        } else {
            Vec::new()
        };
        Remote {
            peers,
            name,
            is_guest,
            notices: Frames::default(),
            implied,
            rows,
        }
    }

    pub fn order(&mut self, order: &Order) {
        match order {
            _ if !self.is_guest => send(self.peers, self.name, order),
            Order::Start { .. } => self.implied.push(Notice::Started),
            Order::StopAt(_) => self.implied.push(Notice::Finished(Timing::default())),
            _ => {}
        }
    }

    pub fn poll(&mut self) -> Option<Notice> {
        if self.is_guest {
            let is_done = |state| matches!(state, State::Finished | State::Ended);
            let has_finished = || {
                self.peers
                    .lock()
                    .roster
                    .member(self.name)
                    .is_some_and(|status| is_done(status.state) && status.exit_status == 0)
            };
            return self
                .implied
                .pop()
                .or_else(|| has_finished().then(|| Notice::Finished(Timing::default())));
        }
        self.peers
            .receive(self.name, Stream::Control, self.notices.input());
        self.notices.pop().and_then(decode)
    }

    /// Moves the rows that have arrived to the recorder, and tells whether that was all of them.
    pub fn relay_rows(&mut self) -> bool {
        let Some(pipe) = &mut self.rows else {
            return true;
        };
        pipe.flush() && {
            let mut bytes = Vec::new();
            self.peers.receive(self.name, Stream::Rows, &mut bytes);
            pipe.relay(&bytes);
            pipe.flush()
        }
    }
}
