//! `fmi-master`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use fmi_sim::Failure;

use super::console::answer;
use super::{
    bench, check, compare, credentials, ctl, devs, edit, example, report, run, sweep, tips,
};

/// Steps FMUs together: in one process, across hosts over DDS, or in real time.
#[derive(Parser)]
#[command(
    name = "fmi-master",
    version,
    after_help = "Examples:
  fmi-master ring --nodes 7 --output-file ring.csv
  fmi-master example pi --output-dir pi
  fmi-master run pi/system.toml --output-file pi.csv --report pi.html

Exit status: 0 done, 1 the run or a check failed, 2 bad usage or input, 130 interrupted."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Launch a ring of nodes, each stepping an FMU and passing its output to the next
    #[command(after_help = "Examples:
  fmi-master ring
  fmi-master ring --nodes 7 --transport shm --start-value node2.e=0.8 --output-file ring.csv
  fmi-master ring --real-time --watch --output-file ring.csv --report ring.html

  fmi-master example quarter-car --output-dir car
  fmi-master ring --fmu car/chassis.fmu --send z --receive zw --open --start-value node1.zw=0.1")]
    Ring(run::Ring),
    /// Run one FMU or a system
    #[command(after_help = "Examples:
  fmi-master example pi --output-dir pi
  fmi-master run pi/system.toml --output-file pi.csv --report pi.html --estimate-error
  fmi-master run pi/system.toml --algorithm gauss-seidel --output-variable 'plant.*'
  printf 'time,F\\n0,0\\n1,10\\n' > force.csv
  fmi-master run pi/plant.fmu --input-file force.csv --output-file plant.csv

  fmi-master example table --output-dir table
  fmi-master run table/system.toml --watch --output-file table.csv")]
    Run(run::Arguments),
    /// Say what `run` would do or refuse, without running
    #[command(
        after_help = "Example:\n  fmi-master example pi --output-dir pi\n  fmi-master check pi/system.toml --algorithm gauss-seidel"
    )]
    Check(run::Arguments),
    /// Draw a system or a DEVS model in the browser, with checks and runs as you go
    #[command(
        after_help = "Example:\n  fmi-master example pi --output-dir pi\n  fmi-master edit pi/system.toml"
    )]
    Edit(edit::Arguments),
    /// Run a grid or a table of cases on every core
    #[command(after_help = "Examples:
  fmi-master example ball
  fmi-master sweep bouncingBall.fmu --vary e=0.5,0.7,0.9 --vary g=1.62,9.81 --output-dir sweep
  fmi-master sweep bouncingBall.fmu --vary step-size=0.1,0.01,0.001 --output-dir steps
  fmi-master sweep bouncingBall.fmu --vary e=0.5:0.9:0.1 --output-dir range
  fmi-master sweep bouncingBall.fmu --vary e=0.5:0.9 --vary g=normal:9.81:0.1 --latin-hypercube 20 --output-dir drawn
  printf 'h,v\\n1,0\\n2,-3\\n' > cases.csv
  fmi-master sweep bouncingBall.fmu --cases cases.csv --output-dir throws")]
    Sweep(sweep::Arguments),
    /// Tell whether a result agrees with a reference, within tolerances in value and in time
    #[command(after_help = "Example:
  fmi-master example pi --output-dir pi
  fmi-master run pi/system.toml --step-size 0.001 --output-file fine.csv
  fmi-master run pi/system.toml --output-file coarse.csv
  fmi-master compare coarse.csv fine.csv --tolerance 0.05 --report compare.html

Exit status: 0 if they agree, 1 if not.")]
    Compare(compare::Arguments),
    /// Draw a result as one HTML page
    #[command(after_help = "Example:
  fmi-master ring --output-file ring.csv
  fmi-master report ring.csv --output-file ring.html")]
    Report(report::Arguments),
    /// Describe an FMU and its variables
    #[command(
        after_help = "Example:\n  fmi-master example ball\n  fmi-master info bouncingBall.fmu --json"
    )]
    Info {
        /// An FMU for any platform
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a ready-to-run example
    #[command(
        arg_required_else_help = true,
        after_help = "Example:\n  fmi-master example pi --output-dir pi"
    )]
    Example(example::Arguments),
    /// Time the ring on every transport, and draw the figures
    #[command(after_help = "Example:\n  fmi-master bench --output-dir results")]
    Bench(bench::Arguments),
    /// Give a command to a running simulation of yours
    #[command(after_help = "Examples:
  fmi-master ring --real-time --stop-time 600 --output-file ring.csv &
  sleep 1
  fmi-master ctl status
  fmi-master ctl set node2.e=0.9
  fmi-master ctl stop --pid $!")]
    Ctl(ctl::Arguments),
    /// Make the DDS Security files that --credentials takes, in a folder for each host
    #[command(after_help = "Example:\n  fmi-master credentials keys desk rig")]
    Credentials(credentials::Arguments),
    /// Check, tabulate, draw or build a DEVS model
    #[command(
        subcommand,
        after_help = "Examples:
  fmi-master example bank
  fmi-master devs check bank.devs.toml
  fmi-master devs diagram bank.devs.toml --output-file bank.svg"
    )]
    Devs(devs::Command),
    /// Print shell completions for fmi-master and fmi-node
    #[command(after_help = "Example:\n  source <(fmi-master completions bash)")]
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> Result<ExitCode, Failure> {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| tips::exit_with_tip(error));
    match arguments.command {
        Command::Ring(arguments) => run::ring(&arguments),
        Command::Run(arguments) => run::system(&arguments),
        Command::Edit(arguments) => edit::run(arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Report(arguments) => report::from_csv(arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Info { file, json } => info(&file, json),
        Command::Credentials(arguments) => credentials::run(&arguments),
        Command::Example(arguments) => example::write(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Ctl(arguments) => ctl::run(arguments),
        Command::Devs(command) => return Ok(devs::run(command)),
        Command::Completions { shell } => completions(shell),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn info(file: &Path, json: bool) -> Result<(), Failure> {
    let fmu = tips::open_fmu(file)?;
    answer(&if json {
        fmu.info_json()
    } else {
        fmu.info_text()
    })
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    for mut command in [Arguments::command(), super::node::Arguments::command()] {
        let name = command.get_name().to_owned();
        clap_complete::generate(shell, &mut command, name, &mut script);
    }
    // For bash, clap_complete 4.6 spells a hyphen in a program's name in two ways, and the script
    // then completes nothing after a subcommand.
    answer(&String::from_utf8_lossy(&script).replace("fmi__subcmd__master", "fmi__master"))
}
