//! The one description that every format becomes.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use fmi_sys::{Causality, DefaultExperiment, Fmu, Key, Value, Variable};
use serde::Serialize;

use crate::connector::Connector;
use crate::diagnostic::{Diagnostic, Location};
use crate::draft::{Draft, HeightMap};
use crate::events::MessageField;
use crate::experiment::{Experiment, InterfaceType};
use crate::names::Names;
use crate::port::Port;
use crate::signals::InputTable;
use crate::units::Unit;

/// Models and connections whose names, types and units have been checked.
///
/// It serializes what decides a result, apart from the FMUs, start values, tables and connectors.
/// A sweep hashes that to tell whether a stored case still holds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct System {
    pub experiment: Experiment,
    /// In the order of the file.
    pub models: Vec<Model>,
    /// At most one for each target.
    pub connections: Vec<Connection>,
    pub power_bonds: Vec<PowerBond>,
    #[serde(skip)]
    pub height_map: Option<HeightMap>,
    /// A lone FMU: its variables are named without the model's name in front.
    pub single: bool,
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// The components that are tables. No variable has two columns, or a connection as well.
    #[serde(skip)]
    pub tables: Vec<InputTable>,
    /// Every file that loading has read. An archive stands for the files within it.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    #[serde(skip)]
    pub(crate) connectors: Vec<Connector>,
    /// What it was resolved from, if its arrays can be given other sizes.
    #[serde(skip)]
    pub(crate) draft: Option<Arc<Draft>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Model {
    pub name: String,
    /// Shared by all models of one archive.
    #[serde(skip)]
    pub fmu: Arc<Fmu>,
    /// Indices of variables, each at most once, with the values that replace the FMU's own.
    #[serde(skip)]
    pub start_values: Vec<(usize, Value)>,
    pub step_size: Option<f64>,
    pub interface_type: InterfaceType,
    #[serde(skip)]
    pub node: Option<String>,
    /// The variables that hold the model's x, y and z.
    #[serde(skip)]
    pub position: Option<[Option<usize>; 3]>,
    /// How many units of the FMU's own time make a second: 1000 if it counts in milliseconds.
    pub time_scale: f64,
    /// Units that the system file gives to variables.
    #[serde(skip)]
    pub(crate) units: HashMap<String, (Unit, Location)>,
}

/// `to = sum(factor * from) + offset`, with units, gains and functions folded in. If the target
/// is not a real there is one term, of factor 1, and no offset.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Connection {
    pub to: Port,
    pub terms: Vec<Term>,
    pub offset: f64,
    /// Between event ports, each term is a sender, and this has the message that its events bring.
    /// Otherwise it is empty.
    pub messages: Vec<Vec<MessageField>>,
    /// Values of the one source, ascending, and what the target gets in their place.
    pub mapping: Vec<(i64, i64)>,
    /// The target is not an FMI input.
    pub overwrite: bool,
    /// The change of unit, such as `mm -> m`, if there is one.
    #[serde(skip)]
    pub conversion: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Term {
    pub from: Port,
    pub factor: f64,
}

/// Two connections between two models, one each way, whose values multiply to a power.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PowerBond {
    pub name: String,
    /// The target of each connection.
    pub inputs: [Port; 2],
}

impl Connection {
    /// The variable of each term.
    pub fn sources(&self) -> impl Iterator<Item = Port> + Clone {
        self.terms.iter().map(|term| term.from)
    }

    /// The model of each source, with that of the target.
    pub fn model_edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.sources().map(|from| (from.model, self.to.model))
    }
}

impl Model {
    pub fn variables(&self) -> &[Variable] {
        &self.fmu.description.variables
    }

    /// The experiment that the FMU suggests, in seconds.
    pub fn default_experiment(&self) -> DefaultExperiment {
        let own = self.fmu.description.default_experiment;
        let seconds = |time: Option<f64>| time.map(|time| time / self.time_scale);
        DefaultExperiment {
            start_time: seconds(own.start_time),
            stop_time: seconds(own.stop_time),
            step_size: seconds(own.step_size),
            ..own
        }
    }
}

