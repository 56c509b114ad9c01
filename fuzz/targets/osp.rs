//! An OSP system file and, after a NUL, the plant's variable groups.
#![no_main]

use fmi_master_fuzz::{load, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let system = write("OspSystemStructure.xml", parts.next().unwrap_or_default());
    let groups = parts.next().unwrap_or_default();
    write("plant_OspModelDescription.xml", groups);
    load(&system);
});
