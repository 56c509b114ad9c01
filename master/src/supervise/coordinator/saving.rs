//! Gathers the nodes' saved models into the state of the run. A run that is to end early is first
//! brought to a point that every node can be saved at.

use std::collections::BTreeMap;
use std::time::Duration;

use fmi_sim::stepper::state::Saved;

use crate::supervise::continuity::Saves;
use crate::supervise::ending::Ending;

/// How long the nodes get to reach that point. After that, the latest checkpoint has to do.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Saver<'a> {
    pub saves: &'a Saves,
    models: usize,
    /// By their point, those that some node has not added to yet.
    partial: BTreeMap<u64, Saved>,
    pub halt: Option<Halt>,
}

pub struct Halt {
    pub ending: Ending,
    pub deadline: Duration,
    /// The nodes that have not yet said how far they may get, and the furthest of the others.
    awaited: Vec<usize>,
    furthest: Option<u64>,
}

impl<'a> Saver<'a> {
    pub fn new(saves: &'a Saves, models: usize) -> Saver<'a> {
        Saver {
            saves,
            models,
            partial: BTreeMap::new(),
            halt: None,
        }
    }

    pub fn handle_saved(&mut self, mut part: Saved) {
        let point = part.point;
        if let Some(mut earlier) = self.partial.remove(&point) {
            part.models.append(&mut earlier.models);
        }
        if part.models.len() < self.models {
            self.partial.insert(point, part);
        } else {
            part.models.sort_by_key(|model| model.index);
            // A writer that has gone has failed the run.
            let _ = self.saves.writer.send(part);
        }
    }

    pub fn begin_halt(&mut self, ending: Ending, nodes: Vec<usize>, now: Duration) {
        self.halt = Some(Halt {
            ending,
            deadline: now + PATIENCE,
            awaited: nodes,
            furthest: Some(0),
        });
    }

    /// The node will not pass `bound`. With the last of them, returns the point to save and stop at.
    pub fn handle_bound(&mut self, node: usize, bound: u64) -> Option<u64> {
        let halt = self.halt.as_mut()?;
        halt.awaited.retain(|&other| other != node);
        halt.furthest = halt.furthest.map(|furthest| furthest.max(bound));
        let furthest = halt.furthest.take_if(|_| halt.awaited.is_empty())?;
        let Saves { when, unit, .. } = *self.saves;
        Some(furthest.min(when.last).next_multiple_of(unit))
    }
}
