//! Who fires next. Instances are numbered by priority, so among those that are due it is the
//! lowest set bit; the rest wait in a heap.

use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

const ABSENT: u32 = u32::MAX;

pub struct Agenda {
    due: Vec<u64>,
    /// One bit for each word of `due` that is not zero.
    summary: Vec<u64>,
    heap: Vec<(f64, u32)>,
    /// Where each instance is in `heap`, so that a cancelled timeout leaves nothing behind.
    positions: Vec<u32>,
}

impl Agenda {
    pub fn new(instances: usize) -> Self {
        Self {
            due: vec![0; instances.div_ceil(64)],
            summary: vec![0; instances.div_ceil(64 * 64)],
            heap: Vec::with_capacity(instances),
            positions: vec![ABSENT; instances],
        }
    }

    /// Replaces whatever was scheduled for `instance`.
    #[inline(always)]
    pub fn schedule(&mut self, instance: usize, time: f64, now: f64) {
        if self.positions[instance] != ABSENT {
            self.remove(instance);
        }
        let (word, bit) = (instance / 64, 1 << (instance % 64));
        if time <= now {
            self.due[word] |= bit;
            self.summary[word / 64] |= 1 << (word % 64);
            return;
        }
        self.due[word] &= !bit;
        if self.due[word] == 0 {
            self.summary[word / 64] &= !(1 << (word % 64));
        }
        if time < f64::INFINITY {
            self.insert(instance, time);
        }
    }

    #[inline]
    pub fn first_due(&self) -> Option<usize> {
        let group = self.summary.iter().position(|bits| *bits != 0)?;
        let word = group * 64 + self.summary[group].trailing_zeros() as usize;
        Some(word * 64 + self.due[word].trailing_zeros() as usize)
    }

    pub fn next_time(&self) -> f64 {
        self.heap.first().map_or(f64::INFINITY, |entry| entry.0)
    }

    /// Makes due all whose time has come.
    pub fn release(&mut self, now: f64) {
        while self.next_time() <= now {
            self.schedule(self.heap[0].1 as usize, now, now);
        }
    }

    #[inline(never)]
    fn insert(&mut self, instance: usize, time: f64) {
        self.heap.push((time, instance as u32));
        self.restore(self.heap.len() - 1);
    }

    #[inline(never)]
    fn remove(&mut self, instance: usize) {
        let at = core::mem::replace(&mut self.positions[instance], ABSENT) as usize;
        self.heap.swap_remove(at);
        if at < self.heap.len() {
            self.restore(at);
        }
    }

    /// Moves one entry up or down to its place.
    fn restore(&mut self, mut at: usize) {
        let entry = self.heap[at];
        while at > 0 && entry.0 < self.heap[(at - 1) / 2].0 {
            self.place(at, self.heap[(at - 1) / 2]);
            at = (at - 1) / 2;
        }
        while let Some(left) = self.heap.get(2 * at + 1) {
            let right_is_earlier = self
                .heap
                .get(2 * at + 2)
                .is_some_and(|right| right.0 < left.0);
            let child = 2 * at + 1 + usize::from(right_is_earlier);
            if self.heap[child].0 >= entry.0 {
                break;
            }
            self.place(at, self.heap[child]);
            at = child;
        }
        self.place(at, entry);
    }

    fn place(&mut self, at: usize, entry: (f64, u32)) {
        self.heap[at] = entry;
        self.positions[entry.1 as usize] = at as u32;
    }
}

impl Saved for Agenda {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.due[..]);
        snapshot.visit(&mut self.summary[..]);
        snapshot.visit(&mut self.heap);
        snapshot.visit(&mut self.positions[..]);
    }
}
