//! A system that its caller steps, setting and getting variables between the steps.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use fmi_sys::{Causality, Initial, Value, Variability, Variable};
use fmi_system::{Port, check_start_value};
use rustc_hash::FxHashMap;

use crate::coupling::{Abilities, Findings, culprits};
use crate::engine::Engine;
use crate::failure::Failure;
use crate::fault::{Fault, NotFinite};
use crate::initialization::initialize;
use crate::model::{Model, assign, read};
use crate::plan::{Node, Plan};
use crate::samples::Samples;
use crate::schedule::{ModelPlan, Schedule};
use crate::snapshot::{Shelf, Snapshot};
use crate::sources::Table;
use crate::stepper::{Event, Member, Progress, Stepper};
use crate::values::Key;

type Load = dyn FnMut(&[ModelPlan]) -> Result<Vec<Box<dyn Model>>, Failure> + Send;

enum State {
    Initializing,
    Stepping,
    /// At the stop time, or a model has asked to end the run.
    Finished,
    Failed(Failure),
}

/// Gives the values that a run of the same plan records.
///
/// The models leave initialization at the first `get` or `step`, so until then their parameters
/// can be set too. After a failure, every further call returns that failure.
pub struct Simulation {
    plan: Arc<Plan>,
    stepper: Stepper,
    load: Box<Load>,
    shelf: Shelf,
    state: State,
    /// For each model, its position in the stepper.
    positions: Vec<usize>,
    /// The slots of the variables that are read with every step.
    slots: FxHashMap<(usize, Key), u32>,
    /// What has been set, and has not reached its model's step yet.
    given: FxHashMap<Port, Value>,
    /// Whether `given` may have what a model can change by itself.
    has_changeable: bool,
    not_finite: Vec<NotFinite>,
}

impl Simulation {
    /// `plan` comes from [`Plan::central`]. `load` makes these models of it, now and for each
    /// further run.
    pub fn new(
        plan: Arc<Plan>,
        load: impl FnMut(&[ModelPlan]) -> Result<Vec<Box<dyn Model>>, Failure> + Send + 'static,
    ) -> Result<Simulation, Failure> {
        let node = central(&plan)?;
        let (mut positions, mut slots) = (vec![0; node.models.len()], FxHashMap::default());
        for (position, model) in node.models.iter().enumerate() {
            positions[model.index] = position;
            let outputs = model.outputs.iter().filter(|output| output.scale.is_none());
            slots.extend(outputs.map(|output| ((model.index, output.key), output.held)));
        }
        let mut simulation = Simulation {
            stepper: idle(&plan),
            plan,
            load: Box::new(load),
            shelf: Shelf::default(),
            state: State::Initializing,
            positions,
            slots,
            given: FxHashMap::default(),
            has_changeable: false,
            not_finite: Vec::new(),
        };
        simulation.instantiate().map(|()| simulation)
    }

    /// Begins again at the start time with new instances, also after a failure. What has been set
    /// is forgotten.
    pub fn reset(&mut self) -> Result<(), Failure> {
        self.stepper = idle(&self.plan);
        (self.state, self.shelf) = (State::Initializing, Shelf::default());
        self.given.clear();
        self.not_finite.clear();
        Ok(())
    }

    /// Makes new instances. Parameters that have been set become their start values, since some
    /// FMUs take no notice of them once they are in initialization.
    fn instantiate(&mut self) -> Result<(), Failure> {
        let node = central(&self.plan)?;
        self.stepper = Stepper::new(node.schedule.clone(), node.table.clone(), false);
        let mut plans = node.models.clone();
        for (port, key, value) in self.given_to(|it| it != Causality::Input) {
            let start_values = &mut plans[self.positions[port.model]].start_values;
            start_values.retain(|(other, _)| *other != key);
            start_values.push((key, value));
        }
        let models = (self.load)(&plans);
        let models = models.inspect_err(|failure| self.state = State::Failed(failure.clone()))?;
        for (plan, model) in plans.into_iter().zip(models) {
            self.stepper.add(Member::new(plan, model));
        }
        Ok(())
    }

