//! One corner of a car, split at the suspension. Heights are measured from rest.

use super::mechanics::*;
use crate::kit::{Context, Description, Model, Outcome, Variable};
use alloc::boxed::Box;

/// Adds the outputs `z` and `v` of a body that moves up and down.
fn body(model: &mut Description) -> [usize; 2] {
    super::suggest(model, 4.0, 0.001);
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

impl Model for Chassis {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        let [mass, stiffness, damping, zw, vw] =
            [self.m, self.c, self.d, self.zw, self.vw].map(|i| context.reals[i]);
        let force = stiffness * zw + damping * vw;
        let outcome = integrate(
            context,
            &Oscillator {
                mass,
                stiffness,
                damping,
                force,
            },
            self.body,
            step,
        );
        let [z, v] = self.body.map(|i| context.reals[i]);
        context.reals[self.force] = stiffness * (z - zw) + damping * (v - vw);
        outcome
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

impl Model for Wheel {
    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        let [mass, stiffness, suspension, road] =
            [self.m, self.c, self.force, self.road].map(|i| context.reals[i]);
        let force = suspension + stiffness * road;
        integrate(
            context,
            &Oscillator {
                mass,
                stiffness,
                damping: 0.0,
                force,
            },
            self.body,
            step,
        )
    }
}
