//! The mock's RTI: the one process that every update passes through.

use std::collections::HashMap;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Child;

use fmi_os::socket::{self, Socket};

use super::connection::Connection;
use super::message::Message;
use crate::encoding::{decode, encode};

pub const RTI_ARGUMENT: &str = "--mock-rti";

#[derive(Default)]
struct ObjectClass {
    publisher: Option<usize>,
    subscribers: Vec<usize>,
}

struct Rti {
    federation: u64,
    /// Each connection, and whether it has joined. An index is never used again.
    federates: Vec<Option<(Connection, bool)>>,
    classes: HashMap<usize, ObjectClass>,
}

/// The RTI as its supervisor has it. It is killed when this is dropped.
pub struct RtiProcess {
    pub child: Child,
    pub port: u16,
    _lifeline: Socket,
}

impl RtiProcess {
    pub fn launch(node_program: &Path, federation: u64) -> io::Result<RtiProcess> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (port, listener) = (listener.local_addr()?.port(), Socket::from(listener));
        listener.listen(4096)?;
        let (lifeline, far_end) = socket::pair()?;
        socket::send(&lifeline, &federation.to_le_bytes())?;
        let child = (fmi_os::process::command(node_program).arg(RTI_ARGUMENT))
            .stdin(socket::as_stream(far_end))
            .stdout(socket::as_stream(listener))
            .spawn()?;
        Ok(RtiProcess {
            child,
            port,
            _lifeline: lifeline,
        })
    }
}

impl Drop for RtiProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Serves one federation. Standard output is the listening socket. Standard input gives the
/// federation's number, which keeps other programs out, and ends the RTI when it closes.
pub fn run_rti() -> io::Result<()> {
    let (mut lifeline, listener) = (socket::from_input()?, socket::from_output()?);
    let mut federation = [0; 8];
    lifeline.read_exact(&mut federation)?;
    let mut rti = Rti {
        federation: u64::from_le_bytes(federation),
        federates: Vec::new(),
        classes: HashMap::new(),
    };
    let mut chunk = vec![0; 1 << 16];
    loop {
        let federates = rti.federates.iter().flatten();
        let own = [(&lifeline, false), (&listener, false)].into_iter();
        let ready = socket::ready(own.chain(federates.map(|(it, _)| it.interest())))?;
        if ready[0] {
            return Ok(());
        }
        let all = rti.federates.iter_mut().enumerate();
        let present = all.filter_map(|(index, federate)| Some((index, federate.as_mut()?)));
        let mut requests = Vec::new();
        for ((index, (connection, _)), _) in present.zip(&ready[2..]).filter(|(_, ready)| **ready) {
            connection.read(&mut chunk);
            while let Some(bytes) = connection.incoming.pop() {
                requests.push((index, decode(bytes)));
            }
        }
        for (index, request) in requests {
            rti.serve(index, request);
        }
        for federate in &mut rti.federates {
            federate.take_if(|(connection, _)| {
                connection.flush();
                connection.is_closed
            });
        }
        if ready[1] {
            let (socket, _) = listener.accept()?;
            socket.set_tcp_nodelay(true)?;
            rti.federates.push(Some((Connection::new(socket)?, false)));
        }
    }
}

impl Rti {
    fn serve(&mut self, from: usize, request: Option<Message>) {
        let Some((_, has_joined)) = &mut self.federates[from] else {
            return;
        };
        match (request, *has_joined) {
            (Some(Message::JoinFederationExecution(id)), false) if id == self.federation => {
                *has_joined = true;
            }
            (Some(Message::PublishObjectClass(class)), true) => {
                self.change_class(class, |class| class.publisher = Some(from));
            }
            (Some(Message::SubscribeObjectClass(class)), true) => {
                self.change_class(class, |class| class.subscribers.push(from));
            }
            (Some(Message::UpdateAttributeValues(attributes)), true) => {
                let class = self.classes.get(&attributes.class);
                let class = class.filter(|class| class.publisher == Some(from));
                let reflection = Message::ReflectAttributeValues(attributes);
                for &subscriber in class.iter().flat_map(|class| &class.subscribers) {
                    call_back(&mut self.federates[subscriber], &reflection);
                }
            }
            // It is no federate of ours.
            _ => self.federates[from] = None,
        }
    }

    /// Tells the publisher, if the class then has one and a subscriber.
    fn change_class(&mut self, id: usize, change: impl FnOnce(&mut ObjectClass)) {
        let class = self.classes.entry(id).or_default();
        change(class);
        if let Some(publisher) = class.publisher.filter(|_| !class.subscribers.is_empty()) {
            let advice = Message::StartRegistrationForObjectClass(id);
            call_back(&mut self.federates[publisher], &advice);
        }
    }
}

fn call_back(federate: &mut Option<(Connection, bool)>, message: &Message) {
    if let Some((connection, _)) = federate {
        connection.queue(|out| encode(message, out));
    }
}
