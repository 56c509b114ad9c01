//! Compiles the built-in models into the one library that all their archives carry.

#[path = "src/rustc.rs"]
mod rustc;

use std::{env, path::Path, process::Command};

fn main() {
    for source in ["kit", "library.rs", "models", "runtime"] {
        println!("cargo::rerun-if-changed=src/{source}");
    }
    let setting = |name| env::var_os(name).expect("cargo sets it");
    let mut command = Command::new(setting("RUSTC"));
    command.arg("--target").arg(setting("TARGET"));
    command.args(["-Clto", "-Clink-arg=-Wl,--no-undefined"]);
    // The symbols stay: they show an importer that the library has no static variables.
    command.arg("-Cstrip=debuginfo");
    // `alloc` names the unwinder, which a library that aborts on panic never reaches.
    command.arg("-Clink-arg=-Wl,--defsym=rust_eh_personality=0,--defsym=_Unwind_Resume=0");
    let library = Path::new(&setting("OUT_DIR")).join("models.so");
    if let Err(error) = rustc::compile(command, Path::new("src/library.rs"), &library) {
        panic!("cannot compile the built-in models: {error}");
    }
}
