//! A simulation at one time, to which it can return.

use std::sync::{Arc, Weak};

use fmi_sys::Value;
use fmi_system::Port;
use rustc_hash::FxHashMap;

use crate::plan::Plan;
use crate::stepper::{MARK, state::Bookmark};

/// What [`Simulation::save`](crate::Simulation::save) gives. It can be restored any number of times.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) plan: Arc<Plan>,
    /// The slot in which the models keep their states.
    pub(crate) slot: Arc<usize>,
    /// The same states as bytes, which outlive the models, if every one can give them.
    pub(crate) serialized: Option<Vec<Vec<u8>>>,
    pub(crate) bookmark: Bookmark,
    pub(crate) given: FxHashMap<Port, Value>,
    pub(crate) is_finished: bool,
}

/// The slots that snapshots use in one set of models. That of a dropped snapshot is used again.
#[derive(Default)]
pub struct Shelf(Vec<Weak<usize>>);

impl Shelf {
    pub fn take_slot(&mut self) -> Arc<usize> {
        let free = self.0.iter().position(|it| it.strong_count() == 0);
        let position = free.unwrap_or(self.0.len());
        self.0.resize(self.0.len().max(position + 1), Weak::new());
        let slot = Arc::new(MARK + 1 + position);
        self.0[position] = Arc::downgrade(&slot);
        slot
    }

    pub fn holds(&self, snapshot: &Snapshot) -> bool {
        let own = self.0.get(*snapshot.slot - MARK - 1);
        own.is_some_and(|own| own.ptr_eq(&Arc::downgrade(&snapshot.slot)))
    }
}