    fn given_to(&self, is_meant: impl Fn(Causality) -> bool) -> Vec<(Port, Key, Value)> {
        let given = self.given.iter().filter_map(|(&port, value)| {
            let variable = self.plan.system.variable(port);
            is_meant(variable.causality).then(|| (port, Key::of(variable), value.clone()))
        });
        let mut given = Vec::from_iter(given);
        given.sort_by_key(|(port, ..)| *port);
        given
    }

    /// The simulation as it is now. Every model must be able to roll back.
    pub fn save(&mut self) -> Result<Snapshot, Failure> {
        let models = &self.plan.system.models;
        if let Some(names) = culprits(models, |model| !Abilities::of(model).rolls_back) {
            return Err(Failure::input(format!(
                "cannot save the simulation, because {names} cannot save its state\n  export the FMU with canGetAndSetFMUstate, or use reset"
            )));
        }
        let serializes = models.iter().all(|model| Abilities::of(model).serializes);
        self.start()?;
        let (slot, mut serialized) = (self.shelf.take_slot(), Vec::new());
        self.for_each_model(|_, model| model.save(*slot))?;
        self.for_each_model(|_, model| {
            serialized.extend(serializes.then(|| model.serialize()).transpose()?);
            Ok(())
        })?;
        Ok(Snapshot {
            plan: self.plan.clone(),
            slot,
            serialized: serializes.then_some(serialized),
            bookmark: self.stepper.bookmark(),
            given: self.given.clone(),
            is_finished: matches!(self.state, State::Finished),
        })
    }

