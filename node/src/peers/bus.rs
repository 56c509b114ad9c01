//! Datagrams between the supervisors of a run: over DDS, or between one user's local processes.

use std::io;
use std::sync::{Arc, mpsc};

use fmi_os::local::Mailbox;
use serde::{Deserialize, Serialize};

use super::status::Status;
use crate::protocol::{decode, encode};
use crate::transport::Notify;
use crate::transport::dds::{Domain, Membership, ORDERS, Participant, REPORTS, Reader, Writer};
use crate::transport::link::{Frame, Receipt};

/// A piece of a stream between two processes.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub from: u64,
    pub to: u64,
    pub stream: super::Stream,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Frame(Frame),
    Receipt(Receipt),
    /// A frame was turned away, because earlier ones have not been read.
    Full,
}

#[derive(Serialize, Deserialize)]
pub enum Datagram {
    Status(Status),
    Parcel(Parcel),
}

/// Any datagram may be lost.
pub trait Bus: Send {
    /// Sends to the named members, and perhaps to everyone.
    fn send(&mut self, to: &[String], datagram: Datagram);
    /// Returns how many were malformed.
    fn receive(&mut self, take: &mut dyn FnMut(Datagram)) -> u64;
}

pub struct DdsBus {
    statuses: (Writer<Status>, Reader<Status>),
    parcels: (Writer<Parcel>, Reader<Parcel>),
    participant: Arc<Participant>,
    membership: Membership,
    leads: bool,
    notify: Notify,
}

impl DdsBus {
    pub fn open(membership: &Membership, leads: bool, notify: &Notify) -> io::Result<DdsBus> {
        let (sent, received) = if leads {
            (ORDERS, REPORTS)
        } else {
            (REPORTS, ORDERS)
        };
        let participant = membership.participant()?;
        Ok(DdsBus {
            parcels: (
                participant.writer(sent, "Parcel")?,
                participant.reader(received, "Parcel", notify)?,
            ),
            statuses: (
                participant.writer("status", "Status")?,
                participant.reader("status", "Status", notify)?,
            ),
            participant,
            membership: membership.clone(),
            leads,
            notify: notify.clone(),
        })
    }
}

impl Bus for DdsBus {
    fn send(&mut self, _: &[String], datagram: Datagram) {
        match datagram {
            Datagram::Status(status) => {
                if let Ok(current) = self.membership.participant()
                    && !Arc::ptr_eq(&current, &self.participant)
                    && let Ok(bus) = DdsBus::open(&self.membership, self.leads, &self.notify)
                {
                    *self = bus;
                }
                self.statuses.0.write(status)
            }
            Datagram::Parcel(parcel) => self.parcels.0.write(parcel),
        }
    }

    fn receive(&mut self, take: &mut dyn FnMut(Datagram)) -> u64 {
        let (statuses, parcels) = (&self.statuses.1, &self.parcels.1);
        statuses.take(|status, _| take(Datagram::Status(status)))
            + parcels.take(|parcel, _| take(Datagram::Parcel(parcel)))
    }
}

pub struct LocalBus {
    mailbox: Arc<Mailbox>,
    run_name: String,
    received: mpsc::Receiver<Option<Datagram>>,
}

impl LocalBus {
    /// Fails with [`io::ErrorKind::AddrInUse`] if the name is taken.
    pub fn open(domain: &Domain, name: &str, notify: &Notify) -> io::Result<LocalBus> {
        let run_name = format!("{} {}", domain.id, domain.prefix);
        let ((sender, received), notify) = (mpsc::channel(), notify.clone());
        let mailbox = Arc::new(Mailbox::open(&format!("{run_name} {name}"))?);
        let incoming = mailbox.clone();
        std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(length) = incoming.receive(&mut bytes)
                && sender.send(decode(&bytes[..length])).is_ok()
            {
                notify();
            }
        });
        Ok(LocalBus {
            mailbox,
            run_name,
            received,
        })
    }
}

impl Bus for LocalBus {
    fn send(&mut self, to: &[String], datagram: Datagram) {
        let mut bytes = Vec::new();
        encode(&datagram, &mut bytes);
        for name in to {
            self.mailbox
                .send(&format!("{} {name}", self.run_name), &bytes);
        }
    }

    fn receive(&mut self, take: &mut dyn FnMut(Datagram)) -> u64 {
        self.received
            .try_iter()
            .map(|datagram| u64::from(datagram.map(&mut *take).is_none()))
            .sum()
    }
}
