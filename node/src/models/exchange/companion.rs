//! A process that hosts one member of a group, because that FMU could disturb others in theirs. It
//! is a child of the group's node, prints where the node does, and ends with it.

use std::io::{self, BufReader, Read};
use std::process::{Child, Command};

use fmi_os::socket::{self, Socket};
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Values};
use fmi_sys::{Call, Unpacked};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::part::{Give, Part, Take};
use crate::encoding::{decode, encode};
use crate::models::board::Board;

/// The node program plays a companion when this is its first argument.
pub const COMPANION_ARGUMENT: &str = "--companion";

/// What is given waits, and travels with the next request to take something.
#[derive(Default, Serialize, Deserialize)]
struct Request {
    given: Vec<(Give, Values)>,
    /// With the lengths of its lanes. Without it, the companion ends its FMU and then itself.
    wanted: Option<(Take, usize, usize)>,
}

struct Link {
    socket: BufReader<Socket>,
    bytes: Vec<u8>,
}

impl Link {
    fn new(socket: Socket) -> Link {
        Link {
            socket: BufReader::new(socket),
            bytes: Vec::new(),
        }
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.bytes.splice(.., [0; 8]);
        encode(message, &mut self.bytes);
        let length = self.bytes.len() as u64 - 8;
        self.bytes[..8].copy_from_slice(&length.to_le_bytes());
        socket::send(self.socket.get_ref(), &self.bytes)
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut length = [0; 8];
        self.socket.read_exact(&mut length)?;
        self.bytes.clear();
        let mut message = self.socket.by_ref().take(u64::from_le_bytes(length));
        message.read_to_end(&mut self.bytes)?;
        decode(&self.bytes).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

pub struct Companion {
    child: Child,
    link: Link,
    request: Request,
    board: Board,
}

impl Companion {
    /// `options` are passed on to the `load` of [`serve`].
    pub fn launch(
        (plan, fmu): (&ModelPlan, &Unpacked),
        options: impl Serialize,
        board: Board,
    ) -> Result<Companion, Fault> {
        let (own, theirs) = socket::pair()?;
        let child = Command::new(fmi_os::process::own_program()?)
            .arg(COMPANION_ARGUMENT)
            .stdin(socket::as_stream(theirs))
            .spawn()?;
        let mut companion = Companion {
            child,
            link: Link::new(own),
            request: Request::default(),
            board,
        };
        companion.ask(&(plan, fmu, options), Call::Instantiate)?;
        Ok(companion)
    }

    fn ask(&mut self, message: &impl Serialize, call: Call) -> Result<Values, Fault> {
        self.board.enter(call);
        let reply = self.link.send(message).and_then(|()| self.link.receive());
        let reply = reply.unwrap_or_else(|_| {
            let end = self.child.wait()?;
            Err(Fault::new(format!("its process has ended with {end}")))
        });
        self.board.leave();
        reply
    }
}

impl Part for Companion {
    fn give(&mut self, what: &Give, numbers: &[f64], texts: &[Vec<u8>]) -> Result<(), Fault> {
        let values = Values {
            numbers: numbers.to_vec(),
            texts: texts.to_vec(),
        };
        self.request.given.push((what.clone(), values));
        Ok(())
    }

    fn take(
        &mut self,
        what: Take,
        numbers: &mut [f64],
        texts: &mut [Vec<u8>],
    ) -> Result<(), Fault> {
        let mut request = std::mem::take(&mut self.request);
        request.wanted = Some((what, numbers.len(), texts.len()));
        let mut values = self.ask(&request, what.call())?;
        numbers.copy_from_slice(&values.numbers);
        texts.swap_with_slice(&mut values.texts);
        Ok(())
    }
}

impl Drop for Companion {
    fn drop(&mut self) {
        self.board.enter(Call::Terminate);
        // It may have ended already, which has been told.
        self.link.send(&self.request).ok();
        self.child.wait().ok();
        self.board.leave();
    }
}

/// Plays the companion, until its node has done with it.
pub fn serve<T: DeserializeOwned, P: Part>(
    load: impl FnOnce(&ModelPlan, &Unpacked, T) -> Result<P, Fault>,
) -> io::Result<()> {
    let mut link = Link::new(socket::take_input()?);
    let (plan, fmu, options) = link.receive()?;
    let mut part = match load(&plan, &fmu, options) {
        Ok(part) => part,
        Err(fault) => return link.send(&Err::<Values, _>(fault)),
    };
    link.send(&Ok::<_, Fault>(Values::default()))?;
    while let Ok(Request { given, wanted }) = link.receive() {
        let mut outcome = Ok::<_, Fault>(());
        for (what, values) in &given {
            // What follows a discard may be a change of mode, or a list, which must not be lost.
            let has_failed = matches!(&outcome, Err(fault) if !fault.is_discard);
            if !has_failed {
                outcome = part.give(what, &values.numbers, &values.texts).and(outcome);
            }
        }
        let Some((what, numbers, texts)) = wanted else {
            break;
        };
        let mut values = Values::with_lengths(numbers, texts);
        let taken = outcome.and_then(|()| part.take(what, &mut values.numbers, &mut values.texts));
        link.send(&taken.map(|()| values))?;
    }
    Ok(())
}
