//! Shows a model's supervisor which FMI call is under way, in case it never returns.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use fmi_sys::Call;

use crate::shm::Segment;

thread_local! {
    /// One more than the position of the model that this thread is calling, or 0.
    pub static CALLING: Cell<u32> = const { Cell::new(0) };
}

pub struct Board {
    /// A model in its caller's own process has no supervisor.
    segment: Option<Segment>,
    model: usize,
}

impl Board {
    pub fn new(segment: Option<Segment>, model: usize) -> Board {
        Board { segment, model }
    }

    #[inline(always)]
    pub fn enter(&self, call: Call) {
        self.show(call as u32 + 1, self.model as u32 + 1);
    }

    #[inline(always)]
    pub fn leave(&self) {
        self.show(0, 0);
    }

    #[inline(always)]
    fn show(&self, call: u32, model: u32) {
        if let Some(segment) = &self.segment {
            segment.model(self.model).call.store(call, Relaxed);
            CALLING.set(model);
        }
    }
}
