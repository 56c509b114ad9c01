//! An FMU's archive, or its model description alone.
#![no_main]

use fmi_master_fuzz::{word, write};
use fmi_sys::{Fmu, ModelDescription, Scratch};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"PK") {
        word(ModelDescription::parse(bytes).map(|model| model.states()));
    } else if let Some(fmu) = word(Fmu::open(write("any.fmu", bytes))) {
        word(fmu.unpack(&Scratch::new().unwrap()));
    }
});
