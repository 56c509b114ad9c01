//! The flags that mean the same in every command.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::by_hand::status::MAX_RANK;
use clap::Args;
use fmi_node::transport::dds::{Domain, Interface, Membership};
use fmi_system::{
    Algorithm, System, Transport, read_input_table, read_parameter_set, read_scenario,
};

use super::compare::ReferenceFlags;
use super::experiment::ExperimentFlags;
use super::outputs::{check_outputs, files_of};
use super::tips::open_fmu;
use super::{console, watch};
use crate::inputs::FileSet;
use crate::messages::Listener;
use crate::ring::Rank;
use crate::supervise::Hosting;
use fmi_node::models::Logging;
use fmi_sim::Failure;
use fmi_sim::settings::{Settings, positive};

/// RTPS derives its ports from the domain, and has none beyond this one's.
const MAX_DOMAIN: u16 = 232;

#[derive(Args, Clone, Debug)]
pub struct RunFlags {
    #[command(flatten)]
    pub experiment: ExperimentFlags,
    #[command(flatten)]
    pub models: ModelFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub comparison: ReferenceFlags,
    #[command(flatten)]
    pub checkpoints: CheckpointFlags,
    #[command(flatten)]
    pub control: ControlFlags,
    #[command(flatten)]
    pub network: NetworkFlags,
    /// When this process began.
    #[arg(skip = fmi_node::now())]
    pub launched: Duration,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Models")]
pub struct ModelFlags {
    /// `e=0.8` for every model that has it, `plant.m=2` for one; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub start_value: Vec<String>,
    /// An SSP parameter set with start values; repeatable, and --start-value overrides it
    #[arg(long, value_name = "FILE.ssv")]
    pub parameter_set: Vec<PathBuf>,
    /// A CSV of signals for unconnected inputs, with time in the first column
    #[arg(long, value_name = "FILE")]
    pub input_file: Option<PathBuf>,
    /// An OSP scenario, in JSON or YAML, that overrides or biases variables at given times
    #[arg(long, value_name = "FILE")]
    pub scenario: Option<PathBuf>,
    /// What to record; repeatable, and `*` stands for any text [default: the outputs]
    #[arg(long, value_name = "NAME")]
    pub output_variable: Vec<String>,
    /// Stop if one FMI call takes longer than this [default: no limit]
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub step_timeout: Option<Duration>,
    /// Print every FMI call, with its arguments and status
    #[arg(long)]
    pub log_fmi_calls: bool,
    /// Turn on the FMUs' own logging
    #[arg(long)]
    pub debug_logging: bool,
    /// Show only warnings and errors
    #[arg(long, conflicts_with_all = ["debug_logging", "log_fmi_calls"])]
    pub quiet: bool,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The result, as CSV [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub output_file: Option<PathBuf>,
    /// Each node's timings, as CSV
    #[arg(long, value_name = "FILE")]
    pub timings_file: Option<PathBuf>,
    /// The run as one HTML page, also if it fails
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Checkpoints")]
pub struct CheckpointFlags {
    /// Save the run to this file at its end and on Ctrl-C
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Also save it every S simulated seconds
    #[arg(long, value_name = "S", value_parser = positive, allow_negative_numbers = true, requires = "checkpoint")]
    pub checkpoint_interval: Option<f64>,
    /// Go on from this checkpoint, and continue the --output-file if the saved run wrote it
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Live control")]
pub struct ControlFlags {
    /// Show the run in the terminal, with keys to pause it and to change inputs
    #[arg(long)]
    pub watch: bool,
    /// Where commands are logged [default: beside the result, as NAME.commands.csv]
    #[arg(long, value_name = "FILE")]
    pub command_log: Option<PathBuf>,
    /// Give the commands of this log again, each at its simulation time
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Transport")]
pub struct NetworkFlags {
    /// dds, shm (one host), or hla (a mock, for comparison) [default: dds for a ring; otherwise shm
    /// within a host and dds between hosts]
    #[arg(long, value_name = "NAME")]
    pub transport: Option<Transport>,
    /// Let other DDS programs and users in, in this domain, 0 to 232 [default: the run is private,
    /// or in domain 0 with --interface]
    #[arg(long, value_name = "ID", value_parser = domain, allow_negative_numbers = true)]
    pub domain: Option<u16>,
    /// What every topic's name starts with [default: fmi]
    #[arg(long, value_name = "TEXT", value_parser = prefix)]
    pub name_prefix: Option<String>,
    /// Reach other hosts through this network interface; it needs --credentials or --insecure
    #[arg(long, value_name = "NAME")]
    pub interface: Option<String>,
    /// A host to look for without multicast; give it for every other host
    #[arg(long, value_name = "HOST", requires = "interface")]
    pub peer: Vec<String>,
    /// This host's DDS Security files
    #[arg(long, value_name = "DIR", requires = "interface")]
    pub credentials: Option<PathBuf>,
    /// Let anyone on that network read and disturb the run
    #[arg(long, requires = "interface", conflicts_with = "credentials")]
    pub insecure: bool,
    /// How long to wait for the other nodes to join
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
}

/// What `fmi-master ring` and a ring's `fmi-node` both take. In a ring started by hand, any one
/// node may give `--nodes` and `--open`.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Ring")]
pub struct RingFlags {
    /// The size of the ring [default for `fmi-master ring`: 3]
    #[arg(long, value_name = "N", value_parser = node_count, allow_negative_numbers = true)]
    pub nodes: Option<usize>,
    /// Leave rank 1 without an input: the last node's sample is only the ack
    #[arg(long)]
    pub open: bool,
    /// What a node passes on [default: the FMU's one real output, else h]
    #[arg(long, value_name = "VAR")]
    send: Option<String>,
    /// Where it puts what it gets [default: the FMU's one real input, else h]
    #[arg(long, value_name = "VAR")]
    receive: Option<String>,
}

/// How a system is stepped and placed.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "System")]
pub struct SystemFlags {
    /// jacobi, gauss-seidel, implicit or ecco [default: the system file's, or jacobi]
    #[arg(long, value_name = "NAME")]
    pub algorithm: Option<Algorithm>,
    /// How many processes share the models [default: as many as it takes to use every core]
    #[arg(long, value_name = "N", value_parser = node_count, allow_negative_numbers = true)]
    pub nodes: Option<usize>,
    /// This node is started by hand elsewhere, with `fmi-node --system`; repeatable
    #[arg(long, value_name = "NODE")]
    pub remote: Vec<String>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    // Any longer, and adding it to the clock could overflow.
    Ok(Duration::from_secs_f64(positive(text)?.min(1e9)))
}

pub fn node_count(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(count @ 1..=MAX_RANK) => Ok(count),
        _ => Err(format!("nodes and ranks count from 1, up to {MAX_RANK}")),
    }
}

fn domain(text: &str) -> Result<u16, String> {
    match text.parse() {
        Ok(id @ ..=MAX_DOMAIN) => Ok(id),
        _ => Err(format!(
            "DDS has ports for domains 0 to {MAX_DOMAIN} only; choose one of those"
        )),
    }
}

fn prefix(text: &str) -> Result<String, String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./".contains(letter);
    match (1..=40).contains(&text.len()) && text.chars().all(is_plain) {
        true => Ok(text.into()),
        false => Err("use 1 to 40 letters, digits and _ - . /".into()),
    }
}

impl ModelFlags {
    /// The system with the sizes of arrays that these flags ask for.
    pub fn resize(&self, system: System) -> Result<System, Failure> {
        Ok(system.resized(&self.parameter_set, &self.start_value)?)
    }

    pub fn settings(&self, system: &System, listener: &Listener) -> Result<Settings, Failure> {
        let input_file = self.input_file.as_deref();
        let mut start_values = Vec::new();
        for path in &self.parameter_set {
            let (assignments, warnings) = read_parameter_set(path, system)?;
            start_values.extend(assignments);
            warnings.iter().for_each(|warning| listener.warn(warning));
        }
        start_values.extend_from_slice(&self.start_value);
        Ok(Settings {
            start_values,
            scenario: (self.scenario.as_ref())
                .map(|path| read_scenario(path, system))
                .transpose()?,
            output_variables: self.output_variable.clone(),
            inputs: input_file
                .map(|path| read_input_table(path, system))
                .transpose()?,
            ..Settings::default()
        })
    }

    /// The files that these flags read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.input_file
            .iter()
            .chain(&self.parameter_set)
            .chain(&self.scenario)
            .map(PathBuf::as_path)
    }

    /// The nodes are this same program, so the two can never be of different releases.
    pub fn hosting(&self) -> Result<Hosting, Failure> {
        console::set_quiet(self.quiet);
        let mut hosting = Hosting::new(fmi_os::process::own_program()?)?;
        hosting.warm_up()?;
        hosting.listener = Listener::new(console::tell);
        Ok(self.configure(hosting))
    }

    pub fn configure(&self, mut hosting: Hosting) -> Hosting {
        hosting.step_timeout = self.step_timeout;
        hosting.logging = Logging {
            debug: self.debug_logging,
            calls: self.log_fmi_calls,
        };
        hosting
    }
}

impl RunFlags {
    pub fn settings(&self, system: &System, listener: &Listener) -> Result<Settings, Failure> {
        let mut experiment = self.experiment.settings();
        experiment.is_open_ended = self.checkpoints.checkpoint.is_some();
        Ok(Settings {
            experiment,
            transport: self.network.transport,
            ..self.models.settings(system, listener)?
        })
    }

