//! One run of a plan, from launching its nodes to its last row.

use std::path::Path;
use std::sync::{Arc, Mutex};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::words::count;

use crate::checkpoint::{Checkpoint, Writer};
use crate::control::log::Log;
use crate::control::{Controller, Controls};
use crate::locking::lock;
use crate::messages::{Listener, Message};
use crate::record::Sink;
use crate::supervise::{Continuity, Ending, Hosting, Outcome, Role, supervise};

/// How many of the lines that FMUs print are kept for the outcome.
const KEPT_LINES: usize = 50;

pub struct Run<'a> {
    plan: &'a Plan,
    hosting: &'a Hosting,
    role: Role<'a>,
    controls: Controls<'a>,
    continuity: Continuity,
    resumed: Option<&'a Checkpoint>,
    writer: Option<Writer>,
}

impl<'a> Run<'a> {
    /// A run that launches every node of the plan on this host.
    pub fn new(plan: &'a Plan, hosting: &'a Hosting) -> Run<'a> {
        Run::in_role(plan, hosting, Role::Alone)
    }

    /// This program's part in a run whose nodes are started by hand.
    pub fn in_role(plan: &'a Plan, hosting: &'a Hosting, role: Role<'a>) -> Run<'a> {
        let controls = Controls::new(plan, hosting.listener.clone());
        Run {
            plan,
            hosting,
            role,
            controls,
            continuity: Continuity::default(),
            resumed: None,
            writer: None,
        }
    }

    /// Gives the commands of this log again, each at its simulation time.
    pub fn replaying(mut self, log: Option<&Path>) -> Result<Run<'a>, Failure> {
        log.map_or(Ok(()), |log| self.controls.read_replay(log))?;
        Ok(self)
    }

    /// Writes down the run's commands, each with the time at which it took effect.
    pub fn logging_commands(mut self, log: Log) -> Run<'a> {
        self.controls.log_to(log);
        self
    }

    /// Goes on from a checkpoint. The rows begin at its time.
    pub fn resuming(mut self, checkpoint: Option<&'a Checkpoint>) -> Result<Run<'a>, Failure> {
        if let Some(checkpoint) = checkpoint {
            self.continuity.changes = checkpoint.changes_for(self.plan)?;
            self.continuity.resumed = Some(checkpoint.saved.clone());
        }
        self.resumed = checkpoint;
        Ok(self)
    }

    /// Saves the run at its end, when it is interrupted or stopped, and every `interval` simulated
    /// seconds. `result` is the CSV file that a sink writes, so that a resumed run can continue it.
    /// A run that is resumed is told so first. To be resumed beyond its stop time, a run needs a
    /// plan with [`Experiment::is_open_ended`](crate::Experiment::is_open_ended).
    pub fn saving(
        mut self,
        path: &Path,
        interval: Option<f64>,
        result: Option<&Path>,
    ) -> Result<Run<'a>, Failure> {
        let (writer, saves) = Writer::new(self.plan, path, interval, result, self.resumed)?;
        (self.writer, self.continuity.saves) = (Some(writer), Some(saves));
        Ok(self)
    }

    /// Pauses, stops or changes the run from another thread.
    pub fn controller(&self) -> Controller {
        self.controls.controller()
    }

    /// Runs to the end. An error means that the run could not begin: how one that began has ended
    /// is in the outcome.
    pub fn execute(mut self, sinks: &mut [&mut dyn Sink]) -> Result<Outcome, Failure> {
        let printed = Arc::new(Mutex::new((Vec::new(), 0)));
        let mut hosting = self.hosting.clone();
        hosting.listener = keeping_first_lines(hosting.listener, printed.clone());
        let mut sinks = Vec::from_iter(sinks.iter_mut().map(|sink| &mut **sink as &mut dyn Sink));
        sinks.extend(self.writer.as_mut().map(|writer| writer as &mut dyn Sink));
        let (controls, continuity) = (&mut self.controls, &self.continuity);
        let mut outcome = supervise(
            self.plan, &hosting, self.role, controls, continuity, &mut sinks,
        )?;
        outcome.resumed_at = self.resumed.map(|checkpoint| checkpoint.time);
        if let Some(writer) = &mut self.writer {
            // The last state may come after the last row.
            let has_failed = outcome.check().is_err_and(|it| !it.is_interruption());
            if let (Err(error), false) = (writer.flush(), has_failed) {
                outcome.ending = Ending::Failed(Failure::run(error));
            }
            outcome.saved_at = writer.saved_at();
        }
        outcome.command_log = self.controls.finish(outcome.recorded.last_time);
        let (lines, more) = &mut *lock(&printed);
        outcome.printed.append(lines);
        if *more > 0 {
            let rest = count(*more, "more line");
            outcome.printed.push(format!("and {rest}"));
        }
        Ok(outcome)
    }
}

/// `kept` takes the first lines that FMUs print, and the number of further ones.
fn keeping_first_lines(listener: Listener, kept: Arc<Mutex<(Vec<String>, usize)>>) -> Listener {
    Listener::new(move |message| {
        if let Message::Printed(text) = message {
            let (first, more) = &mut *lock(&kept);
            let mut lines = text.lines().filter(|line| !line.trim().is_empty());
            let room = KEPT_LINES - first.len();
            first.extend(lines.by_ref().take(room).map(String::from));
            *more += lines.count();
        }
        listener.tell(message);
    })
}
