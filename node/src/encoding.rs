//! The bytes of the messages that our own processes exchange.

use serde::Serialize;

/// Appends a message's bytes.
pub fn encode(message: &impl Serialize, out: &mut Vec<u8>) {
    postcard::to_io(message, out).expect("messages have known lengths, and a vector takes any");
}

pub fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
