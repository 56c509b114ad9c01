//! Lets every participant on loopback meet every other, in a domain that others may join. The
//! relay takes the last place that hears announcements, and passes them on to the later ones.

use std::net::{Ipv4Addr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::prompts::announced_port;
use super::{HEARING_PLACES, PLACES, bind, port};

pub struct Relay {
    socket: Arc<UdpSocket>,
    stopped: Arc<AtomicBool>,
}

impl Relay {
    /// Returns `None` if another process already has the place.
    pub fn start(domain: u16) -> Option<Relay> {
        let relay = Relay {
            socket: Arc::new(bind(domain, HEARING_PLACES - 1)?),
            stopped: Arc::default(),
        };
        let (socket, stopped) = (relay.socket.clone(), relay.stopped.clone());
        std::thread::spawn(move || {
            let mut datagram = vec![0; 1 << 16];
            while let (Ok(length), false) = (socket.recv(&mut datagram), stopped.load(Relaxed)) {
                let sender = announced_port(&datagram[..length]);
                let later = (HEARING_PLACES..PLACES).filter_map(|place| port(domain, place));
                for port in later.filter(|&port| Some(port) != sender) {
                    let _ = socket.send_to(&datagram[..length], (Ipv4Addr::LOCALHOST, port));
                }
            }
        });
        Some(relay)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.stopped.store(true, Relaxed);
        // It wakes the thread, although it reports that the socket is not connected.
        let _ = socket2::SockRef::from(&*self.socket).shutdown(std::net::Shutdown::Read);
    }
}