    /// Returns to a snapshot. After a reset or a failure, that needs models that serialize their states.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        if !Arc::ptr_eq(&self.plan, &snapshot.plan) {
            return Err(Failure::input("this state was saved by another simulation"));
        }
        let has_failed = matches!(self.state, State::Failed(_));
        match &snapshot.serialized {
            _ if !has_failed && self.shelf.holds(snapshot) => {
                self.for_each_model(|_, model| model.restore(*snapshot.slot))?
            }
            Some(states) => {
                if has_failed {
                    self.reset()?;
                }
                self.start()?;
                self.for_each_model(|at, model| model.deserialize(&states[at]))?;
            }
            None => {
                return Err(Failure::input(
                    "this state has ended with the reset or the failure of its models, which cannot serialize it",
                ));
            }
        }
        self.stepper.return_to(&snapshot.bookmark);
        self.given.clone_from(&snapshot.given);
        self.has_changeable = true;
        let time = self.time();
        self.not_finite.retain(|found| found.time <= time);
        self.state = match snapshot.is_finished {
            true => State::Finished,
            false => State::Stepping,
        };
        Ok(())
    }

    fn for_each_model(
        &mut self,
        mut call: impl FnMut(usize, &mut dyn Model) -> Result<(), Fault>,
    ) -> Result<(), Failure> {
        let mut members = self.stepper.members().iter_mut().enumerate();
        let result = members.try_for_each(|(at, member)| {
            call(at, &mut *member.model).map_err(|fault| fault.of(member.plan.index))
        });
        self.settle(result)
    }

    /// What the steps so far have shown about the coupling.
    pub fn findings(&self) -> Findings {
        self.stepper.findings()
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The simulation time that the steps have reached.
    pub fn time(&self) -> f64 {
        self.stepper.engine.time()
    }

    /// Whether the stop time has been reached, or a model has asked to end the run.
    pub fn is_finished(&self) -> bool {
        matches!(self.state, State::Finished) || self.stepper.engine.is_at_limit()
    }

    pub fn is_initializing(&self) -> bool {
        matches!(self.state, State::Initializing)
    }

    /// The variables that have been NaN or infinite so far.
    pub fn not_finite(&self) -> &[NotFinite] {
        &self.not_finite
    }

    /// The variable of this name, such as `plant.x`.
    pub fn port(&self, name: &str) -> Result<Port, Failure> {
        match self.plan.system.variables_named(name)?[..] {
            [port] => Ok(port),
            _ => Err(Failure::input(format!(
                "several models have a variable `{name}`\n  put its model's name in front"
            ))),
        }
    }

    /// Sets an unconnected input or a tunable parameter, from its model's next step on.
    pub fn set(&mut self, port: Port, value: Value) -> Result<(), Failure> {
        self.check_state()?;
        let (system, is_initializing) =
            (&self.plan.system, matches!(self.state, State::Initializing));
        let variable = system.variable(port);
        let refuse =
            |reason| Failure::input(format!("cannot set `{}`: {reason}", system.name(port)));
        let is_start_value = is_initializing
            && variable.initial == Some(Initial::Exact)
            && variable.variability != Variability::Constant
            && !self.plan.driven.contains_key(&port);
        if let Some(reason) = self.plan.why_not_settable(port).filter(|_| !is_start_value) {
            return Err(refuse(reason.into()));
        }
        let key = Key::of(variable);
        let value = key.base.convert(&value);
        let value = value.ok_or_else(|| refuse(format!("the value is no {}", key.base)))?;
        if is_initializing && variable.causality != Causality::Input {
            check_start_value(variable, &value).map_err(refuse)?;
        }
        self.given.insert(port, value.clone());
        self.has_changeable |= !is_kept(variable);
        if !is_initializing {
            self.stepper.members()[self.positions[port.model]].schedule_change(0, key, value);
        }
        Ok(())
    }

    /// A variable's value at [`Simulation::time`]. What has been set is given back as it was set,
    /// and changes nothing else before the next step.
    pub fn get(&mut self, port: Port) -> Result<Value, Failure> {
        Ok(self.get_all(&[port])?.remove(0))
    }

    /// What [`Simulation::get`] gives, if no model has to be called for it.
    #[inline]
    pub fn known(&self, port: Port) -> Option<Value> {
        if !matches!(self.state, State::Stepping | State::Finished) {
            return None;
        }
        self.given.get(&port).cloned().or_else(|| {
            let key = Key::of(self.plan.system.variable(port));
            let slot = *self.slots.get(&(port.model, key))?;
            Some(self.stepper.engine.values.value(key, slot as usize))
        })
    }

    /// Gets many variables, with at most one call of each model.
    pub fn get_all(&mut self, ports: &[Port]) -> Result<Vec<Value>, Failure> {
        self.start()?;
        let mut values = Vec::from_iter(ports.iter().map(|&port| self.known(port)));
        let mut unknown = Vec::from_iter((0..ports.len()).filter(|&at| values[at].is_none()));
        unknown.sort_by_key(|&at| ports[at].model);
        for of_model in unknown.chunk_by(|&a, &b| ports[a].model == ports[b].model) {
            let (first, time, system) = (ports[of_model[0]], self.time(), &self.plan.system);
            let member = &mut self.stepper.members()[self.positions[first.model]];
            if member.reached > time {
                return Err(Failure::input(format!(
                    "cannot get `{}` in the middle of its model's step\n  name it among the output variables",
                    system.name(first)
                )));
            }
            let keys = of_model
                .iter()
                .map(|&at| Key::of(system.variable(ports[at])));
            let read = read(&mut *member.model, &Vec::from_iter(keys));
            let read = self.settle(read.map_err(|fault| fault.of(first.model)))?;
            for (&at, value) in of_model.iter().zip(read) {
                values[at] = Some(value);
            }
        }
        Ok(values.into_iter().flatten().collect())
    }

    /// Takes one step of the experiment.
    pub fn step(&mut self) -> Result<(), Failure> {
        self.start()?;
        if self.is_finished() {
            return Err(Failure::run(format!(
                "the simulation has ended at t = {} s, and takes no further step",
                self.time()
            )));
        }
        let result = self.advance(|progress| matches!(progress, Progress::Stepped));
        self.forget_changeable();
        self.settle(result)
    }

    /// Steps to the end. `record` gets the present row, and then each that a run of the plan has.
    /// An interruption leaves the simulation between two steps, from where it can go on.
    pub fn step_to_end(
        &mut self,
        mut record: impl FnMut(f64, &Samples) -> Result<(), Failure>,
        is_interrupted: impl Fn() -> bool,
    ) -> Result<(), Failure> {
        self.start()?;
        let (began, mut row) = (self.time(), Samples::default());
        let mut record = |engine: &Engine| {
            row.clear();
            row.push(&engine.schedule().row, &engine.values);
            record(engine.time(), &row)
        };
        record(&self.stepper.engine)?;
        while !matches!(self.state, State::Finished) {
            let is_row = Cell::new(false);
            let result = self.advance(|progress| {
                is_row.set(matches!(progress, Progress::Record));
                is_row.get() || matches!(progress, Progress::Stepped)
            });
            self.settle(result)?;
            if is_row.get() && self.time() > began {
                record(&self.stepper.engine)?;
            } else if self.time() > began {
                self.forget_changeable();
                if is_interrupted() {
                    return Err(Failure::interrupted());
                }
            }
        }
        Ok(())
    }

    /// A model may change anything but its inputs and parameters in a step.
    fn forget_changeable(&mut self) {
        if std::mem::take(&mut self.has_changeable) {
            let system = &self.plan.system;
            (self.given).retain(|&port, _| is_kept(system.variable(port)));
        }
    }

    /// Takes the models out of initialization, unless that has been done.
    pub fn start(&mut self) -> Result<(), Failure> {
        if !matches!(self.state, State::Initializing) {
            return self.check_state();
        }
        let has_start_values = !self.given_to(|it| it != Causality::Input).is_empty();
        if has_start_values || self.stepper.members().is_empty() {
            self.instantiate()?;
        }
        self.state = State::Stepping;
        for (port, key, value) in self.given_to(|it| it == Causality::Input) {
            let member = &mut self.stepper.members()[self.positions[port.model]];
            let result = assign(&mut *member.model, &[(key, value)]);
            self.settle(result.map_err(|fault| fault.of(port.model)))?;
        }
        let mut members = Vec::from_iter(self.stepper.members());
        members.sort_by_key(|member| member.plan.index);
        let models = members
            .into_iter()
            .map(|member| Some(&mut *member.model as _));
        let result = initialize(&self.plan, &mut Vec::from_iter(models), &self.given)
            .and_then(|()| self.stepper.start())
            .and_then(|()| self.advance(|progress| matches!(progress, Progress::Record)));
        self.settle(result)
    }

    fn advance(&mut self, is_goal: impl Fn(&Progress) -> bool) -> Result<(), Fault> {
        loop {
            match self.stepper.poll(&|| Duration::ZERO) {
                Progress::Event(Event::Failed(fault)) => return Err(fault),
                Progress::Event(Event::NotFinite(found)) => self.not_finite.push(found),
                Progress::Finished => {
                    self.state = State::Finished;
                    return Ok(());
                }
                progress if is_goal(&progress) => return Ok(()),
                _ => {}
            }
        }
    }

    fn check_state(&self) -> Result<(), Failure> {
        match &self.state {
            State::Failed(failure) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    fn settle<T>(&mut self, result: Result<T, Fault>) -> Result<T, Failure> {
        result.map_err(|fault| {
            let failure = self.plan.describe_fault(0, &fault);
            self.state = State::Failed(failure.clone());
            failure
        })
    }
}

fn idle(plan: &Plan) -> Stepper {
    Stepper::new(Schedule::idle(plan.timing.grid), Table::default(), false)
}

fn is_kept(variable: &Variable) -> bool {
    matches!(variable.causality, Causality::Input | Causality::Parameter)
}

fn central(plan: &Plan) -> Result<&Node, Failure> {
    let node = plan.central.as_ref().filter(|_| plan.caller.is_none());
    node.ok_or_else(|| Failure::input("this plan is not for stepping by a caller"))
}
