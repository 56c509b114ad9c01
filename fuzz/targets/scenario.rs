//! A scenario and a parameter set, for one FMU.
#![no_main]

use fmi_master_fuzz::{load, path, word, write};
use fmi_system::{System, read_parameter_set, read_scenario};

thread_local! {
    static MIXER: System = load(&path("mixer.fmu")).unwrap();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = write("scenario", bytes);
    MIXER.with(|mixer| {
        word(read_scenario(&file, mixer));
        word(read_parameter_set(&file, mixer));
    });
});
