//! The sockets have abstract names, which leave nothing behind but which any user may take. So each
//! ends in a random number, and both ends of a connection ask the kernel whose the other is.

use std::collections::hash_map::{Entry, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Mutex, PoisonError};

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvFlags, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};

const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);
const BACKLOG: i32 = 4096;

/// Exchanges datagrams of up to 60 kB with this user's other mailboxes, and leaves nothing behind.
pub struct Mailbox {
    listener: OwnedFd,
    incoming: Mutex<Vec<OwnedFd>>,
    outgoing: Mutex<HashMap<String, OwnedFd>>,
}

fn new_socket() -> io::Result<OwnedFd> {
    let (family, kind) = (AddressFamily::UNIX, SocketType::SEQPACKET);
    Ok(net::socket_with(family, kind, FLAGS, None)?)
}

fn is_this_users(connection: &OwnedFd) -> bool {
    net::sockopt::socket_peercred(connection)
        .is_ok_and(|peer| peer.uid == rustix::process::geteuid())
}

/// What the addresses of the mailboxes with this name start with.
fn stem(name: &str) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(name);
    let user = rustix::process::geteuid().as_raw();
    format!("fmi-master/{user}/{hash:016x}/")
}

/// Connects to a mailbox of this user that has the name, unless it has the address `except`.
fn connect(name: &str, except: &str) -> Option<OwnedFd> {
    let (table, stem) = (std::fs::read("/proc/net/unix").ok()?, stem(name));
    let table = String::from_utf8_lossy(&table);
    let addresses = table
        .lines()
        .filter_map(|line| Some(line.split_once(" @")?.1));
    let mut candidates =
        addresses.filter(|address| address.starts_with(&stem) && *address != except);
    candidates.find_map(|address| {
        let socket = new_socket().ok()?;
        let address = SocketAddrUnix::new_abstract_name(address.as_bytes()).ok()?;
        net::connect(&socket, &address).ok()?;
        Some(socket).filter(is_this_users)
    })
}

impl Mailbox {
    /// Fails with [`io::ErrorKind::AddrInUse`] if this user has a mailbox with the name.
    pub fn open(name: &str) -> io::Result<Mailbox> {
        let address = format!("{}{:016x}", stem(name), crate::random_id()?);
        let listener = new_socket()?;
        let own = SocketAddrUnix::new_abstract_name(address.as_bytes())?;
        net::bind(&listener, &own)?;
        net::listen(&listener, BACKLOG)?;
        if connect(name, &address).is_some() {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        Ok(Mailbox {
            listener,
            incoming: Mutex::default(),
            outgoing: Mutex::default(),
        })
    }

    /// Never waits: the datagram is lost if that mailbox is absent or full.
    pub fn send(&self, name: &str, message: &[u8]) {
        let mut outgoing = self.outgoing.lock().unwrap_or_else(PoisonError::into_inner);
        let connection = match outgoing.entry(name.into()) {
            Entry::Occupied(known) => known,
            Entry::Vacant(unknown) => match connect(name, "") {
                Some(connection) => unknown.insert_entry(connection),
                None => return,
            },
        };
        let sent = net::send(connection.get(), message, SendFlags::NOSIGNAL);
        if sent.is_err_and(|error| error != Errno::AGAIN) {
            connection.remove();
        }
    }

    /// Waits for a datagram, and returns its length.
    pub fn receive(&self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut incoming = self.incoming.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let all = incoming.iter().chain([&self.listener]);
            let mut interests =
                Vec::from_iter(all.map(|socket| PollFd::new(socket, PollFlags::IN)));
            rustix::io::retry_on_intr(|| rustix::event::poll(&mut interests, None))?;
            let ready = interests.iter().position(super::socket::is_ready);
            let ready = ready.filter(|&at| at < incoming.len());
            let connection = ready.map(|at| incoming.remove(at));
            let accepted = net::accept_with(&self.listener, FLAGS).ok();
            incoming.extend(accepted.filter(is_this_users));
            if let Some(connection) = connection
                && let Ok((length @ 1.., _)) =
                    net::recv(&connection, &mut *bytes, RecvFlags::empty())
            {
                // It goes last, so that a busy sender keeps no other waiting.
                incoming.push(connection);
                return Ok(length);
            }
        }
    }
}
