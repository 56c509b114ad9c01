//! An FMI 2.0 Co-Simulation instance as a model. A step makes one set and one get for each type.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fmi_sim::model::assign;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Model, Stepped, Values};
use fmi_sys::{BaseType, Call, CallError, Instance, State};

use super::board::Board;

/// Variables of one type in the form that FMI takes them, and their positions in their lane.
#[derive(Default)]
struct Group<T> {
    references: Vec<u32>,
    positions: Vec<usize>,
    values: Vec<T>,
}

impl<T: Default + Clone> Group<T> {
    fn new(base: BaseType, keys: &[Key]) -> Group<T> {
        let lane = keys
            .iter()
            .filter(|key| key.is_text() == (base == BaseType::String));
        let of_type = lane.enumerate().filter(|(_, key)| key.base == base);
        let (positions, references): (_, Vec<u32>) = of_type
            .map(|(position, key)| (position, key.reference))
            .unzip();
        Group {
            values: vec![T::default(); references.len()],
            references,
            positions,
        }
    }

    fn each(&mut self) -> impl Iterator<Item = (&mut T, usize)> {
        self.values.iter_mut().zip(self.positions.iter().copied())
    }
}

struct Mixed {
    reals: Group<f64>,
    integers: Group<i32>,
    booleans: Group<i32>,
    strings: Group<String>,
}

/// A list of variables, ready to be set or got.
enum Selection {
    /// Most lists hold only reals, whose lane is passed to the FMU as it is.
    Reals(Vec<u32>),
    Mixed(Box<Mixed>),
}

impl Selection {
    fn new(keys: &[Key]) -> Selection {
        if keys.iter().all(Key::is_real) {
            return Selection::Reals(keys.iter().map(|key| key.reference).collect());
        }
        Selection::Mixed(Box::new(Mixed {
            reals: Group::new(BaseType::Real, keys),
            integers: Group::new(BaseType::Integer, keys),
            booleans: Group::new(BaseType::Boolean, keys),
            strings: Group::new(BaseType::String, keys),
        }))
    }

    #[inline(always)]
    fn set(
        &mut self,
        instance: &mut Instance,
        board: &Board,
        values: &Values,
    ) -> Result<(), CallError> {
        board.enter(Call::SetReal);
        match self {
            Selection::Reals(references) => instance.set_reals(references, &values.numbers),
            Selection::Mixed(mixed) => mixed.set(instance, board, values),
        }
    }

    #[inline(always)]
    fn get(
        &mut self,
        instance: &mut Instance,
        board: &Board,
        values: &mut Values,
    ) -> Result<(), CallError> {
        board.enter(Call::GetReal);
        match self {
            Selection::Reals(references) => instance.get_reals(references, &mut values.numbers),
            Selection::Mixed(mixed) => mixed.get(instance, board, values),
        }
    }
}

impl Mixed {
    fn set(
        &mut self,
        instance: &mut Instance,
        board: &Board,
        values: &Values,
    ) -> Result<(), CallError> {
        let Mixed {
            reals,
            integers,
            booleans,
            strings,
        } = self;
        for (real, position) in reals.each() {
            *real = values.numbers[position];
        }
        for (whole, position) in integers.each().chain(booleans.each()) {
            *whole = values.numbers[position] as i32;
        }
        for (string, position) in strings.each() {
            string.replace_range(.., &String::from_utf8_lossy(&values.texts[position]));
        }
        instance.set_reals(&reals.references, &reals.values)?;
        board.enter(Call::SetInteger);
        instance.set_integers(&integers.references, &integers.values)?;
        board.enter(Call::SetBoolean);
        instance.set_booleans(&booleans.references, &booleans.values)?;
        board.enter(Call::SetString);
        instance.set_strings(&strings.references, &strings.values)
    }

