//! A Co-Simulation FMU of any version, whose step is one call.

use fmi_sim::model::Derivatives;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Model, Stepped, Values};
use fmi_sys::{Call, CallError, Instance, Selection, State, Version};

use super::board::Board;
use super::hosted::Hosted;

// In this order, a step reads few cache lines.
#[repr(C)]
pub struct CoSimulation {
    inputs: Selection,
    outputs: Selection,
    time_scale: f64,
    slopes: Slopes,
    /// What was set last and what was got last, since a caller's loop names the same again.
    recent: Box<[Recent; 2]>,
    hosted: Hosted,
}

#[derive(Default)]
struct Recent(Option<(Vec<Key>, Selection)>);

impl Recent {
    fn select(&mut self, keys: &[Key], hosted: &Hosted) -> &mut Selection {
        self.0.take_if(|(known, _)| known != keys);
        let new = || (keys.to_vec(), hosted.select(keys, |_| true));
        &mut self.0.get_or_insert_with(new).1
    }
}

/// Input derivatives wait for the values, since some FMUs forget them when a value is set.
#[derive(Default)]
struct Slopes {
    values: Vec<f64>,
    of: Box<Derivatives>,
}

impl Slopes {
    #[inline(always)]
    fn pass(&mut self, instance: &mut Instance, board: &Board) -> Result<(), CallError> {
        match self.values.is_empty() {
            true => Ok(()),
            false => self.set(instance, board),
        }
    }

    #[inline(never)]
    fn set(&mut self, instance: &mut Instance, board: &Board) -> Result<(), CallError> {
        board.enter(Call::SetRealInputDerivatives);
        instance.set_input_derivatives(self.of.references(), self.of.orders(), &self.values)?;
        self.values.clear();
        Ok(())
    }
}

impl CoSimulation {
    pub fn new(plan: &ModelPlan, hosted: Hosted) -> CoSimulation {
        CoSimulation {
            inputs: hosted.select(&plan.input_keys(), |_| true),
            outputs: hosted.select(&plan.output_keys(), |_| true),
            recent: Box::default(),
            time_scale: plan.time_scale,
            slopes: Slopes::default(),
            hosted,
        }
    }
}

impl Model for CoSimulation {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        let selection = self.recent[0].select(keys, &self.hosted);
        self.hosted.set(selection, values)
    }

    /// FMI 1.0 has no values until it has initialized, so it does that with the inputs it has by now.
    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        if self.hosted.instance().version() == Version::One {
            self.exit_initialization()?;
        }
        let selection = self.recent[1].select(keys, &self.hosted);
        self.hosted.get(selection, values)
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
            self.slopes.pass(instance, board)?;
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

    fn save(&mut self, slot: usize) -> Result<(), Fault> {
        self.hosted.save(slot)
    }

    fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        self.hosted.restore(slot)
    }

    fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        self.hosted.serialize()
    }

    fn deserialize(&mut self, state: &[u8]) -> Result<(), Fault> {
        self.slopes.values.clear();
        self.hosted.deserialize(state)
    }

    fn set_input_derivatives(&mut self, of: &Derivatives, values: &[f64]) -> Result<(), Fault> {
        (self.hosted).calls(|instance, board| self.slopes.pass(instance, board))?;
        self.slopes.of.copy_from(of);
        self.slopes.values.extend(values);
        of.rescale(&mut self.slopes.values, 1.0 / self.time_scale);
        Ok(())
    }

    fn get_output_derivatives(
        &mut self,
        of: &Derivatives,
        values: &mut [f64],
    ) -> Result<(), Fault> {
        (self.hosted).calls(|instance, board| self.slopes.pass(instance, board))?;
        (self.hosted).get_output_derivatives(of, values, self.time_scale)
    }
}
