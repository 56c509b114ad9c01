//! A system as a file or a program states it, before any name is looked up.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use fmi_sys::Fmu;
use serde::{Deserialize, Serialize};

use crate::csv::Table;
use crate::diagnostic::{Diagnostics, Location, Text};
use crate::experiment::{Experiment, InterfaceType};
use crate::literal::{Literal, Mapping};
use crate::opener::FmuSource;
use crate::units::{Linear, Unit};

/// An unresolved system. Start from `Draft::default()`.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub experiment: Experiment,
    pub models: Vec<DraftModel>,
    pub connections: Vec<DraftConnection>,
    pub height_map: Option<HeightMap>,
    /// See [`System::single`].
    pub single: bool,
    pub(crate) junctions: Vec<Junction>,
    pub(crate) tables: Vec<DraftTable>,
    /// Later bindings take precedence.
    pub(crate) bindings: Vec<Binding>,
    pub(crate) warnings: Vec<String>,
    /// Mistakes that the reader found, to be shown with those that resolving finds.
    pub(crate) problems: Diagnostics,
    /// The file is written for libcosim, which gives start values to any variable but a constant.
    pub(crate) is_for_libcosim: bool,
    /// How this format passes a value on without converting its unit.
    pub(crate) unit_help: &'static str,
}

impl Draft {
    /// Lets the caller open each model's file, as one that keeps them open would. It gets the model's
    /// name, the file and where that is named, and is to report why if it gives no FMU.
    pub fn open_models(
        &mut self,
        mut open: impl FnMut(&str, &FmuSource, &Location) -> Option<Arc<Fmu>>,
    ) {
        for model in &mut self.models {
            model.fmu = model.fmu.take().and_then(|(source, at)| {
                Some((FmuSource::Open(open(&model.name.text, &source, &at)?), at))
            });
        }
    }

    pub(crate) fn add_junction(&mut self, junction: Junction) -> usize {
        self.junctions.push(junction);
        self.junctions.len() - 1
    }
}

/// Terrain heights on an even grid of at least 2 by 2 points, one row for each y.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeightMap {
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub heights: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, Default)]
pub struct DraftModel {
    pub name: Text,
    /// Variables and their values, which are read as the variables' types.
    pub start_values: Vec<(Text, Literal)>,
    pub step_size: Option<f64>,
    /// `None` for Co-Simulation if the FMU has it.
    pub interface_type: Option<InterfaceType>,
    pub node: Option<String>,
    pub position: Option<[Option<Text>; 3]>,
    /// `None` if the reader has reported why there is none.
    pub(crate) fmu: Option<(FmuSource, Location)>,
    /// Units that the system file gives to variables.
    pub(crate) units: HashMap<String, (Unit, Location)>,
}

impl DraftModel {
    pub fn new(name: impl Into<Text>, fmu: FmuSource) -> Self {
        Self {
            fmu: Some((fmu, Location::default())),
            ..Self::named(name.into())
        }
    }

    pub fn set_fmu(&mut self, fmu: FmuSource) {
        let at = self.fmu.take().map(|(_, at)| at);
        self.fmu = Some((fmu, at.unwrap_or_default()));
    }

    pub(crate) fn named(name: Text) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug)]
pub enum Endpoint {
    /// A full name, such as `plant.x`.
    Named(Text),
    /// A variable of the model with this index.
    Variable(usize, Text),
    /// A point between models, which only the SSP and OSP readers make.
    #[non_exhaustive]
    Junction(usize),
    /// One element of a junction that carries an array.
    #[non_exhaustive]
    Element(usize, Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct DraftConnection {
    pub from: Endpoint,
    pub to: Endpoint,
    /// Applied after unit conversion, as is `offset`.
    pub gain: f64,
    pub offset: f64,
    /// Allows a target that FMI does not let a master set between steps.
    pub overwrite: bool,
    pub convert_units: bool,
    /// If false, the ends may be in either order, and the variables' causalities decide.
    pub directed: bool,
    pub at: Location,
    pub mapping: Option<Arc<Mapping>>,
    /// The name of the power bond that this connection is one half of.
    pub power_bond: Option<String>,
}

impl DraftConnection {
    pub fn new(from: Endpoint, to: Endpoint) -> Self {
        Self {
            from,
            to,
            gain: 1.0,
            offset: 0.0,
            overwrite: false,
            convert_units: true,
            directed: true,
            at: Location::default(),
            mapping: None,
            power_bond: None,
        }
    }
}

/// A point that signals pass through and that is no model: the connector of an SSP system, or a
/// signal of an OSP function. Resolving removes it.
#[derive(Clone, Debug)]
pub(crate) struct Junction {
    pub name: Text,
    pub unit: Option<Unit>,
    pub kind: JunctionKind,
    /// The sizes that the file gives it, if it is an array.
    pub shape: Option<Vec<usize>>,
    /// The junction that this is an element of.
    pub array: Option<usize>,
}

impl Junction {
    pub fn new(name: Text, unit: Option<Unit>, kind: JunctionKind) -> Self {
        Self {
            name,
            unit,
            kind,
            shape: None,
            array: None,
        }
    }

    pub fn connector(name: Text, unit: Option<Unit>, shape: Option<Vec<usize>>) -> Self {
        Self {
            shape,
            ..Self::new(name, unit, JunctionKind::Connector)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum JunctionKind {
    /// It has at most one source.
    Connector,
    /// It adds up what it receives.
    Sum,
    /// Its elements have taken its place.
    Array,
    /// A column of a table is its source.
    Column,
}

/// An SSP component that is a CSV file.
#[derive(Clone, Debug)]
pub(crate) struct DraftTable {
    pub table: Arc<Table>,
    pub time_column: usize,
    /// Each column that is a connector, and its junction.
    pub columns: Vec<(usize, usize)>,
}

/// An SSP parameter value, for every variable and junction in its scope that has its full name.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub name: Text,
    pub value: Literal,
    pub unit: Option<Unit>,
    /// Applied after unit conversion.
    pub transformation: Linear,
    pub mapping: Option<Arc<Mapping>>,
    pub models: Range<usize>,
    pub junctions: Range<usize>,
}
