//! The one way that an FMU's library is compiled, in the build script and on a user's machine.

use std::process::{Command, Output};
use std::{io, path::Path};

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
    rustc.args(["--edition=2024", "--cap-lints=allow"]);
    rustc.args(["--crate-type=cdylib", "--crate-name=fmu"]);
    rustc.args(["-Copt-level=3", "-Cpanic=abort", "-Ccodegen-units=1"]);
    rustc.arg(root).arg("-o").arg(library);
    let Output { status, stderr, .. } = rustc.output().map_err(|error| {
        let remedy = "install Rust from https://rustup.rs, or set RUSTC to the compiler";
        let why = format!("cannot run rustc: {error}\n  {remedy}");
        io::Error::new(error.kind(), why)
    })?;
    if status.success() {
        return Ok(());
    }
    let messages = String::from_utf8_lossy(&stderr);
    let why = format!("rustc failed ({status}):\n{messages}");
    Err(io::Error::other(why))
}
