//! The table of variables from which both an FMU's XML and its storage come.

use alloc::{format, string::String, vec::Vec};

/// A variable's type and first value.
#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    Real(f64),
    Integer(i32),
    Boolean(bool),
    String(String),
}

impl Start {
    /// Numbers the four types, each of which has its own value references.
    pub fn type_index(&self) -> usize {
        match self {
            Start::Real(_) => 0,
            Start::Integer(_) => 1,
            Start::Boolean(_) => 2,
            Start::String(_) => 3,
        }
    }
}

impl From<f64> for Start {
    fn from(x: f64) -> Start {
        Start::Real(x)
    }
}

impl From<i32> for Start {
    fn from(n: i32) -> Start {
        Start::Integer(n)
    }
}

impl From<bool> for Start {
    fn from(flag: bool) -> Start {
        Start::Boolean(flag)
    }
}

impl From<&str> for Start {
    fn from(text: &str) -> Start {
        Start::String(text.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Causality {
    Parameter,
    Input,
    Output,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variability {
    Fixed,
    Tunable,
    Discrete,
    Continuous,
}

/// A unit, by its exponents of kilogram, metre and second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub name: &'static str,
    pub exponents: [i32; 3],
}

/// One variable. Outputs and locals start at their start value unless they are `calculated`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub about: String,
    pub start: Start,
    pub causality: Causality,
    pub variability: Variability,
    pub unit: Option<Unit>,
    /// The items of an enumeration, whose values count from 1.
    pub items: Vec<String>,
    pub calculated: bool,
    pub overwritable: bool,
    pub on_demand: bool,
    /// The names of the inputs that reach this output without a step between.
    pub feedthrough: Vec<String>,
    /// The other variables whose start values decide its first value. `None` stands for all.
    pub calculated_from: Option<Vec<String>>,
    /// The name of the state whose derivative this is.
    pub derivative_of: Option<String>,
}

impl Variable {
    fn new(name: &str, start: Start, causality: Causality) -> Variable {
        let variability = match (causality, &start) {
            (Causality::Parameter, _) => Variability::Fixed,
            (_, Start::Real(_)) => Variability::Continuous,
            _ => Variability::Discrete,
        };
        Variable {
            name: name.into(),
            about: String::new(),
            start,
            causality,
            variability,
            unit: None,
            items: Vec::new(),
            calculated: false,
            overwritable: false,
            on_demand: false,
            feedthrough: Vec::new(),
            calculated_from: None,
            derivative_of: None,
        }
    }

    /// A parameter that is fixed once initialization ends.
    pub fn parameter(name: &str, start: impl Into<Start>) -> Variable {
        Variable::new(name, start.into(), Causality::Parameter)
    }

    pub fn input(name: &str, start: impl Into<Start>) -> Variable {
        Variable::new(name, start.into(), Causality::Input)
    }

    pub fn output(name: &str, start: impl Into<Start>) -> Variable {
        Variable::new(name, start.into(), Causality::Output)
    }

    pub fn local(name: &str, start: impl Into<Start>) -> Variable {
        Variable::new(name, start.into(), Causality::Local)
    }

    /// The local `der(state)`, which marks `state` as a continuous state.
    pub fn derivative(state: &str) -> Variable {
        let mut variable = Variable::local(&format!("der({state})"), 0.0).calculated();
        variable.derivative_of = Some(state.into());
        variable
    }

    pub fn about(mut self, text: &str) -> Variable {
        self.about = text.into();
        self
    }

    pub fn unit(mut self, unit: Unit) -> Variable {
        self.unit = Some(unit);
        self
    }

    /// Lets a parameter change between steps.
    pub fn tunable(mut self) -> Variable {
        self.variability = Variability::Tunable;
        self
    }

    /// Marks a real that changes only at events, so that nobody interpolates it.
    pub fn discrete(mut self) -> Variable {
        self.variability = Variability::Discrete;
        self
    }

    /// Makes an integer an enumeration of `items`, numbered from 1.
    pub fn items(mut self, items: &[impl AsRef<str>]) -> Variable {
        self.items = items.iter().map(|item| item.as_ref().into()).collect();
        self
    }

    /// The model computes the first value, from start values and from no input but those of
    /// [`Variable::feedthrough`].
    pub fn calculated(mut self) -> Variable {
        self.calculated = true;
        self
    }

    /// As [`Variable::calculated`], from the start values of these variables alone.
    pub fn calculated_from(mut self, variables: &[impl AsRef<str>]) -> Variable {
        self.calculated_from = Some(variables.iter().map(|name| name.as_ref().into()).collect());
        self.calculated()
    }

    /// Marks an output as calculated directly from these inputs.
    pub fn feedthrough(mut self, inputs: &[impl AsRef<str>]) -> Variable {
        self.feedthrough = inputs.iter().map(|name| name.as_ref().into()).collect();
        self.calculated()
    }

    /// Lets an importer set a state between steps, which FMI itself does not provide for.
    pub fn overwritable(mut self) -> Variable {
        self.overwritable = true;
        self
    }

    /// Marks a variable that is seldom read, so that a step need not compute it. Such variables
    /// come last among those of their type.
    pub fn on_demand(mut self) -> Variable {
        self.on_demand = true;
        self.calculated()
    }

    pub fn slot(&self) -> Slot {
        let between_steps = self.causality == Causality::Input
            || self.variability == Variability::Tunable
            || self.overwritable;
        let kind = (self.causality, self.variability);
        let settable = match (between_steps, self.calculated) {
            _ if kind == (Causality::Input, Variability::Continuous) => Settable::WithDerivatives,
            (true, _) => Settable::Always,
            (false, false) => Settable::UntilInitialized,
            (false, true) => Settable::Never,
        };
        let start = self.start.clone();
        Slot {
            start,
            settable,
            on_demand: self.on_demand,
        }
    }
}

/// When an importer may set a variable.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Settable {
    Never,
    UntilInitialized,
    Always,
    /// Always, and so may its derivatives.
    WithDerivatives,
}

/// All that a running FMU needs to know about one variable.
#[derive(Clone, Debug)]
pub struct Slot {
    pub start: Start,
    pub settable: Settable,
    pub on_demand: bool,
}

/// What a model offers beyond setting, stepping and getting. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Capabilities {
    /// Its `visit_state` covers all that it keeps outside its context.
    pub saves_state: bool,
    /// It reads its continuous inputs through `Context::input`.
    pub interpolates_inputs: bool,
    /// The highest order, up to 2, that its `output_trend` gives for every real output.
    pub output_derivatives: usize,
}

