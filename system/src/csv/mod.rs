//! CSV as people and their tools save it.

mod cell;
mod columns;
mod dialect;
mod number;
mod scan;
mod table;
mod titles;

pub use cell::write_text_cell;
pub use table::{Row, Table};
pub(crate) use titles::split_unit;
