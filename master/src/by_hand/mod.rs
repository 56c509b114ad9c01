//! Runs whose parts are started separately, in any order, and have to find each other.
//!
//! Each part is a *member*. Members repeat their [`status`] until the coordinator has heard all,
//! begins the run and briefs them. After that, [`Peers`] carries orders, reports and rows.

mod bus;
mod fingerprint;
mod joining;
mod peers;
mod profile;
pub mod ring;
mod role;
pub mod roster;
pub mod status;
mod stream;
pub mod system;

pub use peers::Peers;
pub use role::{Execute, Rendezvous, Role, Uplink};
pub use stream::{Parcel, Stream};
