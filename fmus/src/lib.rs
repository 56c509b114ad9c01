//! An FMI 2.0 export kit, and the models written with it.

extern crate alloc;

mod examples;
mod export;
pub mod kit;
mod models;
mod parts;
mod platform;
mod rig;
// Only an FMU's library runs this; as part of the tests, the lints see it too.
#[cfg(test)]
mod runtime;
mod rustc;
mod xml;

pub use examples::{EXAMPLES, Example};
pub use export::{build, build_for, build_without_std, exporter_source};
#[cfg(test)]
use models::instantiate;
pub use parts::Parts;
pub use platform::Platform;
pub use rig::Rig;
pub use xml::description_xml;

/// Holds every built-in model, and tells them apart by guid.
static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/models.so"));

/// The names of the built-in models.
pub fn names() -> impl Iterator<Item = &'static str> {
    models::ALL.iter().map(|&(name, _)| name)
}

/// A built-in model's files, to be changed before they are zipped.
///
/// # Panics
/// If `name` is not one of [`names`].
pub fn parts(name: &str) -> Parts {
    let (description, _) =
        models::define(name).unwrap_or_else(|| panic!("no built-in model {name}"));
    Parts::new(&description, vec![(Platform::host(), LIBRARY.to_vec())])
}

/// A built-in model's FMU archive.
///
/// # Panics
/// If `name` is not one of [`names`].
pub fn archive(name: &str) -> Vec<u8> {
    parts(name).zip()
}

/// The archive of a model with `y[i] = u[i] + 1` for `i` from 1 to `width`.
///
/// # Panics
/// If `width` is 0 or over 200,000.
pub fn wide(width: usize) -> Vec<u8> {
    archive(&format!("wide{width}"))
}
