//! The built-in models and the kit, driven through the real C API.

mod ball;
mod coupled;
mod faulty;
mod kit;
mod signals;

use fmi_master_fmus::{Rig, archive};

/// A built-in model, ready to step.
fn started(name: &str, start_values: &[(&str, fmi_sys::Value)]) -> Rig {
    Rig::new(&archive(name), start_values)
}
