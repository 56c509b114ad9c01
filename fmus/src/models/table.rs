//! Balls that roll along a table, and the table that turns them round.
//!
//! The table commands a direction, not a reversal, so a command that arrives late or is seen
//! twice does no harm.

use super::mechanics::{METRE, METRE_PER_SECOND};
use crate::kit::{Context, Description, Model, Outcome, Snapshot, Variable};
use alloc::{boxed::Box, format};

const COMMAND: &str = "Direction to take: 1, -1, or 0 to carry on";

struct Ball {
    x: usize,
    direction: usize,
    command: usize,
    reverse: usize,
    speed: usize,
    last_reverse: bool,
}

pub fn ball(model: &mut Description) -> Box<dyn Model> {
    model.about = "A ball that rolls along a table at a steady speed".into();
    model.suggest(60.0, 0.02);
    let x = model.output("x", 5.0, METRE, "Position along the table");
    model.output("y", 0.0, METRE, "Position across the table");
    let reverse = Variable::input("reverse", false).about("Each change reverses the ball");
    let speed = Variable::parameter("speed", 1.0).tunable();
    Box::new(Ball {
        x,
        direction: model.add(Variable::output("direction", 1).about("1 is right, -1 is left")),
        command: model.add(Variable::input("command", 0).about(COMMAND)),
        reverse: model.add(reverse),
        speed: model.add(speed.unit(METRE_PER_SECOND)),
        last_reverse: false,
    })
}

impl Model for Ball {
    fn visit_state(&mut self, _: &Context, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.last_reverse);
    }

    fn initialize(&mut self, context: &mut Context, _: f64) -> Outcome {
        self.last_reverse = context.booleans[self.reverse];
        match context.integers[self.direction] {
            1 | -1 => Outcome::Done,
            _ => context.fail("direction must be 1 or -1"),
        }
    }

    fn step(&mut self, context: &mut Context, _: f64, step: f64) -> Outcome {
        let reverse = context.booleans[self.reverse];
        let toggled = core::mem::replace(&mut self.last_reverse, reverse) != reverse;
        let direction = match context.integers[self.command].signum() {
            0 if toggled => -context.integers[self.direction],
            0 => context.integers[self.direction],
            commanded => commanded,
        };
        context.integers[self.direction] = direction;
        context.reals[self.x] += f64::from(direction) * context.reals[self.speed] * step;
        Outcome::Done
    }
}

struct Lane {
    x: usize,
    direction: usize,
    command: usize,
}

struct Table {
    lanes: [Lane; 2],
    length: usize,
    cushion: usize,
}

pub fn table(model: &mut Description) -> Box<dyn Model> {
    model.about = "A table that sends two balls back from its walls".into();
    model.suggest(60.0, 0.02);
    let lanes = [1, 2].map(|ball| {
        let [x, direction, command] =
            ["x", "direction", "command"].map(|name| format!("{name}{ball}"));
        Lane {
            x: model.input(&x, 5.0, METRE, "Position of the ball"),
            direction: model.add(Variable::input(&direction, 1).about("Direction of the ball")),
            command: model.add(Variable::output(&command, 0).about(COMMAND)),
        }
    });
    Box::new(Table {
        lanes,
        length: model.parameter("length", 10.0, METRE, "From wall to wall"),
        cushion: model.parameter("cushion", 0.25, METRE, "How near a wall a ball may come"),
    })
}

impl Model for Table {
    fn step(&mut self, context: &mut Context, _: f64, _: f64) -> Outcome {
        let (reals, integers) = (&context.reals, &mut context.integers);
        let left = reals[self.cushion];
        let right = reals[self.length] - left;
        for lane in &self.lanes {
            integers[lane.command] = match integers[lane.direction] {
                ..=-1 if reals[lane.x] <= left => 1,
                1.. if reals[lane.x] >= right => -1,
                _ => 0,
            };
        }
        Outcome::Done
    }
}
