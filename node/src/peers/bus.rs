//! Datagrams between the supervisors of a run: over DDS, or between one user's local processes.

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::mpsc;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags};
use serde::{Deserialize, Serialize};

use super::status::Status;
use crate::protocol::{decode, encode};
use crate::transport::Notify;
use crate::transport::dds::{Domain, Participant, Reader, Reception, Writer};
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
    participant: Participant,
}

impl DdsBus {
    pub fn open(domain: &Domain, leads: bool, notify: &Notify) -> io::Result<DdsBus> {
        let (sent, received) = if leads {
            ("orders", "reports")
        } else {
            ("reports", "orders")
        };
        let participant = Participant::join(domain, Reception::Multicast)?;
        Ok(DdsBus {
            statuses: (
                participant.writer("status", "Status")?,
                participant.reader("status", "Status", notify)?,
            ),
            parcels: (
                participant.writer(sent, "Parcel")?,
                participant.reader(received, "Parcel", notify)?,
            ),
            participant,
        })
    }
}

impl Bus for DdsBus {
    fn send(&mut self, _: &[String], datagram: Datagram) {
        let _ = match datagram {
            Datagram::Status(status) => self.statuses.0.write(status),
            Datagram::Parcel(parcel) => self.parcels.0.write(parcel),
        };
    }

    fn receive(&mut self, take: &mut dyn FnMut(Datagram)) -> u64 {
        let mut has_heard = false;
        let mut accept = |datagram| {
            take(datagram);
            has_heard = true;
            true
        };
        let (statuses, parcels) = (&self.statuses.1, &self.parcels.1);
        let malformed = statuses.take(|status| accept(Datagram::Status(status)))
            + parcels.take(|parcel| accept(Datagram::Parcel(parcel)));
        // Both only save time.
        let _ = match &self.participant.prompter {
            Some(prompter) if !has_heard => prompter.introduce_to(0),
            _ => self.participant.settle(),
        };
        malformed
    }
}

/// Sockets with abstract names, which leave nothing behind.
pub struct LocalBus {
    socket: UnixDatagram,
    run_name: String,
    received: mpsc::Receiver<Option<Datagram>>,
}

impl LocalBus {
    /// Fails with [`io::ErrorKind::AddrInUse`] if the name is taken.
    pub fn open(domain: &Domain, name: &str, notify: &Notify) -> io::Result<LocalBus> {
        let user = rustix::process::geteuid();
        let run_name = format!(
            "fmi-master/{}/{}/{}",
            user.as_raw(),
            domain.id,
            domain.prefix
        );
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!(
            "{run_name}/{name}"
        ))?)?;
        rustix::net::sockopt::set_socket_passcred(&socket, true)?;
        let (sender, received) = mpsc::channel();
        let (incoming, notify) = (socket.try_clone()?, notify.clone());
        std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok((length, from)) = receive_with_user(&incoming, &mut bytes) {
                if from == Some(user) && sender.send(decode(&bytes[..length])).is_err() {
                    return;
                }
                notify();
            }
        });
        Ok(LocalBus {
            socket,
            run_name,
            received,
        })
    }
}

fn receive_with_user(
    socket: &UnixDatagram,
    bytes: &mut [u8],
) -> io::Result<(usize, Option<rustix::process::Uid>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmCredentials(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let message = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(
            socket,
            &mut [IoSliceMut::new(bytes)],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    let user = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmCredentials(credentials) => Some(credentials.uid),
        _ => None,
    });
    Ok((message.bytes, user))
}

impl Bus for LocalBus {
    fn send(&mut self, to: &[String], datagram: Datagram) {
        let mut bytes = Vec::new();
        encode(&datagram, &mut bytes);
        for name in to {
            if let Ok(address) = rustix::net::SocketAddrUnix::new_abstract_name(
                format!("{}/{name}", self.run_name).as_bytes(),
            ) {
                let _ = rustix::net::sendto(&self.socket, &bytes, SendFlags::DONTWAIT, &address);
            }
        }
    }

    fn receive(&mut self, take: &mut dyn FnMut(Datagram)) -> u64 {
        self.received
            .try_iter()
            .map(|datagram| u64::from(datagram.map(&mut *take).is_none()))
            .sum()
    }
}
