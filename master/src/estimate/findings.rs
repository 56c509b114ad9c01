//! What the runs show of each variable's error, and which step to take.

use fmi_report::{ErrorEstimate, VariableError};
use fmi_sim::plan::{Column, Plan};
use fmi_sim::words::{list, rounded};
use fmi_sys::BaseType;

use super::convergence::{Errors, Verdict, divisors};
use super::rows::Comparison;

pub const DEFAULT_TOLERANCE: f64 = 0.01;

pub fn percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, 2))
}

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Unstable,
    Measured,
    Unknown,
    Exact,
}

struct Finding {
    class: Class,
    shown: VariableError,
    /// The error as a share of the range, or the best that is known in its place.
    share: f64,
    /// For a variable that converges: its errors, and its range.
    errors: Option<(Errors, f64)>,
}

impl Finding {
    fn new(plan: &Plan, column: &Column, comparison: Option<Comparison>) -> Finding {
        let unit = column
            .port
            .and_then(|it| plan.system.variable(it).unit.clone());
        let without_number = |class, share, remark: &str| Finding {
            class,
            shown: VariableError {
                name: column.name.clone(),
                unit: unit.clone(),
                remark: Some(remark.into()),
                ..VariableError::default()
            },
            share,
            errors: None,
        };
        let Some(comparison) = comparison else {
            return without_number(Class::Exact, 0.0, "is text, and is not compared");
        };
        let (differences, range) = (comparison.differences, comparison.range);
        let unstable = |remark| without_number(Class::Unstable, f64::INFINITY, remark);
        let is_real = column.base == BaseType::Real;
        match differences.verdict() {
            _ if is_real && comparison.blows_up() => unstable(
                "unstable: it grows without bound with this step, and less with a smaller one",
            ),
            _ if is_real && comparison.blows_up_when_finer() => {
                unstable("unstable: it grows without bound, and faster with a smaller step")
            }
            _ if comparison.are_finite.contains(&false) => {
                let remark = "no estimate: it is NaN or infinite in some run";
                without_number(Class::Unknown, f64::INFINITY, remark)
            }
            Verdict::Unchanged => {
                without_number(Class::Exact, 0.0, "does not change with the step")
            }
            _ if !is_real => {
                let rows = percent(comparison.differing);
                let remark = format!(
                    "no estimate: it is discrete, and the finest run differs in {rows} of the rows"
                );
                without_number(Class::Unknown, comparison.differing, &remark)
            }
            Verdict::Diverges => {
                let successive = differences.successive.into_iter();
                let largest = successive.fold(differences.overall, f64::max);
                let remark = "no estimate: the runs do not converge";
                without_number(Class::Unknown, largest / range, remark)
            }
            Verdict::Converges(errors) => Finding {
                class: Class::Measured,
                shown: VariableError {
                    name: column.name.clone(),
                    unit,
                    share: Some(errors.at(1) / range),
                    error: Some(errors.at(1)),
                    order: Some(errors.order()),
                    remark: None,
                },
                share: errors.at(1) / range,
                errors: Some((errors, range)),
            },
        }
    }
}

/// There is a comparison for each column that is not text.
pub fn conclude(
    plan: &Plan,
    mut comparisons: impl Iterator<Item = Comparison>,
    end: f64,
    given: Option<f64>,
) -> ErrorEstimate {
    let tolerance = given.unwrap_or(DEFAULT_TOLERANCE);
    let mut findings = Vec::from_iter(plan.result_columns().iter().map(|column| {
        let comparison = (!column.base.is_text()).then(|| comparisons.next());
        Finding::new(plan, column, comparison.flatten())
    }));
    findings.sort_by(|a, b| a.class.cmp(&b.class).then(b.share.total_cmp(&a.share)));
    let of = |class| findings.iter().filter(move |it| it.class == class);
    let names = |class| {
        let names = of(class).map(|it| it.shown.name.clone());
        of(class).next().map(|_| list(names, 4))
    };
    let worst = of(Class::Measured).next();
    let worst = worst.map(|it| format!("{} of the range of {}", percent(it.share), it.shown.name));
    let is_enough = |&divisor: &u64| {
        let mut measured = findings.iter().filter_map(|it| it.errors.as_ref());
        measured.all(|(errors, range)| errors.at(divisor) / range <= tolerance)
    };
    let is_stable = of(Class::Unstable).next().is_none();
    let divisor = divisors()
        .find(is_enough)
        .filter(|_| is_stable && worst.is_some());
    let step = plan.timing.grid.step;
    let suggested_step = divisor.map(|divisor| rounded(step / divisor as f64, 15));
    let advice = || advice(plan, divisor.zip(suggested_step.as_deref()), tolerance);
    let (advice, gist) = match (names(Class::Unstable), worst, names(Class::Unknown)) {
        (Some(unstable), ..) => (
            format!(
                "the run is unstable, and its result is not to be trusted\n  estimate again with --step-size {}; if that is no better, the system itself or a loop without delay is unstable",
                rounded(step / 10.0, 15)
            ),
            format!("unstable: {unstable}"),
        ),
        (None, None, None) => (
            "the result does not depend on the step; the error of an FMU's own solver is not seen here".into(),
            "none from the step".into(),
        ),
        (None, None, Some(_)) => (
            "no step can be suggested: this one may be far too large, or the result has jumps or is chaotic".into(),
            "unknown: the runs do not converge".into(),
        ),
        (None, Some(worst), None) => (advice(), worst),
        (None, Some(worst), Some(unknown)) => (
            format!("{}\n  this says nothing of {unknown}", advice()),
            format!("{worst}; unknown for {unknown}"),
        ),
    };
    let above = findings.iter().filter(|it| it.share > tolerance);
    ErrorEstimate {
        step,
        control: crate::coupling::control(plan),
        end,
        tolerance,
        is_binding: given.is_some(),
        is_stable,
        above_tolerance: above.map(|it| it.shown.name.clone()).collect(),
        suggested_step: suggested_step
            .filter(|_| plan.method.control.is_none())
            .and_then(|step| step.parse().ok()),
        advice,
        gist,
        variables: findings.into_iter().map(|it| it.shown).collect(),
    }
}

/// `enough` is what the step has to be divided by, and the step that this gives.
fn advice(plan: &Plan, enough: Option<(u64, &str)>, tolerance: f64) -> String {
    let tolerance = percent(tolerance);
    let goal = format!("each estimated error under {tolerance} of its variable's range");
    let has_own_steps = plan.system.models.iter().any(|it| it.step_size.is_some());
    let finer = enough.and_then(|(divisor, _)| plan.method.tolerance_for(divisor as f64));
    match enough {
        Some((1, _)) if plan.method.control.is_some() => format!("these steps keep {goal}"),
        Some((divisor, step)) if plan.method.control.is_some() => match finer {
            Some(finer) => format!(
                "to keep {goal}, use --coupling-tolerance {} --max-step {step}",
                rounded(finer, 2)
            ),
            None => format!(
                "to keep {goal}, divide ecco's steps by {divisor}, and its absolute tolerance by {}",
                divisor * divisor
            ),
        },
        Some((1, _)) => format!("this step keeps {goal}"),
        Some((divisor, step)) if has_own_steps => format!(
            "to keep {goal}, use --step-size {step}, and divide each model's own step-size by {divisor}"
        ),
        Some((_, step)) => format!("to keep {goal}, use --step-size {step}"),
        None => format!("no step within a millionth of this one would keep {goal}"),
    }
}
