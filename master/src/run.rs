//! One run of a plan, from launching its nodes to its last row.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::words::count;

use crate::control::log::Log;
use crate::control::{Controller, Controls};
use crate::messages::{Listener, Message};
use crate::record::Sink;
use crate::supervise::{Hosting, Outcome, Role, supervise};

/// How many of the lines that FMUs print are kept for the outcome.
const KEPT_LINES: usize = 50;

pub struct Run<'a> {
    plan: &'a Plan,
    hosting: &'a Hosting,
    role: Role<'a>,
    controls: Controls<'a>,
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
        let mut outcome = supervise(self.plan, &hosting, self.role, &mut self.controls, sinks)?;
        outcome.command_log = self.controls.finish(outcome.recorded.last_time);
        let (lines, more) = &mut *printed.lock().unwrap_or_else(PoisonError::into_inner);
        outcome.printed.append(lines);
        outcome
            .printed
            .extend((*more > 0).then(|| format!("and {}", count(*more, "more line"))));
        Ok(outcome)
    }
}

/// `kept` takes the first lines that FMUs print, and the number of further ones.
fn keeping_first_lines(listener: Listener, kept: Arc<Mutex<(Vec<String>, usize)>>) -> Listener {
    Listener::new(move |message| {
        if let Message::Printed(text) = message {
            let (first, more) = &mut *kept.lock().unwrap_or_else(PoisonError::into_inner);
            let mut lines = text.lines().filter(|line| !line.trim().is_empty());
            first.extend(
                lines
                    .by_ref()
                    .take(KEPT_LINES - first.len())
                    .map(String::from),
            );
            *more += lines.count();
        }
        listener.tell(message);
    })
}
