//! Carries out a run's commands, and logs when each took effect.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use fmi_sim::plan::Plan;
use fmi_sim::{Failure, Key};
use fmi_sys::Value;
use fmi_system::Port;

use super::command::{Command, Controller, Reply, Request, Steering, Waker, parse_changes};
use super::log::{self, Action, Entry, Log};
use crate::messages::Listener;

/// The supervisor's end of the commands.
pub struct Controls<'a> {
    plan: &'a Plan,
    controller: Controller,
    requests: mpsc::Receiver<Request>,
    replayed: Vec<Entry>,
    log: Option<Log>,
    listener: Listener,
    /// In the order in which they came.
    changing: Vec<Changing>,
    /// Who waits for the nodes to come to a pause.
    pausing: Option<mpsc::Sender<Reply>>,
    /// The commands that wait for that too.
    queue: VecDeque<Request>,
    was_stopped: bool,
}

/// A `set` command, until each of its models has said from when on it holds.
struct Changing {
    reply_to: mpsc::Sender<Reply>,
    awaited: Vec<(Port, Value)>,
    /// What has been set so far, in words.
    lines: Vec<String>,
}

impl<'a> Controls<'a> {
    pub fn new(plan: &'a Plan, listener: Listener) -> Controls<'a> {
        let (sender, requests) = mpsc::channel();
        Controls {
            plan,
            listener,
            controller: Controller {
                requests: sender,
                waker: Arc::default(),
            },
            requests,
            replayed: Vec::new(),
            log: None,
            changing: Vec::new(),
            pausing: None,
            queue: VecDeque::new(),
            was_stopped: false,
        }
    }

    pub fn read_replay(&mut self, log: &Path) -> Result<(), Failure> {
        self.replayed = log::read(log, self.plan)?;
        if let Some(warning) = log::warning(&self.replayed, self.plan) {
            self.listener.warn(warning);
        }
        Ok(())
    }

    pub fn log_to(&mut self, log: Log) {
        self.log = Some(log);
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
            if let Action::Set(port, value) = &entry.action {
                let key = Key::of(self.plan.system.variable(*port));
                run.change(port.model, key, value.clone(), Some(point(entry.time)));
            }
        }
        self.replayed_stop().map(point)
    }

    fn replayed_stop(&self) -> Option<f64> {
        let stops = self.replayed.iter().filter(|it| it.action == Action::Stop);
        let first = stops.map(|entry| entry.time).reduce(f64::min);
        first.filter(|&time| time <= self.plan.timing.grid.stop)
    }

    pub fn replays_a_stop(&self) -> bool {
        self.replayed_stop().is_some()
    }

    /// Carries out the commands that have come.
    pub fn serve(&mut self, run: &mut impl Steering) {
        self.queue.extend(self.requests.try_iter());
        while let Some((command, reply_to)) = self.next_request(run) {
            let reply = match command {
                Command::Status => Reply::Status(run.snapshot()),
                Command::Pause => {
                    run.pause(true);
                    self.pausing = Some(reply_to);
                    continue;
                }
                Command::Resume => {
                    let time = run.held_at().unwrap_or_else(|| run.snapshot().time());
                    run.pause(false);
                    Reply::Done(self.note(time, Action::Resume))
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
        let mut all = self.changing.iter_mut().enumerate();
        let oldest = all.find_map(|(index, Changing { awaited, .. })| {
            let position = awaited.iter().position(|(port, _)| port.model == model)?;
            Some((index, awaited.remove(position)))
        });
        let Some((index, (port, value))) = oldest else {
            return;
        };
        let line = self.note(time, Action::Set(port, value));
        self.changing[index].lines.push(line);
        if self.changing[index].awaited.is_empty() {
            let done = self.changing.remove(index);
            let _ = done.reply_to.send(Reply::Done(done.lines.join("\n")));
        }
    }

    /// Logs and answers a pause once the run holds. A model may hang on the way there, so until
    /// then the run can still be looked at and stopped.
    fn next_request(&mut self, run: &impl Steering) -> Option<Request> {
        if let Some(time) = self.pausing.as_ref().and_then(|_| run.held_at()) {
            let reply = Reply::Done(self.note(time, Action::Pause));
            let _ = self.pausing.take()?.send(reply);
        }
        let is_due = |(command, _): &Request| {
            self.pausing.is_none() || matches!(command, Command::Status | Command::Stop)
        };
        let position = self.queue.iter().position(is_due)?;
        self.queue.remove(position)
    }

    fn change(
        &mut self,
        assignment: &str,
        run: &mut impl Steering,
        reply_to: &mpsc::Sender<Reply>,
    ) -> Result<(), Failure> {
        let Some((name, text)) = self.plan.system.split_assignment(assignment) else {
            return Err(Failure::input(format!(
                "`{assignment}` gives no value\n  write NAME=VALUE, such as plant.u=1"
            )));
        };
        let awaited = parse_changes(self.plan, name, text)?;
        for (port, value) in &awaited {
            let key = Key::of(self.plan.system.variable(*port));
            run.change(port.model, key, value.clone(), None);
        }
        self.changing.push(Changing {
            reply_to: reply_to.clone(),
            awaited,
            lines: Vec::new(),
        });
        Ok(())
    }

    fn note(&mut self, time: f64, action: Action) -> String {
        let entry = &Entry { time, action };
        let text = entry.describe(self.plan);
        self.listener.note(&text);
        self.log(entry);
        text
    }

    fn log(&mut self, entry: &Entry) {
        if let Some(log) = &mut self.log
            && let Err(failure) = log.append(entry, &self.replayed, self.plan)
        {
            self.listener.warn(failure.message);
        }
    }

    /// Returns the log, if one was written. A stop took effect at the time of the last row, which
    /// is known only now.
    pub fn finish(mut self, last_time: Option<f64>) -> Option<PathBuf> {
        if let Some(time) = last_time.filter(|_| self.was_stopped) {
            let action = Action::Stop;
            self.log(&Entry { time, action });
        }
        self.log?.written()
    }
}
