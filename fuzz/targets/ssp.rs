//! An SSD with its units, and its inline parameter sets and mappings.
#![no_main]

use fmi_master_fuzz::{load, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    load(&write("SystemStructure.ssd", bytes));
});
