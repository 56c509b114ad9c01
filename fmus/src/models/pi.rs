//! A mass on a spring, and a PI controller for its position.

use super::mechanics::*;
use crate::kit::{Context, Description, Model, Outcome, Trend, Variable};
use alloc::boxed::Box;

struct Plant {
    force: usize,
    x: usize,
    v: usize,
    m: usize,
    c: usize,
    d: usize,
}

pub fn plant(model: &mut Description) -> Box<dyn Model> {
    model.about = "A mass on a spring and a damper: m x'' = F - c x - d x'".into();
    model.suggest(10.0, 0.01);
    model.offer_derivatives();
    Box::new(Plant {
        force: model.add(
            Variable::input("F", 0.0)
                .unit(NEWTON)
                .about("Force on the mass"),
        ),
        x: model.add(Variable::output("x", 0.0).unit(METRE).about("Position")),
        v: model.add(
            Variable::output("v", 0.0)
                .unit(METRE_PER_SECOND)
                .about("Velocity"),
        ),
        m: model.add(Variable::parameter("m", 1.0).unit(KILOGRAM).about("Mass")),
        c: model.add(
            Variable::parameter("c", 10.0)
                .unit(NEWTON_PER_METRE)
                .about("Stiffness"),
        ),
        d: model.add(
            Variable::parameter("d", 4.0)
                .unit(NEWTON_SECOND_PER_METRE)
                .about("Damping"),
        ),
    })
}

impl Plant {
    fn oscillator(&self, context: &Context) -> Oscillator {
        let [mass, stiffness, damping] = [self.m, self.c, self.d].map(|i| context.reals[i]);
        Oscillator {
            mass,
            stiffness,
            damping,
            force: context.input(self.force),
        }
    }
}

impl Model for Plant {
    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        integrate(context, &self.oscillator(context), [self.x, self.v], step)
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        self.oscillator(context)
            .trend(context, [self.x, self.v], reference)
    }
}

struct Controller {
    x: usize,
    force: usize,
    integral: usize,
    r: usize,
    kp: usize,
    ki: usize,
}

pub fn controller(model: &mut Description) -> Box<dyn Model> {
    model.about = "A PI controller: F = kp (r - x) + ki i, where i' = r - x".into();
    model.suggest(10.0, 0.01);
    model.offer_derivatives();
    let setting = |name, start, unit| Variable::parameter(name, start).tunable().unit(unit);
    Box::new(Controller {
        x: model.add(
            Variable::input("x", 0.0)
                .unit(METRE)
                .about("Measured position"),
        ),
        force: model.add(
            Variable::output("F", 0.0)
                .feedthrough(&["x"])
                .unit(NEWTON)
                .about("Force"),
        ),
        integral: model.add(
            Variable::local("i", 0.0)
                .unit(METRE_SECOND)
                .about("Integral of the error"),
        ),
        r: model.add(setting("r", 1.0, METRE).about("Set point")),
        kp: model.add(setting("kp", 10.0, NEWTON_PER_METRE).about("Proportional gain")),
        ki: model.add(setting("ki", 20.0, NEWTON_PER_METRE_SECOND).about("Integral gain")),
    })
}

impl Model for Controller {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        let (x, reals) = (context.input(self.x), &mut context.reals);
        let error = reals[self.r] - x.value_after(step);
        reals[self.integral] += step * (reals[self.r] - x.mean_over(step));
        reals[self.force] = reals[self.kp] * error + reals[self.ki] * reals[self.integral];
        Outcome::Done
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        let [force, r, kp, ki] = [self.force, self.r, self.kp, self.ki].map(|i| context.reals[i]);
        let [x, v, a] = context.input(self.x).0;
        let trend = Trend([force, ki * (r - x) - kp * v, -ki * v - kp * a]);
        (reference == self.force).then_some(trend)
    }
}
