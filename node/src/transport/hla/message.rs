//! What federates and the mock RTI say to each other.

use serde::{Deserialize, Serialize};

/// The services of the mock, named as in HLA.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    JoinFederationExecution {
        federation: u64,
    },
    PublishObjectClass {
        class: usize,
    },
    SubscribeObjectClass {
        class: usize,
    },
    /// The class has a subscriber.
    StartRegistrationForObjectClass {
        class: usize,
    },
    UpdateAttributeValues(Attributes),
    ReflectAttributeValues(Attributes),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Attributes {
    pub class: usize,
    #[serde(with = "serde_bytes")]
    pub values: Vec<u8>,
}
