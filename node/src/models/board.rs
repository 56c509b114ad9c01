//! Shows a model's supervisor which FMI call is under way, in case it never returns.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use fmi_sys::{Call, Function, Unpacked};

use crate::shm::{OwnModelBoard, Segment};

thread_local! {
    /// One more than the position of the model that this thread is calling, or 0.
    pub static CALLING: Cell<u32> = const { Cell::new(0) };
}

pub struct Board {
    /// A model in its caller's own process has no supervisor.
    shared: Option<OwnModelBoard>,
    /// What `CALLING` is while it is called.
    model: u32,
    /// The bits of its FMU's functions, but for the call.
    function: u32,
}

impl Board {
    pub fn new(segment: Option<Segment>, model: usize, fmu: &Unpacked) -> Board {
        let function = Function {
            call: Call::Instantiate,
            version: fmu.version,
            interface: fmu.interface,
        };
        Board {
            shared: segment.map(|segment| segment.into_model(model)),
            model: model as u32 + 1,
            function: function.to_bits() & !0xFF,
        }
    }

    #[inline(always)]
    pub fn enter(&self, call: Call) {
        self.show(self.function | call as u32, self.model);
    }

    #[inline(always)]
    pub fn leave(&self) {
        self.show(0, 0);
    }

    #[inline(always)]
    fn show(&self, call: u32, model: u32) {
        if let Some(shared) = &self.shared {
            shared.call.store(call, Relaxed);
            CALLING.set(model);
        }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.leave();
    }
}
