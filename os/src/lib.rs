//! What fmi-master needs of the operating system, behind one interface.
//!
//! The modules here list that interface. Each operating system has a folder that implements it.
#![allow(unsafe_code)]

mod child;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod sys;

pub use sys::clock::now;

/// The host's monotonic clock, and sleeping until another thread or process gives the word.
pub mod clock {
    pub use crate::sys::clock::{Futex, WAKE_LATENCY, now, sharpen_timers, yield_now};
}

/// Processor cores, and which threads run on them.
pub mod cores {
    pub use crate::sys::cores::{Pin, Thread, allowed, stay_on, threads};

    /// How many cores this process may use.
    pub fn available() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// A core that no other run has claimed.
    pub fn claim() -> Option<(usize, crate::local::Claim)> {
        let claim = |core| Some((core, crate::local::Claim::new(&format!("core/{core}"))?));
        allowed().into_iter().find_map(claim)
    }
}

/// What the standard library leaves to each system about files.
pub mod file {
    pub use crate::sys::file::{
        Identity, InUse, can_execute, identity, is_device, is_own, link, make_executable,
        make_private_folder, plain_temporary_folder, private_temporary_folder, standard_output,
        standard_output_is_pipe,
    };
}

/// The inside of a process that hosts FMUs, which may print, read, crash or exit.
pub mod host {
    pub use crate::sys::host::{
        Supervisor, become_guest, end_with, on_crash, stack_bytes, with_stack,
    };
}

/// Ways for this user's processes on this host to meet. No other user or host can take part.
pub mod local {
    pub use crate::sys::local::{Claim, Listener, connect};
    pub use crate::sys::mailbox::Mailbox;
}

/// Memory that several processes share.
pub mod memory {
    pub use crate::sys::memory::SharedMemory;
}

/// Starting, watching and ending the processes that host FMUs.
pub mod process {
    pub use crate::child::{End, LAUNCHER_ARGUMENT, State};
    pub use crate::sys::process::{
        Child, Launcher, Output, command, fix_addresses, is_running, own_program, readable, serve,
    };

    /// Has the user's browser show an address, and does not wait for it.
    pub fn open_in_browser(address: &str) -> std::io::Result<()> {
        use std::process::{Command, Stdio};
        let opener = if cfg!(windows) {
            "explorer"
        } else {
            "xdg-open"
        };
        let mut command = Command::new(opener);
        command.arg(address).stdin(Stdio::null());
        // Ctrl-C in this terminal must not end a browser that this call has started.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }
}

/// Ctrl-C and its relatives. These change the whole process, so they are for programs to call,
/// and not for libraries.
pub mod signals {
    pub use crate::sys::signals::{catch_interrupts, interrupt, on_interrupt, prepare_program};
}

/// Sockets between a process and its helpers.
pub mod socket {
    pub use crate::sys::socket::{
        as_stream, await_readable, from_input, from_output, pair, ready, send, take_input,
    };
    pub use socket2::Socket;
}

/// What DDS needs of UDP sockets, beyond the standard library.
pub mod udp {
    pub use crate::sys::udp::{
        await_datagram, confine, offload_segmentation, opened_by, receive, send,
    };
}

/// A number from the system's random source. It is never 0.
pub fn random_id() -> std::io::Result<u64> {
    Ok(getrandom::u64()?.max(1))
}
