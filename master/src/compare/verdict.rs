//! What a comparison has found: for a program, and in words.

use std::fmt::{self, Display};

use fmi_sim::Failure;
use fmi_sim::words::{count, list, rounded};
use serde::{Deserialize, Serialize};

/// How far a result may be from its reference.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Tolerances {
    /// A share of each variable's range in the reference.
    pub relative: f64,
    /// In each variable's own unit. The larger of the two counts.
    pub absolute: f64,
    /// In seconds. The default is the share `relative` of the reference's duration, and at most
    /// the time between two rows.
    pub time: Option<f64>,
}

impl Default for Tolerances {
    fn default() -> Tolerances {
        Tolerances {
            relative: 1e-3,
            absolute: 0.0,
            time: None,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub relative_tolerance: f64,
    pub time_tolerance: f64,
    /// The times of the first and the last row.
    pub result_span: Option<(f64, f64)>,
    pub reference_span: (f64, f64),
    /// Whether the result has rows over the whole of the reference's span.
    pub is_complete: bool,
    /// One for each column of the reference, in its order.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Variable {
    pub name: String,
    /// In its own unit.
    pub tolerance: f64,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "finding", rename_all = "kebab-case")]
pub enum Finding {
    Agrees {
        /// The largest that is left when the tolerance in time has been used.
        deviation: f64,
    },
    Differs {
        /// The first and last time of each stretch that is outside the tolerance.
        stretches: Vec<(f64, f64)>,
        /// When it is furthest outside, and the two values then.
        time: f64,
        result: Sample,
        reference: Sample,
        /// What is left of their difference when the tolerance in time has been used. For texts, 1.
        deviation: f64,
    },
    NotANumber {
        time: f64,
        is_in_reference: bool,
    },
    /// One has a word where the other has only numbers.
    NotNumeric {
        time: f64,
        text: String,
        is_in_reference: bool,
    },
    Missing,
    /// The reference's column is empty, or the result has no row at its times.
    NoSamples,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Sample {
    Number(f64),
    Text(String),
}

impl Variable {
    pub fn agrees(&self) -> bool {
        matches!(self.finding, Finding::Agrees { .. })
    }

    /// What follows the name in a sentence.
    pub fn describe(&self) -> String {
        let (time_of, allowed) = (|time| rounded(time, 15), rounded(self.tolerance, 3));
        let file = |&is_reference: &bool| if is_reference { "reference" } else { "result" };
        match &self.finding {
            Finding::Agrees { deviation: 0.0 } => "agrees".into(),
            Finding::Agrees { deviation } => {
                let deviation = rounded(*deviation, 3);
                format!("agrees to {deviation}, where {allowed} is allowed")
            }
            Finding::Differs {
                stretches,
                time,
                result,
                reference,
                deviation,
            } => {
                let (first, last) = (stretches[0].0, stretches[stretches.len() - 1].1);
                let span = format!("from {} to {} s", time_of(first), time_of(last));
                let extent = match stretches.len() {
                    _ if first == last => String::new(),
                    1 => format!("; outside {span}"),
                    times => format!("; outside {times} times {span}"),
                };
                let time = time_of(*time);
                match (result, reference) {
                    (&Sample::Number(result), &Sample::Number(reference)) => {
                        let size = result.abs().max(reference.abs());
                        let digits = ((size / deviation).log10() as usize).clamp(3, 14) + 3;
                        format!(
                            "differs by {} at t = {time} s: {} instead of {}, where {allowed} is allowed{extent}",
                            rounded((result - reference).abs().max(*deviation), 3),
                            rounded(result, digits),
                            rounded(reference, digits)
                        )
                    }
                    _ => {
                        format!("differs at t = {time} s: {result} instead of {reference}{extent}")
                    }
                }
            }
            Finding::NotANumber {
                time,
                is_in_reference,
            } => {
                let (file, time) = (file(is_in_reference), time_of(*time));
                format!("is NaN in the {file}, first at t = {time} s")
            }
            Finding::NotNumeric {
                time,
                text,
                is_in_reference,
            } => {
                let (file, time) = (file(is_in_reference), time_of(*time));
                format!("is {text:?} in the {file} at t = {time} s, which is not a number")
            }
            Finding::Missing => "is missing from the result".into(),
            Finding::NoSamples => "has no time at which both files have a value".into(),
        }
    }
}

impl Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Sample::Number(number) => write!(f, "{number}"),
            Sample::Text(text) => write!(f, "{text:?}"),
        }
    }
}

impl Comparison {
    pub fn agrees(&self) -> bool {
        self.is_complete && self.variables.iter().all(Variable::agrees)
    }

    /// The verdict in a sentence.
    pub fn gist(&self) -> String {
        let differing = self.variables.iter().filter(|it| !it.agrees());
        let names = Vec::from_iter(differing.map(|it| it.name.clone()));
        let all = count(self.variables.len(), "variable");
        let (start, end) = self.reference_span;
        let span = match self.result_span {
            _ if self.is_complete => None,
            None => Some("the result has no rows".into()),
            Some((_, last)) if last < end => Some(format!(
                "the result ends early, at t = {last} s, and the reference goes on to {end} s"
            )),
            Some((first, _)) => Some(format!(
                "the result begins late, at t = {first} s, and the reference at {start} s"
            )),
        };
        let values = (!names.is_empty()).then(|| {
            let (differing, names) = (names.len(), list(names, 6));
            format!("the result differs from the reference in {differing} of {all}: {names}")
        });
        let findings = Vec::from_iter(span.into_iter().chain(values));
        match findings.is_empty() {
            true => {
                format!("the result agrees with the reference in {all} from t = {start} to {end} s")
            }
            false => findings.join("; "),
        }
    }

    /// `0.1% of each variable's range, and 0.01 s in time`.
    pub fn describe_tolerances(&self) -> String {
        let share = rounded(100.0 * self.relative_tolerance, 3);
        let time = rounded(self.time_tolerance, 3);
        format!("{share}% of each variable's range, and {time} s in time")
    }

    /// A line for each variable that does not agree.
    pub fn differences(&self) -> impl Iterator<Item = String> {
        let differing = self.variables.iter().filter(|it| !it.agrees());
        differing.map(|it| format!("{} {}", it.name, it.describe()))
    }

    /// Fails, with every difference, unless the two agree.
    pub fn check(&self) -> Result<(), Failure> {
        if self.agrees() {
            return Ok(());
        }
        let lines = String::from_iter(self.differences().map(|line| format!("\n  {line}")));
        let tolerances = self.describe_tolerances();
        Err(Failure::run(format!(
            "{}{lines}\n  the tolerance is {tolerances}",
            self.gist()
        )))
    }
}
