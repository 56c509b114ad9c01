//! Units and integration for the mechanical models.

use crate::kit::{Context, Outcome, Trend, Unit};

pub const METRE: Unit = unit("m", [0, 1, 0]);
pub const METRE_PER_SECOND: Unit = unit("m/s", [0, 1, -1]);
pub const METRE_PER_SECOND_SQUARED: Unit = unit("m/s2", [0, 1, -2]);
pub const METRE_SECOND: Unit = unit("m.s", [0, 1, 1]);
pub const SECOND: Unit = unit("s", [0, 0, 1]);
pub const KILOGRAM: Unit = unit("kg", [1, 0, 0]);
pub const NEWTON: Unit = unit("N", [1, 1, -2]);
pub const NEWTON_PER_METRE: Unit = unit("N/m", [1, 0, -2]);
pub const NEWTON_SECOND_PER_METRE: Unit = unit("N.s/m", [1, 0, -1]);
pub const NEWTON_PER_METRE_SECOND: Unit = unit("N/(m.s)", [1, 0, -3]);

const fn unit(name: &'static str, exponents: [i32; 3]) -> Unit {
    Unit { name, exponents }
}

/// The most radians of the fastest motion that one Runge-Kutta substep covers.
const MAX_PHASE: f64 = 0.02;
/// Bounds the work of one step, whatever the parameters.
const MAX_SUBSTEPS: u32 = 1 << 24;

/// `mass * x'' = force - stiffness * x - damping * x'`.
pub struct Oscillator {
    pub mass: f64,
    pub stiffness: f64,
    pub damping: f64,
    pub force: Trend,
}

impl Oscillator {
    /// The position and velocity after `step`, by the classical Runge-Kutta method. `None` if the
    /// mass is not positive, or the motion is too fast to follow.
    fn advance(&self, mut x: f64, mut v: f64, step: f64) -> Option<(f64, f64)> {
        let substeps = self.substeps(step)?;
        let d = step / f64::from(substeps);
        for done in 0..substeps {
            let force = |share: f64| self.force.value_after((f64::from(done) + share) * d);
            let a1 = self.acceleration(force(0.0), x, v);
            let v2 = v + d / 2.0 * a1;
            let a2 = self.acceleration(force(0.5), x + d / 2.0 * v, v2);
            let v3 = v + d / 2.0 * a2;
            let a3 = self.acceleration(force(0.5), x + d / 2.0 * v2, v3);
            let v4 = v + d * a3;
            let a4 = self.acceleration(force(1.0), x + d * v3, v4);
            x += d / 6.0 * (v + 2.0 * v2 + 2.0 * v3 + v4);
            v += d / 6.0 * (a1 + 2.0 * a2 + 2.0 * a3 + a4);
        }
        Some((x, v))
    }

    fn acceleration(&self, force: f64, x: f64, v: f64) -> f64 {
        (force - self.stiffness * x - self.damping * v) / self.mass
    }

    /// The trends of the position and the velocity at the references of `body`.
    pub fn trends(&self, context: &Context, body: [usize; 2]) -> [Trend; 2] {
        let [x, v] = body.map(|i| context.reals[i]);
        let a = self.acceleration(self.force.0[0], x, v);
        let jerk = self.acceleration(self.force.0[1], v, a);
        [Trend([x, v, a]), Trend([v, a, jerk])]
    }

    /// One of those two, if `reference` is part of `body`.
    pub fn trend(&self, context: &Context, body: [usize; 2], reference: usize) -> Option<Trend> {
        let at = body.iter().position(|&own| own == reference)?;
        Some(self.trends(context, body)[at])
    }

    fn substeps(&self, step: f64) -> Option<u32> {
        let powers_of_two =
            core::iter::successors(Some(1), |&n| (n < MAX_SUBSTEPS).then_some(2 * n));
        powers_of_two.take_while(|_| self.mass > 0.0).find(|&n| {
            let d = step / f64::from(n) / MAX_PHASE;
            self.stiffness.abs() * d * d <= self.mass && self.damping.abs() * d <= self.mass
        })
    }
}

/// Moves the position and velocity at the references `x` and `v` on by `step`.
pub fn integrate(
    context: &mut Context,
    oscillator: &Oscillator,
    [x, v]: [usize; 2],
    step: f64,
) -> Outcome {
    let reals = &mut context.reals;
    let Some(next) = oscillator.advance(reals[x], reals[v], step) else {
        return context.fail("the mass must be positive, and not vanishingly small for its spring");
    };
    (reals[x], reals[v]) = next;
    Outcome::Done
}

/// The force of a spring and a damper between two bodies, each given as position and velocity.
pub fn link_force(stiffness: f64, damping: f64, own: [Trend; 2], other: [Trend; 2]) -> Trend {
    let gap = |at: usize, order: usize| own[at].0[order] - other[at].0[order];
    Trend(core::array::from_fn(|n| {
        stiffness * gap(0, n) + damping * gap(1, n)
    }))
}
