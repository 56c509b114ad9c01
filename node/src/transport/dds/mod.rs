//! Channels over DDS.
//!
//! A supervisor has one rustdds [`Participant`], whose [`Gateway`] announces a reader and a writer
//! for each end of its nodes' channels. A node writes its samples itself, as RTPS messages of that
//! writer, straight to the socket of its neighbour.

mod announcer;
mod channels;
mod endpoints;
mod gateway;
mod membership;
mod participant;
pub mod rtps;
mod wire;

pub use super::addresses::{Attachment, Endpoints};
pub use super::domain::{Domain, Interface, MAX_PARTICIPANTS};
pub(super) use channels::Channels;
pub use endpoints::{Reader, Writer};
pub use gateway::Gateway;
pub use membership::Membership;
pub use participant::{ORDERS, Participant, REPORTS};
