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
    model: u32,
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
            shared: segment.map(|segment| segment.into_model(model)),
            model: model as u32,
            function,
        }
    }

    #[inline(always)]
    pub fn enter(&self, call: Call) {
        let function = Function {
            call,
            ..self.function
        };
        self.show(function.to_bits(), self.model + 1);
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
