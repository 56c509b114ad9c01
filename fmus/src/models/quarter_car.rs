//! One corner of a car, split at the suspension. Heights are measured from rest.

use super::mechanics::*;
use crate::kit::{Context, Description, Model, Outcome, Trend, Variable};
use alloc::boxed::Box;

/// Adds the outputs `z` and `v` of a body that moves up and down.
fn body(model: &mut Description) -> [usize; 2] {
    model.suggest(4.0, 0.001);
    model.offer_derivatives();
    [
        model.add(Variable::output("z", 0.0).unit(METRE).about("Height")),
        model.add(
            Variable::output("v", 0.0)
                .unit(METRE_PER_SECOND)
                .about("Upward velocity"),
        ),
    ]
}

struct Chassis {
    body: [usize; 2],
    force: usize,
    zw: usize,
    vw: usize,
    m: usize,
    c: usize,
    d: usize,
}

pub fn chassis(model: &mut Description) -> Box<dyn Model> {
    model.about =
        "A chassis on its suspension: m z'' = -F, where F = c (z - zw) + d (v - vw)".into();
    let force = Variable::output("F", 0.0).feedthrough(&["zw", "vw"]);
    Box::new(Chassis {
        body: body(model),
        force: model.add(force.unit(NEWTON).about("Upward force on the wheel")),
        zw: model.add(
            Variable::input("zw", 0.0)
                .unit(METRE)
                .about("Height of the wheel"),
        ),
        vw: model.add(
            Variable::input("vw", 0.0)
                .unit(METRE_PER_SECOND)
                .about("Velocity of the wheel"),
        ),
        m: model.add(
            Variable::parameter("m", 400.0)
                .unit(KILOGRAM)
                .about("Sprung mass"),
        ),
        c: model.add(
            Variable::parameter("c", 15e3)
                .unit(NEWTON_PER_METRE)
                .about("Suspension stiffness"),
        ),
        d: model.add(
            Variable::parameter("d", 1e3)
                .unit(NEWTON_SECOND_PER_METRE)
                .about("Suspension damping"),
        ),
    })
}

impl Chassis {
    fn oscillator(&self, context: &Context) -> Oscillator {
        let [mass, stiffness, damping] = [self.m, self.c, self.d].map(|i| context.reals[i]);
        let [zw, vw] = [self.zw, self.vw].map(|i| context.input(i));
        Oscillator {
            mass,
            stiffness,
            damping,
            force: Trend::sum(&[(stiffness, zw), (damping, vw)]),
        }
    }

    /// The force on the wheel, `later` than the context's inputs.
    fn suspension(&self, context: &Context, later: f64) -> Trend {
        let spring = self.oscillator(context);
        let wheel = [self.zw, self.vw].map(|i| context.input(i).after(later));
        let own = spring.trends(context, self.body);
        link_force(spring.stiffness, spring.damping, own, wheel)
    }
}

impl Model for Chassis {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        let outcome = integrate(context, &self.oscillator(context), self.body, step);
        context.reals[self.force] = self.suspension(context, step).0[0];
        outcome
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        match reference == self.force {
            true => Some(self.suspension(context, 0.0)),
            false => self
                .oscillator(context)
                .trend(context, self.body, reference),
        }
    }
}

struct Wheel {
    body: [usize; 2],
    force: usize,
    road: usize,
    m: usize,
    c: usize,
}

pub fn wheel(model: &mut Description) -> Box<dyn Model> {
    model.about = "A wheel on its tyre: m z'' = F + c (road - z)".into();
    Box::new(Wheel {
        body: body(model),
        force: model.add(
            Variable::input("F", 0.0)
                .unit(NEWTON)
                .about("Upward force of the suspension"),
        ),
        road: model.add(
            Variable::input("road", 0.0)
                .unit(METRE)
                .about("Height of the road"),
        ),
        m: model.add(
            Variable::parameter("m", 40.0)
                .unit(KILOGRAM)
                .about("Unsprung mass"),
        ),
        c: model.add(
            Variable::parameter("c", 150e3)
                .unit(NEWTON_PER_METRE)
                .about("Tyre stiffness"),
        ),
    })
}

impl Wheel {
    fn oscillator(&self, context: &Context) -> Oscillator {
        let [mass, stiffness] = [self.m, self.c].map(|i| context.reals[i]);
        let [suspension, road] = [self.force, self.road].map(|i| context.input(i));
        Oscillator {
            mass,
            stiffness,
            damping: 0.0,
            force: Trend::sum(&[(1.0, suspension), (stiffness, road)]),
        }
    }
}

impl Model for Wheel {
    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        integrate(context, &self.oscillator(context), self.body, step)
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        self.oscillator(context)
            .trend(context, self.body, reference)
    }
}
