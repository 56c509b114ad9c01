//! A table with units in its titles, as an input and as a result.
#![no_main]

use fmi_master_fuzz::{load, path, word, write};
use fmi_system::{System, read_input_table};

thread_local! {
    static MIXER: System = load(&path("mixer.fmu")).unwrap();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let table = write("table.csv", bytes);
    MIXER.with(|mixer| word(read_input_table(&table, mixer)));
    word(fmi_report::Traces::from_csv(&table));
});
