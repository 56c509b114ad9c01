//! The FMI boundary, tried on small FMUs that are compiled from `probe.c`.

mod archives;
mod calls;
mod corpus;
mod descriptions;
mod habits;
mod loading;
mod messages;
mod probe;
mod scratch;
mod versions;
