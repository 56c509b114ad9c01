//! The coupling methods, against closed forms.

mod checkpoints;
mod control;
mod exchange;
mod extrapolation;
mod implicit;
mod kit;
mod placement;
