//! Replaces or shifts a value for spans of time, as a scenario says.

use fmi_system::Action;
use serde::{Deserialize, Serialize};

use crate::values::Values;

/// It has no state, so a step can be repeated or resumed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Modifier {
    pub is_text: bool,
    /// The value's position in its lane.
    pub position: usize,
    /// Each action holds from its time until the next one's.
    pub actions: Vec<(f64, Action)>,
}

impl Modifier {
    #[cold]
    pub fn apply(&self, time: f64, values: &mut Values) {
        let begun = self.actions.partition_point(|(from, _)| *from <= time);
        match self.actions[..begun].last().map(|(_, action)| action) {
            Some(Action::Override(value)) if self.is_text => {
                let bytes = value.bytes().unwrap_or_default();
                bytes.clone_into(&mut values.texts[self.position]);
            }
            Some(Action::Override(value)) => {
                values.numbers[self.position] = value.word().unwrap_or(0.0)
            }
            Some(Action::Bias(bias)) => values.numbers[self.position] += bias,
            Some(Action::Reset) | None => {}
        }
    }
}