impl System {
    /// `plant.x`, or `x` for a lone FMU.
    pub fn name(&self, port: Port) -> String {
        let variable = &self.variable(port).name;
        match self.single {
            true => variable.clone(),
            false => format!("{}.{variable}", self.models[port.model].name),
        }
    }

    pub fn variable(&self, port: Port) -> &Variable {
        &self.models[port.model].variables()[port.variable]
    }

    /// How the variable is addressed in its FMU.
    pub fn key(&self, port: Port) -> Key {
        Key::of(self.variable(port))
    }

    /// The start value that the variable is given, or else its FMU's own.
    pub fn start_value(&self, port: Port) -> Option<&Value> {
        let mut given = self.models[port.model].start_values.iter();
        let given = given.find(|(index, _)| *index == port.variable);
        (given.map(|(_, value)| value)).or(self.variable(port).start.as_ref())
    }

    /// Runs every FMU that has this interface through it. Gives a warning if some lack it, and is
    /// a mistake if all do.
    pub fn choose_interface(
        &mut self,
        wanted: InterfaceType,
    ) -> Result<Option<String>, Diagnostic> {
        let mut lacking = Vec::new();
        for model in &mut self.models {
            match wanted.is_offered_by(&model.fmu.description) {
                true => model.interface_type = wanted,
                false => lacking.push(model.name.clone()),
            }
        }
        self.apply_interfaces();
        let Some(first) = lacking.first() else {
            return Ok(None);
        };
        let who = match lacking.len() - 1 {
            0 => format!("`{first}` has"),
            more => format!("`{first}` and {more} more models have"),
        };
        let message = format!("{who} no {} interface", wanted.title());
        match lacking.len() == self.models.len() {
            true => Err(Diagnostic::new(message).help("leave out --interface-type")),
            false => Ok(Some(format!(
                "{message}, so --interface-type applies only to the others"
            ))),
        }
    }

    /// Has each model's FMU stand for the interface that the model is to run through.
    pub(crate) fn apply_interfaces(&mut self) {
        let mut changed = HashMap::new();
        for model in &mut self.models {
            let wanted = model.interface_type.interface();
            if model.fmu.interface() != wanted {
                let old = model.fmu.clone();
                let new = || (Arc::new(old.with_interface(wanted)), old.clone());
                let (fmu, _) = changed.entry(Arc::as_ptr(&old)).or_insert_with(new);
                model.fmu = fmu.clone();
            }
        }
    }

    /// Every variable of every model.
    pub fn ports(&self) -> impl Iterator<Item = Port> {
        self.models.iter().enumerate().flat_map(|(model, owner)| {
            (0..owner.variables().len()).map(move |variable| Port { model, variable })
        })
    }

    /// What the tables and connectors do, as a text that is the same wherever the files lie.
    /// It is empty if there are none.
    pub fn describe_tables_and_connectors(&self) -> String {
        let tables = self.tables.iter();
        let tables = tables.map(|table| format!("{:?}", (&table.times, &table.columns)));
        tables
            .chain(self.connectors.iter().map(Connector::describe))
            .collect()
    }

    /// The structural parameters whose last value among these is not the one that the arrays follow.
    pub(crate) fn new_sizes<'a>(
        &self,
        values: impl Iterator<Item = (Port, &'a Value)>,
    ) -> BTreeMap<Port, &'a Value> {
        let mut sizes = BTreeMap::from_iter(values.filter(|(port, _)| {
            let variable = self.variable(*port);
            variable.causality == Causality::StructuralParameter && variable.element.count == 1
        }));
        sizes.retain(|port, value| self.variable(*port).start.as_ref() != Some(value));
        sizes
    }

    pub(crate) fn unit(&self, port: Port) -> Option<Unit> {
        let (model, variable) = (&self.models[port.model], self.variable(port));
        let declared = model.units.get(&variable.name).map(|(unit, _)| unit);
        Unit::of(&model.fmu.description, variable, declared)
    }

    pub(crate) fn names(&self) -> Names<'_> {
        let models = self.models.iter();
        let models = models.map(|model| (model.name.as_str(), Some(&model.fmu.description)));
        Names::new(models.collect(), self.single)
    }
}
