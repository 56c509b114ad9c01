//! Values as they travel between nodes: every number as a double, every text ended by a NUL.

use serde::{Deserialize, Serialize};

use crate::values::Values;

/// Stands before a byte that a text cannot hold as it is. UTF-8 never has it, so only binary
/// values are changed.
const ESCAPE: u8 = 0xC0;

/// The byte string that one text of a sample stands for, without its NUL.
pub fn unescape(text: &[u8]) -> Vec<u8> {
    let mut parts = text.split(|&byte| byte == ESCAPE);
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (escaped, rest) in parts.filter_map(<[u8]>::split_first) {
        bytes.push(if *escaped == 0x80 { 0 } else { ESCAPE });
        bytes.extend_from_slice(rest);
    }
    bytes
}

/// The number slot that holds the node's own time.
pub const TIME_SLOT: u32 = 0;

/// The slots that make up one sample.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slots {
    pub numbers: Vec<u32>,
    pub texts: Vec<u32>,
    /// How many of the first texts hold events. Those add up where they arrive.
    pub event_texts: usize,
}

impl Slots {
    /// Whether the sample has events, so that no later one can stand in for it.
    pub fn has_events(&self, values: &Values) -> bool {
        let mut texts = self.texts[..self.event_texts].iter();
        texts.any(|&slot| !values.texts[slot as usize].is_empty())
    }
}

/// A stretch of a channel's stream: one sample, several, or part of a large one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples {
    pub numbers: Vec<f64>,
    pub text: Vec<u8>,
}

impl Samples {
    #[inline]
    pub fn push(&mut self, slots: &Slots, values: &Values) {
        let number = |&slot: &u32| values.numbers[slot as usize];
        self.numbers.extend(slots.numbers.iter().map(number));
        for &slot in &slots.texts {
            let text = &values.texts[slot as usize];
            for part in text.split_inclusive(|&byte| byte == 0 || byte == ESCAPE) {
                self.text.extend_from_slice(part);
                if let Some(byte) = self.text.pop_if(|byte| *byte == 0 || *byte == ESCAPE) {
                    self.text.extend([ESCAPE, 0x80 + u8::from(byte == ESCAPE)]);
                }
            }
            self.text.push(0);
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.numbers.clear();
        self.text.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.text.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.numbers.as_slice()) + self.text.len()
    }

    /// Appends the form that stays within one host.
    #[inline]
    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend((self.numbers.len() as u32).to_ne_bytes());
        out.extend_from_slice(bytemuck::cast_slice(&self.numbers));
        out.extend_from_slice(&self.text);
    }

    /// Becomes what [`Samples::encode`] wrote, or returns `None` if the bytes are not that.
    #[inline]
    pub fn decode(&mut self, bytes: &[u8]) -> Option<()> {
        let (count, rest) = bytes.split_first_chunk()?;
        let (numbers, text) = rest.split_at_checked(u32::from_ne_bytes(*count) as usize * 8)?;
        self.clear();
        let numbers = numbers.as_chunks().0.iter().copied();
        self.numbers.extend(numbers.map(f64::from_ne_bytes));
        self.text.extend_from_slice(text);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_travel_and_text_travels_as_it_is() {
        let texts = [&b"\0\xC0\x80\xC0\0a\x81"[..], b"", "grün".as_bytes()];
        let values = Values {
            numbers: Vec::new(),
            texts: texts.map(Vec::from).into(),
        };
        let mut samples = Samples::default();
        samples.push(
            &Slots {
                texts: vec![0, 1, 2],
                ..Slots::default()
            },
            &values,
        );
        let sent = Vec::from_iter(samples.text.split(|&byte| byte == 0));
        assert_eq!(sent[1..], [b"", "grün".as_bytes(), b""]);
        assert_eq!(unescape(sent[0]), texts[0]);
    }
}
