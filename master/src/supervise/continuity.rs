//! Where a run begins, and when it is saved.

use std::sync::mpsc::Sender;

use fmi_sim::Key;
use fmi_sim::engine::Saving;
use fmi_sim::stepper::state::Saved;
use fmi_sys::Value;

#[derive(Default)]
pub struct Continuity {
    /// The run to go on from, with its models in the order of the system.
    pub resumed: Option<Saved>,
    /// The values that are set as it goes on: model, variable and value.
    pub changes: Vec<(usize, Key, Value)>,
    pub saves: Option<Saves>,
}

pub struct Saves {
    pub when: Saving,
    /// Every model ends a step at the multiples of this point.
    pub unit: u64,
    pub writer: Sender<Saved>,
}

impl Continuity {
    pub fn first_point(&self) -> u64 {
        self.resumed.as_ref().map_or(0, |saved| saved.point)
    }
}
