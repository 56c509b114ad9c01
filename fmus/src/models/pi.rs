//! A mass on a spring, and a PI controller for its position.

use super::mechanics::*;
use crate::kit::{Context, Description, Model, Outcome, Trend, Variable};
use alloc::boxed::Box;

pub fn plant(model: &mut Description) -> Box<dyn Model> {
    model.about = "A mass on a spring and a damper: m x'' = F - c x - d x'".into();
    model.suggest(10.0, 0.01);
    model.offer_derivatives();
    let force = model.input("F", 0.0, NEWTON, "Force on the mass");
    let x = model.output("x", 0.0, METRE, "Position");
    let v = model.output("v", 0.0, METRE_PER_SECOND, "Velocity");
    let m = model.parameter("m", 1.0, KILOGRAM, "Mass");
    let c = model.parameter("c", 10.0, NEWTON_PER_METRE, "Stiffness");
    let d = model.parameter("d", 4.0, NEWTON_SECOND_PER_METRE, "Damping");
    Box::new(Body {
        state: [x, v],
        oscillator: move |context: &Context| Oscillator {
            mass: context.reals[m],
            stiffness: context.reals[c],
            damping: context.reals[d],
            force: context.input(force),
        },
        link: None,
        max_step: None,
    })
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
    let force = Variable::output("F", 0.0).feedthrough(&["x"]);
    let integral = Variable::local("i", 0.0).about("Integral of the error");
    Box::new(Controller {
        x: model.input("x", 0.0, METRE, "Measured position"),
        force: model.add(force.unit(NEWTON).about("Force")),
        integral: model.add(integral.unit(METRE_SECOND)),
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
