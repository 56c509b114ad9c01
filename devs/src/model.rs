//! A model file after reading: every name resolved, every expression typed, every element
//! with its trace ID.

use std::ops::Range;

use crate::finding::Span;
use crate::language::{Expr, Statement, Type};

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

/// What all the models of a file share.
#[derive(Debug, Default)]
pub struct Library {
    pub enums: Vec<Enum>,
    pub messages: Vec<Message>,
    pub tables: Vec<Table>,
}

impl Library {
    pub fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Event => "event".into(),
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Real => "real".into(),
            Type::Enum(index) => self.enums[*index].name.clone(),
            Type::Message(index) => self.messages[*index].name.clone(),
            Type::Queue(item) => format!("queue<{}>", self.type_name(item)),
        }
    }

    /// The scalars of a value called `name`: itself, or the fields of a message.
    pub fn scalars(&self, name: &str, ty: &Type) -> Vec<(String, Expr)> {
        match ty {
            Type::Event => Vec::new(),
            Type::Message(index) => (self.messages[*index].fields.iter())
                .map(|field| (format!("{name}.{}", field.name), field.start.clone()))
                .collect(),
            _ => vec![(name.to_owned(), Expr::default_of(ty, self))],
        }
    }
}

#[derive(Debug)]
pub struct Enum {
    pub name: String,
    pub variants: Vec<String>,
}

#[derive(Debug)]
pub struct Message {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub start: Expr,
}

#[derive(Debug)]
pub struct Table {
    pub id: String,
    pub name: String,
    pub x: Vec<f64>,
    /// Empty in a table of one dimension.
    pub y: Vec<f64>,
    /// One row for each `y`, laid end to end.
    pub values: Vec<f64>,
}

/// What atomic and coupled models have in common.
#[derive(Debug)]
pub struct Interface {
    pub id: String,
    pub name: String,
    pub description: String,
    pub span: Span,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parameter,
    /// A continuous input.
    Signal,
    State,
    /// A continuous output, computed from the other variables.
    Formula,
}

#[derive(Debug)]
pub struct Variable {
    pub id: String,
    pub name: String,
    pub role: Role,
    /// The start value, or the formula.
    pub value: Written<Expr>,
    pub description: String,
}

impl Variable {
    pub fn ty(&self) -> &Type {
        &self.value.tree.ty
    }

    pub fn is_changing_queue(&self) -> bool {
        self.role == Role::State && matches!(self.ty(), Type::Queue(_))
    }

    /// Whether the value follows from other variables, so that it cannot be set.
    pub fn is_computed(&self) -> bool {
        self.role == Role::Formula || !self.value.tree.is_constant()
    }
}

/// A piece of the expression language, with the text that it came from on one line.
#[derive(Clone, Debug)]
pub struct Written<T> {
    pub tree: T,
    pub text: String,
    pub span: Span,
}

/// The text of something optional.
pub fn text_of<T>(written: &Option<Written<T>>) -> &str {
    written.as_ref().map_or("", |written| &written.text)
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
        let mut variables: Vec<usize> = rates.map(|(variable, _)| *variable).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }
}

#[derive(Debug)]
pub struct Phase {
    pub id: String,
    pub name: String,
    pub description: String,
    pub span: Span,
    pub invariant: Option<Written<Expr>>,
    /// Never empty: a phase that waits for ever has one infinite advance.
    pub advances: Vec<Advance>,
    pub rates: Vec<(usize, Written<Expr>)>,
    /// The inputs that it ignores on purpose.
    pub ignored: Vec<usize>,
}

#[derive(Debug)]
pub struct Advance {
    pub id: String,
    pub guard: Option<Written<Expr>>,
    pub time: Written<Expr>,
}

#[derive(Debug)]
pub enum Trigger {
    Input(usize),
    /// The phase's time advance has run out.
    Timeout,
    /// A state event.
    When(Written<Expr>),
}

impl Trigger {
    pub fn is_same_event(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Input(a), Self::Input(b)) => a == b,
            (Self::Timeout, Self::Timeout) => true,
            (Self::When(a), Self::When(b)) => a.tree == b.tree,
            _ => false,
        }
    }
}

#[derive(Debug)]
pub struct Transition {
    pub id: String,
    pub description: String,
    pub span: Span,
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
    pub span: Span,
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
