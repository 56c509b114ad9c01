//! Samples that have arrived on one channel and have not been used yet.

use std::collections::VecDeque;

use crate::samples::{Samples, Slots, unescape};
use crate::values::Values;

#[derive(Default)]
pub struct Inbox {
    numbers: VecDeque<f64>,
    texts: VecDeque<Vec<u8>>,
    unfinished_text: Vec<u8>,
    /// How many samples have been loaded.
    pub loaded: u64,
}

impl Inbox {
    #[inline]
    pub fn extend(&mut self, samples: &Samples) {
        self.numbers.extend(&samples.numbers);
        for piece in samples.text.split_inclusive(|&byte| byte == 0) {
            self.unfinished_text.extend_from_slice(piece);
            if let Some((0, text)) = self.unfinished_text.split_last() {
                self.texts.push_back(unescape(text));
                self.unfinished_text.clear();
            }
        }
    }

    /// Moves samples into their slots until `count` have been, and tells whether they have.
    #[inline]
    pub fn load_until(&mut self, count: u64, slots: &Slots, values: &mut Values) -> bool {
        while self.loaded < count {
            if self.numbers.len() < slots.numbers.len() || self.texts.len() < slots.texts.len() {
                return false;
            }
            for (&slot, number) in slots
                .numbers
                .iter()
                .zip(self.numbers.drain(..slots.numbers.len()))
            {
                values.numbers[slot as usize] = number;
            }
            for (position, &slot) in slots.texts.iter().enumerate() {
                let text = self.texts.pop_front().unwrap_or_default();
                match position < slots.event_texts {
                    true => values.texts[slot as usize].extend(text),
                    false => values.texts[slot as usize] = text,
                }
            }
            self.loaded += 1;
        }
        true
    }
}
