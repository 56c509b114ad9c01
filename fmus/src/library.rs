//! The root of the built-in models' shared library, which `build.rs` compiles.

#![no_std]

extern crate alloc;

mod freestanding;
mod kit;
mod models;
mod runtime;

use models::instantiate;
