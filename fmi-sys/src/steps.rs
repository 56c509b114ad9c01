//! Counting communication steps, rounding errors aside.

/// How far from a whole number of steps a span may be, in steps, and still count as whole.
pub const STEP_SLACK: f64 = 1e-6;

/// Near `time`, two times that differ by no more than this are the same point. Far from zero, as
/// with a calendar clock, the spacing of doubles decides.
#[inline]
pub fn time_slack(time: f64, step: f64) -> f64 {
    (step * STEP_SLACK).max(time.abs() * 2.0 * f64::EPSILON)
}

/// How many steps lead from `start` to `stop`, if that is a whole number.
pub fn whole_steps(start: f64, stop: f64, step: f64) -> Option<u64> {
    let count = ((stop - start) / step).round();
    let slack = time_slack(start.abs() + stop.abs(), step);
    ((stop - start - count * step).abs() <= slack).then_some(count as u64)
}

/// How many times `step` goes into `span`, if that is a whole number and at least 1.
pub fn step_multiple(span: f64, step: f64) -> Option<u64> {
    whole_steps(0.0, span, step).filter(|&count| count > 0)
}
