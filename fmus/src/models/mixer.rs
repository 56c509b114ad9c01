//! A model with every variable type, and a rule that a plain loop can repeat exactly.

use crate::kit::{Context, Description, Model, Outcome, Snapshot, Variable};
use alloc::{boxed::Box, format, string::String};

const LEVELS: [&str; 3] = ["low", "medium", "high"];
const MODULUS: i64 = 1000;
const KEPT_CHARACTERS: usize = 8;

/// The references of `NAME1`, `NAME2` and the output `NAME`.
type Ports = [usize; 3];

struct Mixer {
    real: Ports,
    integer: Ports,
    boolean: Ports,
    string: Ports,
    level: Ports,
    gain: usize,
    seed: usize,
    sum: i64,
    flag: bool,
}

fn ports(model: &mut Description, output: Variable) -> Ports {
    let [first, second] = [1, 2].map(|n| {
        let input = Variable::input(&format!("{}{n}", output.name), output.start.clone());
        model.add(input.items(&output.items))
    });
    [first, second, model.add(output)]
}

pub fn define(model: &mut Description) -> Box<dyn Model> {
    model.about = "Mixes two inputs of each type into one output of that type".into();
    let integer = Variable::output("integer", 0).feedthrough(&["integer1"]);
    let boolean = Variable::output("boolean", false).feedthrough(&["boolean1"]);
    Box::new(Mixer {
        real: ports(model, Variable::output("real", 0.0)),
        integer: ports(model, integer),
        boolean: ports(model, boolean),
        string: ports(model, Variable::output("string", "")),
        level: ports(model, Variable::output("level", 1).items(&LEVELS)),
        gain: model.add(Variable::parameter("gain", 0.25).tunable()),
        seed: model.add(Variable::parameter("seed", 1)),
        sum: 0,
        flag: false,
    })
}

impl Mixer {
    fn feed_through(&self, context: &mut Context) -> Outcome {
        let (integers, booleans) = (&mut context.integers, &mut context.booleans);
        let [first, _, output] = self.integer;
        integers[output] = (self.sum + i64::from(integers[first])).rem_euclid(MODULUS) as i32;
        let [first, _, output] = self.boolean;
        booleans[output] = self.flag != booleans[first];
        Outcome::Done
    }
}

impl Model for Mixer {
    fn visit_state(&mut self, _: &Context, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.sum);
        snapshot.visit(&mut self.flag);
    }

    fn initialize(&mut self, context: &mut Context, _: f64) -> Outcome {
        self.sum = context.integers[self.seed].into();
        self.feed_through(context)
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        let integer = |reference: usize| i64::from(context.integers[reference]);
        self.sum = (3 * self.sum + integer(self.integer[1]) + 1).rem_euclid(MODULUS);
        self.flag = self.flag == context.booleans[self.boolean[1]];

        let [first, second, level] = self.level.map(integer);
        context.integers[self.level[2]] = (level + first + 2 * second).rem_euclid(3) as i32 + 1;

        let [first, second, real] = self.real.map(|i| context.reals[i]);
        context.reals[self.real[2]] =
            0.5 * real + context.reals[self.gain] * first - 0.125 * second + step;

        let [first, second, _] = self.string.map(|i| &context.strings[i]);
        let joined = format!("{}{first}{second}", self.sum % 10);
        context.strings[self.string[2]] = joined.chars().take(KEPT_CHARACTERS).collect::<String>();
        self.feed_through(context)
    }
}
