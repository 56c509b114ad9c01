//! A system that its caller steps, setting and getting variables between the steps.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use fmi_sys::{Causality, Initial, Value, Variability};
use fmi_system::Port;

use crate::failure::Failure;
use crate::fault::{Fault, NotFinite};
use crate::initialization::initialize;
use crate::model::{Model, assign, read};
use crate::plan::Plan;
use crate::schedule::ModelPlan;
use crate::stepper::{Event, Member, Progress, Stepper};
use crate::values::Key;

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
    state: State,
    /// For each model, its position in the stepper.
    positions: Vec<usize>,
    /// The slots of the variables that are read with every step.
    slots: HashMap<(usize, Key), u32>,
    /// What has been set, and has not reached its model's step yet.
    given: HashMap<Port, Value>,
    not_finite: Vec<NotFinite>,
}

impl Simulation {
    /// `plan` comes from [`Plan::central`], and `load` makes each of its models.
    pub fn new(
        plan: Arc<Plan>,
        mut load: impl FnMut(&ModelPlan) -> Result<Box<dyn Model>, Fault>,
    ) -> Result<Simulation, Failure> {
        let node = plan.central.as_ref();
        let node =
            node.ok_or_else(|| Failure::input("this plan is not for stepping by a caller"))?;
        let mut stepper = Stepper::new(node.schedule.clone(), node.table.clone(), false);
        let (mut positions, mut slots) = (vec![0; node.models.len()], HashMap::new());
        for (position, model) in node.models.iter().enumerate() {
            positions[model.index] = position;
            let outputs = model.outputs.iter().filter(|output| output.scale.is_none());
            slots.extend(outputs.map(|output| ((model.index, output.key), output.held)));
            let loaded =
                load(model).map_err(|fault| plan.describe_fault(0, &fault.of(model.index)))?;
            stepper.add(Member::new(model.clone(), loaded));
        }
        Ok(Simulation {
            plan,
            stepper,
            state: State::Initializing,
            positions,
            slots,
            given: HashMap::new(),
            not_finite: Vec::new(),
        })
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
        self.given.insert(port, value.clone());
        let member = &mut self.stepper.members()[self.positions[port.model]];
        if !is_initializing {
            member.schedule_change(0, key, value);
            return Ok(());
        }
        let result = assign(&mut *member.model, &[(key, value)]);
        self.settle(result.map_err(|fault| fault.of(port.model)))
    }

    /// A variable's value at [`Simulation::time`]. What has been set is given back as it was set,
    /// and changes nothing else before the next step.
    pub fn get(&mut self, port: Port) -> Result<Value, Failure> {
        self.start()?;
        let key = Key::of(self.plan.system.variable(port));
        if let Some(value) = self.given.get(&port) {
            return Ok(value.clone());
        }
        if let Some(&slot) = self.slots.get(&(port.model, key)) {
            return Ok(self.stepper.engine.values.value(key, slot as usize));
        }
        let time = self.time();
        let member = &mut self.stepper.members()[self.positions[port.model]];
        if member.reached > time {
            return Err(Failure::input(format!(
                "cannot get `{}` in the middle of its model's step\n  name it among the output variables",
                self.plan.system.name(port)
            )));
        }
        let values = read(&mut *member.model, &[key]).map_err(|fault| fault.of(port.model));
        Ok(self.settle(values)?.remove(0))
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
        // A model may change anything but its inputs and parameters in a step.
        let system = &self.plan.system;
        self.given.retain(|&port, _| {
            matches!(
                system.variable(port).causality,
                Causality::Input | Causality::Parameter
            )
        });
        self.settle(result)
    }

    fn start(&mut self) -> Result<(), Failure> {
        if !matches!(self.state, State::Initializing) {
            return self.check_state();
        }
        self.state = State::Stepping;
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

    fn advance(&mut self, is_goal: fn(&Progress) -> bool) -> Result<(), Fault> {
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
