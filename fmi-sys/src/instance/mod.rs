//! One running FMU, behind an interface that keeps the calling sequence.
//!
//! Every foreign call here is sound for the same reasons: the component came from this library and
//! has not been freed, `&mut self` keeps calls apart, `invoke` has allowed the call in the current
//! state, and the function's type is the one that the instance's version of FMI gives it.

#![allow(unsafe_code)]

mod calling;
mod continuous;
mod derivatives;
mod events;
mod fmi1_model;
mod life;
mod selection;
mod states;
mod stepping;
mod values;

pub use calling::Instance;
pub use continuous::Completion;
pub use events::{DiscreteUpdate, Interval};
pub use life::Options;
pub use selection::Selection;
pub use stepping::{Progress, Stepped};
