//! Reports, the error estimate, and sweeps.

mod estimate;
mod report;
mod sweep;
