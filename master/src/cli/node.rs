//! `fmi-node`.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgGroup, ArgMatches, CommandFactory, FromArgMatches, Parser};
use fmi_sim::Failure;
use fmi_sim::settings::Settings;

use super::console::catch_interrupts;
use super::flags::{RingFlags, RunFlags, node_count};
use super::report::even_if_unlaunched;
use super::session::Session;
use super::tips;
use crate::by_hand::{self, Execute};

/// The flags that concern a system's node alone. It takes the others from the master.
const OF_A_SYSTEM_NODE: [&str; 14] = [
    "system",
    "name",
    "domain",
    "name_prefix",
    "interface",
    "credentials",
    "insecure",
    "peer",
    "timeout",
    "step_timeout",
    "log_fmi_calls",
    "debug_logging",
    "quiet",
    "timings_file",
];

/// One node of a ring, or of a system that spans hosts. Start the nodes in any order.
#[derive(Parser)]
#[command(name = "fmi-node", version, arg_required_else_help = true, group = ArgGroup::new("kind").required(true), after_help = "Examples:
  fmi-master example ball
  fmi-node --fmu bouncingBall.fmu --rank 1 --nodes 3 &
  fmi-node --fmu bouncingBall.fmu --rank 2 &
  fmi-node --fmu bouncingBall.fmu --rank 3

  fmi-master example table --output-dir table
  fmi-node --system table/system.toml --name ball1 &
  fmi-master run table/system.toml --remote ball1 --stop-time 5 --output-file table.csv

On separate hosts, give each program --interface and --credentials too.")]
pub(super) struct Arguments {
    /// This node's FMU
    #[arg(
        long,
        value_name = "FILE",
        group = "kind",
        requires = "rank",
        help_heading = "Ring"
    )]
    fmu: Option<PathBuf>,
    /// Its place in the ring, counted from 1
    #[arg(long, value_name = "R", value_parser = node_count, allow_negative_numbers = true, requires = "fmu", help_heading = "Ring")]
    rank: Option<usize>,
    /// The same system file as the master's
    #[arg(
        long,
        value_name = "FILE",
        group = "kind",
        requires = "name",
        help_heading = "System"
    )]
    system: Option<PathBuf>,
    /// The node to be, which the master names with --remote
    #[arg(
        long,
        value_name = "NODE",
        requires = "system",
        help_heading = "System"
    )]
    name: Option<String>,
    #[command(flatten)]
    ring: RingFlags,
    #[command(flatten)]
    flags: RunFlags,
}

/// Refuses the first of the given flags that `is_refused`, by its id: it is for `owner`.
fn refuse(
    matches: &ArgMatches,
    is_refused: impl Fn(&str) -> bool,
    owner: &str,
) -> Result<(), Failure> {
    let command = Arguments::command();
    let mut ids = command.get_arguments().map(|flag| flag.get_id().as_str());
    let is_given = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
    match ids.find(|id| is_given(id) && is_refused(id)) {
        Some(id) => Err(Failure::input(format!(
            "--{} is not for this node\n  give it to {owner}",
            id.replace('_', "-")
        ))),
        None => Ok(()),
    }
}

pub fn run() -> Result<(), Failure> {
    let matches = Arguments::command().try_get_matches();
    let matches = &matches.unwrap_or_else(|error| tips::exit_with_tip(error));
    let Arguments {
        fmu,
        rank,
        system,
        name,
        ring,
        flags,
    } = Arguments::from_arg_matches(matches).map_err(Failure::input)?;
    flags.check_outputs(fmu.as_deref().or(system.as_deref()))?;
    let (flags, hosting) = (&flags, &flags.hosting()?);
    catch_interrupts(&hosting.interrupt)?;
    let execute: Execute = &|plan, role| {
        Session {
            plan,
            flags,
            hosting,
            taken: None,
        }
        .run(role, None)
    };
    if let Some((file, name)) = system.zip(name) {
        let is_dds = flags.network.transport == Some(fmi_system::Transport::Dds);
        let is_the_masters =
            |id: &str| !(OF_A_SYSTEM_NODE.contains(&id) || id == "transport" && is_dds);
        refuse(
            matches,
            is_the_masters,
            "`fmi-master run`, which passes it on",
        )?;
        let system = hosting.load(file)?;
        flags.protect(&system)?;
        return by_hand::system::follow(system, &name, hosting, execute);
    }
    let (fmu, rank) = fmu
        .zip(rank)
        .ok_or_else(|| Failure::input("give --fmu and --rank, or --system and --name"))?;
    let is_rank_ones = |id: &str| rank > 1 && ["replay", "command_log", "watch"].contains(&id);
    refuse(
        matches,
        is_rank_ones,
        "rank 1, which takes the ring's commands",
    )?;
    refuse(
        matches,
        |id| ["parameter_set", "scenario"].contains(&id),
        "`fmi-master ring` or `fmi-master run`, which know the whole system",
    )?;
    if let Some(nodes) = ring.nodes.filter(|&nodes| rank > nodes) {
        return Err(Failure::input(format!(
            "rank {rank} is past the end of a ring of {nodes}\n  ranks count from 1 to --nodes"
        )));
    }
    let settings = Settings {
        experiment: flags.experiment.settings(),
        transport: flags.network.transport,
        start_values: flags.models.start_value.clone(),
        output_variables: flags.models.output_variable.clone(),
        ..Settings::default()
    };
    let node = by_hand::ring::Node {
        rank,
        own: ring.rank(&fmu)?,
        nodes: ring.nodes,
        is_open: ring.open,
        settings,
        input_file: flags.models.input_file.as_deref(),
        hosting,
    };
    even_if_unlaunched(flags.output.report.as_deref(), || {
        by_hand::ring::run(&node, execute)
    })
}