    pub fn hosting(&self) -> Result<Hosting, Failure> {
        self.configure(self.models.hosting()?)
    }

    pub fn configure(&self, hosting: Hosting) -> Result<Hosting, Failure> {
        let (mut hosting, network) = (self.models.configure(hosting), &self.network);
        (hosting.dds, hosting.join_timeout) = (Membership::new(network.domain()?), network.timeout);
        hosting.timed = self.output.timings_file.is_some() || self.output.report.is_some();
        Ok(hosting)
    }

    /// Refuses outputs that would overwrite a file of the system. Returns the inputs and outputs.
    pub fn protect(&self, system: &System) -> Result<FileSet, Failure> {
        self.check_outputs(files_of(system).iter().map(PathBuf::as_path))
    }

    /// Refuses, before any work is done, outputs that cannot be given. `models` are the files that
    /// the models come from.
    pub fn check_outputs<'a>(
        &'a self,
        models: impl IntoIterator<Item = &'a Path>,
    ) -> Result<FileSet, Failure> {
        let (output, control) = (&self.output, &self.control);
        if control.watch {
            watch::check_terminal(output.output_file.as_deref())?;
        }
        // A resumed run may save over the checkpoint that it began with.
        let (checkpoint, resume) = (&self.checkpoints.checkpoint, &self.checkpoints.resume);
        let saved_over = FileSet::existing(checkpoint.as_deref());
        let resume = resume.as_deref().filter(|path| !saved_over.contains(path));
        let (replay, reference) = (&control.replay, &self.comparison.reference);
        let others = [replay.as_deref(), reference.as_deref(), resume];
        let inputs = self.models.files().chain(others.into_iter().flatten());
        let outputs = [
            &output.output_file,
            &output.timings_file,
            &output.report,
            &control.command_log,
            checkpoint,
        ];
        check_outputs(
            models.into_iter().chain(inputs),
            outputs.into_iter().filter_map(Option::as_deref),
        )
    }
}

impl RingFlags {
    pub fn rank(&self, fmu: &Path) -> Result<Rank, Failure> {
        let (send, receive) = (self.send.as_deref(), self.receive.as_deref());
        Rank::new(open_fmu(fmu)?, send, receive)
    }
}

impl SystemFlags {
    pub fn settings(
        &self,
        flags: &RunFlags,
        system: &System,
        listener: &Listener,
    ) -> Result<Settings, Failure> {
        Ok(Settings {
            algorithm: self.algorithm,
            nodes: self.nodes,
            cores: fmi_os::cores::available(),
            remote: self.remote.clone(),
            ..flags.settings(system, listener)?
        })
    }
}

impl NetworkFlags {
    pub fn domain(&self) -> Result<Domain, Failure> {
        if self.interface.is_some() && self.credentials.is_none() && !self.insecure {
            return Err(Failure::input(
                "--interface opens the run to a network\n  add --credentials DIR to let only your hosts in, or --insecure to let anyone",
            ));
        }
        let interface = self
            .interface
            .as_deref()
            .map(|name| Interface::find(name, self.credentials.as_deref(), &self.peer));
        Ok(Domain {
            id: self.domain.unwrap_or(0),
            is_open: self.domain.is_some() || self.interface.is_some(),
            prefix: self.name_prefix.clone().unwrap_or("fmi".into()),
            interface: interface.transpose().map_err(Failure::input)?,
        })
    }
}
