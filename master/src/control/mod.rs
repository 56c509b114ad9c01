//! Commands to a running simulation: from `fmi-master ctl`, from the keyboard, or from a log.

pub mod log;
pub mod socket;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use fmi_node::now;
use fmi_sim::schedule::Key;
use fmi_sys::Value;
use fmi_system::{Port, is_driven_while_stepping, parse_value};
use serde::{Deserialize, Serialize};

use crate::{Failure, say};
use fmi_sim::plan::{Driver, Plan, key};
use log::{Entry, Log};

/// A pause has taken effect once no node has moved for this long.
const STILL: Duration = Duration::from_millis(30);

#[derive(Clone, Debug, clap::Subcommand, Serialize, Deserialize)]
pub enum Command {
    /// Show each node's time, step and lag
    #[command(after_help = "Example:\n  fmi-master ctl status")]
    Status,
    /// Hold the run, and its clock, at a step boundary
    #[command(after_help = "Example:\n  fmi-master ctl pause")]
    Pause,
    /// Go on after a pause
    #[command(after_help = "Example:\n  fmi-master ctl resume")]
    Resume,
    /// End the run, keeping its rows
    #[command(after_help = "Example:\n  fmi-master ctl stop --pid 4711")]
    Stop,
    /// Change an unconnected input or a tunable parameter, from the model's next step on
    #[command(after_help = "Example:\n  fmi-master ctl set plant.u=1")]
    Set {
        /// `e=0.8` for every model that has it, `plant.u=1` for one
        #[arg(value_name = "NAME=VALUE")]
        assignment: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct NodeStatus {
    pub time: f64,
    pub step_size: f64,
    pub lag: f64,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub is_paused: bool,
    /// In the order of the plan.
    pub nodes: Vec<NodeStatus>,
}

impl Snapshot {
    /// The time that every node has reached.
    pub fn time(&self) -> f64 {
        self.nodes
            .iter()
            .map(|node| node.time)
            .fold(f64::INFINITY, f64::min)
    }
}

pub enum Reply {
    Status(Snapshot),
    Done(String),
    Refused(Failure),
}

/// What commands do to a run.
pub trait Steering {
    fn snapshot(&self) -> Snapshot;
    fn pause(&mut self, paused: bool);
    fn stop(&mut self);
    /// Sets a value from a point of the grid on, or else from the model's next step.
    fn change(&mut self, model: usize, key: Key, value: Value, point: Option<u64>);
    /// For the changes without a point, in each model's order: the model, and the time it found.
    fn take_scheduled(&mut self) -> Vec<(usize, f64)>;
}

type Request = (Command, mpsc::Sender<Reply>);
type Waker = Arc<dyn Fn() + Send + Sync>;

/// Gives commands from another thread.
#[derive(Clone)]
pub struct Controller {
    requests: mpsc::Sender<Request>,
    waker: Arc<OnceLock<Waker>>,
}

impl Controller {
    /// The reply comes once the models are initialized. None comes if the run ends first.
    pub fn send(&self, command: Command) -> mpsc::Receiver<Reply> {
        let (sender, reply) = mpsc::channel();
        let _ = self.requests.send((command, sender));
        self.waker.get().inspect(|wake| wake());
        reply
    }
}

/// The supervisor's end of the commands.
pub struct Controls<'a> {
    plan: &'a Plan,
    controller: Controller,
    requests: mpsc::Receiver<Request>,
    replayed: Vec<Entry>,
    log: Log,
    /// In the order in which they came.
    changing: Vec<Changing>,
    pausing: Option<Pausing>,
    was_stopped: bool,
}

/// A `set` command, until each of its models has said from when on it holds.
struct Changing {
    reply_to: mpsc::Sender<Reply>,
    awaited: Vec<(Port, Value)>,
    /// What has been set so far, in words.
    lines: Vec<String>,
}

/// A pause that the nodes are still coming to.
struct Pausing {
    reply_to: mpsc::Sender<Reply>,
    times: Vec<f64>,
    unchanged_since: Duration,
}

/// The variables that `name` means, if a command may set them all, each with its new value.
fn parse_changes(plan: &Plan, name: &str, text: &str) -> Result<Vec<(Port, Value)>, Failure> {
    let typed = |port: Port| {
        let variable = plan.system.variable(port);
        let value = refusal(plan, port)
            .map_or_else(|| parse_value(variable, text), |reason| Err(reason.into()));
        Ok((
            port,
            value.map_err(|reason| {
                Failure::input(format!("cannot set `{}`: {reason}", plan.system.name(port)))
            })?,
        ))
    };
    plan.system
        .find_all(name.trim())?
        .into_iter()
        .map(typed)
        .collect()
}

/// Why a command may not set this variable.
pub fn refusal(plan: &Plan, port: Port) -> Option<&'static str> {
    if !is_driven_while_stepping(plan.system.variable(port)) {
        return Some("only inputs and tunable parameters can change during a run");
    }
    plan.driven.get(&port).map(|driver| match driver {
        Driver::Connection => "a connection sets it before every step",
        Driver::InputFile => "the input file sets it before every step",
    })
}

