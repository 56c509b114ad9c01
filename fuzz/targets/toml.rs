//! A system file in TOML.
#![no_main]

use fmi_master_fuzz::{load, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    load(&write("system.toml", bytes));
});
