//! A mock of HLA, for comparison only. It has the shape of CERTI: each federate talks through its
//! own ambassador process to one central RTI process. It speaks no real RTI's protocol.

mod ambassador;
mod connection;
mod message;
mod rti;

use std::io::{self, Read};
use std::process::Child;
use std::time::Duration;

use fmi_os::process;
use fmi_os::socket::{self, Socket};

use super::bell_watch::BellWatch;
use super::interface::{Route, Routes, Transport};
use crate::encoding::{decode, encode};
use crate::shm::{Frames, Segment, frame};
pub use ambassador::{AMBASSADOR_ARGUMENT, run_ambassador};
use fmi_sim::samples::Samples;
use message::{Attributes, Message};
pub use rti::{RTI_ARGUMENT, RtiProcess, run_rti};

/// An ambassador always reads, unless it is frozen. A write may wait this long twice.
const FROZEN: Duration = Duration::from_secs(1);

pub struct Federate {
    routes: Routes,
    ambassador: Child,
    socket: Socket,
    /// Can be read when the node's bell has rung during a wait.
    rings: Socket,
    watch: BellWatch,
    callbacks: Frames,
    chunk: Vec<u8>,
    is_lost: bool,
    /// The last wait has read the socket, and the next will read what else is there.
    has_read: bool,
    /// The outlets that have no subscriber yet.
    unsubscribed: Vec<Route>,
    buffer: Vec<u8>,
    received: Samples,
}

impl Federate {
    pub fn join(routes: Routes, segment: &Segment) -> io::Result<Federate> {
        let (socket, far_end) = socket::pair()?;
        socket.set_write_timeout(Some(FROZEN))?;
        // It stays in the node's process group, and so is killed with a node that has failed.
        let ambassador = std::process::Command::new(process::own_program()?)
            .args([AMBASSADOR_ARGUMENT, &routes.rti_port.to_string()])
            .stdin(socket::as_stream(far_end))
            .spawn()?;
        let (rings, ringer) = socket::pair()?;
        let watch = BellWatch::start(segment, routes.node, move || {
            drop(socket::send(&ringer, &[0]))
        })?;
        let mut requests = vec![Message::JoinFederationExecution(routes.run)];
        for route in &routes.outlets {
            requests.push(Message::PublishObjectClass(route.channel));
        }
        for route in &routes.inlets {
            requests.push(Message::SubscribeObjectClass(route.channel));
        }
        let mut federate = Federate {
            unsubscribed: routes.outlets.clone(),
            routes,
            ambassador,
            socket,
            rings,
            watch,
            callbacks: Frames::default(),
            chunk: vec![0; 1 << 16],
            is_lost: false,
            has_read: false,
            buffer: Vec::new(),
            received: Samples::default(),
        };
        requests
            .iter()
            .try_for_each(|request| federate.request(request))?;
        Ok(federate)
    }

    /// Takes one piece of what the ambassador has sent, if any comes in time.
    fn read(&mut self, timeout: Option<Duration>, seen: Option<u32>) -> bool {
        let wait = || socket::await_readable([&self.socket, &self.rings], timeout);
        let ready = seen.map_or_else(|| Some(wait()), |seen| self.watch.during(seen, wait));
        let [has_callbacks, has_rung] = ready.unwrap_or_default();
        if has_rung {
            let _ = (&self.rings).read(&mut self.chunk);
        }
        if has_callbacks {
            let length = (&self.socket).read(&mut self.chunk).unwrap_or(0);
            self.callbacks
                .input()
                .extend_from_slice(&self.chunk[..length]);
            self.is_lost |= length == 0;
        }
        has_callbacks && !self.is_lost
    }

    fn request(&mut self, message: &Message) -> io::Result<()> {
        self.buffer.clear();
        frame(&mut self.buffer, |out| encode(message, out));
        socket::send(&self.socket, &self.buffer).map_err(|_| lost())
    }
}

fn lost() -> io::Error {
    io::Error::other("the connection to the mock RTI was lost")
}

impl Transport for Federate {
    fn send(&mut self, outlet: usize, samples: &Samples) -> io::Result<()> {
        let mut attributes = Attributes {
            class: self.routes.outlets[outlet].channel,
            values: Vec::new(),
        };
        samples.encode(&mut attributes.values);
        self.request(&Message::UpdateAttributeValues(attributes))
    }

    fn poll(&mut self, deliver: &mut dyn FnMut(usize, &Samples)) -> io::Result<()> {
        if !std::mem::take(&mut self.has_read) || self.routes.wants_latest {
            while self.read(Some(Duration::ZERO), None) {}
        }
        loop {
            match self.callbacks.pop().and_then(decode) {
                Some(Message::ReflectAttributeValues(Attributes { class, values })) => {
                    let route = self.routes.inlets.iter().find(|it| it.channel == class);
                    let (route, ()) = route.zip(self.received.decode(&values)).ok_or_else(lost)?;
                    deliver(route.end, &self.received);
                }
                Some(Message::StartRegistrationForObjectClass(class)) => {
                    self.unsubscribed.retain(|route| route.channel != class);
                }
                None if !self.is_lost => return Ok(()),
                _ => return Err(lost()),
            }
        }
    }

    fn wait(&mut self, seen: u32, deadline: Option<Duration>) -> bool {
        let timeout = deadline.map(|deadline| deadline.saturating_sub(fmi_os::now()));
        self.has_read = self.read(timeout, Some(seen));
        true
    }

    fn is_congested(&mut self, _: usize) -> bool {
        false
    }

    fn awaited_peer(&self) -> Option<&str> {
        Some(&self.unsubscribed.first()?.peer_name)
    }

    fn helper(&self) -> Option<u32> {
        Some(self.ambassador.id())
    }

    fn leave(&mut self) {
        let _ = self.ambassador.kill();
        let _ = self.ambassador.wait();
    }
}
