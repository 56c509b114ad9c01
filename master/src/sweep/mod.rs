//! Many runs of one system, on every core. Each case has processes of its own,
//! so nothing that an FMU does in one can reach another.

mod cases;
mod design;
mod folder;
mod overview;

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fmi_node::now;
use fmi_report::Outcome;
use fmi_sim::Failure;
use fmi_sim::settings::Settings;
use fmi_sim::words::count;
use fmi_system::{System, Transport};

use crate::messages::{Listener, Message};
use crate::record::Csv;
use crate::report;
use crate::run::Run;
use crate::supervise::Hosting;
pub use cases::Cases;
use design::Design;
use folder::{Folder, PAGE, SUMMARY};
use overview::Excerpt;

/// Where a sweep goes, and how it is run.
pub struct Options<'a> {
    pub title: String,
    pub folder: &'a Path,
    /// The files that the sweep was made from, which it must not overwrite.
    pub inputs: Vec<&'a Path>,
    /// How many cases run at once. The default is one for each core.
    pub jobs: Option<usize>,
}

/// Runs the cases that the folder does not have yet, and writes the summary and the page.
pub fn run(
    mut system: System,
    mut settings: Settings,
    cases: Cases,
    options: Options,
    hosting: &Hosting,
) -> Result<(), Failure> {
    let began = now();
    if settings.experiment.real_time.is_some() || settings.experiment.sync.is_some() {
        return Err(Failure::input(
            "a sweep does not keep to the wall clock\n  leave out --real-time and --sync",
        ));
    }
    (system.experiment.real_time, settings.transport) = (None, Some(Transport::Shm));
    let total = cases.values.len();
    let design = Design::new(system, settings, cases, &hosting.listener)?;
    for model in &design.system.models {
        hosting.unpack(&model.fmu)?;
    }
    let jobs = options.jobs.unwrap_or(hosting.cores).min(total);
    let mut of_cases = hosting.clone();
    of_cases.cores = (hosting.cores / jobs).max(1);
    of_cases.listener = hosting.listener.without_progress();
    let sweep = Sweep {
        design: &design,
        folder: Folder::open(options.folder, total, &options.inputs, &hosting.listener)?,
        hosting: of_cases,
        listener: &hosting.listener,
        resumed: AtomicUsize::new(0),
    };
    let results = sweep.run_all(jobs)?;

    let number =
        |is: fn(&Outcome) -> bool| results.iter().filter(|(outcome, _)| is(outcome)).count();
    let failed = number(|outcome| matches!(outcome, Outcome::Failed(_)));
    let left = number(|outcome| *outcome == Outcome::Interrupted);
    let folder = &sweep.folder.path;
    overview::write(
        folder,
        &options.title,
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
    hosting.listener.note(format_args!(
        "done: {all}{earlier}; {jobs} at a time, {:.3} s\n  {files}",
        (now() - began).as_secs_f64()
    ));
    Ok(())
}

struct Sweep<'a> {
    design: &'a Design,
    folder: Folder,
    hosting: Hosting,
    listener: &'a Listener,
    resumed: AtomicUsize,
}

impl Sweep<'_> {
    /// A case that fails is a result. An error is one of the sweep's own, and ends it.
    fn run_all(&self, jobs: usize) -> Result<Vec<(Outcome, Excerpt)>, Failure> {
        let total = self.design.cases.values.len();
        let results: Vec<OnceLock<_>> = (0..total).map(|_| OnceLock::new()).collect();
        let (next, error) = (AtomicUsize::new(0), OnceLock::new());
        let work = || {
            let cases = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for case in cases.take_while(|&case| case < total && error.get().is_none()) {
                let progress = format!("case {} of {total}", case + 1);
                self.listener.tell(Message::Progress(&progress));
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
        if self.hosting.is_interrupted() {
            return Ok((Outcome::Interrupted, excerpt));
        }
        folder.clear(case)?;
        let mut csv = Csv::create(&plan, Some(&folder.partial(case)))?;
        let ending = Run::new(&plan, &self.hosting)
            .execute(&mut [&mut csv, &mut excerpt])?
            .ending;
        drop(csv);
        let outcome = report::outcome(&plan, &ending);
        // Ctrl-C also kills a node that has only just been launched, which is no fault of the case.
        if self.hosting.is_interrupted() && outcome != Outcome::Done {
            folder.clear(case)?;
            return Ok((Outcome::Interrupted, Excerpt::new(&plan, total)));
        }
        folder.keep(case)?;
        match &outcome {
            Outcome::Done => folder.note_finished(case, recipe, None)?,
            Outcome::Early(reason) => folder.note_finished(case, recipe, Some(reason.clone()))?,
            Outcome::Failed(message) => self
                .listener
                .warn(format_args!("{} failed: {message}", design.describe(case))),
            Outcome::Interrupted => {}
        }
        Ok((outcome, excerpt))
    }
}
