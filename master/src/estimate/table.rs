//! The error estimate in words: a line for each variable, and a step to take.

use std::fmt::Write;

use fmi_sys::BaseType;

use super::convergence::{Errors, Verdict, divisors};
use super::rows::Comparison;
use fmi_sim::plan::{Column, Plan};
use fmi_sim::words::list;
use fmi_sim::words::rounded;

struct Converged<'a> {
    column: &'a Column,
    errors: Errors,
    range: f64,
}

impl Converged<'_> {
    /// The error as a share of the range, with the step divided by `divisor`.
    fn share(&self, divisor: u64) -> f64 {
        self.errors.at(divisor) / self.range
    }
}

fn percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, 2))
}

/// The whole text, and its gist. There is a comparison for each column that is not text.
pub(super) fn explain(
    plan: &Plan,
    comparisons: impl Iterator<Item = Comparison>,
    end: f64,
    tolerance: f64,
) -> (String, String) {
    let (texts, numbers): (Vec<_>, Vec<_>) = plan
        .result_columns()
        .iter()
        .partition(|column| column.base == BaseType::String);
    let (mut converged, mut unknown, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (column, comparison) in numbers.into_iter().zip(comparisons) {
        match comparison.differences.verdict() {
            _ if !comparison.is_finite => unknown.push((
                column,
                "no estimate: it is NaN or infinite in some run".into(),
            )),
            Verdict::Unchanged => others.push((column, "does not change with the step".into())),
            _ if column.base != BaseType::Real => {
                let rows = percent(comparison.differing);
                unknown.push((column, format!("no estimate: it is discrete, and the finest run differs in {rows} of the rows")));
            }
            Verdict::Diverges => {
                unknown.push((column, "no estimate: the runs do not converge".into()))
            }
            Verdict::Converges(errors) => converged.push(Converged {
                column,
                errors,
                range: comparison.range,
            }),
        }
    }
    others.extend(
        texts
            .into_iter()
            .map(|column| (column, "is text, and is not compared".into())),
    );
    converged.sort_by(|a, b| b.share(1).total_cmp(&a.share(1)));

    let measured = converged.iter().map(|variable| {
        let unit = variable
            .column
            .port
            .and_then(|port| plan.system.variable(port).unit.as_deref());
        let error = format!(
            "{} {}",
            rounded(variable.errors.at(1), 2),
            unit.unwrap_or("")
        );
        let (share, order) = (percent(variable.share(1)), variable.errors.order());
        (
            variable.column,
            format!("{share:>8} of its range  {error:<12}  order {order:.1}"),
        )
    });
    let width = plan
        .result_columns()
        .iter()
        .map(|column| column.name.chars().count())
        .max()
        .unwrap_or(0);
    let step = plan.timing.grid.step;
    let mut text =
        format!("estimated error with a step of {step} s, at its largest up to t = {end} s:\n");
    for (column, finding) in measured.chain(unknown.iter().cloned()).chain(others) {
        let _ = writeln!(text, "  {:<width$}  {finding}", column.name);
    }
    let all_are_known = unknown.is_empty();
    let unknown = list(unknown.iter().map(|(column, _)| column.name.clone()), 4);
    let worst = converged.first().map(|worst| {
        format!(
            "{} of the range of {}",
            percent(worst.share(1)),
            worst.column.name
        )
    });
    let advice = || advice(plan, &converged, tolerance);
    let (closing, gist) = match (worst, all_are_known) {
        (None, true) => (
            "the result does not depend on the step; the error of an FMU's own solver is not seen here".into(),
            "none from the step".into(),
        ),
        (None, false) => (
            "no step can be suggested: this one may be far too large, or the result has jumps or is chaotic".into(),
            "unknown: the runs do not converge".into(),
        ),
        (Some(worst), true) => (advice(), worst),
        (Some(worst), false) => (
            format!("{}\n  this says nothing of {unknown}", advice()),
            format!("{worst}; unknown for {unknown}"),
        ),
    };
    (text + &closing, gist)
}

fn advice(plan: &Plan, converged: &[Converged], tolerance: f64) -> String {
    let goal = format!(
        "each estimated error under {} of its variable's range",
        percent(tolerance)
    );
    let is_enough = |&divisor: &u64| {
        converged
            .iter()
            .all(|variable| variable.share(divisor) <= tolerance)
    };
    match divisors().find(is_enough) {
        Some(1) => format!("this step keeps {goal}"),
        Some(divisor) => {
            let step = rounded(plan.timing.grid.step / divisor as f64, 15);
            let has_own_steps = plan
                .system
                .models
                .iter()
                .any(|model| model.step_size.is_some());
            let own = has_own_steps
                .then(|| format!(", and divide each model's own step-size by {divisor}"));
            format!(
                "to keep {goal}, use --step-size {step}{}",
                own.unwrap_or_default()
            )
        }
        None => format!("no step within a millionth of this one would keep {goal}"),
    }
}
