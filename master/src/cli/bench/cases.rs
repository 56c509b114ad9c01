//! The cases that are timed, and the figures of each.

use fmi_system::{Diagnostics, Table, Transport};

pub const TRANSPORTS: [Transport; 3] = [Transport::Dds, Transport::Hla, Transport::Shm];

#[derive(Clone, Copy, PartialEq)]
pub struct Case {
    pub transport: Transport,
    pub nodes: u32,
    pub steps: u32,
}

/// A hop is the time of one cycle of the ring, divided by its nodes.
pub const FIGURES: [&str; 6] = [
    "setup_ms",
    "stepping_ms",
    "total_ms",
    "hop_mean_us",
    "hop_median_us",
    "hop_p99_us",
];
pub const STEPPING: usize = 1;
pub const TOTAL: usize = 2;
pub const HOP: usize = 3;

pub type Measured = (Case, [f64; FIGURES.len()]);

pub fn label(transport: Transport) -> String {
    match transport {
        Transport::Hla => "hla (mock)".into(),
        _ => transport.to_string(),
    }
}

pub fn numbers(table: &Table, name: &str) -> Result<Vec<f64>, Diagnostics> {
    let column = table
        .header()
        .iter()
        .position(|title| title == name)
        .ok_or(format!("a run wrote no column `{name}`"))?;
    table.rows().map(|row| Ok(row.number(column)?)).collect()
}
