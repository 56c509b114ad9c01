//! A stream of messages from one process to another. Neither end ever blocks, and what was
//! written can still be read after the writer has been killed.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::segment::Place;
use super::{Frames, Lane, Party, Segment, frame};

pub struct PipeWriter {
    segment: Segment,
    place: Place,
    reader: Party,
    written: u64,
    /// The reader has read at least this far.
    read: u64,
    /// Bytes that have not fitted yet, from `flushed` on.
    backlog: Vec<u8>,
    flushed: usize,
}

impl PipeWriter {
    pub fn new(segment: &Segment, lane: Lane, reader: Party) -> PipeWriter {
        let (segment, place) = (segment.clone(), segment.place(lane));
        PipeWriter {
            segment,
            place,
            reader,
            written: 0,
            read: 0,
            backlog: Vec::new(),
            flushed: 0,
        }
    }

    /// Writes the message that `write` appends, and wakes the reader.
    #[inline]
    pub fn send(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        self.post(write);
        self.wake_reader();
    }

    /// Writes a message for a reader that comes by itself, and returns its size in the pipe.
    #[inline]
    pub fn post(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let before = self.backlog.len();
        frame(&mut self.backlog, write);
        let size = self.backlog.len() - before;
        let half = self.written / (self.place.capacity as u64 / 2);
        self.move_backlog();
        if half != self.written / (self.place.capacity as u64 / 2) {
            self.wake_reader();
        }
        size
    }

    /// Writes a stretch of another pipe's stream.
    pub fn relay(&mut self, bytes: &[u8]) {
        self.backlog.extend_from_slice(bytes);
        self.flush();
    }

    /// Writes what did not fit before, and tells whether everything is now in the pipe. If not,
    /// the writer's bell rings when there is room.
    #[inline]
    pub fn flush(&mut self) -> bool {
        if !self.backlog.is_empty() {
            self.move_backlog();
            self.wake_reader();
        }
        self.backlog.is_empty()
    }

    /// Whether `bytes` more would fit at once. If not, the writer's bell rings when there is room.
    #[inline]
    pub fn has_room(&mut self, bytes: usize) -> bool {
        let bytes = bytes.min(self.place.capacity);
        self.flush()
            && (self.room(bytes) >= bytes || {
                self.wake_reader();
                false
            })
    }

    #[inline]
    fn wake_reader(&self) {
        self.segment.bell(self.reader).ring();
    }

    #[inline]
    fn room(&mut self, wanted: usize) -> usize {
        let free = |read: u64| self.place.capacity - (self.written - read) as usize;
        if free(self.read) < wanted {
            let head = self.segment.head(self.place);
            self.read = head.read.0.load(Acquire);
            if free(self.read) < wanted {
                head.wants_room.0.store(1, SeqCst);
                self.read = head.read.0.load(SeqCst);
            }
        }
        free(self.read)
    }

    #[inline]
    fn move_backlog(&mut self) {
        let waiting = self.backlog.len() - self.flushed;
        let count = self.room(waiting).min(waiting);
        self.segment.copy_in(
            self.place,
            self.written,
            &self.backlog[self.flushed..][..count],
        );
        self.written += count as u64;
        self.segment
            .head(self.place)
            .written
            .0
            .store(self.written, Release);
        self.flushed += count;
        if count == waiting {
            self.backlog.clear();
            self.flushed = 0;
        } else if self.flushed > self.backlog.len() / 2 {
            self.backlog.drain(..std::mem::take(&mut self.flushed));
        }
    }
}

pub struct PipeReader {
    segment: Segment,
    place: Place,
    writer: Party,
    read: u64,
    frames: Frames,
}

impl PipeReader {
    pub fn new(segment: &Segment, lane: Lane, writer: Party) -> PipeReader {
        let (segment, place) = (segment.clone(), segment.place(lane));
        PipeReader {
            segment,
            place,
            writer,
            read: 0,
            frames: Frames::default(),
        }
    }

    #[inline]
    pub fn has_message(&mut self) -> bool {
        self.frames.has_message() || (self.fill() && self.frames.has_message())
    }

    #[inline]
    pub fn receive(&mut self) -> Option<&[u8]> {
        self.has_message();
        self.frames.pop()
    }

    /// Takes the stream as it is, for [`PipeWriter::relay`].
    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.fill();
        std::mem::take(self.frames.input())
    }

    #[inline]
    fn fill(&mut self) -> bool {
        let head = self.segment.head(self.place);
        let written = head.written.0.load(Acquire);
        if written == self.read {
            return false;
        }
        // Bounded, because an FMU in the writer's process may have overwritten the counter.
        let length = (written.wrapping_sub(self.read) as usize).min(self.place.capacity);
        self.segment
            .copy_out(self.place, self.read, length, self.frames.input());
        self.read = written;
        head.read.0.store(written, SeqCst);
        if head.wants_room.0.load(SeqCst) != 0 {
            head.wants_room.0.store(0, Relaxed);
            self.segment.bell(self.writer).ring();
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::super::Layout;
    use super::*;

    #[test]
    fn messages_of_any_size_arrive_whole_and_in_order_with_no_lost_wake_up() {
        let segment = Segment::create(Layout {
            nodes: 2,
            models: 0,
            channel_bytes: vec![256],
        })
        .unwrap();
        let (from, to) = (Party::Node(0), Party::Node(1));
        let message = |index: usize| vec![index as u8; index * 37 % 1000];
        let patience = crate::now() + std::time::Duration::from_secs(60);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut writer = PipeWriter::new(&segment, Lane::Channel(0), to);
                for index in 0..3000 {
                    writer.send(|out| out.extend(message(index)));
                    while let (seen, false) = (segment.bell(from).count(), writer.flush()) {
                        segment.bell(from).sleep(seen, Some(patience));
                        assert!(crate::now() < patience);
                    }
                }
            });
            let mut reader = PipeReader::new(&segment, Lane::Channel(0), from);
            for index in 0..3000 {
                while let (seen, false) = (segment.bell(to).count(), reader.has_message()) {
                    segment.bell(to).sleep(seen, Some(patience));
                    assert!(crate::now() < patience);
                }
                assert_eq!(reader.receive().unwrap(), message(index));
            }
        });
    }
}
