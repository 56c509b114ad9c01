//! A variable as its instance knows it.

use crate::{BaseType, Element, Variable};
use serde::{Deserialize, Serialize};

/// Names one value of an instance. Aliases have equal keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub reference: u32,
    pub base: BaseType,
    pub element: Element,
    /// It is the negative of the value that the reference names.
    pub is_negated: bool,
}

impl Key {
    pub fn scalar(reference: u32, base: BaseType) -> Key {
        Key {
            reference,
            base,
            element: Element::default(),
            is_negated: false,
        }
    }

    pub fn of(variable: &Variable) -> Key {
        Key {
            reference: variable.reference,
            base: variable.base_type(),
            element: variable.element,
            is_negated: variable.is_negated,
        }
    }

    /// Whether its values travel as bytes, and not as words.
    pub fn is_text(&self) -> bool {
        self.base.is_text()
    }

    /// Whether it is a floating-point number, which can be NaN or infinite.
    pub fn is_real(&self) -> bool {
        self.base.is_float()
    }
}
