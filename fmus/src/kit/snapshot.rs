//! A model's state as bytes. One visit to each field both saves and restores it, so the two
//! cannot disagree.

use alloc::{collections::VecDeque, string::String, vec::Vec};

enum Direction<'a> {
    Saving(&'a mut Vec<u8>),
    /// With the bytes that are left; `None` once they have proved wrong.
    Restoring(Option<&'a [u8]>),
}

/// Saves or restores each value that it visits.
pub struct Snapshot<'a>(Direction<'a>);

impl<'a> Snapshot<'a> {
    pub fn saving(bytes: &'a mut Vec<u8>) -> Self {
        Self(Direction::Saving(bytes))
    }

    pub fn restoring(bytes: &'a [u8]) -> Self {
        Self(Direction::Restoring(Some(bytes)))
    }

    pub fn is_restoring(&self) -> bool {
        matches!(self.0, Direction::Restoring(_))
    }

    /// Whether the visits have used exactly the bytes to restore.
    pub fn is_complete(&self) -> bool {
        matches!(
            self.0,
            Direction::Saving(_) | Direction::Restoring(Some([]))
        )
    }

    pub fn visit(&mut self, value: &mut (impl Saved + ?Sized)) {
        value.visit(self);
    }

    /// Saves `value`, or returns the one that was saved. That must be less than `limit`.
    #[inline(never)]
    pub fn choice(&mut self, mut value: usize, limit: usize) -> usize {
        self.visit(&mut value);
        if value < limit {
            return value;
        }
        self.0 = Direction::Restoring(None);
        0
    }

    /// As [`Snapshot::choice`], for a number of items that take at least a byte each.
    fn length(&mut self, length: usize) -> usize {
        let limit = match self.0 {
            Direction::Saving(_) => usize::MAX,
            Direction::Restoring(left) => left.map_or(0, <[u8]>::len),
        };
        self.choice(length, limit)
    }

    #[inline(never)]
    fn bytes<const N: usize>(&mut self, value: [u8; N]) -> [u8; N] {
        match &mut self.0 {
            Direction::Saving(bytes) => {
                bytes.extend_from_slice(&value);
                value
            }
            Direction::Restoring(left) => {
                let split = left.and_then(|bytes| bytes.split_first_chunk());
                *left = split.map(|(_, rest)| rest);
                split.map_or(value, |(first, _)| *first)
            }
        }
    }
}

/// A value that can be part of a model's state.
pub trait Saved {
    fn visit(&mut self, snapshot: &mut Snapshot);
}

macro_rules! saved_numbers {
    ($($number:ty),+) => {$(
        impl Saved for $number {
            fn visit(&mut self, snapshot: &mut Snapshot) {
                *self = Self::from_le_bytes(snapshot.bytes(self.to_le_bytes()));
            }
        }
    )+};
}

saved_numbers!(u8, u32, u64, usize, i32, i64, f64);

impl Saved for bool {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        *self = snapshot.bytes([u8::from(*self)]) != [0];
    }
}

impl Saved for String {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        let mut bytes = core::mem::take(self).into_bytes();
        snapshot.visit(&mut bytes);
        *self = String::from_utf8(bytes).unwrap_or_default();
    }
}

/// The length of a slice is the model's own, and is not saved.
impl<T: Saved> Saved for [T] {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        self.iter_mut().for_each(|item| item.visit(snapshot));
    }
}

impl<T: Saved, const N: usize> Saved for [T; N] {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        self[..].visit(snapshot);
    }
}

impl<T: Saved + Default> Saved for Vec<T> {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        self.resize_with(snapshot.length(self.len()), T::default);
        self[..].visit(snapshot);
    }
}

impl<T: Saved + Default> Saved for VecDeque<T> {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        self.resize_with(snapshot.length(self.len()), T::default);
        self.iter_mut().for_each(|item| item.visit(snapshot));
    }
}

impl<A: Saved, B: Saved> Saved for (A, B) {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        self.0.visit(snapshot);
        self.1.visit(snapshot);
    }
}
