//! The supervisor's side of launching. The launcher's side is in `launcher`.

mod launcher;

use std::io::{self, IoSlice, PipeReader, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use socket2::{Domain, Socket, Type};

use super::host::{ASKED_TO_END, CRASHES};
use super::{clock::now, socket};
use crate::child::{End, LAUNCHER_ARGUMENT, Request, State};
pub use launcher::serve;

/// A path by which this program can be started again, even after its file has been replaced.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Starts the node program out of the reach of the terminal's Ctrl-C.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg0("fmi-node").process_group(0);
    command
}

/// Has the program start without random addresses, where the system allows that.
pub fn fix_addresses(command: &mut Command) {
    // SAFETY: it is one system call, which takes no pointer.
    unsafe {
        command.pre_exec(|| {
            libc::personality(libc::ADDR_NO_RANDOMIZE as _);
            Ok(())
        })
    };
}

/// Whether the process exists, and is neither stopped nor a zombie.
pub fn is_running(process: u32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    (stat.rsplit_once(") ")).is_some_and(|(_, state)| state.starts_with(['R', 'S', 'D']))
}

/// Launches processes of one program, and answers for them and for all that they start. It changes
/// nothing about the calling process, so a program may have any number of them.
#[derive(Clone)]
pub struct Launcher(Arc<Connection>);

struct Connection {
    process: std::process::Child,
    socket: Socket,
    launched: AtomicU64,
}

impl Launcher {
    /// Returns at once, while the program is still starting.
    pub fn start(program: &Path) -> io::Result<Launcher> {
        let (socket, far_end) = Socket::pair(Domain::UNIX, Type::SEQPACKET, None)?;
        let process = (Command::new(program).arg0("fmi-node"))
            .arg(LAUNCHER_ARGUMENT)
            .stdin(socket::as_stream(far_end))
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Launcher(Arc::new(Connection {
            process,
            socket,
            launched: AtomicU64::new(0),
        })))
    }

    /// Starts a process. The folder `temporary` is removed if the caller is killed.
    pub fn launch(&self, temporary: &Path) -> io::Result<(Child, Output)> {
        let ((socket, far_end), (output, input)) = (socket::pair()?, io::pipe()?);
        rustix::io::ioctl_fionbio(&output, true)?;
        let number = self.0.launched.fetch_add(1, Relaxed);
        let request = Request::Start {
            child: number,
            temporary: temporary.into(),
        };
        (self.0).send(&request, &[far_end.as_fd(), input.as_fd(), output.as_fd()])?;
        let child = Child {
            launcher: self.0.clone(),
            number,
            socket,
            state: State::Running,
            has_job: false,
            is_released: false,
        };
        Ok((child, Output(output)))
    }

    /// Lets it begin to end, so that dropping it has less to wait for. It launches nothing more.
    pub fn dismiss(&self) {
        self.0.dismiss();
    }
}

impl Connection {
    fn dismiss(&self) {
        self.keep_running();
        let _ = self.send(&Request::Goodbye, &[]);
    }

    fn send(&self, request: &Request, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let bytes = postcard::to_stdvec(request).map_err(io::Error::other)?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let (bytes, flags) = ([IoSlice::new(&bytes)], SendFlags::NOSIGNAL);
        retry_on_intr(|| rustix::net::sendmsg(&self.socket, &bytes, &mut control, flags))?;
        Ok(())
    }

    /// A launcher that somebody has stopped would report nothing.
    fn keep_running(&self) {
        let launcher = Pid::from_child(&self.process);
        let stopped = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
        if let Ok(Some(_)) = waitid(WaitId::Pid(launcher), stopped) {
            let _ = kill_process(launcher, Signal::CONT);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.dismiss();
        let _ = self.process.wait();
    }
}

/// A launched process. Dropping it kills it, and every process that it has started.
pub struct Child {
    launcher: Arc<Connection>,
    number: u64,
    /// Carries the job to the child, and its wait statuses back from the launcher.
    socket: Socket,
    state: State,
    has_job: bool,
    is_released: bool,
}

impl Child {
    /// If the child has died, its state says why, so that is no error here.
    pub fn send(&mut self, bytes: &[u8]) {
        self.has_job = true;
        let _ = socket::send(&self.socket, bytes);
    }

    pub fn state(&mut self) -> &State {
        let mut status = [0; 4];
        while !matches!(self.state, State::Ended(_)) {
            self.state = match rustix::net::recv(&self.socket, &mut status, RecvFlags::DONTWAIT) {
                Ok((4, _)) => state_of(i32::from_ne_bytes(status)),
                Err(Errno::AGAIN | Errno::INTR) => {
                    self.launcher.keep_running();
                    break;
                }
                _ => State::Ended(End::Killed("the death of its launcher".into())),
            };
        }
        &self.state
    }

    /// Waits up to `patience` for the child to end.
    pub fn wait(&mut self, patience: Duration) -> Option<End> {
        let deadline = now() + patience;
        loop {
            if let State::Ended(end) = self.state() {
                return Some(end.clone());
            }
            let left = Timespec::try_from(deadline.checked_sub(now())?).ok();
            let mut status = [PollFd::new(&self.socket, PollFlags::IN)];
            let _ = rustix::event::poll(&mut status, left.as_ref());
        }
    }

    /// Kills the child and every process that it has started.
    pub fn kill(&mut self) {
        let (child, has_job) = (self.number, self.has_job);
        let _ = self.launcher.send(&Request::Kill { child, has_job }, &[]);
        self.wait(Duration::from_secs(1));
    }

    /// Lets the processes that an ended child has started run on.
    pub fn release(&mut self) {
        self.is_released = matches!(self.state, State::Ended(_));
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.is_released {
            self.kill();
        }
    }
}

/// A negative status is the error with which `fork` failed.
fn state_of(raw: i32) -> State {
    let status = ExitStatus::from_raw(raw);
    State::Ended(match (raw, status.code(), status.signal()) {
        (..0, ..) => End::NotStarted(io::Error::from_raw_os_error(-raw).to_string()),
        (ASKED_TO_END, ..) => return State::AskedToEnd,
        (_, Some(code), _) => End::Exited(code),
        (_, _, Some(signal)) => {
            let name = signal_hook::low_level::signal_name(signal).unwrap_or("an unknown signal");
            if signal == libc::SIGSEGV {
                End::Crashed(format!("a segmentation fault ({name}, signal {signal})"))
            } else if CRASHES.contains(&signal) {
                End::Crashed(format!("{name} (signal {signal})"))
            } else {
                End::Killed(format!("{name} (signal {signal})"))
            }
        }
        _ if status.continued() => return State::Running,
        _ => return State::Stopped,
    })
}

/// All that a child prints. Reading it fails with [`io::ErrorKind::WouldBlock`] rather than wait.
pub struct Output(PipeReader);

impl Read for Output {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes)
    }
}

/// Waits up to `patience` until any of the outputs has text or has closed, and tells which.
pub fn readable<'a>(outputs: impl Iterator<Item = &'a Output>, patience: Duration) -> Vec<bool> {
    let mut interests = Vec::from_iter(outputs.map(|output| PollFd::new(&output.0, PollFlags::IN)));
    let _ = rustix::event::poll(&mut interests, Timespec::try_from(patience).ok().as_ref());
    interests.iter().map(socket::is_ready).collect()
}
