//! What is known of a run when it has ended.

use std::path::PathBuf;
use std::time::Duration;

use fmi_node::protocol::Notice;
use fmi_sim::coupling::Findings;
use fmi_sim::plan::Plan;
use fmi_sim::stepper::Timing;
use fmi_sim::{Failure, NotFinite};

use super::ending::Ending;
use crate::record::Recorded;

/// A node's figures over the run.
#[derive(Clone, Default)]
pub struct History {
    /// One for each global time; in a long run, for every second one, then every fourth.
    pub series: Vec<Timing>,
    received: usize,
    thinning: u32,
    latest: Option<Timing>,
}

impl History {
    const MOST: usize = 20_000;

    fn push(&mut self, timing: Timing) {
        if self.series.len() == Self::MOST {
            self.series = self.series.drain(..).step_by(2).collect();
            self.thinning += 1;
        }
        if self.received.is_multiple_of(1 << self.thinning) {
            self.series.push(timing.clone());
        }
        self.received += 1;
        self.latest = Some(timing);
    }

    fn finish(&mut self, timing: Timing) {
        self.series.pop_if(|last| last.steps == timing.steps);
        self.series.push(timing.clone());
        self.latest = Some(timing);
    }

    pub fn latest(&self) -> Option<&Timing> {
        self.latest.as_ref()
    }
}

pub struct Outcome {
    pub ending: Ending,
    /// The model that made the run fail, if it was one.
    pub failed_model: Option<usize>,
    pub recorded: Recorded,
    /// For each node. A follower knows only its own.
    pub histories: Vec<History>,
    /// When the nodes were told to step, by [`fmi_node::now`].
    pub started_at: Option<Duration>,
    /// The first lines that the FMUs printed or logged.
    pub printed: Vec<String>,
    /// The log of the run's commands, if it was given any.
    pub command_log: Option<PathBuf>,
    /// What the run has found out about its coupling.
    pub coupling: Findings,
    /// The simulation times that it was resumed at, and last saved at.
    pub resumed_at: Option<f64>,
    pub saved_at: Option<f64>,
    not_finite: Vec<NotFinite>,
}

impl Outcome {
    pub(super) fn new(plan: &Plan) -> Outcome {
        Outcome {
            ending: Ending::Done,
            failed_model: None,
            recorded: Recorded::default(),
            histories: vec![History::default(); plan.nodes.len()],
            started_at: None,
            printed: Vec::new(),
            command_log: None,
            coupling: Findings::default(),
            resumed_at: None,
            saved_at: None,
            not_finite: Vec::new(),
        }
    }

    /// Keeps what the notice says of the node's own models.
    pub(super) fn note(&mut self, plan: &Plan, node: usize, notice: &Notice) {
        let is_its_own = |model: usize| plan.steps(node, model);
        match notice {
            Notice::Timing(timing) => self.histories[node].push(timing.clone()),
            Notice::Finished(timing) => {
                let mut timing = timing.clone();
                if let Some(mut findings) =
                    timing.coupling.take().filter(|_| plan.takes_steps(node))
                {
                    findings.excess.take_if(|excess| !is_its_own(excess.model));
                    self.coupling.join(*findings);
                }
                timing.models.retain(|&(model, _)| is_its_own(model));
                self.histories[node].finish(timing);
            }
            Notice::NotFinite(found) if is_its_own(found.model) => self.not_finite.push(*found),
            _ => {}
        }
    }

    /// The failure that ended the run, if one did.
    pub fn check(&self) -> Result<(), Failure> {
        match &self.ending {
            Ending::Failed(failure) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    /// All that casts doubt on the result.
    pub fn warning(&self, plan: &Plan) -> Option<String> {
        let mut all = Vec::from_iter(self.describe_not_finite(plan));
        all.extend(crate::coupling::warnings(plan, &self.coupling));
        (!all.is_empty()).then(|| all.join("\n  and "))
    }

    /// Says which variables became NaN or infinite, the earliest first.
    fn describe_not_finite(&self, plan: &Plan) -> Option<String> {
        // A node that ran ahead may have found more, in steps that the run never reached.
        let end = self.recorded.last_time.unwrap_or(f64::INFINITY);
        let mut found = Vec::from_iter(self.not_finite.iter().filter(|found| found.time <= end));
        found.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.model.cmp(&b.model)));
        let shown = Vec::from_iter(found.iter().take(4).map(|it| plan.describe_not_finite(it)));
        let mut text = format!("not every value is finite: {}", shown.join(", "));
        text.extend((found.len() > shown.len()).then_some(", and others later"));
        (!found.is_empty()).then_some(text)
    }
}
