//! The mock's ambassador: the process between one federate and the RTI.

use std::io;
use std::net::{Ipv4Addr, TcpStream};
use std::os::fd::AsFd;

use rustix::process::{Signal, set_parent_process_death_signal};

use super::connection::{Connection, ready};

/// Serves the federate on standard input until either side leaves.
pub fn run_ambassador(rti_port: u16) -> io::Result<()> {
    // One that is frozen would not notice that its federate has gone.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let rti = TcpStream::connect((Ipv4Addr::LOCALHOST, rti_port))?;
    rti.set_nodelay(true)?;
    let mut federate = Connection::new(io::stdin().as_fd().try_clone_to_owned()?)?;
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
        let ready = ready(vec![federate.interest(), rti.interest()])?;
        pass_on(ready[0], &mut federate, &mut rti);
        pass_on(ready[1], &mut rti, &mut federate);
    }
    Ok(())
}
