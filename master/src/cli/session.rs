//! One run with the files and views that its flags ask for, as `ring`, `run` and `fmi-node` do it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use fmi_node::now;
use fmi_report::Traces;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

use super::flags::RunFlags;
use super::outputs::automatic_logs;
use super::watch::{self, Watch};
use super::{console, report as page};
use crate::checkpoint::Checkpoint;
use crate::compare::Collector;
use crate::control::log::Log;
use crate::control::socket::{self, Identity};
use crate::estimate::{self, ErrorEstimate, Estimate};
use crate::locking::lock;
use crate::record::{Columns, Csv, OutputFile, Sink};
use crate::run::Run;
use crate::supervise::{Hosting, Outcome, Role};
use crate::{report, summary};

pub struct Session<'a> {
    pub plan: &'a Plan,
    pub flags: &'a RunFlags,
    pub hosting: &'a Hosting,
    /// In the place of the terminal, for a program that embeds the command.
    pub taken: Option<&'a Mutex<Taken>>,
}

/// What a run gives to a program that embeds the command, also if it fails.
#[derive(Default)]
pub struct Taken {
    pub rows: Option<Columns>,
    pub estimate: Option<ErrorEstimate>,
}

impl Session<'_> {
    pub fn run(&self, role: Role, mut estimate: Option<Estimate>) -> Result<(), Failure> {
        let (plan, flags, hosting) = (self.plan, self.flags, self.hosting);
        let taken = flags.protect(&plan.system)?;
        let reference = flags.comparison.read()?;
        let mut compared = reference.map(|reference| Collector::new(plan, reference));
        let resumed = self.checkpoint_to_resume(&role, estimate.is_some())?;
        // The live view would be written over, so the result is printed after it.
        let is_held_back = flags.control.watch
            && flags.output.output_file.is_none()
            && watch::may_share_screen_with_stdout();
        let held_back = is_held_back.then(|| hosting.scratch.path().join("result.csv"));
        let result = flags.output.output_file.as_deref();
        let path = held_back.as_deref().or(result);
        let mut rows = self.taken.map(|_| Columns::new(plan));
        let mut csv = (role.records() && (path.is_some() || rows.is_none()))
            .then(|| Csv::create(plan, path))
            .transpose()?;
        let claim = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::claim).transpose();
        let files = [
            claim(&flags.output.timings_file)?,
            claim(&flags.output.report)?,
        ];
        let log = match &flags.control.command_log {
            Some(path) => Log::at(path)?,
            None => Log::at_first_free(automatic_logs(result, &taken)),
        };
        let takes_commands = !matches!(role, Role::Follower { .. });
        let run = Run::in_role(plan, hosting, role).logging_commands(log);
        let run = run.replaying(flags.control.replay.as_deref())?;
        let mut run = run.resuming(resumed.as_ref())?;
        if let (Some(resumed), Some(result), Some(csv)) = (&resumed, result, &mut csv)
            && let Some((bytes, rows)) = resumed.kept_of(plan, result)?
        {
            csv.continue_after(bytes, rows);
        }
        if let Some(path) = &flags.checkpoints.checkpoint {
            run = run.saving(path, flags.checkpoints.checkpoint_interval, result)?;
        }
        plan.warnings
            .iter()
            .for_each(|warning| hosting.listener.warn(warning));
        let serve = || socket::serve(&hosting.scratch, plan, &self.identity(), run.controller());
        let _server = takes_commands.then(serve).transpose()?;
        let mut traces = flags.output.report.is_some().then(|| report::traces(plan));
        let open_watch = || Watch::open(plan, run.controller(), hosting.interrupt.clone());
        let mut watch = flags.control.watch.then(open_watch).transpose()?;
        let sinks = [
            csv.as_mut().map(|it| it as &mut dyn Sink),
            rows.as_mut().map(|it| it as _),
            estimate.as_mut().map(|it| &mut it.rows as _),
            compared.as_mut().map(|it| it as _),
            traces.as_mut().map(|it| it as _),
            watch.as_mut().map(|it| it as _),
        ];
        let outcome = run.execute(&mut Vec::from_iter(sinks.into_iter().flatten()))?;
        drop(watch);
        if let Some(mut taken) = self.taken() {
            taken.rows = rows;
        }
        let printed = held_back.map_or(Ok(()), |path| print_file(&path));
        let name = |csv: &Csv| match is_held_back {
            true => "standard output".into(),
            false => csv.name(),
        };
        let written = csv.as_ref().map(|csv| (csv.written, name(csv)));
        let elapsed = now() - flags.launched;
        let told = summary::tell(plan, &outcome, written, elapsed, &hosting.listener).and(printed);
        self.conclude(&outcome, told, (estimate, compared), traces, files)
    }

    /// Also refuses what a part of a run cannot do by itself.
    fn checkpoint_to_resume(
        &self,
        role: &Role,
        estimates: bool,
    ) -> Result<Option<Checkpoint>, Failure> {
        let (flags, method) = (&self.flags.checkpoints, &self.plan.method);
        let uses_checkpoints = flags.checkpoint.is_some() || flags.resume.is_some();
        let refusal = match role {
            _ if role.is_in_ring_by_hand()
                && (uses_checkpoints || method.extrapolation > 0 || method.needs_one_caller()) =>
            {
                "a ring that is started by hand has no checkpoints, extrapolation or step control, since no member knows all the models\n  use `fmi-master ring`, or `fmi-master run` with --remote"
            }
            Role::Follower { .. } if uses_checkpoints => {
                "the checkpoint of a run is kept where the run is coordinated\n  give --checkpoint and --resume to `fmi-master run`"
            }
            _ if estimates && flags.resume.is_some() => {
                "--estimate-error repeats a run from its start, with other steps than a checkpoint has\n  leave out --resume"
            }
            _ => return flags.resume.as_deref().map(Checkpoint::read).transpose(),
        };
        Err(Failure::input(refusal))
    }

    fn taken(&self) -> Option<MutexGuard<'_, Taken>> {
        self.taken.map(lock)
    }

    fn identity(&self) -> Identity {
        Identity {
            pid: Some(std::process::id()),
            domain: Some(self.hosting.dds.domain.id),
            name_prefix: Some(self.hosting.dds.domain.prefix.clone()),
        }
    }

    /// The timings and the report are written even if the run has failed.
    fn conclude(
        &self,
        outcome: &Outcome,
        mut result: Result<(), Failure>,
        (estimate, compared): (Option<Estimate>, Option<Collector>),
        traces: Option<Traces>,
        [timings, report]: [Option<OutputFile>; 2],
    ) -> Result<(), Failure> {
        let (plan, flags, hosting) = (self.plan, self.flags, self.hosting);
        let write_timings =
            |mut file| summary::write_timings(&mut file, plan, outcome, flags.launched);
        let timings = timings.map_or(Ok(()), write_timings);
        let mut described = traces.map(|traces| (report::describe(plan, outcome), traces));
        if let Some(estimate) = estimate.filter(|_| result.is_ok()) {
            let replayed = flags.control.replay.as_deref();
            let found = estimate.finish(hosting, outcome.command_log.as_deref().or(replayed));
            result = found.and_then(|found| {
                match self.taken() {
                    Some(mut taken) => taken.estimate = Some(found.clone()),
                    None => console::print(&format!("{}\n", estimate::explain(&found))),
                }
                if let Some((run, _)) = &mut described {
                    run.estimate = Some(found.clone());
                }
                estimate::check(&found)
            });
        }
        if let Some((compared, reference)) = compared.zip(flags.comparison.read()?) {
            let page = described.as_mut().map(|(run, _)| run);
            let comparison =
                (flags.comparison.tolerances).compare(&compared.finish()?, reference, page);
            if comparison.agrees() {
                hosting.listener.note(comparison.gist());
            }
            result = result.and(comparison.check());
        }
        let report = report
            .zip(described)
            .map_or(Ok(()), |(mut file, (run, traces))| match self.taken {
                Some(_) => file.fill(|out| fmi_report::write_report(out, &run, &traces)),
                None => page::write(&mut file, &page::with_command(run), &traces),
            });
        result.and(timings).and(report)
    }
}

/// Copies the result to standard output, in whole lines.
fn print_file(path: &Path) -> Result<(), Failure> {
    let print = || {
        let mut lines = BufReader::new(File::open(path)?);
        let mut out = OutputFile::standard_output()?;
        let mut chunk = Vec::new();
        while (&mut lines).take(1 << 16).read_to_end(&mut chunk)?
            + lines.read_until(b'\n', &mut chunk)?
            > 0
        {
            out.append(&chunk, &[chunk.len()]).1?;
            chunk.clear();
        }
        Ok(())
    };
    print().map_err(|error: io::Error| {
        Failure::run(format!("cannot write to standard output: {error}"))
    })
}