    fn get(
        &mut self,
        instance: &mut Instance,
        board: &Board,
        values: &mut Values,
    ) -> Result<(), CallError> {
        let Mixed {
            reals,
            integers,
            booleans,
            strings,
        } = self;
        instance.get_reals(&reals.references, &mut reals.values)?;
        board.enter(Call::GetInteger);
        instance.get_integers(&integers.references, &mut integers.values)?;
        board.enter(Call::GetBoolean);
        instance.get_booleans(&booleans.references, &mut booleans.values)?;
        board.enter(Call::GetString);
        instance.get_strings(&strings.references, &mut strings.values)?;
        for (real, position) in reals.each() {
            values.numbers[position] = *real;
        }
        for (whole, position) in integers.each().chain(booleans.each()) {
            values.numbers[position] = f64::from(*whole);
        }
        for (string, position) in strings.each() {
            string.as_bytes().clone_into(&mut values.texts[position]);
        }
        Ok(())
    }
}

pub struct Fmi2 {
    /// `None` only while it is dropped.
    instance: Option<Instance>,
    board: Board,
    inputs: Selection,
    outputs: Selection,
    time_scale: f64,
    /// Fatal condemns every instance of an FMU, since they may share its library.
    is_condemned: Arc<AtomicBool>,
    warn: Box<dyn Fn(&str) + Send>,
}

impl Fmi2 {
    pub fn new(
        plan: &ModelPlan,
        instance: Instance,
        board: Board,
        is_condemned: Arc<AtomicBool>,
        warn: Box<dyn Fn(&str) + Send>,
    ) -> Fmi2 {
        Fmi2 {
            instance: Some(instance),
            board,
            inputs: Selection::new(&plan.input_keys()),
            outputs: Selection::new(&plan.output_keys()),
            time_scale: plan.time_scale,
            is_condemned,
            warn,
        }
    }

    pub fn enter_initialization(&mut self, plan: &ModelPlan) -> Result<(), Fault> {
        self.call(|instance, board, _| {
            board.enter(Call::SetupExperiment);
            let [start, stop] = plan.own_times();
            instance.setup_experiment(plan.tolerance, start, Some(stop))
        })?;
        assign(self, &plan.start_values)?;
        self.call(|instance, board, _| {
            board.enter(Call::EnterInitializationMode);
            instance.enter_initialization()
        })?;
        assign(self, &plan.start_inputs)
    }

    #[inline(always)]
    fn call<T>(
        &mut self,
        call: impl FnOnce(&mut Instance, &Board, [&mut Selection; 2]) -> Result<T, CallError>,
    ) -> Result<T, Fault> {
        let instance = self.instance.as_mut().expect("it is taken only by drop");
        let result = call(instance, &self.board, [&mut self.inputs, &mut self.outputs]);
        self.board.leave();
        result.map_err(|error| {
            self.is_condemned
                .fetch_or(instance.state() == State::Lost, Relaxed);
            Fault::new(error)
        })
    }
}

impl Model for Fmi2 {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        self.call(|instance, board, _| Selection::new(keys).set(instance, board, values))
    }

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        self.call(|instance, board, _| Selection::new(keys).get(instance, board, values))
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        self.call(|instance, board, _| {
            board.enter(Call::ExitInitializationMode);
            match instance.state() {
                State::Stepping => Ok(()),
                _ => instance.exit_initialization(),
            }
        })
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        let scale = self.time_scale;
        self.call(|instance, board, [to_set, to_get]| {
            to_set.set(instance, board, inputs)?;
            board.enter(Call::DoStep);
            let stepped = match instance.do_step(time * scale, size * scale)? {
                Stepped::Terminated { time } => Stepped::Terminated { time: time / scale },
                stepped => stepped,
            };
            to_get.get(instance, board, outputs).map(|()| stepped)
        })
    }
}

impl Drop for Fmi2 {
    /// Terminates and frees it, as far as its state allows. Every row is in by now, so a failure
    /// is only told.
    fn drop(&mut self) {
        let mut instance = ManuallyDrop::new(self.instance.take());
        let Some(mut instance) = instance.take_if(|_| !self.is_condemned.load(Relaxed)) else {
            return;
        };
        if matches!(instance.state(), State::Stepping | State::Stopped) {
            self.board.enter(Call::Terminate);
            if let Err(error) = instance.terminate() {
                (self.warn)(&error.to_string());
            }
        }
        self.board.enter(Call::FreeInstance);
        drop(instance);
        self.board.leave();
    }
}
