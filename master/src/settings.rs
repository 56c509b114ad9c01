//! The choices that, with a system, decide a plan. They hold no paths, so they may cross a network.

use clap::{Args, ValueEnum};
use fmi_sys::BaseType;
use fmi_system::{Algorithm, ColumnValues, InputColumn, InputTable, System, Transport};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub experiment: ExperimentFlags,
    pub algorithm: Option<Algorithm>,
    pub transport: Option<Transport>,
    /// Other programs are to find the run's DDS domain.
    pub shares_domain: bool,
    /// How many processes share the models that name no node.
    pub nodes: Option<usize>,
    /// The cores that they may be spread over, where `nodes` does not say.
    pub cores: usize,
    /// The nodes that are started by hand elsewhere.
    pub remote: Vec<String>,
    pub start_values: Vec<String>,
    pub output_variables: Vec<String>,
    pub inputs: Option<InputTable>,
}

impl Settings {
    /// Whether settings from another host hold what the command line and the table reader ensure.
    pub fn is_sound(&self, system: &System) -> bool {
        let ExperimentFlags {
            start_time,
            stop_time,
            step_size,
            output_interval,
            real_time,
            sync_interval,
            min_step,
            max_step,
            max_lag,
            ..
        } = self.experiment;
        let spans = [
            step_size,
            output_interval,
            real_time,
            sync_interval,
            min_step,
            max_step,
            max_lag,
        ];
        let fits = |table: &InputTable, column: &InputColumn| {
            let variable = system
                .models
                .get(column.port.model)
                .and_then(|model| model.variables().get(column.port.variable));
            let (rows, is_text) = match &column.values {
                ColumnValues::Numbers(numbers) => (numbers.len(), false),
                ColumnValues::Texts(texts) => (texts.len(), true),
            };
            rows == table.times.len()
                && variable
                    .is_some_and(|variable| (variable.base_type() == BaseType::String) == is_text)
        };
        [start_time, stop_time]
            .iter()
            .chain(&spans)
            .flatten()
            .all(|number| number.is_finite())
            && spans.iter().flatten().all(|&span| span > 0.0)
            && self.experiment.window != Some(0)
            && self
                .inputs
                .iter()
                .all(|table| table.columns.iter().all(|column| fits(table, column)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sync {
    /// Every model waits for its sources: the same result as an unpaced run
    Lockstep,
    /// Each node steps on its own, and lengthens its step when it lags
    Adaptive,
}

/// Every node of a run has the same. In a ring started by hand, any one node may give each.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct ExperimentFlags {
    /// When the run begins [default: the system file's, the FMU's, or 0]
    #[arg(long, value_name = "S", value_parser = finite, allow_negative_numbers = true, help_heading = "Experiment")]
    pub start_time: Option<f64>,
    /// When it ends [default: the system file's, the FMU's, or 10]
    #[arg(long, value_name = "S", value_parser = finite, allow_negative_numbers = true, help_heading = "Experiment")]
    pub stop_time: Option<f64>,
    /// The communication step [default: the system file's, the FMU's, the output interval, or 0.1]
    #[arg(long, value_name = "S", value_parser = positive, allow_negative_numbers = true, help_heading = "Experiment")]
    pub step_size: Option<f64>,
    /// Time between rows, a multiple of the step [default: the step]
    #[arg(long, value_name = "S", value_parser = positive, allow_negative_numbers = true, help_heading = "Experiment")]
    pub output_interval: Option<f64>,
    /// How many steps a node may run ahead where no value flows back; 1 is one ack per step
    /// [default: 0.1 s of stepping, but at most 1024 steps or 1 MB]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(1..=1 << 20), help_heading = "Experiment")]
    pub window: Option<u32>,
    /// Keep to the wall clock, at FACTOR simulated seconds per second
    #[arg(long, value_name = "FACTOR", num_args = 0..=1, require_equals = true, default_missing_value = "1", value_parser = positive, help_heading = "Real time")]
    pub real_time: Option<f64>,
    /// How nodes keep to the clock [default: lockstep]
    #[arg(long, help_heading = "Real time")]
    pub sync: Option<Sync>,
    /// Simulated time between global times [default: whole steps that take about 0.1 s]
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub sync_interval: Option<f64>,
    /// Shortest adaptive step [default: a tenth of the step]
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub min_step: Option<f64>,
    /// Longest adaptive step [default: ten steps]
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub max_step: Option<f64>,
    /// Stop if a model falls this much simulated time behind the clock
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub max_lag: Option<f64>,
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| "give a number, such as 0.1".into())
}

pub fn positive(text: &str) -> Result<f64, String> {
    finite(text)
        .ok()
        .filter(|&number| number > 0.0)
        .ok_or_else(|| "give a positive number, such as 0.1".into())
}
