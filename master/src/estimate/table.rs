//! The error estimate in words.

use fmi_report::{ErrorEstimate, VariableError};
use fmi_sim::Failure;
use fmi_sim::words::{list, rounded};

use super::findings::percent;

/// A line for each variable, and a step to take.
pub fn explain(estimate: &ErrorEstimate) -> String {
    let (step, end, variables) = (estimate.step, estimate.end, &estimate.variables);
    let lengths = variables.iter().map(|it| it.name.chars().count());
    let width = lengths.max().unwrap_or(0);
    let line = |it: &VariableError| match (it.share, it.error, it.order) {
        (Some(share), Some(error), Some(order)) => {
            let error = format!("{} {}", rounded(error, 2), it.unit.as_deref().unwrap_or(""));
            let share = percent(share);
            format!("{share:>8} of its range  {error:<12}  order {order:.1}")
        }
        _ => it.remark.clone().unwrap_or_default(),
    };
    let lines = variables
        .iter()
        .map(|it| format!("  {:<width$}  {}\n", it.name, line(it)));
    let step = estimate.control.clone().unwrap_or(format!("of {step} s"));
    format!(
        "estimated error with a step {step}, at its largest up to t = {end} s:\n{}{}",
        String::from_iter(lines),
        estimate.advice
    )
}

/// Fails if a tolerance was given, unless every variable's error is known to be within it.
pub fn check(estimate: &ErrorEstimate) -> Result<(), Failure> {
    if !estimate.is_binding || estimate.above_tolerance.is_empty() {
        return Ok(());
    }
    Err(Failure::run(format!(
        "the error of {} is not within the --error-tolerance of {}",
        list(estimate.above_tolerance.iter().cloned(), 4),
        percent(estimate.tolerance)
    )))
}
