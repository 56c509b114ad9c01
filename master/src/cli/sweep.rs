//! `fmi-master sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgGroup};
use fmi_sim::Failure;
use fmi_sim::settings::Settings;
use fmi_sim::words::count;
use fmi_system::{Algorithm, System};

use super::console::catch_interrupts;
use super::experiment::ExperimentFlags;
use super::flags::{ModelFlags, node_count};
use crate::hosting::Hosting;
use crate::messages::Listener;
use crate::sweep::{Cases, Options, Sampling, Summary, Sweep};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true), mut_args = hide_real_time)]
pub struct Arguments {
    /// An FMU or a system, as for `run`
    file: PathBuf,
    /// A start value, or one of start-time, stop-time, step-size, output-interval and algorithm;
    /// repeat it for a grid. Among the values, FIRST:LAST:STEP is a range. LOW:HIGH, log:LOW:HIGH
    /// and normal:MEAN:DEVIATION are drawn from
    #[arg(long, value_name = "NAME=V1,V2,...", group = "what")]
    vary: Vec<String>,
    /// A CSV with such names in its header, and a case in each row
    #[arg(long, value_name = "FILE", group = "what")]
    cases: Option<PathBuf>,
    /// Draw N cases at random
    #[arg(long, value_name = "N", group = "draw")]
    random: Option<NonZeroUsize>,
    /// Draw N cases that spread evenly over each variable's values
    #[arg(long, value_name = "N", group = "draw")]
    latin_hypercube: Option<NonZeroUsize>,
    /// The same seed draws the same cases
    #[arg(long, value_name = "N", default_value = "0", requires = "draw")]
    seed: u64,
    /// Where each case's CSV, summary.csv and sweep.html go; finished cases in it are not run again
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    /// Start every case from this checkpoint; inputs and tunable parameters can then be varied
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// How many cases run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// jacobi, gauss-seidel, implicit or ecco [default: the system file's, or jacobi]
    #[arg(long, value_name = "NAME", help_heading = "System")]
    algorithm: Option<Algorithm>,
    /// How many processes share the models of a case [default: one]
    #[arg(long, value_name = "N", value_parser = node_count, help_heading = "System")]
    nodes: Option<usize>,
    #[command(flatten)]
    experiment: ExperimentFlags,
    #[command(flatten)]
    pub models: ModelFlags,
    #[arg(skip = fmi_os::now())]
    launched: Duration,
}

fn hide_real_time(flag: Arg) -> Arg {
    let is_hidden = flag.get_help_heading() == Some("Real time");
    flag.hide(is_hidden)
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let hosting = arguments.models.hosting()?;
    catch_interrupts(&hosting.interrupt)?;
    let open = open(arguments, hosting.load(&arguments.file)?, &hosting)?;
    open.sweep.run(open.jobs)?;
    open.finish()?.1
}

/// A sweep whose cases are still to be run.
pub struct OpenSweep {
    pub sweep: Sweep,
    /// How many cases are to run at once on this host.
    pub jobs: usize,
    began: Duration,
    listener: Listener,
}

pub fn open(
    arguments: &Arguments,
    system: System,
    hosting: &Hosting,
) -> Result<OpenSweep, Failure> {
    let Arguments { file, models, .. } = arguments;
    let system = models.resize(system)?;
    let settings = Settings {
        experiment: arguments.experiment.settings(),
        algorithm: arguments.algorithm,
        nodes: arguments.nodes,
        ..models.settings(&system, &hosting.listener)?
    };
    let drawn = arguments.random.or(arguments.latin_hypercube);
    let sampling = drawn.map(|count| Sampling {
        count: count.get(),
        is_latin_hypercube: arguments.latin_hypercube.is_some(),
        seed: arguments.seed,
    });
    let table = arguments.cases.as_deref();
    let cases = Cases::new(&system, table, &arguments.vary, sampling)?;
    let jobs = arguments.jobs.map_or(hosting.cores, usize::from);
    let jobs = jobs.min(cases.values.len());
    let inputs = models.files().chain(table);
    let options = Options {
        title: format!("Sweep of {}", file.display()),
        folder: arguments.output_dir.clone(),
        inputs: inputs.map(PathBuf::from).collect(),
        resume: arguments.resume.clone(),
    };
    Ok(OpenSweep {
        sweep: Sweep::open(system, settings, cases, options, hosting)?,
        jobs,
        began: arguments.launched,
        listener: hosting.listener.clone(),
    })
}

impl OpenSweep {
    /// Writes the summary and the page, and says whether every case has succeeded.
    pub fn finish(self) -> Result<(Summary, Result<(), Failure>), Failure> {
        let summary = self.sweep.finish()?;
        let verdict = tell(&summary, self.jobs, self.began, &self.listener);
        Ok((summary, verdict))
    }
}

fn tell(
    summary: &Summary,
    jobs: usize,
    began: Duration,
    listener: &Listener,
) -> Result<(), Failure> {
    let all = count(summary.cases.len(), "case");
    let in_doubt = summary.cases.iter().filter(|it| it.warning.is_some());
    if let warned @ 1.. = in_doubt.count() {
        let warning =
            format!("the results of {warned} of {all} are in doubt: see the warnings above");
        listener.warn(warning);
    }
    summary.check()?;
    let earlier = match summary.resumed {
        0 => String::new(),
        resumed => format!(", {resumed} of them finished earlier"),
    };
    listener.note(format_args!(
        "done: {all}{earlier}; {jobs} at a time, {:.3} s\n  {}",
        (fmi_os::now() - began).as_secs_f64(),
        summary.see()
    ));
    Ok(())
}