/// The experiment that a model suggests. It starts at time 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Experiment {
    pub stop_time: Option<f64>,
    pub step_size: Option<f64>,
}

/// A model's name and variables.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub name: String,
    /// The library refuses an importer that passes any other.
    pub guid: String,
    pub about: String,
    pub experiment: Experiment,
    pub capabilities: Capabilities,
    variables: Vec<Variable>,
    counts: [usize; 4],
}

impl Description {
    pub fn new(name: &str, guid: &str) -> Description {
        Description {
            name: name.into(),
            guid: guid.into(),
            ..Description::default()
        }
    }

    /// Sets the default experiment.
    pub fn suggest(&mut self, stop_time: f64, step_size: f64) {
        self.experiment = Experiment {
            stop_time: Some(stop_time),
            step_size: Some(step_size),
        };
    }

    /// Declares that the model takes and gives derivatives up to the second.
    pub fn offer_derivatives(&mut self) {
        self.capabilities.interpolates_inputs = true;
        self.capabilities.output_derivatives = 2;
    }

    /// Adds a variable and returns its value reference: its place among those of its type.
    pub fn add(&mut self, variable: Variable) -> usize {
        let count = &mut self.counts[variable.start.type_index()];
        self.variables.push(variable);
        *count += 1;
        *count - 1
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }
}
