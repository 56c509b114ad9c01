//! The choices that, with a system, decide a plan. They hold no paths, so they may cross a network.

use fmi_system::{
    Algorithm, ColumnValues, InputColumn, InputTable, InterfaceType, Scenario, Solver, System,
    Transport,
};
use serde::{Deserialize, Serialize};

pub const MAX_WINDOW: u32 = 1 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub experiment: Experiment,
    pub algorithm: Option<Algorithm>,
    pub transport: Option<Transport>,
    /// How many processes share the models that name no node.
    pub nodes: Option<usize>,
    /// The cores that they may be spread over, where `nodes` does not say.
    pub cores: usize,
    /// The nodes that are started by hand elsewhere.
    pub remote: Vec<String>,
    /// The models are the ranks of a ring, which may be other programs, so each steps by itself.
    /// It also keeps to a fixed step, even if nothing gives one.
    pub is_ring: bool,
    pub start_values: Vec<String>,
    pub output_variables: Vec<String>,
    pub inputs: Option<InputTable>,
    pub scenario: Option<Scenario>,
}

impl Settings {
    /// Whether settings from another host hold what the command line and the table reader ensure.
    pub fn is_sound(&self, system: &System) -> bool {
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
                && rows > 0
                && variable.is_some_and(|variable| variable.base_type().is_text() == is_text)
        };
        self.experiment.is_sound()
            && self.scenario.iter().all(|scenario| scenario.fits(system))
            && self
                .inputs
                .iter()
                .all(|table| table.columns.iter().all(|column| fits(table, column)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sync {
    /// Every model waits for its sources: the same result as an unpaced run
    Lockstep,
    /// Each node steps on its own, and lengthens its step when it lags
    Adaptive,
}

/// When a run steps and records, and how it keeps to the wall clock. Each field means what the flag
/// of its name does, and `None` leaves the choice to the system file, the FMUs or the default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Experiment {
    pub start_time: Option<f64>,
    pub stop_time: Option<f64>,
    pub step_size: Option<f64>,
    pub output_interval: Option<f64>,
    pub interface_type: Option<InterfaceType>,
    pub tolerance: Option<f64>,
    pub solver: Option<Solver>,
    pub extrapolation: Option<u8>,
    pub coupling_tolerance: Option<f64>,
    pub allow_nan: bool,
    /// FMUs are not told the stop time. Many keep it in their state, and a run that is resumed from
    /// that state could then never pass it.
    pub is_open_ended: bool,
    pub window: Option<u32>,
    pub real_time: Option<f64>,
    pub sync: Option<Sync>,
    pub sync_interval: Option<f64>,
    pub min_step: Option<f64>,
    pub max_step: Option<f64>,
    pub max_lag: Option<f64>,
}

impl Experiment {
    /// Whether times from another host hold what the command line ensures.
    pub fn is_sound(&self) -> bool {
        let spans = [
            self.step_size,
            self.output_interval,
            self.tolerance,
            self.coupling_tolerance,
            self.real_time,
            self.sync_interval,
            self.min_step,
            self.max_step,
            self.max_lag,
        ];
        let times = [self.start_time, self.stop_time].into_iter().chain(spans);
        times.flatten().all(f64::is_finite)
            && spans.into_iter().flatten().all(|span| span > 0.0)
            && self.extrapolation.is_none_or(|order| order <= 2)
            && self
                .window
                .is_none_or(|window| (1..=MAX_WINDOW).contains(&window))
    }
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
