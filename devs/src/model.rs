//! A model file after reading: every name resolved, every expression typed, every element
//! with its trace ID.

use std::ops::Range;

use fmi_system::Location;
use itertools::Itertools;

use crate::language::{Expr, Library, Statement, Type, Variable, Written};

#[derive(Debug)]
pub struct Design {
    pub library: Library,
    pub atomics: Vec<Atomic>,
    pub coupleds: Vec<Coupled>,
    pub top: ModelRef,
    pub experiment: Experiment,
}

impl Design {
    pub fn interface(&self, model: ModelRef) -> &Interface {
        match model {
            ModelRef::Atomic(index) => &self.atomics[index].interface,
            ModelRef::Coupled(index) => &self.coupleds[index].interface,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelRef {
    Atomic(usize),
    Coupled(usize),
}

#[derive(Debug)]
pub struct Experiment {
    pub times: fmus::kit::Experiment,
    pub seed: i32,
    pub tolerance: f64,
    pub euler: bool,
}

/// What atomic and coupled models have in common.
#[derive(Debug)]
pub struct Interface {
    pub id: String,
    pub name: String,
    pub description: String,
    pub at: Location,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub variables: Vec<Variable>,
}

#[derive(Debug)]
pub struct Port {
    pub id: String,
    pub name: String,
    pub ty: Type,
}

#[derive(Debug)]
pub struct Atomic {
    pub interface: Interface,
    pub phases: Vec<Phase>,
    pub initial: usize,
    /// The external transitions, then the internal ones.
    pub transitions: Vec<Transition>,
}

impl Atomic {
    pub fn leaving(&self, phase: usize) -> impl Iterator<Item = &Transition> {
        self.transitions.iter().filter(move |t| t.from == phase)
    }

    /// A phase's transitions on one event.
    pub fn taking(&self, phase: usize, event: &Trigger) -> Vec<&Transition> {
        let leaving = self.leaving(phase);
        leaving.filter(|t| t.trigger == *event).collect()
    }

    /// A phase's transitions on a `when`, each with that condition.
    pub fn state_events(&self, phase: usize) -> impl Iterator<Item = (&Transition, &Expr)> {
        self.leaving(phase)
            .filter_map(|transition| match &transition.trigger {
                Trigger::When(when) => Some((transition, &when.tree)),
                _ => None,
            })
    }

    /// The variables that have a rate in some phase.
    pub fn continuous(&self) -> Vec<usize> {
        let rates = self.phases.iter().flat_map(|phase| &phase.rates);
        rates.map(|rate| rate.0).sorted_unstable().dedup().collect()
    }
}

#[derive(Debug)]
pub struct Phase {
    pub id: String,
    pub name: String,
    pub at: Location,
    pub invariant: Option<Written<Expr>>,
    /// Never empty: a phase that waits for ever has one infinite advance.
    pub advances: Vec<Advance>,
    pub rates: Vec<(usize, Written<Expr>)>,
    /// The inputs that it ignores on purpose.
    pub ignored: Vec<usize>,
}

impl Phase {
    pub fn finite_advances(&self) -> impl Iterator<Item = &Advance> {
        self.advances
            .iter()
            .filter(|it| !it.time.tree.is_infinite())
    }
}

#[derive(Debug)]
pub struct Advance {
    pub id: String,
    pub guard: Option<Written<Expr>>,
    pub time: Written<Expr>,
}

#[derive(Debug, PartialEq)]
pub enum Trigger {
    Input(usize),
    /// The phase's time advance has run out.
    Timeout,
    /// A state event.
    When(Written<Expr>),
}

#[derive(Debug)]
pub struct Transition {
    pub id: String,
    pub at: Location,
    pub from: usize,
    pub trigger: Trigger,
    pub guard: Option<Written<Expr>>,
    pub sends: Vec<Output>,
    pub action: Option<Written<Vec<Statement>>>,
    /// `None` stays in the phase, and leaves its clock running.
    pub to: Option<usize>,
}

impl Transition {
    pub fn target(&self) -> usize {
        self.to.unwrap_or(self.from)
    }

    pub fn is_external(&self) -> bool {
        matches!(self.trigger, Trigger::Input(_))
    }
}

#[derive(Debug)]
pub struct Output {
    pub port: usize,
    /// `None` on a port of type `event`.
    pub message: Option<Written<Expr>>,
}

#[derive(Debug)]
pub struct Coupled {
    pub interface: Interface,
    pub parts: Vec<Part>,
    pub couplings: Vec<Coupling>,
    /// Every part, highest priority first.
    pub select: Vec<usize>,
    pub select_id: String,
}

/// Start values that replace a model's own, by variable.
pub type Settings = Vec<(usize, Written<Expr>)>;

#[derive(Debug)]
pub struct Part {
    pub id: String,
    pub name: String,
    pub at: Location,
    pub model: ModelRef,
    /// The length, if it is an array.
    pub count: Option<usize>,
    /// One entry for all instances, or one for each.
    pub settings: Vec<Settings>,
}

impl Part {
    pub fn instances(&self) -> usize {
        self.count.unwrap_or(1)
    }

    pub fn settings_of(&self, instance: usize) -> &Settings {
        self.settings.get(instance).unwrap_or(&self.settings[0])
    }
}

/// The start value of a variable in an instance with these settings.
pub fn start_of<'a>(interface: &'a Interface, settings: &'a Settings, variable: usize) -> &'a Expr {
    let set = settings.iter().find(|(index, _)| *index == variable);
    &set.map_or(&interface.variables[variable].value, |(_, value)| value)
        .tree
}

#[derive(Debug)]
pub struct Coupling {
    pub id: String,
    pub from: End,
    pub to: End,
}

#[derive(Debug)]
pub struct End {
    pub text: String,
    /// `None` is the coupled model itself.
    pub part: Option<usize>,
    pub instances: Range<usize>,
    pub pin: Pin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pin {
    Input(usize),
    Output(usize),
    Variable(usize),
}

impl Pin {
    pub fn name_and_type(self, interface: &Interface) -> (&str, &Type) {
        match self {
            Self::Input(i) => (&interface.inputs[i].name, &interface.inputs[i].ty),
            Self::Output(i) => (&interface.outputs[i].name, &interface.outputs[i].ty),
            Self::Variable(i) => (&interface.variables[i].name, interface.variables[i].ty()),
        }
    }
}
