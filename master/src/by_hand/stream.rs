//! Whole streams of bytes between two members, over a bus that may lose datagrams. No I/O.

use std::time::Duration;

use fmi_node::transport::link::{Frame, Receipt, Receiver, Sender, Shape};
use serde::{Deserialize, Serialize};

/// Past this many unread bytes a stream's frames are turned away, which stalls its sender.
const MAX_UNREAD: usize = 1 << 20;
/// How long a stream's frames may go unanswered: once it is open, and before.
const BLOCKED: Duration = Duration::from_secs(2);
const UNOPENED: Duration = Duration::from_secs(30);

/// A piece of a stream between two processes.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub from: u64,
    pub to: u64,
    pub stream: Stream,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Frame(Frame),
    Receipt(Receipt),
    /// A frame was turned away, because earlier ones have not been read.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stream {
    Control,
    Rows,
}

/// One stream, in both directions.
pub struct Duplex {
    pub process: u64,
    pub sender: Sender,
    receiver: Receiver,
    pub unread: Vec<u8>,
    has_refused: bool,
}

impl Duplex {
    pub fn new(process: u64, run: u64, frame_bytes: usize) -> Duplex {
        let shape = Shape { run, width: 1 };
        Duplex {
            process,
            sender: Sender::new(shape, frame_bytes),
            receiver: Receiver::new(shape, frame_bytes),
            unread: Vec::new(),
            has_refused: false,
        }
    }

    pub fn handle(&mut self, content: Content, now: Duration) {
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

    pub fn poll_transmit(&mut self, now: Duration) -> Option<Content> {
        let refusal = std::mem::take(&mut self.has_refused).then_some(Content::Full);
        refusal
            .or_else(|| self.receiver.poll_receipt().map(Content::Receipt))
            .or_else(|| self.sender.poll_transmit(now).cloned().map(Content::Frame))
    }

    pub fn is_blocked(&self) -> bool {
        let unanswered = self.sender.unanswered_for();
        if self.sender.is_open() {
            unanswered > BLOCKED
        } else {
            unanswered > UNOPENED && self.sender.is_congested()
        }
    }
}
