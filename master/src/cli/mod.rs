//! The command lines of `fmi-master` and `fmi-node`: thin callers of the library.

mod bench;
mod check;
mod compare;
mod console;
mod credentials;
mod ctl;
mod devs;
mod edit;
pub mod embedded;
mod example;
mod experiment;
mod flags;
mod master;
mod node;
mod outputs;
mod report;
mod run;
mod session;
mod stderr;
mod sweep;
mod tips;
mod watch;

use std::process::ExitCode;

use fmi_sim::Failure;

pub fn master() -> ExitCode {
    main(master::run)
}

pub fn node() -> ExitCode {
    main(|| node::run().map(|()| ExitCode::SUCCESS))
}

fn main(command: fn() -> Result<ExitCode, Failure>) -> ExitCode {
    let served = fmi_node::roles::play().map(|result| Ok(result.map(|()| ExitCode::SUCCESS)?));
    let command = || {
        fmi_os::signals::prepare_program();
        command()
    };
    served.unwrap_or_else(command).unwrap_or_else(|failure| {
        console::fail(&failure);
        failure.exit_status.into()
    })
}
