//! Many runs of one system. Each case has processes and a working directory of its own, so nothing
//! that an FMU does in one can reach another.
//!
//! [`Sweep::run`] uses this host's cores. To spread the cases in another way, hand the
//! [`settings`](Sweep::settings) of each [`pending`](Sweep::pending) case to [`run_case`], in any
//! process, and [`accept`](Sweep::accept) what it gives. [`Sweep::finish`] is the same for both.

mod case;
mod cases;
mod design;
mod excerpt;
mod first_release;
mod folder;
mod recipe;
mod statistics;
mod summary;
mod values;

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fmi_os::cores;
use fmi_report::Outcome;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_system::System;

use crate::checkpoint::Checkpoint;
use crate::messages::Message;
use crate::supervise::Hosting;
use crate::workspace::{self, Workspace};
pub use case::{CaseEnd, CaseResult, run_case};
pub use cases::Cases;
use design::Design;
use excerpt::Excerpt;
use first_release::FirstRelease;
use folder::{Folder, is_output_in};
pub use statistics::Statistics;
pub use summary::{CaseSummary, Summary};
pub use values::Sampling;

/// With fewer cases for each job, the last ones would leave cores idle for much of the sweep.
const CASES_WORTH_PINNING: usize = 16;

/// Where a sweep goes.
#[derive(Default)]
pub struct Options {
    /// Of its page.
    pub title: String,
    pub folder: PathBuf,
    /// Files besides the system's that the sweep was made from, which it must not overwrite.
    pub inputs: Vec<PathBuf>,
    /// A checkpoint from which every case goes on.
    pub resume: Option<PathBuf>,
}

pub struct Sweep {
    design: Design,
    title: String,
    checkpoint: Option<Checkpoint>,
    folder: Folder,
    hosting: Hosting,
    /// For each case, once it is known.
    results: Vec<OnceLock<(CaseEnd, Excerpt)>>,
    resumed: AtomicUsize,
    first_release: OnceLock<Option<FirstRelease>>,
}

impl Sweep {
    /// Checks every case, and takes the folder.
    pub fn open(
        system: System,
        settings: Settings,
        cases: Cases,
        options: Options,
        hosting: &Hosting,
    ) -> Result<Sweep, Failure> {
        let total = cases.values.len();
        hosting.unpack_all(&system)?;
        let mut design = Design::new(system, settings, cases, &hosting.listener)?;
        let checkpoint = options
            .resume
            .as_deref()
            .map(|path| design.start_from(path));
        let checkpoint = checkpoint.transpose()?;
        let inputs = options
            .inputs
            .iter()
            .chain(&options.resume)
            .chain(&design.system.files);
        let inputs = Vec::from_iter(inputs.chain(&design.named).map(PathBuf::as_path));
        Ok(Sweep {
            folder: Folder::open(&options.folder, total, &inputs, &hosting.listener)?,
            design,
            checkpoint,
            title: options.title,
            hosting: hosting.clone(),
            results: (0..total).map(|_| OnceLock::new()).collect(),
            resumed: AtomicUsize::new(0),
            first_release: OnceLock::new(),
        })
    }

    pub fn system(&self) -> &System {
        &self.design.system
    }

    /// The cases that have no result yet, counted from 0. Those in the folder have one.
    pub fn pending(&self) -> Result<Vec<usize>, Failure> {
        let mut pending = Vec::new();
        for case in 0..self.results.len() {
            let has_result = self.has_result(case, &self.design.plan(case)?)?;
            pending.extend((!has_result).then_some(case));
        }
        Ok(pending)
    }

    /// What [`run_case`] needs besides the system.
    pub fn settings(&self, case: usize) -> Result<Settings, Failure> {
        if self.checkpoint.is_some() {
            return Err(Failure::input(
                "cases that go on from a checkpoint cannot be given to another program\n  let the sweep run them",
            ));
        }
        Ok(self.design.plan_and_settings(case)?.1)
    }

    /// Puts a case's result into the folder, unless it has one already.
    pub fn accept(&self, case: usize, result: CaseResult) -> Result<(), Failure> {
        let (plan, folder) = (self.design.plan(case)?, &self.folder);
        if self.results[case].get().is_some() {
            return Ok(());
        }
        folder.clear(case)?;
        let write = |path: &Path, bytes: &[u8]| {
            let made = fs::create_dir_all(path.parent().unwrap_or(path));
            (made.and_then(|()| fs::write(path, bytes)))
                .map_err(|it| Failure::cannot_write(path, it))
        };
        for (name, bytes) in &result.files {
            let names = name.components();
            let name = PathBuf::from_iter(names.filter(|it| matches!(it, Component::Normal(_))));
            write(&folder.files(case).join(name), bytes)?;
        }
        let mut excerpt = Excerpt::new(&plan, self.results.len());
        if !result.csv.is_empty() {
            write(&folder.partial(case), &result.csv)?;
            excerpt = excerpt.read(&plan, &folder.partial(case)).ok_or_else(|| {
                let case = self.design.describe(case);
                Failure::run(format!("the result given for {case} is not of this system"))
            })?;
        }
        self.conclude(case, result.end, excerpt)
    }

