//! An FMU's archive, or its model description alone.
#![no_main]

use fmi_master_fuzz::{word, write};
use fmi_sys::{Fmu, ModelDescription, Scratch, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"PK") {
        if let Some(mut model) = word(ModelDescription::parse(bytes)) {
            let sizes = model.variables.iter().map(|it| (it.reference, Value::UInt64(2)));
            word(model.restructure(&Vec::from_iter(sizes)));
            assert!(model.states().iter().all(|&state| state < model.variables.len()));
            Fmu::stand_in(model).info_json();
        }
    } else if let Some(fmu) = word(Fmu::open(write("any.fmu", bytes))) {
        fmu.info_text();
        // With sources, it would be the compiler that is fuzzed.
        if !fmu.info_json().contains(r#""hasSources": true"#) {
            fmu.habits();
            word(fmu.check_libraries());
            word(fmu.unpack(&Scratch::new().unwrap()));
        }
    }
});