impl<'a> Controls<'a> {
    /// Commands are logged to `log`, which is made when the first one comes.
    pub fn new(
        plan: &'a Plan,
        log: PathBuf,
        replay: Option<&Path>,
    ) -> Result<Controls<'a>, Failure> {
        let replayed = replay.map_or(Ok(Vec::new()), |path| log::read(path, plan))?;
        let (sender, requests) = mpsc::channel();
        Ok(Controls {
            plan,
            controller: Controller {
                requests: sender,
                waker: Arc::default(),
            },
            requests,
            log: Log::new(log, plan, &replayed),
            replayed,
            changing: Vec::new(),
            pausing: None,
            was_stopped: false,
        })
    }

    pub fn controller(&self) -> Controller {
        self.controller.clone()
    }

    pub fn wake_with(&self, waker: Waker) {
        let _ = self.controller.waker.set(waker);
    }

    /// Schedules the replayed changes, and returns the point at which the replayed run stopped.
    pub fn replay(&self, run: &mut impl Steering) -> Option<u64> {
        let point = |time| self.plan.timing.grid.index_from(time);
        for entry in &self.replayed {
            if let Entry::Set { time, port, value } = entry {
                run.change(
                    port.model,
                    key(self.plan.system.variable(*port)),
                    value.clone(),
                    Some(point(*time)),
                );
            }
        }
        self.replayed_stop().map(point)
    }

    fn replayed_stop(&self) -> Option<f64> {
        self.replayed
            .iter()
            .filter_map(|entry| {
                if let Entry::Stop(time) = entry {
                    Some(*time)
                } else {
                    None
                }
            })
            .reduce(f64::min)
    }

    pub fn replays_a_stop(&self) -> bool {
        self.replayed_stop().is_some()
    }

    /// Carries out the commands that have come.
    pub fn serve(&mut self, run: &mut impl Steering) {
        while self.finish_pausing(run)
            && let Ok((command, reply_to)) = self.requests.try_recv()
        {
            let reply = match command {
                Command::Status => Reply::Status(run.snapshot()),
                Command::Pause => {
                    run.pause(true);
                    self.pausing = Some(Pausing {
                        reply_to,
                        times: Vec::new(),
                        unchanged_since: now(),
                    });
                    continue;
                }
                Command::Resume => {
                    let time = run.snapshot().time();
                    run.pause(false);
                    Reply::Done(self.note(&Entry::Resume(time)))
                }
                Command::Stop => {
                    self.was_stopped = true;
                    run.stop();
                    Reply::Done("stopping".into())
                }
                Command::Set { assignment } => match self.change(&assignment, run, &reply_to) {
                    Ok(()) => continue,
                    Err(failure) => Reply::Refused(failure),
                },
            };
            let _ = reply_to.send(reply);
        }
        for (model, time) in run.take_scheduled() {
            self.finish_change(model, time);
        }
    }

    /// Logs the model's oldest awaited change, and answers its command if that is now complete.
    fn finish_change(&mut self, model: usize, time: f64) {
        let oldest = self
            .changing
            .iter_mut()
            .enumerate()
            .find_map(|(index, changing)| {
                let mut of_model = changing
                    .awaited
                    .extract_if(.., |(port, _)| port.model == model);
                Some((index, of_model.next()?))
            });
        let Some((index, (port, value))) = oldest else {
            return;
        };
        let line = self.note(&Entry::Set { time, port, value });
        self.changing[index].lines.push(line);
        if self.changing[index].awaited.is_empty() {
            let done = self.changing.remove(index);
            let _ = done.reply_to.send(Reply::Done(done.lines.join("\n")));
        }
    }

    /// Logs and answers a pause once the nodes stand still. Until then it returns false.
    fn finish_pausing(&mut self, run: &impl Steering) -> bool {
        let Some(pausing) = &mut self.pausing else {
            return true;
        };
        let snapshot = run.snapshot();
        let times: Vec<f64> = snapshot.nodes.iter().map(|node| node.time).collect();
        if times != pausing.times {
            (pausing.times, pausing.unchanged_since) = (times, now());
        }
        if let Some(pausing) = self
            .pausing
            .take_if(|pausing| now() >= pausing.unchanged_since + STILL)
        {
            let _ = pausing
                .reply_to
                .send(Reply::Done(self.note(&Entry::Pause(snapshot.time()))));
        }
        self.pausing.is_none()
    }

    fn change(
        &mut self,
        assignment: &str,
        run: &mut impl Steering,
        reply_to: &mpsc::Sender<Reply>,
    ) -> Result<(), Failure> {
        let no_value = || {
            Failure::input(format!(
                "`{assignment}` gives no value\n  write NAME=VALUE, such as plant.u=1"
            ))
        };
        let (name, text) = assignment.split_once('=').ok_or_else(no_value)?;
        let awaited = parse_changes(self.plan, name, text)?;
        for (port, value) in &awaited {
            let key = key(self.plan.system.variable(*port));
            run.change(port.model, key, value.clone(), None);
        }
        self.changing.push(Changing {
            reply_to: reply_to.clone(),
            awaited,
            lines: Vec::new(),
        });
        Ok(())
    }

    fn note(&mut self, entry: &Entry) -> String {
        let text = entry.describe(self.plan);
        say!("{text}");
        self.log.append(entry, self.plan);
        text
    }

    /// A stop took effect at the time of the last row, which is known only now.
    pub fn finish(mut self, last_time: Option<f64>) {
        if let Some(time) = last_time.filter(|_| self.was_stopped) {
            self.log.append(&Entry::Stop(time), self.plan);
        }
        self.log.tell_how_to_replay();
    }
}
