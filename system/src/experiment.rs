//! How a system file asks to be run.

use fmi_sys::{Interface, ModelDescription};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::diagnostic::{Diagnostic, Location};

/// What the file says; flags and the FMUs' defaults fill in the rest later.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Experiment {
    pub start_time: Option<f64>,
    pub stop_time: Option<f64>,
    pub step_size: Option<f64>,
    pub output_interval: Option<f64>,
    pub tolerance: Option<f64>,
    /// For the models that name none themselves, and whose FMUs have it.
    pub interface_type: Option<InterfaceType>,
    pub solver: Option<Solver>,
    /// Simulated seconds per second of wall-clock time.
    pub real_time: Option<f64>,
    pub algorithm: Option<Algorithm>,
    pub extrapolation: Option<u8>,
    pub coupling_tolerance: Option<f64>,
    pub transport: Option<Transport>,
    pub ecco: Option<Ecco>,
}

impl Experiment {
    /// Refuses an experiment that runs backwards; `at` is where its stop time stands.
    pub(crate) fn check_times(&self, at: &Location) -> Result<(), Diagnostic> {
        match (self.start_time, self.stop_time) {
            (Some(start), Some(stop)) if stop < start => Err(at.error(format!(
                "the stop time {stop} is before the start time {start}"
            ))),
            _ => Ok(()),
        }
    }
}

/// OSP's settings for choosing each step from the energy that the power bonds lose or gain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Ecco {
    pub safety_factor: f64,
    /// The first step.
    pub step_size: f64,
    pub min_step: f64,
    pub max_step: f64,
    /// The bounds on the ratio of a step to the one before.
    pub min_change_rate: f64,
    pub max_change_rate: f64,
    pub proportional_gain: f64,
    pub integral_gain: f64,
    pub relative_tolerance: f64,
    pub absolute_tolerance: f64,
}

/// Which of its interfaces an FMU is run through.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[strum(ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = not_one_of::<Self>)]
pub enum InterfaceType {
    #[serde(rename = "cs")]
    #[strum(serialize = "cs")]
    CoSimulation,
    #[serde(rename = "me")]
    #[strum(serialize = "me")]
    ModelExchange,
}

impl InterfaceType {
    pub(crate) fn interface(self) -> Interface {
        match self {
            Self::CoSimulation => Interface::CoSimulation,
            Self::ModelExchange => Interface::ModelExchange,
        }
    }

    pub fn is_offered_by(self, description: &ModelDescription) -> bool {
        description.capabilities(self.interface()).is_some()
    }

    /// The name that the standard gives it.
    pub fn title(self) -> &'static str {
        match self {
            Self::CoSimulation => "Co-Simulation",
            Self::ModelExchange => "Model Exchange",
        }
    }
}

/// How Model Exchange FMUs are integrated.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = not_one_of::<Self>)]
pub enum Solver {
    /// Controls its error, by a method that suits the equations.
    Auto,
    /// One forward Euler step for each step of the run.
    Euler,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = not_one_of::<Self>)]
pub enum Algorithm {
    Jacobi,
    GaussSeidel,
    Implicit,
    Ecco,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = not_one_of::<Self>)]
pub enum Transport {
    Dds,
    Shm,
    Hla,
}

fn not_one_of<T: VariantNames>(text: &str) -> String {
    format!("`{text}` is not one of {}", T::VARIANTS.join(", "))
}
