//! A co-simulation run as one self-contained HTML page.
//!
//! Collect rows in [`Traces`], describe the rest in a [`Run`], and call [`write_report`].
//! [`write_sweep`] overlays many runs, and [`write_figure`] draws static SVG charts.

mod csv;
mod excerpt;
mod figure;
mod page;
mod report;
mod run;
mod script;
mod series;
mod sweep;
mod traces;

pub use csv::{number_in, time_and_columns};
pub use excerpt::Excerpt;
pub use figure::{Axis, Chart, Line, write_figure};
pub use report::{coarsen, write_report};
pub use run::{
    Body, Compared, Comparison, Connection, Coupling, ErrorEstimate, Model, Node, Outcome, Pace,
    RealTime, Run, VariableError,
};
pub use script::{MODULES, STYLE};
pub use sweep::{Case, write_sweep};
pub use traces::{Column, Kind, Traces};
