//! A mass for tests of coupling methods. A spring and a damper hold it to a wall, and another such
//! pair can link it to a second mass, as stiffly as a test likes.

use super::mechanics::*;
use crate::kit::{Capabilities, Context, Description, Model, Trend, Variable};
use alloc::boxed::Box;

pub fn capable(model: &mut Description) -> Box<dyn Model> {
    model.offer_derivatives();
    define(model)
}

/// As most exported FMUs are: it cannot save its state, and knows no derivatives.
pub fn basic(model: &mut Description) -> Box<dyn Model> {
    model.capabilities = Capabilities::default();
    define(model)
}

fn define(model: &mut Description) -> Box<dyn Model> {
    model.about = "m x'' = F - c x - d v - Fc, where Fc = cc (x - xo) + dc (v - vo)".into();
    model.suggest(10.0, 0.01);
    let x = model.output("x", 0.0, METRE, "Position");
    let v = model.output("v", 0.0, METRE_PER_SECOND, "Velocity");
    let fc = Variable::output("Fc", 0.0).feedthrough(&["xo", "vo"]);
    let fc = model.add(fc.unit(NEWTON).about("Force of the link on the other mass"));
    let force = model.input("F", 0.0, NEWTON, "Force on this mass");
    let xo = model.input("xo", 0.0, METRE, "Position of the other mass");
    let vo = model.input("vo", 0.0, METRE_PER_SECOND, "Velocity of the other mass");
    let m = model.parameter("m", 1.0, KILOGRAM, "Mass");
    let c = model.parameter("c", 1.0, NEWTON_PER_METRE, "Stiffness towards the wall");
    let d = model.parameter(
        "d",
        0.0,
        NEWTON_SECOND_PER_METRE,
        "Damping towards the wall",
    );
    let cc = model.parameter("cc", 0.0, NEWTON_PER_METRE, "Stiffness of the link");
    let dc = model.parameter("dc", 0.0, NEWTON_SECOND_PER_METRE, "Damping of the link");
    Box::new(Body {
        state: [x, v],
        oscillator: move |context: &Context| {
            let [mass, c, d, cc, dc] = [m, c, d, cc, dc].map(|i| context.reals[i]);
            let [force, xo, vo] = [force, xo, vo].map(|i| context.input(i));
            Oscillator {
                mass,
                stiffness: c + cc,
                damping: d + dc,
                force: Trend::sum(&[(1.0, force), (cc, xo), (dc, vo)]),
            }
        },
        link: Some(Link {
            stiffness: cc,
            damping: dc,
            other: [xo, vo],
            force: fc,
        }),
        max_step: Some(model.parameter("max_step", 1e9, SECOND, "A longer step is discarded")),
    })
}
