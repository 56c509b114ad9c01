//! A mass for tests of coupling methods. A spring and a damper hold it to a wall, and another such
//! pair can link it to a second mass, as stiffly as a test likes.

use super::mechanics::*;
use crate::kit::{Capabilities, Context, Description, Model, Outcome, Trend, Variable};
use alloc::boxed::Box;

struct Mass {
    body: [usize; 2],
    other: [usize; 2],
    force: usize,
    link_force: usize,
    m: usize,
    wall: [usize; 2],
    link: [usize; 2],
    max_step: usize,
}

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
    let mut add = |variable: Variable, unit, about| model.add(variable.unit(unit).about(about));
    let (input, output, parameter) = (Variable::input, Variable::output, Variable::parameter);
    let link_force = output("Fc", 0.0).feedthrough(&["xo", "vo"]);
    Box::new(Mass {
        body: [
            add(output("x", 0.0), METRE, "Position"),
            add(output("v", 0.0), METRE_PER_SECOND, "Velocity"),
        ],
        link_force: add(link_force, NEWTON, "Force of the link on the other mass"),
        force: add(input("F", 0.0), NEWTON, "Force on this mass"),
        other: [
            add(input("xo", 0.0), METRE, "Position of the other mass"),
            add(
                input("vo", 0.0),
                METRE_PER_SECOND,
                "Velocity of the other mass",
            ),
        ],
        m: add(parameter("m", 1.0), KILOGRAM, "Mass"),
        wall: [
            add(
                parameter("c", 1.0),
                NEWTON_PER_METRE,
                "Stiffness towards the wall",
            ),
            add(
                parameter("d", 0.0),
                NEWTON_SECOND_PER_METRE,
                "Damping towards the wall",
            ),
        ],
        link: [
            add(
                parameter("cc", 0.0),
                NEWTON_PER_METRE,
                "Stiffness of the link",
            ),
            add(
                parameter("dc", 0.0),
                NEWTON_SECOND_PER_METRE,
                "Damping of the link",
            ),
        ],
        max_step: add(
            parameter("max_step", 1e9),
            SECOND,
            "A longer step is discarded",
        ),
    })
}

impl Mass {
    fn oscillator(&self, context: &Context) -> Oscillator {
        let [[c, d], [cc, dc]] = [self.wall, self.link].map(|pair| pair.map(|i| context.reals[i]));
        let [xo, vo] = self.other.map(|i| context.input(i));
        Oscillator {
            mass: context.reals[self.m],
            stiffness: c + cc,
            damping: d + dc,
            force: Trend::sum(&[(1.0, context.input(self.force)), (cc, xo), (dc, vo)]),
        }
    }

    /// The force on the other mass, `later` than the context's inputs.
    fn link_trend(&self, context: &Context, later: f64) -> Trend {
        let [cc, dc] = self.link.map(|i| context.reals[i]);
        let other = self.other.map(|i| context.input(i).after(later));
        link_force(
            cc,
            dc,
            self.oscillator(context).trends(context, self.body),
            other,
        )
    }
}

impl Model for Mass {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        if step > context.reals[self.max_step] {
            return Outcome::Discard;
        }
        let outcome = integrate(context, &self.oscillator(context), self.body, step);
        context.reals[self.link_force] = self.link_trend(context, step).0[0];
        outcome
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        match reference == self.link_force {
            true => Some(self.link_trend(context, 0.0)),
            false => self
                .oscillator(context)
                .trend(context, self.body, reference),
        }
    }
}
