//! Models without state, for benchmarks and tests.

use crate::kit::{Context, Description, Model, Outcome, Variable};
use alloc::{boxed::Box, format};

/// A model whose outputs follow from its inputs, in initialization as in a step.
struct Direct<F>(F);

impl<F: Fn(&mut [f64])> Model for Direct<F> {
    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        self.step(context, time, 0.0)
    }

    fn step(&mut self, context: &mut Context, _: f64, _: f64) -> Outcome {
        self.0(&mut context.reals);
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
    Box::new(Direct(move |reals: &mut [f64]| reals[y] = reals[u]))
}

pub fn gain(model: &mut Description) -> Box<dyn Model> {
    model.about = "y = k u + b".into();
    let (u, y) = input_and_output(model);
    let k = model.add(Variable::parameter("k", 1.0).tunable());
    let b = model.add(Variable::parameter("b", 0.0).tunable());
    Box::new(Direct(move |reals: &mut [f64]| {
        reals[y] = reals[k] * reals[u] + reals[b]
    }))
}

pub fn wide(model: &mut Description, width: usize) -> Box<dyn Model> {
    model.about = "y[i] = u[i] + 1".into();
    for i in 1..=width {
        model.add(Variable::input(&format!("u[{i}]"), 0.0));
    }
    for i in 1..=width {
        model.add(Variable::output(&format!("y[{i}]"), 0.0).feedthrough(&[format!("u[{i}]")]));
    }
    Box::new(Direct(move |reals: &mut [f64]| {
        let (inputs, outputs) = reals.split_at_mut(width);
        outputs
            .iter_mut()
            .zip(inputs)
            .for_each(|(y, u)| *y = *u + 1.0);
    }))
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
