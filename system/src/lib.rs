//! System files and input tables, read into one description of models and connections.
//!
//! Each file format becomes a [`Draft`], whose names are still text. [`Draft::resolve`] checks it
//! against the FMUs and gives a [`System`], or every mistake at once. [`load`] does both.

mod arrays;
mod connector;
mod csv;
mod diagnostic;
mod draft;
mod events;
mod experiment;
mod formats;
mod input_table;
mod limits;
mod literal;
mod lookup;
mod names;
mod opener;
mod port;
mod resolve;
mod scenario;
mod selection;
mod signals;
mod system;
mod units;
mod value;

pub use self::csv::{Row, Table, write_text_cell};
pub use diagnostic::{Diagnostic as Problem, Diagnostics as Problems};
pub use diagnostic::{
    Diagnostic, Diagnostics, Field, Location, Severity, Source, Suggester, Text, parse_toml,
};
pub use draft::{Draft, DraftConnection, DraftModel, Endpoint, HeightMap};
pub use events::{EventPort, MessageField};
pub use experiment::{Algorithm, Ecco, Experiment, InterfaceType, Solver, Transport};
pub use formats::{
    FILES_IN_FOLDER, Outline, load, load_despite_mistakes, read_parameter_set, read_scenario,
    write_ssp,
};
pub use input_table::read_input_table;
pub use literal::{Literal, Mapping};
pub use opener::{Context, FmuSource};
pub use port::Port;
pub use scenario::{Action, Scenario, ScenarioEvent};
pub use selection::Selected;
pub use signals::{ColumnValues, InputColumn, InputTable};
pub use system::{Connection, Model, PowerBond, System, Term};
pub use value::{can_have_start_value, check_start_value, is_driven_while_stepping, parse_value};