    /// Runs the pending cases, `jobs` at once. A case that fails is a result. An error is one of
    /// the sweep's own, and ends it.
    pub fn run(&self, jobs: usize) -> Result<(), Failure> {
        let (design, total) = (&self.design, self.results.len());
        let mut hosting = self.hosting.clone();
        hosting.cores = (hosting.cores / jobs.clamp(1, total)).max(1);
        hosting.listener = hosting.listener.without_progress();
        let folder = self.folder.path.canonicalize()?;
        let is_output = |path: &Path| is_output_in(&folder, path);
        let layout = workspace::survey(&design.system, &design.named, &hosting, &is_output)?;
        let (next, error) = (AtomicUsize::new(0), OnceLock::new());
        let can_pin = self.can_pin(jobs);
        let work = || {
            let claim = can_pin.then(cores::claim).flatten();
            // A launcher passes on the cores of the thread that has started it.
            let pinned = claim.as_ref().map(|&(core, _)| {
                cores::stay_on(core);
                hosting.with_own_launchers()
            });
            let hosting = pinned.as_ref().unwrap_or(&hosting);
            let mut workspace = Workspace::new(hosting, layout.clone())?;
            let cases = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let mut cases = cases.take_while(|&case| case < total && error.get().is_none());
            cases.try_for_each(|case| self.run_here(case, &mut workspace))
        };
        std::thread::scope(|scope| {
            for _ in 0..jobs.clamp(1, total) {
                scope.spawn(|| work().map_err(|failure| error.set(failure)));
            }
        });
        for path in layout.iter().flat_map(|layout| layout.changed()) {
            hosting.listener.warn(format_args!(
                "{} changed during the sweep, and the cases have no copy of it: if they write there, each may have seen the others' data\n  give each case a relative path to write to",
                path.display()
            ));
        }
        error.into_inner().map_or(Ok(()), Err)
    }

    /// Whether each job may keep its processes on one core, which spares a short case the waits for
    /// another core to wake. No core is then idle, except during the last few cases.
    fn can_pin(&self, jobs: usize) -> bool {
        let mut fmus = self.design.system.models.iter().map(|model| &model.fmu);
        jobs == cores::allowed().len()
            && self.results.len() >= jobs * CASES_WORTH_PINNING
            && fmus.all(|fmu| !fmu.is_stand_in() && !fmu.habits().starts_threads)
    }

    /// Writes the summary and the page. A case without a result counts as interrupted.
    pub fn finish(self) -> Result<Summary, Failure> {
        let (plan, total) = (self.design.plan(0)?, self.results.len());
        let missing = || (Outcome::Interrupted.into(), Excerpt::new(&plan, total));
        let results = self.results.into_iter();
        let results = results.map(|result| result.into_inner().unwrap_or_else(missing));
        let (mut summary, traces) =
            Summary::new(&self.folder.path, &self.design.cases, &plan, results);
        summary.resumed = self.resumed.into_inner();
        summary.write(&self.title, traces)?;
        Ok(summary)
    }

    fn run_here(&self, case: usize, workspace: &mut Workspace) -> Result<(), Failure> {
        let (plan, folder, total) = (self.design.plan(case)?, &self.folder, self.results.len());
        let progress = format!("case {} of {total}", case + 1);
        self.hosting.listener.tell(Message::Progress(&progress));
        if self.has_result(case, &plan)? || self.hosting.is_interrupted() {
            return Ok(());
        }
        folder.clear(case)?;
        let mut excerpt = Excerpt::new(&plan, total);
        let (result, kept) = (folder.partial(case), folder.files(case));
        let end = case::execute(
            &plan,
            self.checkpoint.as_ref(),
            workspace,
            [&result, &kept],
            &mut excerpt,
        )?;
        self.conclude(case, end, excerpt)
    }

    fn conclude(&self, case: usize, end: CaseEnd, excerpt: Excerpt) -> Result<(), Failure> {
        let (listener, name) = (&self.hosting.listener, || self.design.describe(case));
        match (&end.outcome, &end.warning) {
            (Outcome::Interrupted, _) => return self.folder.clear(case),
            (Outcome::Failed(why), _) => listener.warn(format_args!("{} failed: {why}", name())),
            (_, Some(warning)) => listener.warn(format_args!("{}: {warning}", name())),
            _ => {}
        }
        self.folder.keep(case)?;
        self.folder.note(case, &self.design.recipes[case], &end)?;
        let _ = self.results[case].set((end, excerpt));
        Ok(())
    }

    /// Takes the result from the folder, if an earlier sweep has left it there.
    fn has_result(&self, case: usize, plan: &Plan) -> Result<bool, Failure> {
        let (Sweep { design, folder, .. }, result) = (self, &self.results[case]);
        let Some(stored) = folder.recipe(case).filter(|_| result.get().is_none()) else {
            return Ok(result.get().is_some());
        };
        let is_current = stored == design.recipes[case];
        let is_of_first_release = || {
            let release = self.first_release.get_or_init(|| design.first_release());
            let parameters = Vec::from_iter(design.cases.parameters(case));
            (release.as_ref()).is_some_and(|release| release.recipe(&parameters) == stored)
        };
        let read = || Excerpt::new(plan, self.results.len()).read(plan, &folder.result(case));
        // That release began at the start time, with a fixed step.
        let is_as_then = self.checkpoint.is_none() && plan.method.control.is_none();
        // It let NaN travel, and did not warn of it.
        if (is_current || is_as_then && is_of_first_release())
            && let Some(end) = folder.finished(case)
            && let Some(excerpt) = read().filter(|excerpt| is_current || excerpt.is_finite())
        {
            if !is_current {
                folder.note(case, &design.recipes[case], &end)?;
            }
            self.resumed.fetch_add(1, Relaxed);
            let _ = result.set((end, excerpt));
        }
        Ok(result.get().is_some())
    }
}
