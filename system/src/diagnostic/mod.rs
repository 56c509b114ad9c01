//! The text of the user's files, places in it, and what is wrong there.

mod file;
mod number;
mod report;
mod source;
mod suggest;
mod toml;

pub use self::toml::{Field, parse_toml};
pub(crate) use number::{parse_finite, parse_number};
pub use report::{Diagnostic, Diagnostics, Severity};
pub use source::{Location, Source, Text};
pub use suggest::Suggester;
