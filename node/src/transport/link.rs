//! A whole and ordered stream over datagrams that may be lost, repeated or reordered. No I/O.
//!
//! DDS's own reliability costs a second datagram for every sample, repairs a loss in hundreds of
//! milliseconds, and in rustdds holds acknowledged samples for seconds. Here a receipt covers many
//! frames, and a sender that hears none repeats its newest frame, which either is the lost one or
//! draws a receipt that names the lost one.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use fmi_sim::samples::Samples;

/// What may be on its way at once. It fits a socket's default receive buffer.
const WINDOW_FRAMES: usize = 128;
const WINDOW_BYTES: usize = 128 << 10;
const FIRST_REPEAT: Duration = Duration::from_millis(15);
const LONGEST_REPEAT: Duration = Duration::from_millis(60);
/// The opening frame may come before discovery is done, so it is repeated sooner at first.
const FIRST_OPENING: Duration = Duration::from_millis(2);
/// Receipts that name one lost frame come in bursts; it is repeated once for each burst.
const REPAIR_GAP: Duration = Duration::from_millis(2);

/// A numbered stretch of a channel: `Sample` in the IDL. Frame 0 is empty, and opens the link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub run: u64,
    pub sequence: u64,
    /// The point of the grid that the first value belongs to.
    pub step: u64,
    pub values: Vec<f64>,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

impl Frame {
    fn bytes(&self) -> usize {
        size_of_val(self.values.as_slice()) + self.text.len()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub run: u64,
    /// Every frame before this one has arrived.
    pub next: u64,
    /// So has a later one.
    pub gap: bool,
}

/// What both ends of a link agree on.
#[derive(Clone, Copy)]
pub struct Shape {
    pub run: u64,
    /// Numbers in one sample; at least 1.
    pub width: usize,
}

pub struct Sender {
    shape: Shape,
    frame_bytes: usize,
    /// Frames without a receipt. The first `sent` of them are on their way.
    queue: VecDeque<Frame>,
    sent: usize,
    sent_bytes: usize,
    next_sequence: u64,
    numbers_pushed: u64,
    repeat_at: Duration,
    first_repeat: Duration,
    repeat_after: Duration,
    unanswered: Duration,
    repair: bool,
    last_repair: (u64, Duration),
}

impl Sender {
    /// `frame_bytes` bounds the values and text of one frame.
    pub fn new(shape: Shape, frame_bytes: usize) -> Sender {
        Sender {
            shape,
            frame_bytes,
            queue: VecDeque::from([Frame {
                run: shape.run,
                ..Frame::default()
            }]),
            sent: 0,
            sent_bytes: 0,
            next_sequence: 1,
            numbers_pushed: 0,
            repeat_at: Duration::ZERO,
            first_repeat: FIRST_REPEAT,
            repeat_after: FIRST_OPENING,
            unanswered: Duration::ZERO,
            repair: false,
            last_repair: (u64::MAX, Duration::ZERO),
        }
    }

    /// Where loss is rare, early repeats would only load a ring whose cycle takes longer than they do.
    pub fn expect_no_loss(&mut self) {
        self.first_repeat = LONGEST_REPEAT;
    }

    pub fn push(&mut self, mut numbers: &[f64], mut text: &[u8]) {
        let (width, room) = (self.shape.width, self.frame_bytes / 8);
        let most_numbers = if width <= room {
            room - room % width
        } else {
            room
        };
        while !numbers.is_empty() || !text.is_empty() {
            let (values, part);
            (values, numbers) = numbers.split_at(numbers.len().min(most_numbers));
            (part, text) = text.split_at(text.len().min(self.frame_bytes - size_of_val(values)));
            self.queue.push_back(Frame {
                run: self.shape.run,
                sequence: self.next_sequence,
                step: self.numbers_pushed / width as u64,
                values: values.to_vec(),
                text: part.to_vec(),
            });
            self.next_sequence += 1;
            self.numbers_pushed += values.len() as u64;
        }
    }

    /// Whether the receiver has answered.
    pub fn is_open(&self) -> bool {
        self.queue.front().is_none_or(|frame| frame.sequence > 0)
    }

    pub fn is_congested(&self) -> bool {
        self.queue.len() > self.sent
    }

    fn has_room(&self) -> bool {
        self.sent < WINDOW_FRAMES && self.sent_bytes < WINDOW_BYTES
    }

    /// Whether a receipt is overdue, or the only thing that would let more frames go.
    pub fn awaits_receipt(&self, now: Duration) -> bool {
        !self.has_room() || self.deadline().is_some_and(|at| now >= at)
    }

    /// Whether everything pushed has a receipt.
    pub fn is_delivered(&self) -> bool {
        self.queue.is_empty()
    }

    /// How long frames have been repeated in vain. Time without a repeat does not count.
    pub fn unanswered_for(&self) -> Duration {
        self.unanswered
    }

    /// The receiver has heard a frame, and has no room for it yet.
    pub fn handle_refusal(&mut self) {
        self.unanswered = Duration::ZERO;
    }

