//! Compiles the built-in models into the one library that all their archives carry.

#[path = "src/rustc.rs"]
mod rustc;

use std::{env, path::Path, process::Command};

fn main() {
    for source in ["freestanding.rs", "kit", "library.rs", "models", "runtime"] {
        println!("cargo::rerun-if-changed=src/{source}");
    }
    let setting = |name| env::var_os(name).expect("cargo sets it");
    let mut command = Command::new(setting("RUSTC"));
    command.arg("--target").arg(setting("TARGET"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        command.arg(format!("-Clinker={linker}"));
    }
    command.args(rustc::FREESTANDING).arg("-Clto");
    let library = Path::new(&setting("OUT_DIR")).join("models.so");
    if let Err(error) = rustc::compile(command, Path::new("src/library.rs"), &library) {
        panic!("cannot compile the built-in models: {error}");
    }
}
