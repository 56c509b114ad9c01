//! A supervisor's one participant, which stands for it and for all its nodes.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::participant::Participant;
use crate::transport::domain::Domain;

/// Its clones share the participant. That is made when it is first needed.
#[derive(Clone, Default)]
pub struct Membership {
    pub domain: Domain,
    current: Arc<Current>,
}

#[derive(Default)]
struct Current(Mutex<Option<Arc<Participant>>>);

impl Drop for Current {
    fn drop(&mut self) {
        if let Ok(Some(participant)) = self.0.get_mut().map(Option::take) {
            drop_in_background(participant);
        }
    }
}

/// Taking rustdds down in order takes longer than a short run.
pub(super) fn drop_in_background(entities: impl Send + 'static) {
    let _ = std::thread::Builder::new().spawn(move || drop(entities));
}

impl Membership {
    pub fn new(domain: Domain) -> Membership {
        let current = Arc::default();
        Membership { domain, current }
    }

    /// Begins to make the participant, which takes some milliseconds. A failure shows later.
    pub fn prepare(&self) {
        let membership = self.clone();
        let _ = std::thread::Builder::new().spawn(move || drop(membership.participant()));
    }

    /// It replaces a participant that has ended, whose readers and writers must be made again.
    pub fn participant(&self) -> io::Result<Arc<Participant>> {
        let Current(current) = &*self.current;
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ended) = current.take_if(|participant| participant.has_ended()) {
            drop_in_background(ended);
        }
        let participant = match current.take() {
            Some(participant) => participant,
            None => Arc::new(Participant::join(&self.domain)?),
        };
        Ok(current.insert(participant).clone())
    }
}
