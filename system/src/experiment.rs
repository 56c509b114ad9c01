//! How a system file asks to be run.

use std::fmt;
use std::str::FromStr;

use fmi_sys::ModelDescription;
use serde::{Deserialize, Serialize};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InterfaceType {
    #[serde(rename = "cs")]
    CoSimulation,
    #[serde(rename = "me")]
    ModelExchange,
}

impl InterfaceType {
    pub fn is_offered_by(self, description: &ModelDescription) -> bool {
        match self {
            Self::CoSimulation => description.co_simulation.is_some(),
            Self::ModelExchange => description.model_exchange.is_some(),
        }
    }

    /// The name that the standard gives it.
    pub fn title(self) -> &'static str {
        match self {
            Self::CoSimulation => "Co-Simulation",
            Self::ModelExchange => "Model Exchange",
        }
    }
}

impl fmt::Display for InterfaceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CoSimulation => "cs",
            Self::ModelExchange => "me",
        })
    }
}

impl FromStr for InterfaceType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, &[Self::CoSimulation, Self::ModelExchange])
    }
}

/// How Model Exchange FMUs are integrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// Controls its error, by a method that suits the equations.
    Auto,
    /// One forward Euler step for each step of the run.
    Euler,
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Euler => "euler",
        })
    }
}

impl FromStr for Solver {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, &[Self::Auto, Self::Euler])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    Jacobi,
    GaussSeidel,
    Implicit,
    Ecco,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Dds,
    Shm,
    Hla,
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Jacobi => "jacobi",
            Self::GaussSeidel => "gauss-seidel",
            Self::Implicit => "implicit",
            Self::Ecco => "ecco",
        })
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dds => "dds",
            Self::Shm => "shm",
            Self::Hla => "hla",
        })
    }
}

impl FromStr for Algorithm {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(
            text,
            &[Self::Jacobi, Self::GaussSeidel, Self::Implicit, Self::Ecco],
        )
    }
}

impl FromStr for Transport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, &[Self::Dds, Self::Shm, Self::Hla])
    }
}

fn choose<T: Copy + fmt::Display>(text: &str, choices: &[T]) -> Result<T, String> {
    let names: Vec<String> = choices.iter().map(T::to_string).collect();
    match names.iter().position(|n| n.eq_ignore_ascii_case(text)) {
        Some(index) => Ok(choices[index]),
        None => Err(format!("`{text}` is not one of {}", names.join(", "))),
    }
}
