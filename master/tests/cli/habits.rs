//! FMUs written in C, with the habits that exported ones have.

pub mod kit;
mod numbers;
mod placement;
mod threads;
