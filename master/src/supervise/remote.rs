//! The lead's line to a node that another supervisor has launched.

use fmi_node::peers::{Peers, Stream};
use fmi_node::protocol::{Fault, Notice, Order, decode, encode};
use fmi_node::shm::{Frames, PipeWriter, frame};
use serde::{Deserialize, Serialize};

/// The fact by which another DDS program says that it takes no orders.
pub const GUEST: &str = "guest";

/// From a supervisor that follows to the one that leads.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Notice(Box<Notice>),
    /// The simulation time that its node has reached.
    Reached(f64),
}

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
    pub reached: Option<f64>,
    reports: Frames,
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
        Remote {
            peers,
            name,
            is_guest,
            reached: None,
            reports: Frames::default(),
            rows,
        }
    }

    pub fn order(&self, order: &Order) {
        if !self.is_guest {
            send(self.peers, self.name, order);
        }
    }

    pub fn poll(&mut self) -> Option<Notice> {
        if self.is_guest {
            return None;
        }
        self.peers
            .receive(self.name, Stream::Control, self.reports.input());
        loop {
            match decode(self.reports.pop()?) {
                Some(Report::Notice(notice)) => return Some(*notice),
                Some(Report::Reached(time)) => self.reached = Some(time),
                None => {
                    return Some(Notice::Failed(Fault {
                        cause: "its supervisor gave a malformed report".into(),
                        ..Fault::default()
                    }));
                }
            }
        }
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
