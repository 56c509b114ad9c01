//! Values as they travel: every number as a double, every text ended by a NUL.

use serde::{Deserialize, Serialize};

/// A node's values, in flat slots. Integers and booleans are held exactly, as doubles.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
}

impl Values {
    pub fn with_lengths(numbers: usize, texts: usize) -> Values {
        Values {
            numbers: vec![0.0; numbers],
            texts: vec![Default::default(); texts],
        }
    }
}

/// The number slot that holds the node's own time.
pub const TIME_SLOT: u32 = 0;

/// The slots that make up one sample.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slots {
    pub numbers: Vec<u32>,
    pub texts: Vec<u32>,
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
        self.numbers.extend(
            slots
                .numbers
                .iter()
                .map(|&slot| values.numbers[slot as usize]),
        );
        for &slot in &slots.texts {
            self.text.extend(values.texts[slot as usize].as_bytes());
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
        self.numbers.extend(
            numbers
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f64::from_ne_bytes),
        );
        self.text.extend_from_slice(text);
        Some(())
    }
}
