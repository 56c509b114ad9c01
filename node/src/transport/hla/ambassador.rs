//! The mock's ambassador: the process between one federate and the RTI.

use std::io;
use std::net::{Ipv4Addr, TcpStream};

use fmi_os::socket;

use super::connection::Connection;

/// The first argument of an ambassador's process. The second is the RTI's port.
pub const AMBASSADOR_ARGUMENT: &str = "--mock-ambassador";

/// Serves the federate on standard input until either side leaves.
pub fn run_ambassador(rti_port: u16) -> io::Result<()> {
    let rti = TcpStream::connect((Ipv4Addr::LOCALHOST, rti_port))?;
    rti.set_nodelay(true)?;
    let mut federate = Connection::new(socket::from_input()?)?;
    let mut rti = Connection::new(rti)?;
    let mut chunk = vec![0; 1 << 16];
    let mut pass_on = |is_ready: bool, from: &mut Connection, to: &mut Connection| {
        if is_ready {
            from.read(&mut chunk);
        }
        while let Some(message) = from.incoming.pop() {
            to.queue(|out| out.extend_from_slice(message));
        }
        to.flush();
    };
    while !federate.is_closed && !rti.is_closed {
        let ready = socket::ready([federate.interest(), rti.interest()].into_iter())?;
        pass_on(ready[0], &mut federate, &mut rti);
        pass_on(ready[1], &mut rti, &mut federate);
    }
    Ok(())
}
