//! One FMU instance, and its ports: a step makes one set and one get call for each type.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use fmi_sys::{
    BaseType, Call, CallError, Instance, Options, State, Status, Stepped, Unpacked, Value,
};

use crate::shm::ModelBoard;
use fmi_sim::samples::Values;
use fmi_sim::schedule::{Key, ModelPlan, Output, Source};

/// Variables of one type, in the form that FMI takes them, each with its tie to the slots.
struct Group<T, Tie> {
    references: Vec<u32>,
    values: Vec<T>,
    ties: Vec<Tie>,
}

impl<T: Default + Clone, Tie: Clone> Group<T, Tie> {
    fn new(base: BaseType, ports: &[(Key, Tie)]) -> Self {
        let of_type = ports.iter().filter(|(key, _)| key.base == base);
        let (references, ties): (Vec<u32>, _) = of_type
            .map(|(key, tie)| (key.reference, tie.clone()))
            .unzip();
        Group {
            values: vec![T::default(); references.len()],
            references,
            ties,
        }
    }

    #[inline]
    fn each(&mut self) -> impl Iterator<Item = (&mut T, &Tie)> {
        self.values.iter_mut().zip(&self.ties)
    }
}

struct Discrete<Tie> {
    integers: Group<i32, Tie>,
    booleans: Group<i32, Tie>,
    strings: Group<String, Tie>,
}

struct Ports<Tie> {
    reals: Group<f64, Tie>,
    /// Most models have none, and skip them with one test.
    discrete: Option<Box<Discrete<Tie>>>,
}

impl<Tie: Clone> Ports<Tie> {
    fn new(ports: &[(Key, Tie)]) -> Self {
        let discrete = ports
            .iter()
            .any(|(key, _)| key.base != BaseType::Real)
            .then(|| {
                Box::new(Discrete {
                    integers: Group::new(BaseType::Integer, ports),
                    booleans: Group::new(BaseType::Boolean, ports),
                    strings: Group::new(BaseType::String, ports),
                })
            });
        Ports {
            reals: Group::new(BaseType::Real, ports),
            discrete,
        }
    }
}

pub struct Model {
    instance: Instance,
    inputs: Ports<Source>,
    outputs: Ports<u32>,
    /// Values to set before the first step from a point on, in order.
    changes: VecDeque<(u64, Key, Value)>,
    pub index: usize,
    pub multiple: u64,
    /// The time at which its next step begins.
    pub reached: f64,
    pub plan: Box<ModelPlan>,
}

/// Shows the supervisor which call is under way, in case it never returns.
#[inline(always)]
pub fn enter(board: &ModelBoard, call: Call) {
    board.call.store(call as u32 + 1, Relaxed);
}

#[inline(always)]
pub fn leave(board: &ModelBoard) {
    board.call.store(0, Relaxed);
}

fn access(base: BaseType) -> (Call, Call) {
    match base {
        BaseType::Real => (Call::SetReal, Call::GetReal),
        BaseType::Integer => (Call::SetInteger, Call::GetInteger),
        BaseType::Boolean => (Call::SetBoolean, Call::GetBoolean),
        BaseType::String => (Call::SetString, Call::GetString),
    }
}

/// Each line starts with the model's name, which is how the supervisor finds its last messages.
fn log(model: &str, status: Status, message: &str) {
    let level = if status == Status::Ok {
        String::new()
    } else {
        format!("{status}: ")
    };
    let lines: String = message
        .lines()
        .map(|line| format!("{model}: {level}{line}\n"))
        .collect();
    let _ = std::io::stderr().write_all(lines.as_bytes());
}

