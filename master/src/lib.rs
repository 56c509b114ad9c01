//! A co-simulation master for FMI: in one process, across hosts over DDS, or in real time.
//!
//! A [`System`] and [`Settings`] give a [`Plan`]. A [`Run`] launches the plan's nodes and hands
//! their rows to a [`Sink`]. A [`Simulation`] is stepped by its caller instead. FMUs are loaded by
//! `fmi-node` processes, so one that crashes becomes a [`Failure`].
//!
//! The library installs no signal handler, prints nothing and keeps no global state, so several
//! runs can go on at once in one program.
//!
//! ```no_run
//! use fmi_master::{Hosting, Plan, Run, Settings, Value};
//!
//! let hosting = Hosting::new("/usr/local/bin/fmi-node")?;
//! let system = hosting.load("pi/system.toml")?;
//!
//! let plan = Plan::new(system.clone(), &Settings::default())?;
//! let mut peak = 0.0;
//! let mut sink = |_time: f64, numbers: &[f64]| peak = numbers[0].max(peak);
//! Run::new(&plan, &hosting).execute(&mut [&mut sink])?.check()?;
//!
//! let mut simulation = fmi_master::isolated(system, &Settings::default(), &hosting)?;
//! let position = simulation.port("plant.x")?;
//! while !simulation.is_finished() && simulation.get(position)? != Value::Real(peak) {
//!     simulation.step()?;
//! }
//! # Ok::<(), fmi_master::Failure>(())
//! ```
//!
//! `examples/embed.rs` is a whole program that builds its system in code.

pub mod by_hand;
pub mod check;
pub mod checkpoint;
#[cfg(feature = "cli")]
pub mod cli;
pub mod compare;
pub mod control;
pub mod coupling;
#[cfg(feature = "cli")]
mod editor;
pub mod estimate;
mod facts;
mod hashes;
mod hosting;
mod inputs;
mod locking;
mod messages;
pub mod record;
pub mod report;
pub mod ring;
mod run;
mod simulation;
pub mod summary;
mod supervise;
pub mod sweep;
mod workspace;

pub use fmi_node::models::Logging;
pub use fmi_node::roles::play as serve_if_launched;
pub use fmi_sim::plan::Plan;
pub use fmi_sim::settings::{Experiment, Settings};
pub use fmi_sim::{Failure, Simulation, Snapshot};
pub use fmi_sys::Value;
pub use fmi_system::{Draft, DraftConnection, DraftModel, Endpoint, FmuSource, Port, System};
pub use messages::{Listener, Message};
pub use record::Sink;
pub use run::Run;
pub use simulation::{in_process, isolated, step_to_end};
pub use supervise::{Ending, Hosting, Outcome, ending, lag};
