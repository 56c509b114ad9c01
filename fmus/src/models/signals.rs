//! Models without state, for benchmarks and tests.

use crate::kit::{Context, Description, Model, Outcome, Trend, Variable};
use alloc::{boxed::Box, format};

/// `y = u`, or `y = k u + b` with the references of `k` and `b`.
struct Gain {
    u: usize,
    y: usize,
    line: Option<[usize; 2]>,
}

impl Gain {
    fn output(&self, context: &Context, later: f64) -> Trend {
        let u = context.input(self.u).after(later);
        self.line.map_or(u, |line| {
            let ([k, b], [u, slope, bend]) = (line.map(|i| context.reals[i]), u.0);
            Trend([k * u + b, k * slope, k * bend])
        })
    }
}

impl Model for Gain {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        context.reals[self.y] = self.output(context, step).0[0];
        Outcome::Done
    }

    fn output_trend(&self, context: &Context, reference: usize) -> Option<Trend> {
        (reference == self.y).then(|| self.output(context, 0.0))
    }
}

/// Its reals are its inputs, followed by as many outputs.
struct Wide;

impl Model for Wide {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, Context { reals, .. }: &mut Context, _: f64, _: f64) -> Outcome {
        let width = reals.len() / 2;
        let (inputs, outputs) = reals.split_at_mut(width);
        outputs
            .iter_mut()
            .zip(inputs)
            .for_each(|(y, u)| *y = *u + 1.0);
        Outcome::Done
    }
}

/// Adds an input `u`, and an output `y` that depends on it directly.
pub fn input_and_output(model: &mut Description) -> (usize, usize) {
    let u = model.add(Variable::input("u", 0.0));
    (u, model.add(Variable::output("y", 0.0).feedthrough(&["u"])))
}

pub fn pass_through(model: &mut Description) -> Box<dyn Model> {
    model.about = "y = u".into();
    let (u, y) = input_and_output(model);
    model.offer_derivatives();
    Box::new(Gain { u, y, line: None })
}

pub fn gain(model: &mut Description) -> Box<dyn Model> {
    model.about = "y = k u + b".into();
    let (u, y) = input_and_output(model);
    let k = model.add(Variable::parameter("k", 1.0).tunable());
    let b = model.add(Variable::parameter("b", 0.0).tunable());
    model.offer_derivatives();
    Box::new(Gain {
        u,
        y,
        line: Some([k, b]),
    })
}

pub fn wide(model: &mut Description, width: usize) -> Box<dyn Model> {
    model.about = "y[i] = u[i] + 1".into();
    for i in 1..=width {
        model.add(Variable::input(&format!("u[{i}]"), 0.0));
    }
    for i in 1..=width {
        model.add(Variable::output(&format!("y[{i}]"), 0.0).feedthrough(&[format!("u[{i}]")]));
    }
    Box::new(Wide)
}

struct Load {
    u: usize,
    y: usize,
    micros: usize,
}

pub fn load(model: &mut Description) -> Box<dyn Model> {
    model.about = "y = u + 1, after computing for a while in each step".into();
    let (u, y) = input_and_output(model);
    let micros = Variable::parameter("micros", 200.0).tunable();
    let micros = model.add(micros.about("Microseconds of this thread's CPU time per step"));
    Box::new(Load { u, y, micros })
}

impl Model for Load {
    fn initialize(&mut self, Context { reals, .. }: &mut Context, _: f64) -> Outcome {
        reals[self.y] = reals[self.u] + 1.0;
        Outcome::Done
    }

    fn step(&mut self, context: &mut Context, time: f64, _: f64) -> Outcome {
        let end = super::os::thread_cpu_micros() + context.reals[self.micros];
        while super::os::thread_cpu_micros() < end {}
        self.initialize(context, time)
    }
}
