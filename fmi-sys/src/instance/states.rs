//! Saves and restores an instance's state, in memory or as bytes.

use super::calling::{Called, Component, Instance};
use crate::{Call, Failure, State};
use std::ffi::{c_int, c_void};
use std::ptr;

/// A state that the FMU keeps for the importer, or null.
type Kept = *mut c_void;
type Exchange = unsafe extern "C" fn(Component, *mut Kept) -> c_int;

/// Above what any model needs. A larger size is an FMU's mistake, and not worth the memory.
const MAX_STATE_BYTES: usize = 1 << 30;

impl Instance {
    /// Keeps the state under this small number, in place of what was kept there. Slot 0 is for
    /// repeating the next step only, and the others are for going back further.
    pub fn save_state(&mut self, slot: usize) -> Called {
        if self.states.len() <= slot {
            self.states.resize(slot + 1, (ptr::null_mut(), State::Lost));
        }
        self.has_states = true;
        self.may_go_back = self.states.len() > 1;
        // The standard lets a state be filled again, but some FMUs then leak the old one.
        let old = std::mem::replace(&mut self.states[slot].0, ptr::null_mut());
        self.free_state(old)?;
        self.states[slot] = (self.get_state()?, self.state);
        Ok(())
    }

    /// Returns to what [`Instance::save_state`] has kept, also after a discarded step.
    pub fn restore_state(&mut self, slot: usize) -> Called {
        self.may_go_back = self.states.len() > 1;
        match self.states.get(slot).filter(|kept| !kept.0.is_null()) {
            Some(&(kept, state)) => self.set_state(kept, state),
            None => Err(self.error(Call::SetFMUstate, Failure::IllegalIn(self.state))),
        }
    }

    pub fn serialize_state(&mut self) -> Called<Vec<u8>> {
        let kept = self.get_state()?;
        let bytes = self.serialized(kept);
        let freed = self.free_state(kept);
        bytes.and_then(|bytes| freed.map(|()| bytes))
    }

    /// Takes on a state that an instance of this FMU serialized between two steps.
    pub fn deserialize_state(&mut self, bytes: &[u8]) -> Called {
        type Deserialize = unsafe extern "C" fn(Component, *const u8, usize, *mut Kept) -> c_int;
        let (call, mut kept) = (Call::DeSerializeFMUstate, ptr::null_mut());
        // SAFETY: see the module's comment.
        let status = unsafe {
            self.invoke(call, |f: Deserialize, c| {
                f(c, bytes.as_ptr(), bytes.len(), &mut kept)
            })
        }?;
        self.conclude(call, status, || format!("size={}", bytes.len()))?;
        self.set_state(kept, State::Stepping)?;
        self.free_state(kept)
    }

    /// Whether no state from before the step that is about to begin will be restored. A step that
    /// may be repeated can take several calls, and that holds only for the first.
    #[inline(always)]
    pub(super) fn leaves_past_behind(&mut self) -> bool {
        !std::mem::replace(&mut self.may_go_back, self.has_states)
    }

    pub fn free_states(&mut self) {
        self.has_states = false;
        for (kept, _) in std::mem::take(&mut self.states) {
            self.free_state(kept).ok();
        }
    }

    fn get_state(&mut self) -> Called<Kept> {
        let mut kept = ptr::null_mut();
        // SAFETY: see the module's comment.
        let status = unsafe { self.invoke(Call::GetFMUstate, |f: Exchange, c| f(c, &mut kept)) }?;
        self.conclude(Call::GetFMUstate, status, String::new)?;
        Ok(kept)
    }

    fn set_state(&mut self, kept: Kept, state: State) -> Called {
        type Set = unsafe extern "C" fn(Component, Kept) -> c_int;
        // SAFETY: see the module's comment; this instance made `kept`, and has not freed it.
        let status = unsafe { self.invoke(Call::SetFMUstate, |f: Set, c| f(c, kept)) }?;
        self.conclude(Call::SetFMUstate, status, String::new)?;
        self.state = state;
        Ok(())
    }

    fn free_state(&mut self, mut kept: Kept) -> Called {
        if kept.is_null() {
            return Ok(());
        }
        // SAFETY: as in `set_state`; nothing uses `kept` after this.
        let status = unsafe { self.invoke(Call::FreeFMUstate, |f: Exchange, c| f(c, &mut kept)) }?;
        self.conclude(Call::FreeFMUstate, status, String::new)
    }

    fn serialized(&mut self, kept: Kept) -> Called<Vec<u8>> {
        type Size = unsafe extern "C" fn(Component, Kept, *mut usize) -> c_int;
        type Serialize = unsafe extern "C" fn(Component, Kept, *mut u8, usize) -> c_int;
        let (call, mut size) = (Call::SerializedFMUstateSize, 0);
        // SAFETY: as in `set_state`.
        let status = unsafe { self.invoke(call, |f: Size, c| f(c, kept, &mut size)) }?;
        self.conclude(call, status, || format!("size={size}"))?;
        if size > MAX_STATE_BYTES {
            return Err(self.error(call, Failure::TooLong));
        }
        let (call, mut bytes) = (Call::SerializeFMUstate, vec![0; size]);
        // SAFETY: as in `set_state`; `bytes` has the size that the FMU asked for.
        let status =
            unsafe { self.invoke(call, |f: Serialize, c| f(c, kept, bytes.as_mut_ptr(), size)) }?;
        self.conclude(call, status, String::new).map(|()| bytes)
    }
}
