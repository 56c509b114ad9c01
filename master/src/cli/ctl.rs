//! `fmi-master ctl`.

use fmi_sim::Failure;

use super::console::answer;
use crate::control::{self, socket};

#[derive(clap::Subcommand)]
enum Command {
    /// Show each node's time, step and lag
    #[command(after_help = "Example:\n  fmi-master ctl status")]
    Status,
    /// Hold the run, and its clock, at a step boundary
    #[command(after_help = "Example:\n  fmi-master ctl pause")]
    Pause,
    /// Go on after a pause
    #[command(after_help = "Example:\n  fmi-master ctl resume")]
    Resume,
    /// End the run, keeping its rows
    #[command(after_help = "Example:\n  fmi-master ctl stop --pid 4711")]
    Stop,
    /// Change an unconnected input or a tunable parameter, from the model's next step on
    #[command(after_help = "Example:\n  fmi-master ctl set plant.u=1")]
    Set {
        /// `e=0.8` for every model that has it, `plant.u=1` for one
        #[arg(value_name = "NAME=VALUE")]
        assignment: String,
    },
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Which run, if there are several: by the id of its process
    #[arg(long, global = true)]
    pid: Option<u32>,
    /// Which run: by the --domain that it was given
    #[arg(long, global = true, value_name = "ID")]
    domain: Option<u16>,
    /// Which run: by the --name-prefix that it was given
    #[arg(long, global = true, value_name = "TEXT")]
    name_prefix: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let command = match arguments.command {
        Command::Status => control::Command::Status,
        Command::Pause => control::Command::Pause,
        Command::Resume => control::Command::Resume,
        Command::Stop => control::Command::Stop,
        Command::Set { assignment } => control::Command::Set { assignment },
    };
    let wanted = socket::Identity {
        pid: arguments.pid,
        domain: arguments.domain,
        name_prefix: arguments.name_prefix,
    };
    answer(&socket::send(&wanted, &command)?)
}
