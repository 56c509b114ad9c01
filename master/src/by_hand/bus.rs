//! Datagrams between the members of a run: on DDS topics if others may join it, and else between
//! this user's processes alone.

use std::io;
use std::sync::{Arc, mpsc};

use fmi_node::protocol::{decode, encode};
use fmi_node::transport::Notify;
use fmi_node::transport::dds::{Domain, Membership, ORDERS, Participant, REPORTS, Reader, Writer};
use fmi_os::local::Mailbox;
use serde::{Deserialize, Serialize};

use super::status::Status;
use super::stream::Parcel;

#[derive(Serialize, Deserialize)]
pub enum Datagram {
    Status(Status),
    Parcel(Parcel),
}

type Topic<T> = (Writer<T>, Reader<T>);

/// Any datagram may be lost.
pub enum Bus {
    Dds(Box<Topics>),
    /// With what the names of the run's mailboxes start with.
    Local(Arc<Mailbox>, String, mpsc::Receiver<Option<Datagram>>),
}

pub struct Topics {
    parcels: Topic<Parcel>,
    statuses: Topic<Status>,
    participant: Arc<Participant>,
    opened_with: (Membership, bool, Notify),
}

impl Bus {
    pub fn dds(dds: &Membership, coordinates: bool, notify: &Notify) -> io::Result<Bus> {
        let mut names = [REPORTS, ORDERS];
        names.rotate_left(coordinates.into());
        let own = dds.participant()?;
        Ok(Bus::Dds(Box::new(Topics {
            parcels: (
                own.writer(names[0], "Parcel")?,
                own.reader(names[1], "Parcel", notify)?,
            ),
            statuses: (
                own.writer("status", "Status")?,
                own.reader("status", "Status", notify)?,
            ),
            participant: own,
            opened_with: (dds.clone(), coordinates, notify.clone()),
        })))
    }

    /// Fails with [`io::ErrorKind::AddrInUse`] if the name is taken.
    pub fn local(domain: &Domain, name: &str, notify: Notify) -> io::Result<Bus> {
        let run = format!("{} {}", domain.id, domain.prefix);
        let mailbox = Arc::new(Mailbox::open(&format!("{run} {name}"))?);
        let ((sender, received), incoming) = (mpsc::channel(), mailbox.clone());
        std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(length) = incoming.receive(&mut bytes)
                && sender.send(decode(&bytes[..length])).is_ok()
            {
                notify();
            }
        });
        Ok(Bus::Local(mailbox, run, received))
    }

    /// Sends to the named members, and perhaps to everyone.
    pub fn send(&mut self, to: &[String], datagram: Datagram) {
        match (&*self, datagram) {
            (Bus::Dds(topics), Datagram::Parcel(parcel)) => topics.parcels.0.write(parcel),
            (Bus::Dds(topics), Datagram::Status(status)) => {
                topics.statuses.0.write(status);
                let (dds, coordinates, notify) = &topics.opened_with;
                if dds
                    .participant()
                    .is_ok_and(|it| !Arc::ptr_eq(&it, &topics.participant))
                    && let Ok(renewed) = Bus::dds(dds, *coordinates, notify)
                {
                    *self = renewed;
                }
            }
            (Bus::Local(mailbox, run, _), datagram) => {
                let mut bytes = Vec::new();
                encode(&datagram, &mut bytes);
                to.iter()
                    .for_each(|name| mailbox.send(&format!("{run} {name}"), &bytes));
            }
        }
    }

    /// Returns how many were malformed.
    pub fn receive(&self, mut take: impl FnMut(Datagram)) -> u64 {
        match self {
            Bus::Dds(topics) => {
                topics.statuses.1.take(|it, _| take(Datagram::Status(it)))
                    + topics.parcels.1.take(|it, _| take(Datagram::Parcel(it)))
            }
            Bus::Local(.., received) => {
                let is_malformed = |datagram: Option<_>| datagram.map(&mut take).is_none();
                received.try_iter().map(is_malformed).map(u64::from).sum()
            }
        }
    }
}
