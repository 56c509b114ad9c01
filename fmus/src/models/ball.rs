//! A bouncing ball with the variables and numerics of FMU SDK's, which also stays above the floor.

use super::mechanics::{METRE, METRE_PER_SECOND, METRE_PER_SECOND_SQUARED};
use crate::kit::{Context, Description, Model, Outcome, Trend, Variable};
use alloc::boxed::Box;

const SUBSTEPS: u32 = 10;
/// A ball that rebounds more slowly than this comes to rest.
const REST_SPEED: f64 = 0.001;

struct Ball {
    h: usize,
    der_h: usize,
    v: usize,
    der_v: usize,
    g: usize,
    e: usize,
}

pub fn define(model: &mut Description) -> Box<dyn Model> {
    model.about = "A ball that bounces on the floor".into();
    model.capabilities.output_derivatives = 2;
    let h = Variable::output("h", 1.0).unit(METRE);
    let v = Variable::local("v", 0.0).unit(METRE_PER_SECOND);
    let e = Variable::parameter("e", 0.7).tunable();
    Box::new(Ball {
        h: model.add(h.overwritable().about("Height")),
        der_h: model.add(Variable::derivative("h").unit(METRE_PER_SECOND)),
        v: model.add(v.overwritable().about("Velocity")),
        der_v: model.add(Variable::derivative("v").unit(METRE_PER_SECOND_SQUARED)),
        g: model.parameter("g", 9.81, METRE_PER_SECOND_SQUARED, "Gravity"),
        e: model.add(e.about("Share of its speed that a bounce keeps")),
    })
}

impl Model for Ball {
    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        let trend = [self.h, self.v, self.der_v].map(|i| context.reals[i]);
        (reference == self.h).then_some(Trend(trend))
    }

    fn initialize(&mut self, Context { reals, .. }: &mut Context, _: f64) -> Outcome {
        (reals[self.der_h], reals[self.der_v]) = (reals[self.v], -reals[self.g]);
        Outcome::Done
    }

    fn step(&mut self, Context { reals, .. }: &mut Context, _: f64, step: f64) -> Outcome {
        let (mut h, mut v, mut a) = (reals[self.h], reals[self.v], reals[self.der_v]);
        let d = step / f64::from(SUBSTEPS);
        for _ in 0..SUBSTEPS {
            h += d * v;
            v += d * a;
            if h < 0.0 {
                (h, v) = (0.0, -reals[self.e] * v);
                if v < REST_SPEED {
                    (v, a) = (0.0, 0.0);
                }
            }
        }
        (reals[self.h], reals[self.der_h]) = (h, v);
        (reals[self.v], reals[self.der_v]) = (v, a);
        Outcome::Done
    }
}
