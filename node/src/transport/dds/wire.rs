//! A node's one UDP socket: the stepping thread sends on it, and waits on it.

use std::io;
use std::net::{SocketAddrV4, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use fmi_os::udp;
use socket2::SockRef;

use super::rtps::{self, Prefix};
use crate::now;
use crate::shm::Segment;
use crate::transport::addresses::Attachment;
use crate::transport::bell_watch::BellWatch;

/// What we ask for each socket that samples pass. The system may give less.
pub const BUFFER_BYTES: usize = 4 << 20;
/// How long a plain receive waits. The kernel may add two ticks of its clock.
const RECEIVE_TIMEOUT: Duration = Duration::from_millis(4);
const RECEIVE_LIMIT: Duration = Duration::from_millis(12);
/// What a `Sample` takes besides its values and text.
const SAMPLE_OVERHEAD: usize = 36;
const MAX_DATAGRAM: usize = 65_507;

/// Returns what wakes a thread that waits on the socket: a message that says nothing.
pub fn waker(
    socket: Arc<UdpSocket>,
    address: SocketAddrV4,
    prefix: Prefix,
) -> impl Fn() + Send + Sync {
    let mut message = Vec::new();
    rtps::write_header(&mut message, &prefix);
    move || drop(udp::send(&socket, &message, address))
}

pub struct Wire {
    pub address: SocketAddrV4,
    socket: Arc<UdpSocket>,
    gateway: Option<SocketAddrV4>,
    segment: Segment,
    node: usize,
    /// Messages that are to leave together. All but the last have `segment_bytes`.
    burst: Vec<u8>,
    /// The size of the datagrams that the kernel cuts a burst into, if it does.
    segment_bytes: Option<usize>,
    buffer: Box<[u8]>,
    watch: BellWatch,
    /// Whether the last wait was short, so that the next is likely to be.
    is_busy: bool,
}

fn bind(attachment: &Attachment) -> io::Result<UdpSocket> {
    let (host, domain) = (attachment.host(), &attachment.domain);
    if host.is_loopback() {
        return UdpSocket::bind((host, 0));
    }
    let socket = domain
        .node_ports()
        .find_map(|port| UdpSocket::bind((host, port)).ok());
    socket.ok_or_else(|| {
        io::Error::other(format!(
            "DDS: domain {} has no port left on {host}",
            domain.id
        ))
    })
}

impl Wire {
    pub fn open(
        attachment: &Attachment,
        prefix: Prefix,
        segment: &Segment,
        node: usize,
    ) -> io::Result<Wire> {
        let socket = Arc::new(bind(attachment)?);
        let address = SocketAddrV4::new(attachment.host(), socket.local_addr()?.port());
        socket.set_read_timeout(Some(RECEIVE_TIMEOUT))?;
        SockRef::from(&*socket).set_recv_buffer_size(BUFFER_BYTES)?;
        SockRef::from(&*socket).set_send_buffer_size(BUFFER_BYTES)?;
        segment.node(node).dds_port.store(address.port(), SeqCst);
        let full_message = rtps::OVERHEAD + SAMPLE_OVERHEAD + attachment.domain.frame_bytes();
        let is_offloaded =
            !address.ip().is_loopback() && udp::offload_segmentation(&socket, full_message);
        let wake = waker(socket.clone(), address, prefix);
        Ok(Wire {
            address,
            socket,
            gateway: attachment.gateway,
            segment: segment.clone(),
            node,
            burst: Vec::new(),
            segment_bytes: is_offloaded.then_some(full_message),
            buffer: vec![0; 1 << 16].into(),
            watch: BellWatch::start(segment, node, wake)?,
            is_busy: false,
        })
    }

    /// The gateway, while it has readers for what this node writes.
    #[inline]
    pub fn gateway(&self) -> Option<SocketAddrV4> {
        self.gateway
            .filter(|_| self.segment.node(self.node).uses_gateway.load(Relaxed))
    }

    /// Adds a message for this neighbour and for the gateway. [`Wire::flush`] must follow.
    #[inline]
    pub fn push(&mut self, to: Option<SocketAddrV4>, write: impl FnOnce(&mut Vec<u8>)) {
        let before = self.burst.len();
        write(&mut self.burst);
        let bytes = self.burst.len() - before;
        if Some(bytes) != self.segment_bytes || self.burst.len() + bytes > MAX_DATAGRAM {
            self.flush(to);
        }
    }

    /// What cannot be sent is lost, and will be repeated.
    #[inline]
    pub fn flush(&mut self, to: Option<SocketAddrV4>) {
        if self.burst.is_empty() {
            return;
        }
        for address in [to, self.gateway()].into_iter().flatten() {
            // Some devices cannot cut datagrams, and the kernel says so only now.
            let refused = |error: io::Error| error.kind() != io::ErrorKind::WouldBlock;
            if udp::send(&self.socket, &self.burst, address).is_err_and(refused)
                && let Some(bytes) = self.segment_bytes.take()
            {
                udp::offload_segmentation(&self.socket, 0);
                for message in self.burst.chunks(bytes) {
                    let _ = udp::send(&self.socket, message, address);
                }
                break;
            }
        }
        self.burst.clear();
    }

    /// A datagram that is already there.
    pub fn receive(&mut self) -> Option<&[u8]> {
        udp::receive(&self.socket, &mut self.buffer, false)
    }

    /// Waits for a datagram, until the count of the node's bell is no longer `seen`, or until the
    /// deadline. It may return early.
    #[inline]
    pub fn wait(&mut self, seen: u32, deadline: Option<Duration>) -> Option<&[u8]> {
        let timeout = deadline.map(|deadline| deadline.saturating_sub(now()));
        // It takes one call where the other way takes two, but its timeout is fixed and coarse.
        let blocks = self.is_busy && timeout.is_none_or(|left| left >= RECEIVE_LIMIT);
        let (socket, buffer) = (&*self.socket, &mut *self.buffer);
        let datagram = self.watch.during(seen, move || {
            if !blocks {
                udp::await_datagram(socket, timeout);
            }
            udp::receive(socket, buffer, blocks)
        })?;
        self.is_busy = datagram.is_some();
        datagram
    }
}
