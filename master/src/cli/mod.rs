//! The command lines of `fmi-master` and `fmi-node`.

mod example;
pub(crate) mod experiment;
pub(crate) mod flags;
mod master;
mod node;
pub(crate) mod outputs;
mod tips;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use fmi_sys::{Fmu, Scratch};
use fmi_system::Context;

use crate::{Failure, say};
pub use master::master;
pub use node::node;

fn internal_role() -> Option<Result<(), Failure>> {
    fmi_node::roles::play().map(|result| Ok(result?))
}

fn exit_code(result: Result<(), Failure>) -> ExitCode {
    result.map_or_else(
        |failure| {
            say!("{failure}");
            failure.exit_status.into()
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Prints a command's answer. A reader that has seen enough, like `head`, is no failure.
pub(crate) fn answer(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Says so if the file is a system, which would otherwise pass for a damaged FMU.
fn open_fmu(path: &Path) -> Result<Fmu, Failure> {
    Fmu::open(path).map_err(|error| {
        if !(tips::names_a_system(path) && path.exists()) {
            return error.into();
        }
        Failure::input(format!(
            "{} is not an FMU\n  give an .fmu file; a system is for `fmi-master check` and `fmi-master run`",
            path.display()
        ))
    })
}

/// What reading a system file may use.
pub(crate) fn context(scratch: &Scratch) -> Context<'_> {
    Context {
        scratch,
        build_devs: &|path: &Path| fmi_devs::cached_fmu(path).map_err(|error| error.to_string()),
    }
}
