//! A node's process on this host: launched, watched for every way of failing, and ended.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_node::protocol::{Job, Notice, Order, decode, encode};
use fmi_node::shm::{Lane, Party, PipeReader, PipeWriter, Segment, frame};
use fmi_sim::Fault;
use fmi_sys::Call;
use rustix::process::{WaitId, WaitIdOptions, waitid};

use super::launch::Child;
use super::output::Output;
use crate::messages::Listener;

/// How long a node may stay stopped by a signal.
const FROZEN: Duration = Duration::from_millis(1500);

/// A call that was under way when last looked at.
#[derive(Clone, Copy)]
struct Busy {
    call: Call,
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
}

impl Process {
    /// Gives a launched process its job.
    pub fn new(
        job: &Job,
        listener: Listener,
        segment: &Segment,
        (child, output): (Child, io::PipeReader),
    ) -> io::Result<Process> {
        let node = job.routes.node;
        let process = Process {
            node,
            models: job
                .models
                .iter()
                .map(|(it, _)| (it.index, it.name.clone()))
                .collect(),
            start_time: job.schedule.grid.start,
            segment: segment.clone(),
            child,
            orders: PipeWriter::new(segment, Lane::Orders(node), Party::Node(node)),
            notices: PipeReader::new(segment, Lane::Notices(node), Party::Node(node)),
            output: Output::new(output, listener)?,
            busy: vec![None; job.models.len()],
            stopped_since: None,
            has_started: false,
            is_done: false,
            is_watched: true,
            found: None,
        };
        let mut bytes = Vec::new();
        frame(&mut bytes, |out| encode(job, out));
        // If it has died already, watching it tells why.
        let _ = (&process.child.line).write_all(&bytes);
        Ok(process)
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
        let mut notice = self
            .notices
            .receive()
            .and_then(decode)
            .or_else(|| self.found.take().map(Notice::Failed))?;
        self.has_started |= matches!(notice, Notice::Started);
        self.is_done |= matches!(notice, Notice::Failed(_) | Notice::Finished(_));
        if let Notice::Failed(fault) = &mut notice {
            self.is_watched = false;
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
        let exited = self.child.exit_status();
        let steps = self.segment.node(self.node).steps.load(Relaxed);
        for ((model, _), busy) in self.models.iter().zip(&mut self.busy) {
            let call = self
                .segment
                .model(*model)
                .call
                .load(Relaxed)
                .checked_sub(1)
                .and_then(|call| Call::from_u8(call as u8));
            let same = busy.filter(|busy| Some(busy.call) == call && busy.steps == steps);
            *busy = call.map(|call| Busy {
                call,
                steps,
                since: same.map_or(now, |busy| (busy.since + suspended).min(now)),
            });
        }
        if let Some(status) = exited {
            let culprit = self
                .segment
                .node(self.node)
                .culprit
                .load(Relaxed)
                .checked_sub(1);
            let position = self.position(culprit.map(|culprit| culprit as usize));
            return self.blame(position, |call| format!("{}{call}", describe_death(status)));
        }
        let changes = WaitIdOptions::NOHANG | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
        let is_stopped =
            waitid(WaitId::Pid(self.child.id), changes).is_ok_and(|status| status.is_some());
        self.stopped_since =
            is_stopped.then(|| self.stopped_since.map_or(now, |since| since + suspended));
        if self.stopped_since.is_some_and(|since| now > since + FROZEN) {
            self.blame(None, |call| {
                format!("its process was frozen by a stop signal{call}")
            });
        } else if let Some(timeout) = step_timeout.filter(|_| !is_stopped)
            && let Some(position) = self
                .busy
                .iter()
                .position(|busy| busy.is_some_and(|busy| now > busy.since + timeout))
        {
            self.blame(Some(position), |call| {
                format!(
                    "it passed the --step-timeout of {} s{call}",
                    timeout.as_secs_f64()
                )
            });
        }
    }

    /// Ends the process for a fault of the model at this position, or else of any that is busy.
    /// `cause` is given ` in fmi2DoStep` or the like.
    fn blame(&mut self, position: Option<usize>, cause: impl FnOnce(&str) -> String) {
        self.child.kill();
        let position = position.or_else(|| self.busy.iter().position(Option::is_some));
        let call = position
            .and_then(|position| self.busy[position])
            .map_or(String::new(), |busy| format!(" in {}", busy.call));
        let board = self.segment.node(self.node);
        let point = board.point.load(Relaxed);
        self.found.get_or_insert(Fault {
            model: position.map(|position| self.models[position].0),
            time: Some(if board.steps.load(Relaxed) == 0 {
                self.start_time
            } else {
                board.time.get()
            }),
            point,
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

    /// Ends a process that will not stop, which is then no fault of its own.
    pub fn abandon(&mut self) {
        self.is_watched = false;
        self.child.kill();
    }
}

fn describe_death(status: ExitStatus) -> String {
    use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    let Some(signal) = status.signal() else {
        return format!("it called exit({})", status.code().unwrap_or_default());
    };
    let name = signal_hook::low_level::signal_name(signal).unwrap_or("an unknown signal");
    match signal {
        SIGSEGV => format!("it crashed with a segmentation fault ({name}, signal {signal})"),
        SIGABRT | SIGBUS | SIGFPE | SIGILL => format!("it crashed with {name} (signal {signal})"),
        _ => format!("its process was killed by {name} (signal {signal})"),
    }
}
