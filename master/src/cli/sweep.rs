//! `fmi-master sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgGroup};
use fmi_sim::Failure;
use fmi_sim::settings::Settings;
use fmi_sim::words::count;
use fmi_system::Algorithm;

use super::console::catch_interrupts;
use super::experiment::ExperimentFlags;
use super::flags::{ModelFlags, node_count};
use crate::sweep::{Cases, Options, Sampling, Sweep};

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
    models: ModelFlags,
}

fn hide_real_time(flag: Arg) -> Arg {
    let is_hidden = flag.get_help_heading() == Some("Real time");
    flag.hide(is_hidden)
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { file, models, .. } = arguments;
    let began = fmi_os::now();
    let hosting = models.hosting()?;
    catch_interrupts(&hosting.interrupt)?;
    let system = models.resize(hosting.load(file)?)?;
    let settings = Settings {
        experiment: arguments.experiment.settings(),
        algorithm: arguments.algorithm,
        nodes: arguments.nodes,
        ..models.settings(&system)?
    };
    let sampling = arguments
        .random
        .or(arguments.latin_hypercube)
        .map(|count| Sampling {
            count: count.get(),
            is_latin_hypercube: arguments.latin_hypercube.is_some(),
            seed: arguments.seed,
        });
    let cases = Cases::new(
        &system,
        arguments.cases.as_deref(),
        &arguments.vary,
        sampling,
    )?;
    let jobs = arguments.jobs.map_or(hosting.cores, usize::from);
    let jobs = jobs.min(cases.values.len());
    let inputs = models.files().chain(arguments.cases.as_deref());
    let options = Options {
        title: format!("Sweep of {}", file.display()),
        folder: arguments.output_dir.clone(),
        inputs: inputs.map(PathBuf::from).collect(),
        resume: arguments.resume.clone(),
    };
    let sweep = Sweep::open(system, settings, cases, options, &hosting)?;
    sweep.run(jobs)?;
    let summary = sweep.finish()?;
    let all = count(summary.cases.len(), "case");
    if let warned @ 1.. = summary
        .cases
        .iter()
        .filter(|it| it.warning.is_some())
        .count()
    {
        let warning =
            format!("the results of {warned} of {all} are in doubt: see the warnings above");
        hosting.listener.warn(warning);
    }
    summary.check()?;
    let earlier = match summary.resumed {
        0 => String::new(),
        resumed => format!(", {resumed} of them finished earlier"),
    };
    hosting.listener.note(format_args!(
        "done: {all}{earlier}; {jobs} at a time, {:.3} s\n  {}",
        (fmi_os::now() - began).as_secs_f64(),
        summary.see()
    ));
    Ok(())
}
