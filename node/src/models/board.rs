//! Shows a model's supervisor which FMI call is under way, in case it never returns.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use fmi_sys::{Call, Function, Unpacked};

use crate::shm::Segment;

thread_local! {
    /// One more than the position of the model that this thread is calling, or 0.
    pub static CALLING: Cell<u32> = const { Cell::new(0) };
}

pub struct Board {
    /// A model in its caller's own process has no supervisor.
    segment: Option<Segment>,
    model: usize,
    /// Any function of its FMU, for the version and the interface.
    function: Function,
}

impl Board {
    pub fn new(segment: Option<Segment>, model: usize, fmu: &Unpacked) -> Board {
        let function = Function {
            call: Call::Instantiate,
            version: fmu.version,
            interface: fmu.interface,
        };
        Board {
            segment,
            model,
            function,
        }
    }

    #[inline(always)]
    pub fn enter(&self, call: Call) {
        self.show(
            Function {
                call,
                ..self.function
            }
            .to_bits(),
            self.model as u32 + 1,
        );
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
