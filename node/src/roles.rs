//! The processes that a supervisor starts. Each is the supervisor's own program under the name
//! `fmi-node`, so the two can never be of different releases.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::transport::hla;
use crate::worker;

/// The stack of a main thread, for the transports' threads, which step FMUs too.
const STACK_BYTES: &str = "8388608";

/// A command that lacks only its role, as the first argument.
pub fn node_command() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("fmi-node").env("RUST_MIN_STACK", STACK_BYTES);
    command
}

/// Plays the role that this process was started in, if any.
pub fn play() -> Option<io::Result<()>> {
    let argument = std::env::args_os().nth(1)?;
    let argument = argument.to_string_lossy();
    let (role, value) = argument.split_once('=').unwrap_or((&argument, ""));
    let play: fn(&str) -> io::Result<()> = match role {
        "--launched" => |_| worker::run().map(drop),
        "--launcher" => |_| worker::run_launcher(),
        "--mock-rti" => |_| hla::run_rti(),
        "--mock-ambassador" => |port| hla::run_ambassador(port.parse().map_err(io::Error::other)?),
        _ => return None,
    };
    Some(
        rustix::thread::set_name(c"fmi-node")
            .map_err(io::Error::from)
            .and_then(|()| play(value)),
    )
}
