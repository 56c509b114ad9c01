//! One process's share of a co-simulation: step engine, clock and transports.
