//! `fmi-master sweep`: many runs of one system, on every core. Each case has processes of its own,
//! so nothing that an FMU does in one can reach another.

mod cases;
mod design;
mod folder;
mod overview;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use clap::{Arg, ArgGroup};
use fmi_node::now;
use fmi_node::transport::dds::Domain;
use fmi_report::Outcome;
use fmi_sys::Scratch;
use fmi_system::{Algorithm, Transport};

use crate::cli::context;
use crate::cli::experiment::ExperimentFlags;
use crate::cli::flags::{ModelFlags, node_count};
use crate::record::Csv;
use crate::supervise::{Archives, Hosting, Spares, catch_interrupts, console, is_interrupted};
use crate::{Failure, report, run, say};
use cases::Cases;
use design::Design;
use fmi_sim::settings::Settings;
use fmi_sim::words::count;
use folder::{Folder, PAGE, SUMMARY};
use overview::Excerpt;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true), mut_args = hide_real_time)]
pub struct Arguments {
    /// An FMU or a system, as for `run`
    file: PathBuf,
    /// A start value, or one of start-time, stop-time, step-size, output-interval and algorithm;
    /// repeat it for a grid
    #[arg(long, value_name = "NAME=V1,V2,...", group = "what")]
    vary: Vec<String>,
    /// A CSV with such names in its header, and a case in each row
    #[arg(long, value_name = "FILE", group = "what")]
    cases: Option<PathBuf>,
    /// Where each case's CSV, summary.csv and sweep.html go; finished cases in it are not run again
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    /// How many cases run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// jacobi or gauss-seidel [default: the system file's, or jacobi]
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

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let began = now();
    let Arguments {
        file,
        models,
        experiment,
        ..
    } = &arguments;
    if experiment.real_time.is_some() || experiment.sync.is_some() {
        return Err(Failure::input(
            "a sweep does not keep to the wall clock\n  leave out --real-time and --sync",
        ));
    }
    catch_interrupts()?;
    let scratch = Scratch::new()?;
    let mut system = fmi_system::load(file, &context(&scratch))?;
    system.experiment.real_time = None;
    let settings = Settings {
        experiment: experiment.settings(),
        algorithm: arguments.algorithm,
        nodes: arguments.nodes,
        transport: Some(Transport::Shm),
        ..models.settings(&system)?
    };
    let cases = Cases::new(&system, arguments.cases.as_deref(), &arguments.vary)?;
    let total = cases.values.len();
    let design = Design::new(system, settings, cases)?;

    let archives = Archives::unpack(&design.system, 0..design.system.models.len(), &scratch)?;
    let cores = fmi_node::cores::available();
    let jobs = arguments.jobs.map_or(cores, usize::from).min(total);
    let inputs = [
        Some(file),
        arguments.cases.as_ref(),
        models.input_file.as_ref(),
    ];
    let inputs: Vec<_> = inputs.into_iter().flatten().map(PathBuf::as_path).collect();
    let spares = Spares::default();
    let sweep = Sweep {
        design: &design,
        folder: Folder::open(&arguments.output_dir, total, &inputs)?,
        hosting: Hosting {
            spares: Some(&spares),
            cores: (cores / jobs).max(1),
            ..models.hosting(
                &scratch,
                &archives,
                Domain::default(),
                Duration::from_secs(60),
            )
        },
        resumed: AtomicUsize::new(0),
    };
    let results = sweep.run_all(jobs)?;

    let number =
        |is: fn(&Outcome) -> bool| results.iter().filter(|(outcome, _)| is(outcome)).count();
    let failed = number(|outcome| matches!(outcome, Outcome::Failed(_)));
    let left = number(|outcome| *outcome == Outcome::Interrupted);
    let (folder, title) = (&sweep.folder.path, format!("Sweep of {}", file.display()));
    overview::write(
        folder,
        &title,
        &design.cases,
        &design.plan(0)?.columns,
        results,
    )?;
    let files = format!(
        "see {} and {}",
        folder.join(SUMMARY).display(),
        folder.join(PAGE).display()
    );
    let all = count(total, "case");
    if left > 0 {
        let message =
            format!("interrupted with {left} of {all} to go\n  the same command goes on from here");
        return Err(Failure {
            message,
            ..Failure::interrupted()
        });
    }
    if failed > 0 {
        return Err(Failure::run(format!("{failed} of {all} failed\n  {files}")));
    }
    let earlier = match sweep.resumed.load(Relaxed) {
        0 => String::new(),
        resumed => format!(", {resumed} of them finished earlier"),
    };
    say!(
        "done: {all}{earlier}; {jobs} at a time, {:.3} s\n  {files}",
        (now() - began).as_secs_f64()
    );
    Ok(())
}

struct Sweep<'a> {
    design: &'a Design,
    folder: Folder,
    hosting: Hosting<'a>,
    resumed: AtomicUsize,
}

impl Sweep<'_> {
    /// A case that fails is a result. An error is one of the sweep's own, and ends it.
    fn run_all(&self, jobs: usize) -> Result<Vec<(Outcome, Excerpt)>, Failure> {
        let total = self.design.cases.values.len();
        let results: Vec<OnceLock<_>> = (0..total).map(|_| OnceLock::new()).collect();
        let (next, error) = (AtomicUsize::new(0), OnceLock::new());
        let shows_progress = console::is_interactive();
        let work = || {
            let cases = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for case in cases.take_while(|&case| case < total && error.get().is_none()) {
                if shows_progress && !is_interrupted() {
                    console::progress(&format!("case {} of {total}", case + 1));
                }
                match self.case(case) {
                    Ok(result) => drop(results[case].set(result)),
                    Err(failure) => drop(error.set(failure)),
                }
            }
        };
        std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
        let results = results.into_iter().filter_map(OnceLock::into_inner);
        error
            .into_inner()
            .map_or_else(|| Ok(results.collect()), Err)
    }

    fn case(&self, case: usize) -> Result<(Outcome, Excerpt), Failure> {
        let Sweep { design, folder, .. } = self;
        let (plan, recipe, total) = (
            design.plan(case)?,
            design.recipe(case),
            design.cases.values.len(),
        );
        if let Some(early) = folder.finished(case, &recipe)
            && let Some(excerpt) = Excerpt::read(&plan, total, &folder.result(case))
        {
            self.resumed.fetch_add(1, Relaxed);
            return Ok((early.map_or(Outcome::Done, Outcome::Early), excerpt));
        }
        let mut excerpt = Excerpt::new(&plan, total);
        if is_interrupted() {
            return Ok((Outcome::Interrupted, excerpt));
        }
        folder.clear(case)?;
        let mut csv = Csv::create(&plan, Some(&folder.partial(case)))?;
        let ending =
            run::unattended(&plan, &self.hosting, None, &mut [&mut csv, &mut excerpt])?.ending;
        drop(csv);
        let outcome = report::outcome(&plan, &ending);
        // Ctrl-C also kills a node that has only just been launched, which is no fault of the case.
        if is_interrupted() && outcome != Outcome::Done {
            folder.clear(case)?;
            return Ok((Outcome::Interrupted, Excerpt::new(&plan, total)));
        }
        folder.keep(case)?;
        match &outcome {
            Outcome::Done => folder.note_finished(case, recipe, None)?,
            Outcome::Early(reason) => folder.note_finished(case, recipe, Some(reason.clone()))?,
            Outcome::Failed(message) => say!("{} failed: {message}", design.describe(case)),
            Outcome::Interrupted => {}
        }
        Ok((outcome, excerpt))
    }
}
