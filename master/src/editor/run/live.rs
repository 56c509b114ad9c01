//! One run: what its own thread finds, and the page's calls read and command.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use fmi_report::{self as page, Excerpt, Traces};
use fmi_sim::Failure;
use fmi_sim::words::count;
use fmi_system::System;
use serde::Deserialize;
use serde_json::{Value, json};

use super::messages::Messages;
use super::setup::{Options, Setup};
use crate::control::log::Log;
use crate::control::{Command, Controller, Reply};
use crate::locking::lock;
use crate::messages::Listener;
use crate::record::{Csv, Sink};
use crate::run::Run;
use crate::supervise::Hosting;
use crate::{report, summary};

pub const RESULT: &str = "result.csv";
pub const COMMANDS: &str = "commands.csv";

pub struct Live {
    /// Counts the editor's runs from 1.
    pub number: u64,
    /// Its own, so that an FMU which has been exported again is unpacked again.
    hosting: Hosting,
    messages: Arc<Mutex<Messages>>,
    traces: Mutex<Traces>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    setup: Option<Setup>,
    controller: Option<Controller>,
    is_paused: bool,
    /// Once it has ended.
    page: Option<page::Run>,
    failed_model: Option<String>,
    has_commands: bool,
}

/// What the page has been told so far.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Known {
    run: u64,
    has_setup: bool,
    messages: usize,
    trace: usize,
}

impl Live {
    pub fn new(number: u64, node_program: &Path) -> Result<Arc<Live>, Failure> {
        let mut hosting = Hosting::new(node_program)?;
        let messages = Arc::new(Mutex::new(Messages::default()));
        let kept = messages.clone();
        hosting.listener = Listener::new(move |message| lock(&kept).take(message));
        Ok(Arc::new(Live {
            number,
            hosting,
            messages,
            traces: Mutex::new(Traces::new(Vec::new())),
            state: Mutex::default(),
        }))
    }

    /// Returns when the run has ended, in whatever way.
    pub fn execute(
        &self,
        options: &Options,
        load: impl FnOnce(&Hosting) -> Result<System, Failure>,
    ) {
        let page = load(&self.hosting).and_then(|system| self.run(options, system));
        let page = page.unwrap_or_else(|failure| report::bare(report::failed(&failure)));
        lock(&self.state).page = Some(page);
    }

    fn run(&self, options: &Options, system: System) -> Result<page::Run, Failure> {
        let (hosting, began) = (&self.hosting, Instant::now());
        let plan = &options.plan(system, hosting.cores)?;
        (plan.warnings.iter()).for_each(|warning| hosting.listener.warn(warning));
        let mut csv = Csv::create(plan, Some(&self.path(RESULT)))?;
        let run = Run::new(plan, hosting).logging_commands(Log::at(&self.path(COMMANDS))?);
        *lock(&self.traces) = report::traces(plan).in_detail();
        *lock(&self.state) = State {
            setup: Some(Setup::of(plan)),
            controller: Some(run.controller()),
            ..State::default()
        };
        let mut outcome = run.execute(&mut [&mut csv, &mut &self.traces])?;
        let mut state = lock(&self.state);
        let failed = outcome
            .failed_model
            .and_then(|it| plan.system.models.get(it));
        state.failed_model = failed.map(|model| model.name.clone());
        state.has_commands = outcome.command_log.take().is_some();
        drop(state);
        // A failure is told as the page's outcome.
        let _ = summary::tell(plan, &outcome, None, began.elapsed(), &hosting.listener);
        let page = report::describe(plan, &outcome);
        for node in &page.nodes {
            // Without real-time scheduling, a few deadlines are always missed.
            if let (name, Some(it)) = (&node.name, &node.real_time)
                && it.missed_deadlines > it.steps / 10
            {
                let (missed, all) = (it.missed_deadlines, count(it.steps, "deadline"));
                hosting.listener.warn(format_args!(
                    "{name} did not keep the pace: it missed {missed} of {all}"
                ));
            }
        }
        Ok(page)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.hosting.scratch.path().join(file)
    }

    pub fn rows(&self) -> u64 {
        lock(&self.traces).rows()
    }

    /// How the run stands, with what is news to the page.
    pub fn status(&self, known: &Known) -> Value {
        let known = Some(*known).filter(|it| it.run == self.number);
        let known = known.unwrap_or_default();
        let (state, messages) = (lock(&self.state), lock(&self.messages));
        json!({
            "run": self.number,
            "setup": state.setup.as_ref().filter(|_| !known.has_setup),
            "rows": self.rows(),
            "is_paused": state.is_paused,
            "outcome": state.page.as_ref().map(|page| &page.outcome),
            "failed_model": state.failed_model,
            "has_commands": state.has_commands,
            "messages": messages.lines.get(known.messages..).unwrap_or_default(),
            "trace": messages.trace.get(known.trace..).unwrap_or_default(),
            "is_trace_cut": messages.is_trace_cut,
        })
    }

    pub fn excerpt(&self, names: &HashSet<String>, view: Option<(f64, f64)>) -> Excerpt {
        lock(&self.traces).excerpt(names, view)
    }

    pub fn report(&self) -> Result<Vec<u8>, Failure> {
        let page = lock(&self.state).page.clone();
        let page = page.ok_or_else(|| Failure::input("the run has not ended yet"))?;
        let (traces, mut html) = (lock(&self.traces).clone().one_of(1), Vec::new());
        page::write_report(&mut html, &page, &traces)?;
        Ok(html)
    }

    pub fn pause(&self, is_paused: bool) -> Result<(), Failure> {
        self.command(match is_paused {
            true => Command::Pause,
            false => Command::Resume,
        })?;
        lock(&self.state).is_paused = is_paused;
        Ok(())
    }

    pub fn set(&self, name: &str, value: String) -> Result<(), Failure> {
        let assignment = format!("{name}={value}");
        self.command(Command::Set { assignment })?;
        let mut state = lock(&self.state);
        let mut inputs = state.setup.iter_mut().flat_map(|setup| &mut setup.inputs);
        if let Some(input) = inputs.find(|input| input.name == name) {
            input.value = value;
        }
        Ok(())
    }

    /// Commands wait for the models to be initialized, which one of them may never be.
    pub fn stop(&self) {
        if self.rows() == 0 || self.command(Command::Stop).is_err() {
            self.interrupt();
        }
    }

    pub fn interrupt(&self) {
        self.hosting.interrupt.store(true, Relaxed);
    }

    /// Returns when the command has taken effect.
    fn command(&self, command: Command) -> Result<(), Failure> {
        let controller = lock(&self.state).controller.clone();
        match controller.and_then(|it| it.send(command).recv().ok()) {
            Some(Reply::Refused(failure)) => Err(failure),
            Some(_) => Ok(()),
            None => Err(Failure::input("the run is not going on")),
        }
    }
}

impl Sink for &Mutex<Traces> {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        lock(self).row(time, numbers, texts)
    }
}
