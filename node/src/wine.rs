//! A node whose FMUs are for Windows is `fmi-node.exe` under Wine. It takes part in the run as any
//! other node does, through the same shared memory.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use fmi_os::host::{self, Supervisor};
use serde::{Deserialize, Serialize};

/// The first argument of `fmi-node.exe` as a node of a Linux supervisor.
pub const GUEST_ARGUMENT: &str = "--wine-node";
/// The first argument of `fmi-node.exe` as the process that keeps Wine's own services running.
pub const KEEPER_ARGUMENT: &str = "--wine-keeper";
/// What the keeper says once it is up, if all is well.
pub const READY: &str = concat!("fmi-node ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wine {
    /// `fmi-node.exe`
    pub node_program: PathBuf,
    /// Wine's folder, with its drive C: and its registry.
    pub prefix: PathBuf,
}

impl Wine {
    pub fn command(&self, argument: &str) -> Command {
        let mut command = Command::new("wine");
        command.arg(&self.node_program).arg(argument);
        command
            .env("WINEPREFIX", &self.prefix)
            .env_remove("WINEARCH");
        // Debian's Wine keeps its server's socket there, where every run must find it.
        command.env("TMPDIR", self.prefix.parent().unwrap_or(&self.prefix));
        // Nothing is to open a window, offer to install .NET, or add to the user's menus.
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        let disabled = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=d";
        command.env("WINEDLLOVERRIDES", disabled);
        // Only Wine's loader knows which library is missing.
        command.env("WINEDEBUG", "-all,err+module");
        // One start in a few thousand would find Linux's heap where Windows needs a page, and fail.
        fmi_os::process::fix_addresses(&mut command);
        command.stdin(Stdio::piped());
        command
    }

    /// Hands the job to a guest, and stands for it before the supervisor until it ends.
    pub(super) fn stand_in(
        &self,
        supervisor: Supervisor,
        name: &str,
        job: &[u8],
    ) -> io::Result<Infallible> {
        let mut guest = self.command(GUEST_ARGUMENT).spawn()?;
        let mut pipe = guest.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        // If the guest has died, its status says why.
        let _ = pipe.write_all(&[&(job.len() as u32).to_le_bytes(), job].concat());
        supervisor.watch(name, move || drop(pipe))?;
        host::end_with(guest.wait()?)
    }
}

/// Says whether guests can work, and stays until standard input closes.
pub fn keep_services() -> io::Result<()> {
    let verdict = host::become_guest().map_or_else(|error| error.to_string(), |()| READY.into());
    writeln!(io::stdout(), "{verdict}")?;
    io::stdin().read_to_end(&mut Vec::new()).map(drop)
}
