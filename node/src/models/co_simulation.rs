//! A Co-Simulation FMU of any version, whose step is one call.

use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Model, Stepped, Values};
use fmi_sys::{Call, Instance, Selection, State, Version};

use super::hosted::Hosted;

pub struct CoSimulation {
    hosted: Hosted,
    inputs: Selection,
    outputs: Selection,
    time_scale: f64,
}

impl CoSimulation {
    pub fn new(plan: &ModelPlan, hosted: Hosted) -> CoSimulation {
        CoSimulation {
            inputs: hosted.select(&plan.input_keys(), |_| true),
            outputs: hosted.select(&plan.output_keys(), |_| true),
            time_scale: plan.time_scale,
            hosted,
        }
    }
}

impl Model for CoSimulation {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        self.hosted
            .set(&mut self.hosted.select(keys, |_| true), values)
    }

    /// FMI 1.0 has no values until it has initialized, so it does that with the inputs it has by now.
    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        if self.hosted.instance().version() == Version::One {
            self.exit_initialization()?;
        }
        self.hosted
            .get(&mut self.hosted.select(keys, |_| true), values)
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        match self.hosted.instance().state() {
            State::Initializing => self
                .hosted
                .call(Call::ExitInitializationMode, Instance::exit_initialization),
            _ => Ok(()),
        }
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        let scale = self.time_scale;
        self.hosted.calls(|instance, board| {
            let entering = |call| board.enter(call);
            self.inputs
                .set(instance, &inputs.numbers, &inputs.texts, entering)?;
            board.enter(Call::DoStep);
            let stepped = match instance.do_step(time * scale, size * scale)? {
                Stepped::Terminated { time } => Stepped::Terminated { time: time / scale },
                stepped => stepped,
            };
            self.outputs
                .get(instance, &mut outputs.numbers, &mut outputs.texts, entering)?;
            Ok(stepped)
        })
    }
}
