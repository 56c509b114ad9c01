//! The parts that the node program plays when a supervisor has started it.

use std::io;

use fmi_os::host::{self, Supervisor};
use fmi_os::process::{self, LAUNCHER_ARGUMENT};

use crate::models::{COMPANION_ARGUMENT, play_companion};
use crate::transport::hla;
use crate::{wine, worker};

/// Plays the part that this process was started for, if any.
pub fn play() -> Option<io::Result<()>> {
    let mut arguments = std::env::args_os().skip(1);
    Some(match arguments.next()?.to_str()? {
        LAUNCHER_ARGUMENT => process::serve().and_then(|node| node.map_or(Ok(()), work)),
        wine::GUEST_ARGUMENT => Supervisor::of_guest().and_then(work),
        wine::KEEPER_ARGUMENT => wine::keep_services(),
        COMPANION_ARGUMENT => host::with_stack(play_companion),
        hla::RTI_ARGUMENT => hla::run_rti(),
        hla::AMBASSADOR_ARGUMENT => hla::run_ambassador(arguments.next()?.to_str()?.parse().ok()?),
        _ => return None,
    })
}

fn work(supervisor: Supervisor) -> io::Result<()> {
    host::with_stack(|| worker::run(supervisor)).map(drop)
}
