//! Counting communication steps, rounding errors aside.

/// How far from a whole number of steps a span may be, in steps, and still count as whole.
pub const STEP_SLACK: f64 = 1e-6;

/// How many times `step` goes into `span`, if that is a whole number.
pub fn whole_steps(span: f64, step: f64) -> Option<u64> {
    let count = span / step;
    let slack = STEP_SLACK.max(count * 4.0 * f64::EPSILON);
    ((count - count.round()).abs() <= slack).then_some(count.round() as u64)
}

/// The same for a span that must hold at least one step.
pub fn step_multiple(span: f64, step: f64) -> Option<u64> {
    whole_steps(span, step).filter(|&count| count > 0)
}
