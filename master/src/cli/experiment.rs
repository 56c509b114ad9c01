//! The flags that say when a run steps, and how it keeps to the wall clock.

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fmi_sim::settings::{Experiment, MAX_WINDOW, Sync, finite, positive};
use fmi_system::{InterfaceType, Solver};

/// Every node of a run has the same. In a ring started by hand, any one node may give each.
#[derive(Args, Clone, Debug, Default)]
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
    /// cs (Co-Simulation) or me (Model Exchange) [default: the system file's, or cs if the FMU has it]
    #[arg(long, value_name = "NAME", help_heading = "Experiment")]
    pub interface_type: Option<InterfaceType>,
    /// The relative tolerance of solvers, ours and the FMUs' [default: the system file's, or the FMUs']
    #[arg(long, value_name = "REL", value_parser = positive, help_heading = "Experiment")]
    pub tolerance: Option<f64>,
    /// For Model Exchange: auto, which controls its error, or euler [default: the system file's, or auto]
    #[arg(long, value_name = "NAME", help_heading = "Experiment")]
    pub solver: Option<Solver>,
    /// The order to which continuous inputs are predicted over a step: 0 holds them, 1 is linear, 2
    /// quadratic [default: 0, or 1 under implicit and where the step is controlled]
    #[arg(long, value_name = "ORDER", value_parser = clap::value_parser!(u8).range(0..=2), allow_negative_numbers = true, help_heading = "Experiment")]
    pub extrapolation: Option<u8>,
    /// Vary the step, to keep each step's coupling error under this share of a signal's range
    #[arg(long, value_name = "REL", value_parser = positive, allow_negative_numbers = true, help_heading = "Experiment")]
    pub coupling_tolerance: Option<f64>,
    /// Let NaN travel along connections [default: it ends the run]
    #[arg(long, help_heading = "Experiment")]
    pub allow_nan: bool,
    /// How many steps a node may run ahead where no value flows back; 1 is one ack per step
    /// [default: 0.1 s of stepping, but at most 1024 steps or 1 MB]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(1..=MAX_WINDOW.into()), help_heading = "Experiment")]
    pub window: Option<u32>,
    /// Keep to the wall clock, at FACTOR simulated seconds per second
    #[arg(long, value_name = "FACTOR", num_args = 0..=1, require_equals = true, default_missing_value = "1", value_parser = positive, help_heading = "Real time")]
    pub real_time: Option<f64>,
    /// How nodes keep to the clock [default: lockstep]
    #[arg(long, value_parser = sync(), help_heading = "Real time")]
    pub sync: Option<Sync>,
    /// Simulated time between global times [default: whole steps that take about 0.1 s]
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub sync_interval: Option<f64>,
    /// Shortest adaptive or controlled step [default under --sync adaptive: a tenth of the step]
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub min_step: Option<f64>,
    /// Longest adaptive or controlled step [default: ten steps, or the time between rows]
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub max_step: Option<f64>,
    /// Stop if a model falls this much simulated time behind the clock
    #[arg(long, value_name = "S", value_parser = positive, help_heading = "Real time")]
    pub max_lag: Option<f64>,
}

impl ExperimentFlags {
    pub fn settings(&self) -> Experiment {
        Experiment {
            start_time: self.start_time,
            stop_time: self.stop_time,
            step_size: self.step_size,
            output_interval: self.output_interval,
            interface_type: self.interface_type,
            tolerance: self.tolerance,
            solver: self.solver,
            extrapolation: self.extrapolation,
            coupling_tolerance: self.coupling_tolerance,
            allow_nan: self.allow_nan,
            is_open_ended: false,
            window: self.window,
            real_time: self.real_time,
            sync: self.sync,
            sync_interval: self.sync_interval,
            min_step: self.min_step,
            max_step: self.max_step,
            max_lag: self.max_lag,
        }
    }
}

fn sync() -> impl TypedValueParser<Value = Sync> {
    let modes = [
        PossibleValue::new("lockstep")
            .help("Every model waits for its sources: the same result as an unpaced run"),
        PossibleValue::new("adaptive")
            .help("Each node steps on its own, and lengthens its step when it lags"),
    ];
    PossibleValuesParser::new(modes).map(|mode| match mode.as_str() {
        "adaptive" => Sync::Adaptive,
        _ => Sync::Lockstep,
    })
}
