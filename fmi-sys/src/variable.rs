//! One variable of a model description.

use crate::{BaseType, Value};
use std::{fmt, sync::Arc};

/// Declares an enum whose variants are spelt as in `modelDescription.xml`.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$mark:meta])* $variant:ident = $word:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        pub enum $name { $($(#[$mark])* $variant),+ }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word that a model description uses.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

keywords! {
    /// Which way a variable's value flows.
    #[derive(Default)]
    Causality {
        Parameter = "parameter",
        CalculatedParameter = "calculatedParameter",
        Input = "input",
        Output = "output",
        #[default]
        Local = "local",
        Independent = "independent"
    }
}

keywords! {
    /// When a variable's value may change.
    #[derive(Default)]
    Variability {
        Constant = "constant",
        Fixed = "fixed",
        Tunable = "tunable",
        Discrete = "discrete",
        #[default]
        Continuous = "continuous"
    }
}

keywords! {
    /// How a variable gets its first value.
    Initial { Exact = "exact", Approx = "approx", Calculated = "calculated" }
}

impl Initial {
    /// The standard's default. Inputs and the independent variable have none.
    pub(crate) fn default_for(causality: Causality, variability: Variability) -> Option<Initial> {
        match (causality, variability) {
            (Causality::Input | Causality::Independent, _) => None,
            (Causality::Parameter, _) | (_, Variability::Constant) => Some(Initial::Exact),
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

/// A variable's declared type.
#[derive(Clone, Debug, Default, PartialEq)]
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
        match self {
            Kind::Real => "Real",
            Kind::Integer => "Integer",
            Kind::Boolean => "Boolean",
            Kind::String => "String",
            Kind::Enumeration(_) => "Enumeration",
        }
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

/// A `ScalarVariable`, with the defaults of the standard and of its declared type applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    pub name: String,
    /// Variables with one reference and one base type are aliases.
    pub reference: u32,
    pub kind: Kind,
    pub causality: Causality,
    pub variability: Variability,
    /// `None` for inputs and for the independent variable.
    pub initial: Option<Initial>,
    pub start: Option<Value>,
    /// With `max`, the range that the model is designed for, both ends included.
    pub min: Option<f64>,
    pub max: Option<f64>,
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
        self.kind.base_type()
    }
}
