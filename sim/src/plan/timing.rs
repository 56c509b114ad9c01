//! When a run steps and records, and how it keeps to the wall clock.

use crate::grid::Grid;
use crate::schedule::{Pacing, StepLimits};
use fmi_sys::{DefaultExperiment, STEP_SLACK, step_multiple, time_slack};
use fmi_system::{Diagnostics, Model, System};

use crate::settings::{Experiment, Sync};

/// A run that starts later than this takes as long.
const DEFAULT_STOP: f64 = 10.0;
const DEFAULT_STEP: f64 = 0.1;
/// More than any run has: beyond this, doubles cannot tell its times apart.
const MAX_STEPS: f64 = 1e15;
/// Seconds of wall-clock time between global times, unless the user says.
const SYNC_PERIOD: f64 = 0.1;

pub struct Timing {
    pub grid: Grid,
    /// For each model, how many base steps its step takes.
    pub multiples: Vec<u64>,
    pub steps_per_row: u64,
    /// Without any node's step limits: see [`Timing::pacing_for`].
    pub pacing: Option<Pacing>,
    pub is_adaptive: bool,
    pub max_lag: Option<f64>,
    step_bounds: (Option<f64>, Option<f64>),
}

/// The model's own step, or else the one that its FMU suggests.
pub fn wished_step(model: &Model) -> Option<f64> {
    let suggested = model.default_experiment().step_size;
    let suggested = suggested.filter(|step| step.is_finite() && *step > 0.0);
    model.step_size.or(suggested)
}

/// The step when the experiment gives none: the shortest that a model or its FMU asks for, made
/// shorter still until it divides every model's own step and the output interval.
fn default_step(system: &System, interval: Option<f64>) -> f64 {
    let wished = system
        .models
        .iter()
        .filter_map(wished_step)
        .reduce(f64::min);
    let open = Vec::from_iter(system.models.iter().filter(|it| it.step_size.is_none()));
    let is_left_open = !open.is_empty() && open.iter().all(|it| wished_step(it).is_none());
    let fallback = interval.unwrap_or(DEFAULT_STEP);
    let longest = match wished {
        Some(wished) if is_left_open => wished.min(fallback),
        wished => wished.unwrap_or(fallback),
    };
    let own_steps = system.models.iter().filter_map(|model| model.step_size);
    let spans: Vec<f64> = own_steps.chain(interval).collect();
    let divides_all = |step: &f64| {
        spans
            .iter()
            .all(|&span| step_multiple(span, *step).is_some())
    };
    let shortest = spans.iter().copied().reduce(f64::min).unwrap_or(longest);
    let fewest = (shortest / longest - STEP_SLACK).ceil().max(1.0);
    let shorter = (0..100).map(|extra| {
        let step = shortest / (fewest + f64::from(extra));
        // 0.3 / 3 is to be 0.1.
        format!("{step:.14e}").parse().unwrap_or(step)
    });
    [longest]
        .into_iter()
        .chain(shorter)
        .find(divides_all)
        .unwrap_or(longest)
}

