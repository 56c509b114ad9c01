//! `--estimate-error`: repeats a run with ever smaller steps, and compares the rows.

mod convergence;
mod table;

use std::io;
use std::path::Path;

use fmi_system::Transport;

use crate::record::Sink;
use crate::supervise::{Ending, Hosting};
use crate::{Failure, run, say};
use convergence::{Differences, HALVINGS};
use fmi_sim::plan::Plan;
use fmi_sim::settings::{Experiment, Settings, positive};

/// The most values that are kept of one run. A longer result is compared at every n-th row.
const MOST_VALUES: u64 = 1 << 23;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Error estimate")]
pub struct Flags {
    /// Repeat the run with 1/2, 1/4 and 1/8 of the step, and print each variable's error
    #[arg(long)]
    pub estimate_error: bool,
    /// Suggest a step that keeps each error under this share of its variable's range
    #[arg(long, value_name = "SHARE", default_value = "0.01", value_parser = positive, requires = "estimate_error")]
    error_tolerance: f64,
}

/// The rows of one run that are compared.
pub struct Rows {
    stride: u64,
    seen: u64,
    times: Vec<f64>,
    /// Row by row.
    numbers: Vec<f64>,
    width: usize,
}

impl Rows {
    fn new(plan: &Plan) -> Rows {
        let rows = plan.timing.grid.steps / plan.timing.steps_per_row + 1;
        let values = rows.saturating_mul(plan.columns.len() as u64 + 1);
        Rows::every(values.div_ceil(MOST_VALUES))
    }

    fn every(stride: u64) -> Rows {
        Rows {
            stride,
            seen: 0,
            times: Vec::new(),
            numbers: Vec::new(),
            width: 0,
        }
    }

    fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.numbers
            .iter()
            .skip(column)
            .step_by(self.width)
            .copied()
    }
}

impl Sink for Rows {
    fn row(&mut self, time: f64, numbers: &[f64], _: &[String]) -> io::Result<()> {
        if self.seen.is_multiple_of(self.stride) {
            self.times.push(time);
            self.numbers.extend_from_slice(numbers);
            self.width = numbers.len();
        }
        self.seen += 1;
        Ok(())
    }
}

pub struct Estimate<'a> {
    plan: &'a Plan,
    settings: &'a Settings,
    tolerance: f64,
    /// Takes the rows of the run itself.
    pub rows: Rows,
}

impl Flags {
    /// Refuses, before the run, what could not be repeated.
    pub fn prepare<'a>(
        &self,
        plan: &'a Plan,
        settings: &'a Settings,
    ) -> Result<Option<Estimate<'a>>, Failure> {
        if !self.estimate_error {
            return Ok(None);
        }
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
        Ok(Some(Estimate {
            plan,
            settings,
            tolerance: self.error_tolerance,
            rows: Rows::new(plan),
        }))
    }
}

impl Estimate<'_> {
    /// Makes the finer runs, with the commands of `replay`, and prints what they show. Returns
    /// that in a few words.
    pub fn finish(self, hosting: &Hosting, replay: Option<&Path>) -> Result<String, Failure> {
        let &end = self
            .rows
            .times
            .last()
            .filter(|_| self.rows.times.len() > 1)
            .ok_or_else(|| {
                Failure::run("the error cannot be estimated: the run has no row after its first")
            })?;
        let mut finer = Vec::new();
        for halvings in 1..=HALVINGS {
            let plan = self.divided(f64::from(1 << halvings), end)?;
            let step = plan.timing.grid.step;
            say!("repeating the run with a step of {step} s");
            let mut rows = Rows::every(self.rows.stride);
            match run::unattended(&plan, hosting, replay, &mut [&mut rows])?.ending {
                Ending::Failed(failure) if failure.is_interruption() => return Err(failure),
                Ending::Failed(Failure { message, .. }) => {
                    return Err(Failure::run(format!(
                        "the error cannot be estimated: with a step of {step} s, {message}"
                    )));
                }
                _ => finer.push(rows),
            }
        }
        let runs: Vec<&Rows> = [&self.rows].into_iter().chain(&finer).collect();
        // A model may ask to terminate sooner in one run than in another.
        let shared = runs.iter().map(|run| run.times.len()).min().unwrap_or(0);
        if shared < 2 {
            return Err(Failure::run(
                "the error cannot be estimated: a finer run ended before its second row",
            ));
        }
        let steps = (self.plan.timing.grid.steps << HALVINGS) as f64;
        let comparisons = (0..self.rows.width).map(|column| compare(&runs, column, shared, steps));
        let (text, gist) = table::explain(
            self.plan,
            comparisons,
            self.rows.times[shared - 1],
            self.tolerance,
        );
        say!("{text}");
        Ok(gist)
    }

    /// The same run up to `end`, with the same rows, unpaced, and with every step divided.
    fn divided(&self, divisor: f64, end: f64) -> Result<Plan, Failure> {
        let (timing, mut system) = (&self.plan.timing, self.plan.system.clone());
        system.experiment.real_time = None;
        for model in &mut system.models {
            model.step_size = model.step_size.map(|step| step / divisor);
        }
        let settings = Settings {
            experiment: Experiment {
                start_time: Some(timing.grid.start),
                stop_time: Some(end),
                step_size: Some(timing.grid.step / divisor),
                output_interval: Some(timing.grid.step * timing.steps_per_row as f64),
                ..Experiment::default()
            },
            transport: Some(Transport::Shm),
            ..self.settings.clone()
        };
        Plan::recording(system, &settings, Ok(run::recorded(self.plan).collect()))
    }
}

/// One numeric column over all runs.
struct Comparison {
    differences: Differences,
    /// Of the finest run: highest less lowest, or the size of a value that does not move.
    range: f64,
    is_finite: bool,
    /// The share of rows in which the first run and the finest differ.
    differing: f64,
}

fn compare(runs: &[&Rows], column: usize, rows: usize, steps: f64) -> Comparison {
    let values = |run: usize| runs[run].column(column).take(rows);
    let gaps = |a: usize, b: usize| values(a).zip(values(b)).map(|(a, b)| (a - b).abs());
    let low = values(HALVINGS).fold(f64::INFINITY, f64::min);
    let high = values(HALVINGS).fold(f64::NEG_INFINITY, f64::max);
    let size = low.abs().max(high.abs());
    // Each step may round once, but over very many steps most of that cancels.
    let rounding = size * f64::EPSILON * steps.clamp(64.0, 1e6);
    let overall = gaps(0, HALVINGS).fold(0.0, f64::max);
    Comparison {
        differences: Differences {
            successive: std::array::from_fn(|run| gaps(run, run + 1).fold(0.0, f64::max)),
            overall,
            rounding,
        },
        range: [high - low, size]
            .into_iter()
            .find(|&range| range > rounding)
            .unwrap_or(overall),
        is_finite: (0..runs.len()).flat_map(values).all(f64::is_finite),
        differing: gaps(0, HALVINGS).filter(|&gap| gap != 0.0).count() as f64 / rows as f64,
    }
}
