//! An FMU's archive, or one of its XML files alone.
#![no_main]

use fmi_master_fuzz::{word, write};
use fmi_sys::{Fmu, ModelDescription, Scratch, Value};

const DESCRIPTION: &str = include_str!("../../master/tests/cli/versions/types.xml");
/// The roots of the files that are read only from an archive, and their places there.
const PARTS: [(&str, &str); 2] = [
    (
        "<fmiTerminalsAndIcons",
        "terminalsAndIcons/terminalsAndIcons.xml",
    ),
    ("<fmiBuildDescription", "sources/buildDescription.xml"),
];

fn describe(bytes: &[u8]) {
    if let Some(mut model) = word(ModelDescription::parse(bytes)) {
        let sizes = model
            .variables
            .iter()
            .map(|it| (it.reference, Value::UInt64(2)));
        word(model.restructure(&Vec::from_iter(sizes)));
        assert!(
            model
                .states()
                .iter()
                .all(|&state| state < model.variables.len())
        );
        Fmu::stand_in(model).info_json();
    }
}

fn open(archive: &[u8]) {
    if let Some(fmu) = word(Fmu::open(write("any.fmu", archive))) {
        fmu.info_text();
        fmu.habits();
        word(fmu.check_libraries());
        word(fmu.unpack(&Scratch::new().unwrap()));
    }
}

libfuzzer_sys::fuzz_target!(init: {
    // Otherwise it would be the compiler that is fuzzed.
    for name in ["CC", "CXX"] {
        // SAFETY: no other thread has started yet.
        unsafe { std::env::set_var(name, "false") };
    }
}, |bytes: &[u8]| {
    match PARTS.iter().find(|(root, _)| bytes.starts_with(root.as_bytes())) {
        Some(&(_, name)) => {
            let files = vec![(name.into(), bytes.into()), ("sources/a.c".into(), Vec::new())];
            open(&fmus::Parts { description: DESCRIPTION.into(), files }.zip());
        }
        None if bytes.starts_with(b"PK") => open(bytes),
        None => describe(bytes),
    }
});