impl Timing {
    pub fn new(
        system: &System,
        flags: &Experiment,
        warnings: &mut Vec<String>,
    ) -> Result<Timing, Diagnostics> {
        let file = &system.experiment;
        let defaults = |field: fn(&DefaultExperiment) -> Option<f64>| {
            let all = system.models.iter().map(Model::default_experiment);
            all.filter_map(move |it| field(&it))
                .filter(|value| value.is_finite())
        };
        let start = flags
            .start_time
            .or(file.start_time)
            .or(defaults(|d| d.start_time).next())
            .unwrap_or(0.0);
        let stop = flags
            .stop_time
            .or(file.stop_time)
            .or(defaults(|d| d.stop_time).reduce(f64::max))
            .unwrap_or(DEFAULT_STOP + if start > DEFAULT_STOP { start } else { 0.0 });
        let interval = flags.output_interval.or(file.output_interval);
        let step = flags
            .step_size
            .or(file.step_size)
            .unwrap_or_else(|| default_step(system, interval));
        if stop < start {
            return Err(format!("the stop time, {stop} s, is before the start time, {start} s\n  give a later --stop-time").into());
        }
        if time_slack(start.abs() + stop.abs(), step) > step / 4.0 {
            return Err(format!("a step of {step:e} s is too small for a run from {start:e} s to {stop:e} s\n  give a larger --step-size").into());
        }

        let mut problems = Diagnostics::default();
        let mut count = |span: Option<f64>, what: &str| {
            let count = span.map_or(Ok(1), |span| {
                step_multiple(span, step).ok_or_else(|| {
                    format!("{what}, {span} s, is not a whole multiple of the step, {step} s\n  choose a --step-size that divides it")
                })
            });
            problems.keep(count).unwrap_or(1).min(MAX_STEPS as u64)
        };
        let steps_per_row = count(interval, "the output interval");
        let multiples: Vec<u64> = system
            .models
            .iter()
            .map(|model| count(model.step_size, &format!("the step of {}", model.name)))
            .collect();

        let grid = whole_steps_only(Grid::new(start, stop, step), system, &multiples, warnings);

        let is_adaptive = flags.sync == Some(Sync::Adaptive);
        let factor = flags
            .real_time
            .or(file.real_time)
            .or(is_adaptive.then_some(1.0));
        if !is_adaptive {
            count(flags.sync_interval, "--sync-interval");
        }
        let longest = multiples.iter().copied().max().unwrap_or(1);
        let pacing = factor.map(|factor| {
            let unit = if is_adaptive { longest } else { 1 };
            let steps = (SYNC_PERIOD * factor / step / unit as f64).round();
            let steps = steps.min(MAX_STEPS / unit as f64).max(1.0) as u64 * unit;
            let interval = flags.sync_interval.unwrap_or(grid.span_of(steps));
            Pacing {
                factor,
                interval,
                adaptive: None,
            }
        });
        let paced = (factor.is_some(), "--real-time");
        let varying = (is_adaptive, "--sync adaptive or --coupling-tolerance");
        for (flag, value, (is_met, need)) in [
            ("--sync-interval", flags.sync_interval, paced),
            ("--max-lag", flags.max_lag, paced),
            ("--min-step", flags.min_step, varying),
            ("--max-step", flags.max_step, varying),
        ] {
            if value.is_some() && !is_met {
                problems.merge(format!(
                    "{flag} has no effect without {need}\n  add {need}, or leave it out"
                ));
            }
        }
        let step_bounds = (flags.min_step, flags.max_step);
        if let (Some(min), Some(max)) = step_bounds
            && min > max
        {
            problems.merge(format!("--min-step {min} is more than --max-step {max}"));
        }
        problems.or_value(Timing {
            grid,
            multiples,
            steps_per_row,
            pacing,
            is_adaptive,
            max_lag: flags.max_lag,
            step_bounds,
        })
    }

    /// The stop time to declare to a model. Many FMUs refuse a step that ends one ulp past it.
    pub fn stop_time_for(&self, model: usize, pacing: Option<Pacing>) -> f64 {
        let (grid, multiple) = (&self.grid, self.multiples[model]);
        let last = grid.steps.saturating_sub(1) / multiple * multiple;
        grid.stop
            .max(match pacing.and_then(|pacing| pacing.adaptive) {
                Some(limits) => grid.stop + limits.max * 2e-6,
                None => grid.time(last) + grid.size(last, multiple),
            })
    }

    /// The pacing of a node with these models. Under `adaptive`, they have one step size.
    pub fn pacing_for(&self, system: &System, models: &[usize]) -> Option<Pacing> {
        let adaptive = self.is_adaptive.then(|| {
            let nominal = self.grid.span_of(self.multiples[models[0]]);
            let can_vary = |&model: &usize| system.models[model].fmu.can_vary_step();
            let (min, max) = match models.iter().all(can_vary) {
                true => self.step_bounds,
                false => (Some(nominal), Some(nominal)),
            };
            let max = max.unwrap_or((nominal * 10.0).max(min.unwrap_or(0.0)));
            let min = min.unwrap_or((nominal / 10.0).min(max));
            StepLimits { nominal, min, max }
        });
        self.pacing.map(|pacing| Pacing { adaptive, ..pacing })
    }
}

/// Ends the run early where a model that cannot vary its step would have to.
fn whole_steps_only(
    grid: Grid,
    system: &System,
    multiples: &[u64],
    warnings: &mut Vec<String>,
) -> Grid {
    let models = system.models.iter().zip(multiples);
    let fixed = Vec::from_iter(models.filter(|(model, _)| !model.fmu.can_vary_step()));
    let Some((culprit, _)) = fixed
        .iter()
        .find(|it| grid.trimmed(*it.1).stop != grid.stop)
    else {
        return grid;
    };
    let mut trimmed = grid.trimmed(1);
    while let Some(&(_, &multiple)) = fixed.iter().find(|it| !trimmed.steps.is_multiple_of(*it.1)) {
        trimmed = trimmed.trimmed(multiple);
    }
    warnings.push(format!(
        "the run ends at its last whole step, t = {} s, and not at {} s: {} cannot vary its step",
        trimmed.stop, grid.stop, culprit.name
    ));
    trimmed
}