impl Model {
    pub fn instantiate(
        mut plan: ModelPlan,
        fmu: &Unpacked,
        trace_calls: bool,
        board: &ModelBoard,
    ) -> Result<Model, fmi_sys::Error> {
        let name = plan.name.clone();
        let options = Options {
            log: Box::new(move |status, _, message| log(&name, status, message)),
            trace_calls,
        };
        enter(board, Call::Instantiate);
        let instance = Instance::new(fmu, &plan.name, options);
        leave(board);
        let outputs: Vec<_> = plan
            .outputs
            .iter()
            .map(|output| (output.key, output.fresh))
            .collect();
        Ok(Model {
            instance: instance?,
            inputs: Ports::new(&std::mem::take(&mut plan.inputs)),
            outputs: Ports::new(&outputs),
            changes: VecDeque::new(),
            index: plan.index,
            multiple: plan.multiple,
            reached: 0.0,
            plan: Box::new(plan),
        })
    }

    pub fn enter_initialization(
        &mut self,
        start: f64,
        stop: f64,
        board: &ModelBoard,
    ) -> Result<(), CallError> {
        self.reached = start;
        enter(board, Call::SetupExperiment);
        self.instance
            .setup_experiment(self.plan.tolerance, start, Some(stop))?;
        let (values, inputs) = (
            std::mem::take(&mut self.plan.start_values),
            std::mem::take(&mut self.plan.start_inputs),
        );
        self.set(&values, board)?;
        enter(board, Call::EnterInitializationMode);
        self.instance.enter_initialization()?;
        self.set(&inputs, board)
    }

    /// Outputs are read again, because some FMUs change them here.
    pub fn exit_initialization(&mut self, board: &ModelBoard) -> Result<(), CallError> {
        enter(board, Call::ExitInitializationMode);
        self.instance.exit_initialization()?;
        self.get_outputs(board)
    }

    /// Reals go in one call, since an FMU in initialization may solve its equations at each.
    pub fn set(&mut self, values: &[(Key, Value)], board: &ModelBoard) -> Result<(), CallError> {
        let real = |(key, value): &(Key, Value)| match value {
            Value::Real(real) => Some((key.reference, *real)),
            _ => None,
        };
        let (references, reals): (Vec<u32>, Vec<f64>) = values.iter().filter_map(real).unzip();
        enter(board, Call::SetReal);
        self.instance.set_reals(&references, &reals)?;
        for (key, value) in values.iter().filter(|other| real(other).is_none()) {
            enter(board, access(key.base).0);
            self.instance.set_value(key.reference, value)?;
        }
        Ok(())
    }

    /// Reals come in one call, as in [`Model::set`].
    pub fn get(&mut self, keys: &[Key], board: &ModelBoard) -> Result<Vec<Value>, CallError> {
        let of_reals = keys.iter().filter(|key| key.base == BaseType::Real);
        let references: Vec<u32> = of_reals.map(|key| key.reference).collect();
        let mut reals = vec![0.0; references.len()];
        enter(board, Call::GetReal);
        self.instance.get_reals(&references, &mut reals)?;
        let mut reals = reals.into_iter();
        let get = |key: &Key| {
            if let Some(real) = (key.base == BaseType::Real).then(|| reals.next()).flatten() {
                return Ok(Value::Real(real));
            }
            enter(board, access(key.base).1);
            self.instance.get_value(key.reference, key.base)
        };
        keys.iter().map(get).collect()
    }

    pub fn schedule_change(&mut self, point: u64, key: Key, value: Value) {
        let position = self.changes.partition_point(|change| change.0 <= point);
        self.changes.insert(position, (point, key, value));
    }

    /// Takes the inputs for the next step from the slots.
    #[inline]
    pub fn gather(&mut self, slots: &Values) {
        self.inputs
            .reals
            .each()
            .for_each(|(value, source)| *value = source.number(&slots.numbers));
        if let Some(discrete) = &mut self.inputs.discrete {
            for (value, source) in discrete.integers.each().chain(discrete.booleans.each()) {
                *value = source.number(&slots.numbers) as i32;
            }
            for (value, source) in discrete.strings.each() {
                if let Source::Slot(slot) = source {
                    value.clone_from(&slots.texts[*slot as usize]);
                }
            }
        }
    }

