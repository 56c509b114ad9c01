//! One corner of a car, split at the suspension. Heights are measured from rest.

use super::mechanics::*;
use crate::kit::{Context, Description, Model, Trend, Variable};
use alloc::boxed::Box;

/// Adds the outputs `z` and `v` of a body that moves up and down.
fn state(model: &mut Description) -> [usize; 2] {
    model.suggest(4.0, 0.001);
    model.offer_derivatives();
    [
        model.output("z", 0.0, METRE, "Height"),
        model.output("v", 0.0, METRE_PER_SECOND, "Upward velocity"),
    ]
}

pub fn chassis(model: &mut Description) -> Box<dyn Model> {
    model.about =
        "A chassis on its suspension: m z'' = -F, where F = c (z - zw) + d (v - vw)".into();
    let state = state(model);
    let force = Variable::output("F", 0.0).feedthrough(&["zw", "vw"]);
    let force = model.add(force.unit(NEWTON).about("Upward force on the wheel"));
    let zw = model.input("zw", 0.0, METRE, "Height of the wheel");
    let vw = model.input("vw", 0.0, METRE_PER_SECOND, "Velocity of the wheel");
    let m = model.parameter("m", 400.0, KILOGRAM, "Sprung mass");
    let c = model.parameter("c", 15e3, NEWTON_PER_METRE, "Suspension stiffness");
    let d = model.parameter("d", 1e3, NEWTON_SECOND_PER_METRE, "Suspension damping");
    Box::new(Body {
        state,
        oscillator: move |context: &Context| {
            let [mass, stiffness, damping] = [m, c, d].map(|i| context.reals[i]);
            Oscillator {
                mass,
                stiffness,
                damping,
                force: Trend::sum(&[(stiffness, context.input(zw)), (damping, context.input(vw))]),
            }
        },
        link: Some(Link {
            stiffness: c,
            damping: d,
            other: [zw, vw],
            force,
        }),
        max_step: None,
    })
}

pub fn wheel(model: &mut Description) -> Box<dyn Model> {
    model.about = "A wheel on its tyre: m z'' = F + c (road - z)".into();
    let state = state(model);
    let force = model.input("F", 0.0, NEWTON, "Upward force of the suspension");
    let road = model.input("road", 0.0, METRE, "Height of the road");
    let m = model.parameter("m", 40.0, KILOGRAM, "Unsprung mass");
    let c = model.parameter("c", 150e3, NEWTON_PER_METRE, "Tyre stiffness");
    Box::new(Body {
        state,
        oscillator: move |context: &Context| {
            let [mass, stiffness] = [m, c].map(|i| context.reals[i]);
            let [suspension, road] = [force, road].map(|i| context.input(i));
            Oscillator {
                mass,
                stiffness,
                damping: 0.0,
                force: Trend::sum(&[(1.0, suspension), (stiffness, road)]),
            }
        },
        link: None,
        max_step: None,
    })
}
