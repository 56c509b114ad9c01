//! One variable of a model description.

use crate::{BaseType, Value};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use strum::{Display, IntoStaticStr, VariantArray};

/// Which way a variable's value flows. It displays as the word that a model description uses.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "camelCase")]
pub enum Causality {
    Parameter,
    CalculatedParameter,
    StructuralParameter,
    Input,
    Output,
    #[default]
    Local,
    Independent,
}

/// When a variable's value may change.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "camelCase")]
pub enum Variability {
    Constant,
    Fixed,
    Tunable,
    Discrete,
    #[default]
    Continuous,
}

/// How a variable gets its first value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub enum Initial {
    Exact,
    Approx,
    Calculated,
}

impl Initial {
    /// The standard's default. Inputs and the independent variable have none.
    pub(crate) fn default_for(causality: Causality, variability: Variability) -> Option<Initial> {
        match (causality, variability) {
            (Causality::Input | Causality::Independent, _) => None,
            (Causality::Parameter | Causality::StructuralParameter, _)
            | (_, Variability::Constant) => Some(Initial::Exact),
            _ => Some(Initial::Calculated),
        }
    }
}

/// One named value of an enumeration.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: String,
    pub value: i32,
}

/// An enumeration type, shared by the variables that declare it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Enumeration {
    pub name: String,
    pub items: Vec<Item>,
}

/// The family of a variable's type. [`Variable::base_type`] tells its members apart: a Float32 is
/// `Real`, every whole number and a clock are `Integer`, and a Binary is `String`.
#[derive(Clone, Debug, Default, PartialEq, IntoStaticStr)]
pub enum Kind {
    #[default]
    Real,
    Integer,
    Boolean,
    String,
    Enumeration(Arc<Enumeration>),
}

impl Kind {
    /// The name of the type's XML element.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub fn base_type(&self) -> BaseType {
        match self {
            Kind::Real => BaseType::Real,
            Kind::Integer | Kind::Enumeration(_) => BaseType::Integer,
            Kind::Boolean => BaseType::Boolean,
            Kind::String => BaseType::String,
        }
    }

    /// The items of an enumeration; empty for every other kind.
    pub fn items(&self) -> &[Item] {
        match self {
            Kind::Enumeration(enumeration) => &enumeration.items,
            _ => &[],
        }
    }
}

/// Which value of its reference a variable is. A scalar is the first of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Element {
    pub index: u32,
    pub count: u32,
}

impl Default for Element {
    fn default() -> Element {
        Element { index: 0, count: 1 }
    }
}

/// A scalar or one element of an array, with the defaults of the standard and of its declared type applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    pub name: String,
    pub reference: u32,
    pub element: Element,
    /// An FMI 1.0 alias for the negative of its reference's value.
    pub is_negated: bool,
    /// A further name that FMI 3.0 gives to another variable.
    pub is_alias: bool,
    pub kind: Kind,
    /// In FMI 3.0, which member of its kind it is.
    pub exact_type: Option<BaseType>,
    pub causality: Causality,
    pub variability: Variability,
    /// `None` for inputs and for the independent variable.
    pub initial: Option<Initial>,
    pub start: Option<Value>,
    /// With `max`, the range that the model is designed for, both ends included.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Its usual magnitude.
    pub nominal: Option<f64>,
    pub unit: Option<String>,
    /// The value is a difference, so a unit's offset does not apply to it.
    pub relative_quantity: bool,
    pub description: Option<String>,
    /// The index of the state whose derivative this is.
    pub derivative_of: Option<usize>,
    /// Indices of the variables that this one depends on directly; `None` means all.
    pub dependencies: Option<Vec<usize>>,
    /// The same during initialization. Empty for a variable that is not an initial unknown.
    pub initial_dependencies: Option<Vec<usize>>,
}

impl Variable {
    pub fn base_type(&self) -> BaseType {
        self.exact_type.unwrap_or(self.kind.base_type())
    }

    /// The name of its type, as its version of FMI has it.
    pub fn type_name(&self) -> String {
        match self.exact_type {
            Some(BaseType::Real) => "Float64".into(),
            Some(BaseType::Integer) => "Int32".into(),
            Some(exact) => exact.to_string(),
            None => self.kind.name().into(),
        }
    }
}
