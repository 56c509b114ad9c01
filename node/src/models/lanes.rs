//! Where the variables of a list have their values in its two lanes.

use fmi_sim::{Key, Values};

/// Each key, with its position in its lane.
pub fn positions(keys: &[Key]) -> impl Iterator<Item = (Key, usize)> {
    let mut lengths = [0, 0];
    keys.iter().map(move |key| {
        let length = &mut lengths[usize::from(key.is_text())];
        *length += 1;
        (*key, *length - 1)
    })
}

/// Some of a list's variables, by their positions in its lanes.
#[derive(Default)]
pub struct Subset {
    pub numbers: Vec<usize>,
    pub texts: Vec<usize>,
}

impl Subset {
    pub fn add(&mut self, key: Key, position: usize) {
        match key.is_text() {
            true => self.texts.push(position),
            false => self.numbers.push(position),
        }
    }

    /// Whether one of them differs between two sets of the whole list's values.
    pub fn differs(&self, old: &Values, new: &Values) -> bool {
        let has_changed = |&at: &usize| old.numbers[at].to_bits() != new.numbers[at].to_bits();
        self.numbers.iter().any(has_changed)
            || self.texts.iter().any(|&at| old.texts[at] != new.texts[at])
    }
}
