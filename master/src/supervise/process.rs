//! A node's process on this host: launched, watched for every way of failing, and ended.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_node::protocol::{Job, Notice, Order, decode, encode};
use fmi_node::shm::{Lane, Party, PipeReader, PipeWriter, Segment, frame};
use fmi_os::process::{self, Child, End, State};
use fmi_sim::Fault;
use fmi_sys::{Call, Function};

use super::output::Output;
use crate::messages::Listener;

/// How long a node may stay stopped by a signal.
const FROZEN: Duration = Duration::from_millis(1500);
/// Once the run is over: how long a call that is still under way gets to return,
const LAST_CALL: Duration = Duration::from_millis(500);
/// and how long the FMUs get to terminate, be freed and unload, unless a step timeout is given.
const ENDING: Duration = Duration::from_secs(10);

/// A call that was under way when last looked at.
#[derive(Clone, Copy)]
struct Busy {
    call: Function,
    steps: u64,
    since: Duration,
}

pub struct Process {
    pub node: usize,
    /// The position in the system and the name of each of its models.
    models: Vec<(usize, String)>,
    start_time: f64,
    segment: Segment,
    child: Child,
    orders: PipeWriter,
    notices: PipeReader,
    pub output: Output,
    /// For each of the node's models.
    busy: Vec<Option<Busy>>,
    stopped_since: Option<Duration>,
    has_started: bool,
    /// It has finished or failed.
    pub is_done: bool,
    /// A node that has finished is still watched: its last samples may not have arrived.
    is_watched: bool,
    found: Option<Fault>,
    /// It has failed, or has not ended properly.
    pub has_failed: bool,
    /// Its FMUs have been loaded, and it has not been killed for a fault.
    has_fmus: bool,
    listener: Listener,
}

impl Process {
    /// Gives a launched process its job.
    pub fn new(
        job: &Job,
        listener: Listener,
        segment: &Segment,
        (child, output): (Child, process::Output),
    ) -> Process {
        let node = job.routes.node;
        let models = job.models.iter().map(|(it, _)| (it.index, it.name.clone()));
        let mut process = Process {
            node,
            models: models.collect(),
            start_time: job.schedule.grid.start,
            segment: segment.clone(),
            child,
            orders: PipeWriter::new(segment, Lane::Orders(node), Party::Node(node)),
            notices: PipeReader::new(segment, Lane::Notices(node), Party::Node(node)),
            output: Output::new(output, listener.clone()),
            busy: vec![None; job.models.len()],
            stopped_since: None,
            has_started: false,
            is_done: false,
            is_watched: true,
            found: None,
            has_failed: false,
            has_fmus: false,
            listener,
        };
        let mut bytes = Vec::new();
        frame(&mut bytes, |out| encode(job, out));
        process.child.send(&bytes);
        process
    }

    pub fn order(&mut self, order: &Order) {
        self.orders.send(|out| encode(order, out));
    }

    /// The node's next notice, or one on its behalf if it has been found dead.
    pub fn poll(&mut self) -> Option<Notice> {
        self.orders.flush();
        if !self.is_watched {
            return None;
        }
        let told = self.notices.receive().and_then(decode);
        let mut notice = told.or_else(|| self.found.take().map(Notice::Failed))?;
        self.has_fmus |= matches!(notice, Notice::Loaded);
        self.has_started |= matches!(notice, Notice::Started);
        self.is_done |= matches!(notice, Notice::Failed(_) | Notice::Finished(_));
        if let Notice::Failed(fault) = &mut notice {
            (self.is_watched, self.has_failed) = (false, true);
            self.output.forward();
            let names = Vec::from_iter(self.models.iter().map(|(_, name)| name.as_str()));
            let model = self.position(fault.model).map(|position| names[position]);
            fault.last_messages = self.output.last_messages(model, &names);
            fault.time = fault.time.filter(|_| self.has_started);
        }
        Some(notice)
    }

    fn position(&self, model: Option<usize>) -> Option<usize> {
        self.models
            .iter()
            .position(|(index, _)| Some(*index) == model)
    }

    /// Looks for a death, a freeze, or a call that has passed the timeout. `suspended` is time
    /// since the last look that this supervisor was itself stopped for.
    pub fn inspect(&mut self, now: Duration, suspended: Duration, step_timeout: Option<Duration>) {
        if !self.is_watched || self.found.is_some() {
            return;
        }
        let state = self.child.state().clone();
        self.note_calls(now, suspended);
        match &state {
            State::Ended(end) => {
                let end = self.describe(end);
                return self.blame(self.culprit(), |call| format!("{end}{call}"));
            }
            // Its FMUs are ended in order, with those of the other nodes.
            State::AskedToEnd => return self.find(None, |_| "its process was sent SIGTERM".into()),
            State::Running | State::Stopped => {}
        }
        let is_stopped = state == State::Stopped;
        self.stopped_since =
            is_stopped.then(|| self.stopped_since.map_or(now, |since| since + suspended));
        if self.stopped_since.is_some_and(|since| now > since + FROZEN) {
            self.blame(None, |call| {
                format!("its process was frozen by a stop signal{call}")
            });
        } else if let Some(timeout) = step_timeout.filter(|_| !is_stopped)
            && let Some(position) = { self.busy_for(now).position(|busy| busy > timeout) }
        {
            let seconds = timeout.as_secs_f64();
            let cause = |call: &str| format!("it passed the --step-timeout of {seconds} s{call}");
            self.blame(Some(position), cause);
        }
    }

