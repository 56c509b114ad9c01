//! An instance's saved state, in memory and serialized.

use super::component::{Component, State, Status};
use crate::kit::Snapshot;
use alloc::vec::Vec;

/// Begins every state. It changes with the layout of any model's.
const FORMAT: &[u8] = b"fmi-master state 1\0";
const CHECKSUM_BYTES: usize = 8;
const STATES: [State; 6] = [
    State::Instantiated,
    State::Initializing,
    State::Stepping,
    State::StepFailed,
    State::Terminated,
    State::Failed,
];

/// What an `fmi2FMUstate` points to: the format, the model's guid, and its snapshot.
#[derive(Default)]
pub struct SavedState(Vec<u8>);

impl SavedState {
    pub fn serialized_size(&self) -> usize {
        self.0.len() + CHECKSUM_BYTES
    }

    pub fn serialized(&self) -> impl Iterator<Item = u8> {
        self.0.iter().copied().chain(checksum(&self.0))
    }
}

/// FNV-1a, with 64 bits.
fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix).to_le_bytes()
}

impl Component {
    pub fn save(&mut self, SavedState(bytes): &mut SavedState) {
        bytes.clear();
        for part in [FORMAT, self.guid.as_bytes(), b"\0"] {
            bytes.extend_from_slice(part);
        }
        self.visit(&mut Snapshot::saving(bytes));
    }

    pub fn restore(&mut self, SavedState(bytes): &SavedState) -> Status {
        if let Some(mut snapshot) = self.own_snapshot(bytes).map(Snapshot::restoring) {
            self.visit(&mut snapshot);
            if snapshot.is_complete() {
                return Status::Ok;
            }
        }
        self.fail("this state was not saved by this model")
    }

    pub fn deserialize(&mut self, serialized: &[u8]) -> Result<SavedState, Status> {
        match serialized.split_last_chunk() {
            Some((bytes, sum)) if checksum(bytes) == *sum => match self.own_snapshot(bytes) {
                Some(_) => Ok(SavedState(bytes.to_vec())),
                None => Err(self.fail("this state was not saved by this model")),
            },
            _ => Err(self.fail("this serialized state is damaged")),
        }
    }

    fn own_snapshot<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let rest = bytes.strip_prefix(FORMAT)?;
        rest.strip_prefix(self.guid.as_bytes())?.strip_prefix(b"\0")
    }

    /// The stop time stays this instance's own, so that a resumed run can go on for longer.
    fn visit(&mut self, snapshot: &mut Snapshot) {
        self.state = STATES[snapshot.choice(self.state as usize, STATES.len())];
        snapshot.visit(&mut self.time);
        snapshot.visit(&mut self.stale);
        snapshot.visit(&mut self.asked_to_terminate);
        snapshot.visit(&mut self.context);
        self.model.visit_state(&self.context, snapshot);
    }
}
