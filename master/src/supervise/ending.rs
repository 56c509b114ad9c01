//! How a run ends, when several things may go wrong at once. No I/O.

use std::time::Duration;

use crate::by_hand::status::Verdict;
use fmi_sim::Fault;

use fmi_sim::Failure;
use fmi_sim::plan::Plan;

/// After a fault, the other nodes get this long to finish the rows that the failed one had.
const CATCH_UP: Duration = Duration::from_millis(400);
/// How long a node gets to reach a step boundary before it is killed: after a fault, and otherwise.
const HASTE: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Done,
    /// By `ctl stop`, or its replay.
    Stopped,
    EndedBy {
        model: usize,
        time: f64,
    },
    /// Early and cleanly, for the reason that the coordinator gave.
    Told(String),
    Failed(Failure),
}

impl Ending {
    pub fn told(verdict: Verdict) -> Ending {
        let Verdict {
            exit_status,
            message,
        } = verdict;
        match exit_status {
            0 if message.is_empty() => Ending::Done,
            0 => Ending::Told(message),
            _ => Ending::Failed(Failure {
                exit_status,
                message,
            }),
        }
    }

    /// The exit status, and why the run did not reach its stop time.
    pub fn verdict(&self, plan: &Plan) -> Verdict {
        let message = match self {
            Ending::Done => String::new(),
            Ending::Stopped => "stopped on command".into(),
            Ending::EndedBy { model, time } => format!(
                "{} asked to terminate at t = {time} s",
                plan.describe_model(*model)
            ),
            Ending::Told(message) => message.clone(),
            Ending::Failed(failure) => return failure.clone().into(),
        };
        Verdict {
            exit_status: 0,
            message,
        }
    }
}

/// What the nodes are to be made to do.
#[derive(Debug, PartialEq)]
pub enum Measure {
    StopAt(u64),
    Kill,
}

#[derive(Default)]
pub struct WindDown {
    /// With the point of the grid that each came at; the earliest counts.
    termination: Option<(u64, usize, f64)>,
    fault: Option<((u64, usize), Failure)>,
    /// What was decided from outside the models.
    decided: Option<Ending>,
    limit: Option<u64>,
    announced_limit: Option<u64>,
    stop_at_once: Option<Duration>,
    kill: Option<Duration>,
}

impl WindDown {
    pub fn has_begun(&self) -> bool {
        self.limit.is_some()
    }

    fn limit(&mut self, point: u64) {
        self.limit = Some(self.limit.map_or(point, |limit| limit.min(point)));
    }

    pub fn handle_termination(&mut self, model: usize, time: f64, point: u64) {
        let is_first = |(at, first, _)| (point, model) < (at, first);
        if self.termination.is_none_or(is_first) {
            self.termination = Some((point, model, time));
        }
        self.limit(point);
    }

    pub fn handle_fault(&mut self, failure: Failure, fault: &Fault, now: Duration) {
        // A node that is killed for not stopping, or that loses its peers, is no news.
        if self.decided.is_some() {
            return;
        }
        // Models that ran ahead may fail in steps that the run never reaches.
        if self.termination.is_some_and(|(at, ..)| at <= fault.point) {
            return;
        }
        let order = (fault.point, fault.model.unwrap_or(usize::MAX));
        let is_first = |(first, _): &(_, _)| fault.model.is_some() && order < *first;
        if self.fault.as_ref().is_none_or(is_first) {
            self.fault = Some((order, failure));
        }
        self.limit(fault.point);
        self.stop_at_once.get_or_insert(now + CATCH_UP);
        self.kill.get_or_insert(now + CATCH_UP + HASTE);
    }

    /// Ends the run at the next step boundary.
    pub fn decide(&mut self, ending: Ending, now: Duration) {
        let is_fault = matches!(&ending, Ending::Failed(failure) if failure.exit_status != 130);
        if self.fault.is_none() {
            self.decided.get_or_insert(ending);
            self.limit(0);
            self.kill
                .get_or_insert(now + if is_fault { HASTE } else { PATIENCE });
        }
    }

    pub fn poll(&mut self, now: Duration) -> Option<Measure> {
        if self.stop_at_once.is_some_and(|at| now >= at) {
            self.limit(0);
        }
        if self.limit != self.announced_limit {
            self.announced_limit = self.limit;
            return self.limit.map(Measure::StopAt);
        }
        self.kill
            .is_some_and(|at| now >= at)
            .then_some(Measure::Kill)
    }

    /// The model whose fault ends the run, if one's does.
    pub fn failed_model(&self) -> Option<usize> {
        let ((_, model), _) = self.reached_fault()?;
        (*model != usize::MAX).then_some(*model)
    }

    fn reached_fault(&self) -> Option<&((u64, usize), Failure)> {
        let is_reached = |((fault, _), _): &&((u64, usize), Failure)| {
            self.termination.is_none_or(|(point, ..)| *fault < point)
        };
        self.fault.as_ref().filter(is_reached)
    }

    pub fn ending(&self) -> Ending {
        match (self.reached_fault(), &self.decided, self.termination) {
            (Some((_, failure)), ..) => Ending::Failed(failure.clone()),
            (_, Some(decided), _) => decided.clone(),
            (.., Some((_, model, time))) => Ending::EndedBy { model, time },
            _ => Ending::Done,
        }
    }
}