    /// Sets the gathered inputs, steps, and gets the outputs. It touches no slot.
    #[inline]
    pub fn step(
        &mut self,
        point: u64,
        from: f64,
        size: f64,
        board: &ModelBoard,
    ) -> Result<Stepped, CallError> {
        while self.changes.front().is_some_and(|change| change.0 <= point) {
            let change = self.changes.pop_front().map(|(_, key, value)| (key, value));
            self.set(change.as_slice(), board)?;
        }
        let Model {
            instance, inputs, ..
        } = self;
        enter(board, Call::SetReal);
        instance.set_reals(&inputs.reals.references, &inputs.reals.values)?;
        if let Some(Discrete {
            integers,
            booleans,
            strings,
        }) = inputs.discrete.as_deref()
        {
            enter(board, Call::SetInteger);
            instance.set_integers(&integers.references, &integers.values)?;
            enter(board, Call::SetBoolean);
            instance.set_booleans(&booleans.references, &booleans.values)?;
            enter(board, Call::SetString);
            instance.set_strings(&strings.references, &strings.values)?;
        }
        enter(board, Call::DoStep);
        let stepped = instance.do_step(from, size)?;
        self.get_outputs(board)?;
        Ok(stepped)
    }

    #[inline]
    fn get_outputs(&mut self, board: &ModelBoard) -> Result<(), CallError> {
        let Model {
            instance, outputs, ..
        } = self;
        enter(board, Call::GetReal);
        instance.get_reals(&outputs.reals.references, &mut outputs.reals.values)?;
        if let Some(Discrete {
            integers,
            booleans,
            strings,
        }) = outputs.discrete.as_deref_mut()
        {
            enter(board, Call::GetInteger);
            instance.get_integers(&integers.references, &mut integers.values)?;
            enter(board, Call::GetBoolean);
            instance.get_booleans(&booleans.references, &mut booleans.values)?;
            enter(board, Call::GetString);
            instance.get_strings(&strings.references, &mut strings.values)?;
        }
        Ok(())
    }

    /// Puts the outputs into their fresh slots.
    #[inline]
    pub fn scatter(&mut self, slots: &mut Values) {
        self.outputs
            .reals
            .each()
            .for_each(|(value, &slot)| slots.numbers[slot as usize] = *value);
        if let Some(discrete) = &mut self.outputs.discrete {
            for (value, &slot) in discrete.integers.each().chain(discrete.booleans.each()) {
                slots.numbers[slot as usize] = f64::from(*value);
            }
            discrete
                .strings
                .each()
                .for_each(|(value, &slot)| slots.texts[slot as usize].clone_from(value));
        }
    }

    /// Shows the fresh outputs to everyone, now that the run has reached their time.
    pub fn release_outputs(&self, slots: &mut Values) {
        for &Output { key, fresh, held } in &self.plan.outputs {
            let (fresh, held) = (fresh as usize, held as usize);
            if key.base != BaseType::String {
                slots.numbers[held] = slots.numbers[fresh];
            } else if let Ok([held, fresh]) = slots.texts.get_disjoint_mut([held, fresh]) {
                held.clone_from(fresh);
            }
        }
    }

    pub fn is_lost(&self) -> bool {
        self.instance.state() == State::Lost
    }

    /// Terminates and frees it, as far as its state allows. Every row is in by now, so a failure
    /// is only told.
    pub fn free(mut self, board: &ModelBoard) {
        if matches!(self.instance.state(), State::Stepping | State::Stopped) {
            enter(board, Call::Terminate);
            if let Err(error) = self.instance.terminate() {
                log(&self.plan.name, Status::Warning, &error.to_string());
            }
        }
        enter(board, Call::FreeInstance);
        drop(self);
        leave(board);
    }
}