    /// Returns false for a receipt that cannot be this link's.
    pub fn handle_receipt(&mut self, receipt: Receipt, now: Duration) -> bool {
        let first = self.next_sequence - self.queue.len() as u64;
        if receipt.run != self.shape.run || receipt.next > first + self.sent as u64 {
            return false;
        }
        let Some(covered) = receipt.next.checked_sub(first) else {
            return true;
        };
        for frame in self.queue.drain(..covered as usize) {
            self.sent -= 1;
            self.sent_bytes -= frame.bytes();
        }
        if covered > 0 {
            self.unanswered = Duration::ZERO;
            self.repeat_after = self.first_repeat;
            self.repeat_at = now + self.first_repeat;
        }
        let (repaired, at) = self.last_repair;
        self.repair =
            receipt.gap && self.sent > 0 && (repaired != receipt.next || now >= at + REPAIR_GAP);
        true
    }

    /// The next frame to put on the wire.
    pub fn poll_transmit(&mut self, now: Duration) -> Option<&Frame> {
        let has_room = self.has_room();
        let index = if std::mem::take(&mut self.repair) {
            self.last_repair = (self.queue[0].sequence, now);
            0
        } else if self.sent < self.queue.len() && has_room && (self.sent == 0 || self.is_open()) {
            self.sent_bytes += self.queue[self.sent].bytes();
            self.sent += 1;
            if self.is_open() {
                self.repeat_after = self.first_repeat;
            }
            self.sent - 1
        } else if self.sent > 0 && now >= self.repeat_at {
            self.unanswered += self.repeat_after;
            let longer = if self.is_open() {
                self.repeat_after * 2
            } else {
                self.repeat_after.max(self.unanswered / 8)
            };
            self.repeat_after = longer.min(LONGEST_REPEAT);
            self.sent - 1
        } else {
            return None;
        };
        self.repeat_at = now + self.repeat_after;
        Some(&self.queue[index])
    }

    /// When to transmit even if nothing arrives. The opening frame is due at once, since the
    /// receiver says nothing before it.
    pub fn deadline(&self) -> Option<Duration> {
        (self.sent > 0 || !self.is_open()).then_some(self.repeat_at)
    }
}

pub struct Receiver {
    shape: Shape,
    frame_bytes: usize,
    next: u64,
    numbers_received: u64,
    early: BTreeMap<u64, Frame>,
    /// Frames and bytes since the last receipt.
    unreceipted: (usize, usize),
    owes_receipt: bool,
}

impl Receiver {
    pub fn new(shape: Shape, frame_bytes: usize) -> Receiver {
        let early = BTreeMap::new();
        Receiver {
            shape,
            frame_bytes,
            next: 0,
            numbers_received: 0,
            early,
            unreceipted: (0, 0),
            owes_receipt: false,
        }
    }

    /// Whether the sender has been heard.
    pub fn is_open(&self) -> bool {
        self.next > 0
    }

    /// Whether this frame has arrived before.
    pub fn has(&self, sequence: u64) -> bool {
        sequence < self.next || self.early.contains_key(&sequence)
    }

    /// Delivers whatever is now in order. Returns false for a frame that cannot be this link's.
    pub fn handle_frame(&mut self, frame: Frame, mut deliver: impl FnMut(Samples)) -> bool {
        if frame.run != self.shape.run || frame.sequence >= self.next + 2 * WINDOW_FRAMES as u64 {
            return false;
        }
        if frame.sequence != self.next {
            self.owes_receipt = true;
            if frame.sequence > self.next {
                self.early.insert(frame.sequence, frame);
            }
            return true;
        }
        let mut in_order = Some(frame);
        while let Some(frame) = in_order {
            if !self.fits(&frame) {
                return false;
            }
            self.next += 1;
            self.numbers_received += frame.values.len() as u64;
            self.unreceipted = (self.unreceipted.0 + 1, self.unreceipted.1 + frame.bytes());
            self.owes_receipt |= frame.sequence == 0 || !self.early.is_empty();
            deliver(Samples {
                numbers: frame.values,
                text: frame.text,
            });
            in_order = self.early.remove(&self.next);
        }
        self.owes_receipt |=
            self.unreceipted.0 >= WINDOW_FRAMES / 2 || self.unreceipted.1 >= WINDOW_BYTES / 2;
        true
    }

    /// Only a sample too large for a frame is ever split.
    fn fits(&self, frame: &Frame) -> bool {
        let width = self.shape.width;
        let whole = width > self.frame_bytes / 8 || frame.values.len().is_multiple_of(width);
        whole
            && frame.step == self.numbers_received / width as u64
            && (frame.sequence == 0) == (frame.bytes() == 0)
    }

    pub fn poll_receipt(&mut self) -> Option<Receipt> {
        std::mem::take(&mut self.owes_receipt).then(|| {
            self.unreceipted = (0, 0);
            Receipt {
                run: self.shape.run,
                next: self.next,
                gap: !self.early.is_empty(),
            }
        })
    }
}
