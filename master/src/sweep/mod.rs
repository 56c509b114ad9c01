//! `fmi-master sweep`: many runs of one system, on every core. Each case has processes of its own,
//! so nothing that an FMU does in one can reach another.

mod cases;
mod folder;
mod overview;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use clap::{Arg, ArgGroup};
use fmi_node::now;
use fmi_node::transport::dds::Domain;
use fmi_report::Outcome;
use fmi_sys::Scratch;
use fmi_system::{Algorithm, System, Transport};
use sha2::{Digest as _, Sha256};

use crate::cli::context;
use crate::cli::flags::{ModelFlags, node_count};
use crate::plan::Plan;
use crate::record::Csv;
use crate::settings::{ExperimentFlags, Settings};
use crate::summary::count;
use crate::supervise::{Archives, Hosting, Spares, catch_interrupts, console, is_interrupted};
use crate::{Failure, report, run, say};
use cases::Cases;
use folder::{Folder, PAGE, SUMMARY, label};
use overview::Digest;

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
    let (
        began,
        Arguments {
            file,
            models,
            experiment,
            ..
        },
    ) = (now(), &arguments);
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
        experiment: experiment.clone(),
        algorithm: arguments.algorithm,
        nodes: arguments.nodes,
        transport: Some(Transport::Shm),
        ..models.settings(&system)?
    };
    let cases = Cases::new(&system, arguments.cases.as_deref(), &arguments.vary)?;
    let design = Design {
        common: fingerprint(&system, &settings)?,
        system,
        settings,
        cases,
    };
    let total = design.cases.values.len();
    design.check()?;

    let archives = Archives::unpack(&design.system, 0..design.system.models.len(), &scratch)?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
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

/// All that decides the results.
struct Design {
    system: System,
    settings: Settings,
    cases: Cases,
    /// Has taken in what the cases share.
    common: Sha256,
}

/// The FMUs count by their contents, since those of an SSP archive have new paths each time.
fn fingerprint(system: &System, settings: &Settings) -> Result<Sha256, Failure> {
    let System {
        experiment,
        connections,
        single,
        ..
    } = system;
    let version = env!("CARGO_PKG_VERSION");
    let mut hash =
        Sha256::new_with_prefix(format!("{version} {experiment:?} {connections:?} {single}"));
    hash.update(serde_json::json!(settings).to_string());
    let mut hashes = std::collections::HashMap::new();
    for model in &system.models {
        let path = &model.fmu.path;
        if !hashes.contains_key(path) {
            hashes.insert(path, report::sha256(path)?);
        }
        hash.update(format!(
            "{:?}",
            (
                &model.name,
                &hashes[path],
                &model.start_values,
                model.step_size
            )
        ));
    }
    Ok(hash)
}

impl Design {
    fn plan(&self, case: usize) -> Result<Plan, Failure> {
        Plan::new(
            self.system.clone(),
            &self.cases.settings(case, &self.settings)?,
        )
    }

    /// `case-0003 (e=0.8, g=9)`.
    fn describe(&self, case: usize) -> String {
        let parameters = self
            .cases
            .parameters(case)
            .map(|(name, value)| format!("{name}={value}"));
        format!(
            "{} ({})",
            label(case),
            Vec::from_iter(parameters).join(", ")
        )
    }

    /// A mistake in the last case is not to wait for all the others.
    fn check(&self) -> Result<(), Failure> {
        let mut told = HashSet::new();
        for case in 0..self.cases.values.len() {
            let plan = self.plan(case).map_err(|failure| {
                Failure::input(format!("{}: {}", self.describe(case), failure.message))
            })?;
            for warning in plan
                .warnings
                .into_iter()
                .filter(|warning| told.insert(warning.clone()))
            {
                say!("warning: {warning}");
            }
        }
        Ok(())
    }

    fn recipe(&self, case: usize) -> String {
        let parameters = format!("{:?}", Vec::from_iter(self.cases.parameters(case)));
        format!(
            "{:x}",
            self.common.clone().chain_update(parameters).finalize()
        )
    }
}

struct Sweep<'a> {
    design: &'a Design,
    folder: Folder,
    hosting: Hosting<'a>,
    resumed: AtomicUsize,
}

impl Sweep<'_> {
    /// A case that fails is a result. An error is one of the sweep's own, and ends it.
    fn run_all(&self, jobs: usize) -> Result<Vec<(Outcome, Digest)>, Failure> {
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

    fn case(&self, case: usize) -> Result<(Outcome, Digest), Failure> {
        let Sweep { design, folder, .. } = self;
        let (plan, recipe, total) = (
            design.plan(case)?,
            design.recipe(case),
            design.cases.values.len(),
        );
        if let Some(early) = folder.finished(case, &recipe)
            && let Some(digest) = Digest::read(&plan, total, &folder.result(case))
        {
            self.resumed.fetch_add(1, Relaxed);
            return Ok((early.map_or(Outcome::Done, Outcome::Early), digest));
        }
        let mut digest = Digest::new(&plan, total);
        if is_interrupted() {
            return Ok((Outcome::Interrupted, digest));
        }
        folder.clear(case)?;
        let mut csv = Csv::create(&plan, Some(&folder.partial(case)))?;
        let ending =
            run::unattended(&plan, &self.hosting, None, &mut [&mut csv, &mut digest])?.ending;
        drop(csv);
        let outcome = report::outcome(&plan, &ending);
        // Ctrl-C also kills a node that has only just been launched, which is no fault of the case.
        if is_interrupted() && outcome != Outcome::Done {
            folder.clear(case)?;
            return Ok((Outcome::Interrupted, Digest::new(&plan, total)));
        }
        folder.keep(case)?;
        match &outcome {
            Outcome::Done => folder.note_finished(case, recipe, None)?,
            Outcome::Early(reason) => folder.note_finished(case, recipe, Some(reason.clone()))?,
            Outcome::Failed(message) => say!("{} failed: {message}", design.describe(case)),
            Outcome::Interrupted => {}
        }
        Ok((outcome, digest))
    }
}