    fn note_calls(&mut self, now: Duration, suspended: Duration) {
        let steps = self.segment.node(self.node).steps.load(Relaxed);
        for ((model, _), busy) in self.models.iter().zip(&mut self.busy) {
            let call = Function::from_bits(self.segment.model(*model).call.load(Relaxed));
            let same = busy.filter(|busy| Some(busy.call) == call && busy.steps == steps);
            *busy = call.map(|call| Busy {
                call,
                steps,
                since: same.map_or(now, |busy| (busy.since + suspended).min(now)),
            });
        }
    }

    /// The position of the model whose thread has ended the process.
    fn culprit(&self) -> Option<usize> {
        let culprit = self.segment.node(self.node).culprit.load(Relaxed);
        self.position((culprit as usize).checked_sub(1))
    }

    /// The model at this position, or else any that is busy, with ` in fmi2DoStep` or the like.
    fn suspect(&self, position: Option<usize>) -> (Option<usize>, String) {
        let position = position.or_else(|| self.busy.iter().position(Option::is_some));
        let busy = position.and_then(|position| self.busy[position]);
        let call = busy.map_or(String::new(), |busy| format!(" in {}", busy.call));
        (position, call)
    }

    /// Kills the process for a fault of a [suspect](Self::suspect), whose call `cause` is given.
    fn blame(&mut self, position: Option<usize>, cause: impl FnOnce(&str) -> String) {
        self.child.kill();
        self.has_fmus = false;
        self.find(position, cause);
    }

    fn find(&mut self, position: Option<usize>, cause: impl FnOnce(&str) -> String) {
        let (position, call) = self.suspect(position);
        let board = self.segment.node(self.node);
        let has_stepped = board.steps.load(Relaxed) > 0;
        let reached = has_stepped.then(|| board.time.get());
        self.found.get_or_insert(Fault {
            model: position.map(|position| self.models[position].0),
            time: reached.or(Some(self.start_time)),
            point: board.point.load(Relaxed),
            cause: cause(&call),
            ..Fault::default()
        });
    }

    /// For each of the node's models, how long its current call has been seen to take.
    pub fn busy_for(&self, now: Duration) -> impl Iterator<Item = Duration> {
        self.busy
            .iter()
            .map(move |busy| busy.map_or(Duration::ZERO, |busy| now.saturating_sub(busy.since)))
    }

    /// Stops waiting for a process that is slow to stop, which is then no fault of its own.
    pub fn abandon(&mut self) {
        self.is_watched = false;
    }

    /// Tells it to end its FMUs and exit.
    pub fn dismiss(&mut self) {
        self.order(&Order::Exit);
    }

    /// Waits up to `patience` for a dismissed process, and tells whether it has ended. It is killed
    /// if it has `taken` too long. Every row is in by now, so an improper end is only a warning.
    pub fn see_out(
        &mut self,
        patience: Duration,
        taken: Duration,
        step_timeout: Option<Duration>,
    ) -> bool {
        self.orders.flush();
        let end = self.child.wait(patience);
        if end == Some(End::Exited(0)) && self.culprit().is_none() {
            return true;
        }
        self.note_calls(taken, Duration::ZERO);
        let is_ending =
            |busy: &Busy| matches!(busy.call.call, Call::Terminate | Call::FreeInstance);
        let is_held_up = !self.busy.iter().flatten().all(is_ending);
        let is_stopped = *self.child.state() == State::Stopped;
        let limit = step_timeout.unwrap_or(ENDING).max(LAST_CALL);
        let (position, call) = self.suspect(self.culprit());
        let place = if call.is_empty() {
            " in its library's destructors"
        } else {
            &call
        };
        let cause = match end {
            Some(end @ End::Killed(_)) => format!("{}{call}", self.describe(&end)),
            Some(end) => format!("{}{place}", self.describe(&end)),
            None if taken < LAST_CALL => return false,
            None if is_stopped => "its process was frozen by a stop signal".into(),
            None if is_held_up => {
                format!("it was still{call}, and was killed without being terminated")
            }
            None if taken < limit => return false,
            None => format!(
                "it was cut short{place} after {} s\n  --step-timeout sets how long it may take",
                limit.as_secs_f64()
            ),
        };
        self.child.kill();
        self.output.forward();
        self.has_failed = true;
        if self.has_fmus {
            let names = Vec::from_iter(self.models.iter().map(|(_, name)| name.as_str()));
            let who = position.map_or(names.join(", "), |position| names[position].into());
            self.listener
                .warn(format!("{who} did not end properly: {cause}"));
        }
        true
    }

    /// Leaves the processes that its FMUs have started to themselves, as a plain host does.
    pub fn release(mut self) {
        self.child.release();
    }

    fn describe(&self, end: &End) -> String {
        // Wine keeps only the last byte of an exit status.
        let end = match self.segment.node(self.node).exception.load(Relaxed) {
            0 => end,
            status => &End::of_windows_status(status),
        };
        match end {
            End::Exited(status) => format!("it called exit({status})"),
            End::Crashed(cause) => format!("it crashed with {cause}"),
            End::Killed(cause) => format!("its process was killed by {cause}"),
            End::NotStarted(cause) => format!("its process could not be started: {cause}"),
        }
    }
}
