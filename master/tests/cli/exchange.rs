//! Model Exchange, on FMUs written in C and against closed forms.

mod features;
mod groups;
pub mod kit;
mod single;
