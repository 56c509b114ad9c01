//! Reports, the error estimate, and sweeps.

mod estimate;
mod first_release;
mod outputs;
mod report;
mod sweep;
mod sweep_designs;
mod sweep_files;
