//! What the mechanical models share: units, and a body on a spring.

use crate::kit::{Context, Description, Model, Outcome, Trend, Unit, Variable};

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

/// Each of these adds a real with its unit, and returns its reference.
impl Description {
    pub(super) fn input(&mut self, name: &str, start: f64, unit: Unit, about: &str) -> usize {
        self.add(Variable::input(name, start).unit(unit).about(about))
    }

    pub(super) fn output(&mut self, name: &str, start: f64, unit: Unit, about: &str) -> usize {
        self.add(Variable::output(name, start).unit(unit).about(about))
    }

    pub(super) fn parameter(&mut self, name: &str, start: f64, unit: Unit, about: &str) -> usize {
        self.add(Variable::parameter(name, start).unit(unit).about(about))
    }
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

    fn substeps(&self, step: f64) -> Option<u32> {
        let powers_of_two =
            core::iter::successors(Some(1), |&n| (n < MAX_SUBSTEPS).then_some(2 * n));
        powers_of_two.take_while(|_| self.mass > 0.0).find(|&n| {
            let d = step / f64::from(n) / MAX_PHASE;
            self.stiffness.abs() * d * d <= self.mass && self.damping.abs() * d <= self.mass
        })
    }
}

/// A body that moves along a line. The numbers here are references of reals.
pub struct Body<F> {
    /// Its position and its velocity.
    pub state: [usize; 2],
    /// Gives its equation of motion for the present parameters and inputs.
    pub oscillator: F,
    pub link: Option<Link>,
    /// A longer step is discarded.
    pub max_step: Option<usize>,
}

/// A spring and a damper to another body.
pub struct Link {
    pub stiffness: usize,
    pub damping: usize,
    /// The inputs for the other body's position and velocity.
    pub other: [usize; 2],
    /// The output for the force on the other body.
    pub force: usize,
}

impl<F: Fn(&Context) -> Oscillator> Body<F> {
    /// The trends of the position and the velocity.
    fn trends(&self, context: &Context) -> [Trend; 2] {
        let oscillator = (self.oscillator)(context);
        let [x, v] = self.state.map(|i| context.reals[i]);
        let a = oscillator.acceleration(oscillator.force.0[0], x, v);
        let jerk = oscillator.acceleration(oscillator.force.0[1], v, a);
        [Trend([x, v, a]), Trend([v, a, jerk])]
    }

    /// The force on the other body, `later` than the context's inputs.
    fn link_force(&self, link: &Link, context: &Context, later: f64) -> Trend {
        let [stiffness, damping] = [link.stiffness, link.damping].map(|i| context.reals[i]);
        let own = self.trends(context);
        let other = link.other.map(|i| context.input(i).after(later));
        let gap = |at: usize, order: usize| own[at].0[order] - other[at].0[order];
        Trend([0, 1, 2].map(|order| stiffness * gap(0, order) + damping * gap(1, order)))
    }
}

impl<F: Fn(&Context) -> Oscillator> Model for Body<F> {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        match self.link {
            Some(_) => self.step(context, time, 0.0),
            None => Outcome::Done,
        }
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        if self.max_step.is_some_and(|max| step > context.reals[max]) {
            return Outcome::Discard;
        }
        let [x, v] = self.state;
        let oscillator = (self.oscillator)(context);
        let Some(next) = oscillator.advance(context.reals[x], context.reals[v], step) else {
            let why = "the mass must be positive, and not vanishingly small for its spring";
            return context.fail(why);
        };
        (context.reals[x], context.reals[v]) = next;
        if let Some(link) = &self.link {
            context.reals[link.force] = self.link_force(link, context, step).0[0];
        }
        Outcome::Done
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        if let Some(link) = self.link.as_ref().filter(|link| link.force == reference) {
            return Some(self.link_force(link, context, 0.0));
        }
        let at = self.state.iter().position(|&own| own == reference)?;
        Some(self.trends(context)[at])
    }
}
