//! The processes that a supervisor starts. Each is the supervisor's own program under the name
//! `fmi-node`, so the two can never be of different releases.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::transport::hla;
use crate::worker;

/// The stack of a main thread, for the transports' threads, which step FMUs too.
const STACK_BYTES: &str = "8388608";

#[derive(Clone, Copy)]
pub enum Role {
    /// Its value is its name, for `ps` to show.
    Node,
    Launcher,
    MockRti,
    /// Its value is the RTI's port.
    MockAmbassador,
}

impl Role {
    const ALL: [Role; 4] = [
        Role::Node,
        Role::Launcher,
        Role::MockRti,
        Role::MockAmbassador,
    ];

    /// The first argument of a process in this role.
    pub fn argument(self, value: &str) -> String {
        let flag = match self {
            Role::Node => "launched",
            Role::Launcher => "launcher",
            Role::MockRti => "mock-rti",
            Role::MockAmbassador => "mock-ambassador",
        };
        format!("--{flag}={value}")
    }

    pub fn command(self, value: &str) -> Command {
        let mut command = Command::new("/proc/self/exe");
        command.arg0("fmi-node").arg(self.argument(value));
        command.env("RUST_MIN_STACK", STACK_BYTES);
        command
    }

    fn play(self, value: &str) -> io::Result<()> {
        rustix::thread::set_name(c"fmi-node")?;
        worker::ignore_interrupts();
        match self {
            Role::Launcher if !worker::launcher::serve()? => Ok(()),
            Role::Node | Role::Launcher => worker::run().map(drop),
            Role::MockRti => hla::run_rti(),
            Role::MockAmbassador => hla::run_ambassador(value.parse().map_err(io::Error::other)?),
        }
    }
}

/// Plays the role that this process was started in, if any.
pub fn play() -> Option<io::Result<()>> {
    let argument = std::env::args_os().nth(1)?;
    let argument = argument.to_string_lossy();
    let play = |role: Role| Some(role.play(argument.strip_prefix(&role.argument(""))?));
    Role::ALL.into_iter().find_map(play)
}
