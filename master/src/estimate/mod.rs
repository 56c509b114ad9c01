//! `--estimate-error`: repeats a run with ever smaller steps, and compares the rows.

mod convergence;
mod findings;
mod rows;
mod table;

use std::path::Path;

pub use fmi_report::{ErrorEstimate, VariableError};
use fmi_sim::Failure;
use fmi_sim::coupling::Control;
use fmi_sim::plan::Plan;
use fmi_sim::settings::{Experiment, Settings};
use fmi_system::{Ecco, Transport};

use crate::coupling;
use crate::inputs::named_paths;
use crate::messages::{Listener, Message};
use crate::run::Run;
use crate::supervise::{Ending, Hosting};
use crate::workspace::{self, Workspace};
use convergence::HALVINGS;
pub use findings::DEFAULT_TOLERANCE;
use rows::{Rows, compare};
pub use table::{check, explain};

pub struct Estimate<'a> {
    plan: &'a Plan,
    settings: &'a Settings,
    tolerance: Option<f64>,
    /// Takes the rows of the run itself.
    pub rows: Rows,
}

fn cannot_estimate(why: &str) -> Failure {
    Failure::run(format!("the error cannot be estimated: {why}"))
}

impl<'a> Estimate<'a> {
    /// Refuses, before the run, what could not be repeated. The suggested step is to keep each error
    /// under the share `tolerance` of its variable's range, or else under [`DEFAULT_TOLERANCE`].
    pub fn new(
        plan: &'a Plan,
        settings: &'a Settings,
        tolerance: Option<f64>,
    ) -> Result<Estimate<'a>, Failure> {
        if plan.timing.is_adaptive {
            return Err(Failure::input(
                "--estimate-error needs a run that can be repeated, and adaptive steps depend on the clock\n  leave out --sync adaptive",
            ));
        }
        if !settings.remote.is_empty() {
            return Err(Failure::input(
                "--estimate-error cannot start a remote node again\n  leave out --remote: where a model runs does not change the result",
            ));
        }
        Ok(Estimate {
            plan,
            settings,
            tolerance,
            rows: Rows::new(plan),
        })
    }

    /// Makes the finer runs, with the commands of `replay`, and returns what they show. What
    /// their FMUs write to the working directory is dropped, so the first run's files stay.
    pub fn finish(
        self,
        hosting: &Hosting,
        replay: Option<&Path>,
    ) -> Result<ErrorEstimate, Failure> {
        let [_, .., end] = self.rows.times[..] else {
            return Err(cannot_estimate("the run has no row after its first"));
        };
        let (system, mut finer) = (&self.plan.system, Vec::new());
        let layout = workspace::survey(system, &named_paths(system), hosting, &|_| false)?;
        let mut unwarned = hosting.clone();
        let listener = hosting.listener.clone();
        // The first run has given the warnings.
        unwarned.listener = Listener::new(move |message| match message {
            Message::Warning(_) => {}
            other => listener.tell(other),
        });
        let mut workspace = Workspace::new(&unwarned, layout)?;
        let mut most_steps = 0;
        for halvings in 1..=HALVINGS {
            let plan = self.divided(f64::from(1 << halvings), end)?;
            let step =
                coupling::control(&plan).unwrap_or(format!("of {} s", plan.timing.grid.step));
            hosting
                .listener
                .note(format_args!("repeating the run with a step {step}"));
            let mut rows = self.rows.empty_twin();
            let (outcome, _) = workspace.host(None, |hosting| {
                Run::new(&plan, hosting)
                    .replaying(replay)?
                    .execute(&mut [&mut rows])
            })?;
            most_steps = outcome.coupling.steps;
            match outcome.ending {
                Ending::Failed(failure) if failure.is_interruption() => return Err(failure),
                Ending::Failed(Failure { message, .. }) => {
                    return Err(cannot_estimate(&format!("with a step {step}, {message}")));
                }
                _ => finer.push(rows),
            }
        }
        let runs: Vec<&Rows> = [&self.rows].into_iter().chain(&finer).collect();
        // A model may ask to terminate sooner in one run than in another.
        let shared = runs.iter().map(|run| run.times.len()).min().unwrap_or(0);
        if shared < 2 {
            return Err(cannot_estimate("a finer run ended before its second row"));
        }
        let steps = (self.plan.timing.grid.steps << HALVINGS).max(most_steps) as f64;
        let comparisons = (0..self.rows.width).map(|column| compare(&runs, column, shared, steps));
        let (end, tolerance) = (self.rows.times[shared - 1], self.tolerance);
        Ok(findings::conclude(self.plan, comparisons, end, tolerance))
    }

    /// The same run up to `end`, with the same rows, unpaced, and with every step divided.
    fn divided(&self, divisor: f64, end: f64) -> Result<Plan, Failure> {
        let (timing, mut system) = (&self.plan.timing, self.plan.system.clone());
        system.experiment.real_time = None;
        for model in &mut system.models {
            model.step_size = model.step_size.map(|step| step / divisor);
        }
        let mut settings = Settings {
            experiment: Experiment {
                start_time: Some(timing.grid.start),
                stop_time: Some(end),
                step_size: Some(timing.grid.step / divisor),
                output_interval: Some(timing.grid.step * timing.steps_per_row as f64),
                // A finer run that overflows is a finding, and no failure.
                allow_nan: true,
                window: None,
                real_time: None,
                sync: None,
                sync_interval: None,
                max_lag: None,
                ..self.settings.experiment.clone()
            },
            transport: Some(Transport::Shm),
            ..self.settings.clone()
        };
        let (flags, method) = (&mut settings.experiment, &self.plan.method);
        match method.control {
            None => {}
            Some(Control::Error {
                min_step, max_step, ..
            }) => {
                flags.coupling_tolerance = method.tolerance_for(divisor);
                flags.min_step = min_step.map(|step| step / divisor);
                flags.max_step = Some(max_step.unwrap_or(timing.grid.step) / divisor);
            }
            // A step's residual energy goes with the square of its length.
            Some(Control::Energy(ecco)) => {
                (flags.min_step, flags.max_step) = (None, None);
                system.experiment.ecco = Some(Ecco {
                    step_size: ecco.step_size / divisor,
                    min_step: ecco.min_step / divisor,
                    max_step: ecco.max_step.min(timing.grid.step) / divisor,
                    absolute_tolerance: ecco.absolute_tolerance / (divisor * divisor),
                    ..ecco
                });
            }
        }
        Plan::recording(system, &settings, Ok(self.plan.selected.clone()))
    }
}
