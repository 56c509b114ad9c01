//! What federates and the mock RTI say to each other.

use serde::{Deserialize, Serialize};

/// An object class is a channel, and has its number.
type Class = usize;

/// The services of the mock, named as in HLA.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// With the federation's number.
    JoinFederationExecution(u64),
    PublishObjectClass(Class),
    SubscribeObjectClass(Class),
    /// The class has a subscriber.
    StartRegistrationForObjectClass(Class),
    UpdateAttributeValues(Attributes),
    ReflectAttributeValues(Attributes),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Attributes {
    pub class: Class,
    #[serde(with = "serde_bytes")]
    pub values: Vec<u8>,
}
