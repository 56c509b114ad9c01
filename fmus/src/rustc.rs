//! The one way that an FMU's library is compiled, in the build script and on a user's machine.

use std::{io, path::Path, process::Command};

/// The flags for a crate without `std`.
pub const FREESTANDING: [&str; 3] = [
    // The symbols stay: they show an importer that the library has no static variables.
    "-Cstrip=debuginfo",
    "-Clink-arg=-Wl,--no-undefined",
    // `alloc` names the unwinder, which a library that aborts on panic never reaches, so any
    // function can stand in for it.
    "-Clink-arg=-Wl,--defsym=rust_eh_personality=fmi2GetVersion,--defsym=_Unwind_Resume=fmi2GetVersion",
];

/// Compiles the crate at `root` into an optimised shared library.
pub fn compile(mut rustc: Command, root: &Path, library: &Path) -> io::Result<()> {
    rustc.args([
        "--edition=2024",
        "--crate-type=cdylib",
        "--crate-name=fmu",
        "--cap-lints=allow",
    ]);
    rustc.args(["-Copt-level=3", "-Cpanic=abort", "-Ccodegen-units=1"]);
    let output = rustc
        .arg(root)
        .arg("-o")
        .arg(library)
        .output()
        .map_err(|error| {
            let remedy = "install Rust from https://rustup.rs, or set RUSTC to the compiler";
            io::Error::new(
                error.kind(),
                format!("cannot run rustc: {error}\n  {remedy}"),
            )
        })?;
    if output.status.success() {
        return Ok(());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!(
        "rustc failed ({}):\n{messages}",
        output.status
    )))
}
