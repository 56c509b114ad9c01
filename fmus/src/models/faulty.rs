//! A model that goes wrong on request, in each way that real FMUs do.

use super::os;
use crate::kit::{Context, Description, Model, Outcome, Severity, Snapshot, Variable};
use alloc::{boxed::Box, format};

const FAULTS: [&str; 13] = [
    "none",
    "segfault",
    "abort",
    "exit",
    "error",
    "fatal",
    "discard",
    "terminate",
    "terminate-at-end",
    "hang",
    "sleep",
    "warning",
    "print",
];
/// A step that starts this fraction of its size before `at` counts as starting there.
const ROUNDING: f64 = 1e-6;

struct Faulty {
    u: usize,
    y: usize,
    fault: usize,
    at: usize,
    seconds: usize,
    armed: bool,
}

pub fn define(model: &mut Description) -> Box<dyn Model> {
    model.about = "y = u + time, until a chosen fault strikes".into();
    let (u, y) = super::signals::input_and_output(model);
    Box::new(Faulty {
        u,
        y,
        fault: model.add(Variable::parameter("fault", "none").about(&FAULTS.join(", "))),
        at: model.add(
            Variable::parameter("at", 0.5)
                .about("The fault strikes once, in the first step from this time on"),
        ),
        seconds: model
            .add(Variable::parameter("seconds", 1.0).about("How long the fault sleep lasts")),
        armed: false,
    })
}

impl Faulty {
    fn strike(&self, context: &Context, time: f64, step: f64) -> Outcome {
        let fault = context.strings[self.fault].as_str();
        context.log(Severity::Warning, &format!("injecting fault: {fault}"));
        match fault {
            "segfault" => os::segfault(),
            "abort" => os::abort(),
            "exit" => os::exit(0),
            "error" => return Outcome::Error,
            "fatal" => return Outcome::Fatal,
            "discard" => return Outcome::Discard,
            "terminate" => {
                return Outcome::Terminate {
                    time: time + step / 2.0,
                };
            }
            "terminate-at-end" => return Outcome::Terminate { time: time + step },
            "warning" => return Outcome::Warning,
            "hang" => loop {
                os::sleep(1.0);
            },
            "sleep" => os::sleep(context.reals[self.seconds]),
            _ => os::print_line(c"faulty prints to standard output"),
        }
        Outcome::Done
    }
}

impl Model for Faulty {
    fn visit_state(&mut self, _: &Context, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.armed);
    }

    fn initialize(&mut self, context: &mut Context, time: f64) -> Outcome {
        let fault = context.strings[self.fault].as_str();
        if !FAULTS.contains(&fault) {
            return context.fail(&format!(
                "fault {fault} is not one of {}",
                FAULTS.join(", ")
            ));
        }
        self.armed = fault != "none";
        context.reals[self.y] = context.reals[self.u] + time;
        Outcome::Done
    }

    fn step(&mut self, context: &mut Context, time: f64, step: f64) -> Outcome {
        let mut outcome = Outcome::Done;
        if self.armed && time + ROUNDING * step >= context.reals[self.at] {
            self.armed = false;
            outcome = self.strike(context, time, step);
        }
        let reached = match outcome {
            Outcome::Terminate { time } => time,
            Outcome::Done | Outcome::Warning => time + step,
            _ => return outcome,
        };
        context.reals[self.y] = context.reals[self.u] + reached;
        outcome
    }
}
