//! Starts `fmi-node` processes as children of this one.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};

use fmi_node::roles::Role;
use fmi_node::worker::launcher;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid,
};

/// A node's process, which is killed when this is dropped.
pub struct Child {
    pub id: Pid,
    /// Its standard input. It ends by itself when this closes.
    pub line: PipeWriter,
    status: Option<ExitStatus>,
}

impl Child {
    fn wait(&mut self, options: WaitOptions) -> Option<ExitStatus> {
        if self.status.is_none() {
            let waited = rustix::io::retry_on_intr(|| waitpid(Some(self.id), options)).ok()?;
            self.status = waited.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
        }
        self.status
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.wait(WaitOptions::NOHANG)
    }

    pub fn kill(&mut self) {
        if self.status.is_none() && kill_process(self.id, Signal::KILL).is_ok() {
            self.wait(WaitOptions::empty());
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Processes forked ahead for many short runs of one node, since a fork costs far less than
/// starting the program. Each is used once.
#[derive(Default)]
pub struct Spares(Mutex<Vec<(Child, PipeReader)>>);

impl Spares {
    const BATCH: usize = 32;

    pub fn take(&self, name: &str) -> io::Result<Vec<(Child, PipeReader)>> {
        let stock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(spare) = stock().pop() {
            return Ok(vec![spare]);
        }
        let mut fresh = launch(&[name; Self::BATCH])?;
        stock().extend(fresh.drain(1..));
        Ok(fresh)
    }
}

/// A process for each name, and the pipe that has all it prints.
pub fn launch(names: &[&str]) -> io::Result<Vec<(Child, PipeReader)>> {
    let start = |spawn: &dyn Fn(PipeReader, PipeWriter) -> io::Result<i32>| {
        let ((input, line), (printed, output)) = (io::pipe()?, io::pipe()?);
        let id = Pid::from_raw(spawn(input, output)?).ok_or(io::ErrorKind::InvalidData)?;
        Ok((
            Child {
                id,
                line,
                status: None,
            },
            printed,
        ))
    };
    let started = if names.len() < 2 {
        let spawn = |name: &str, input, output: PipeWriter| {
            Ok(Role::Node
                .command(name)
                .stdin(input)
                .stdout(output.try_clone()?)
                .stderr(output)
                .spawn()?
                .id() as i32)
        };
        names
            .iter()
            .map(|name| start(&|input, output| spawn(name, input, output)))
            .collect()
    } else {
        // When the launcher ends, its children become ours.
        set_child_subreaper(Some(getpid()))?;
        let (line, far_end) = UnixStream::pair()?;
        let mut process = launcher::command().stdin(OwnedFd::from(far_end)).spawn()?;
        let fork = |name: &&str| {
            start(&|input, output| launcher::request(&line, name, [input.as_fd(), output.as_fd()]))
        };
        let started: io::Result<Vec<_>> = names.iter().map(fork).collect();
        line.shutdown(std::net::Shutdown::Both)?;
        process.wait()?;
        started
    };
    started.map_err(|error: io::Error| io::Error::other(format!("cannot start a node: {error}")))
}
