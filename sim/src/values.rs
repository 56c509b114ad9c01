//! The two lanes in which every value travels: 64-bit words and byte strings.

pub use fmi_sys::Key;
use fmi_sys::Value;
use serde::{Deserialize, Serialize};

/// The values of a list of variables. Each lane holds those of its kind, in the list's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// The 64-bit words. See [`Value::word`].
    pub numbers: Vec<f64>,
    /// The byte strings.
    pub texts: Vec<Vec<u8>>,
}

impl Values {
    pub fn with_lengths(numbers: usize, texts: usize) -> Values {
        Values {
            numbers: vec![0.0; numbers],
            texts: vec![Vec::new(); texts],
        }
    }

    /// Room for the values of these variables.
    pub fn for_keys(keys: &[Key]) -> Values {
        let texts = keys.iter().filter(|key| key.is_text()).count();
        Values::with_lengths(keys.len() - texts, texts)
    }

    /// Like `clone_from`, and it keeps the room that it has.
    pub fn copy_from(&mut self, other: &Values) {
        self.numbers.clone_from(&other.numbers);
        self.texts.clone_from(&other.texts);
    }

    #[inline]
    pub fn push(&mut self, value: &Value) {
        self.texts.extend(value.bytes().map(Vec::from));
        self.numbers.extend(value.word());
    }

    pub fn has_shape_of(&self, other: &Values) -> bool {
        (self.numbers.len(), self.texts.len()) == (other.numbers.len(), other.texts.len())
    }

    /// Each value in its variable's type.
    pub fn typed(&self, keys: &[Key]) -> Vec<Value> {
        let (mut numbers, mut texts) = (0..self.numbers.len(), 0..self.texts.len());
        let next = |key: &Key| {
            let lane = if key.is_text() {
                &mut texts
            } else {
                &mut numbers
            };
            Some(self.value(*key, lane.next()?))
        };
        keys.iter().map_while(next).collect()
    }

    /// The value at this position of the variable's lane.
    pub fn value(&self, key: Key, position: usize) -> Value {
        match key.is_text() {
            true => key.base.of_bytes(&self.texts[position]),
            false => key.base.of_word(self.numbers[position]),
        }
    }
}

impl<'a> FromIterator<&'a Value> for Values {
    fn from_iter<I: IntoIterator<Item = &'a Value>>(values: I) -> Values {
        let mut lanes = Values::default();
        values.into_iter().for_each(|value| lanes.push(value));
        lanes
    }
}
