//! A DEVS model, from its text to its diagram and its code.
#![no_main]

use fmi_master_fuzz::{word, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(model) = word(fmi_devs::ModelFile::open(&write("any.devs.toml", bytes))) {
        word(model.diagram(None));
        word(model.generate());
    }
});
