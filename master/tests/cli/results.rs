//! Reports, the error estimate, and sweeps.

mod compare;
mod estimate;
mod first_release;
mod outputs;
mod report;
mod sweep;
mod sweep_designs;
mod sweep_files;
