//! There is no `fork`, so the supervisor starts each node itself, in a job object that holds all
//! that the node starts. The launcher's process only clears up if the supervisor is killed.

use std::collections::HashSet;
use std::io::{self, BufRead, PipeReader, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JobObjectBasicAccountingInformation, QueryInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use super::clock::{milliseconds, now};
use super::handles::{check, own, wide};
use super::host::Supervisor;
use crate::child::{End, LAUNCHER_ARGUMENT, ORPHAN_GRACE, Request, State};

pub use std::env::current_exe as own_program;

pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    command
}

pub fn fix_addresses(_: &mut Command) {}

pub fn is_running(process: u32) -> bool {
    // SAFETY: the handle is new.
    let process = unsafe { own(OpenProcess(PROCESS_SYNCHRONIZE, 0, process)) };
    process.is_ok_and(|process| outlasts(&process, Duration::ZERO))
}

fn outlasts(process: &impl AsRawHandle, patience: Duration) -> bool {
    let timeout = milliseconds(Some(patience));
    // SAFETY: the process's handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), timeout) == WAIT_TIMEOUT }
}

struct Job(OwnedHandle);

impl Job {
    /// Makes or opens the job that has all the nodes of this launcher, or else makes a private one.
    fn new(launcher: Option<u32>) -> io::Result<Job> {
        let name = launcher.map(|id| wide(format!(r"Local\fmi-master/nodes/{id}")));
        let name = name.as_ref().map_or(null(), |name| name.as_ptr());
        // SAFETY: a name ends in a zero, and the handle is new.
        unsafe { own(CreateJobObjectW(null(), name)) }.map(Job)
    }

    fn add(&self, process: &std::process::Child) -> io::Result<()> {
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process.as_raw_handle()) })
    }

    fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        // A process's files cannot be removed before it has gone.
        self.wait(Duration::from_millis(400));
    }

    fn wait(&self, patience: Duration) {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, bytes) = (self.0.as_raw_handle(), size_of_val(&counts) as u32);
        let (class, deadline) = (JobObjectBasicAccountingInformation, now() + patience);
        // SAFETY: the handle is open, and the structure is the one of that class.
        while unsafe {
            QueryInformationJobObject(job, class, (&raw mut counts).cast(), bytes, null_mut())
        } != 0
            && counts.ActiveProcesses > 0
            && now() < deadline
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

#[derive(Clone)]
pub struct Launcher(Arc<Connection>);

struct Connection {
    program: PathBuf,
    process: Mutex<std::process::Child>,
    nodes: Job,
}

impl Launcher {
    pub fn start(program: &Path) -> io::Result<Launcher> {
        let mut command = command(program);
        command.arg(LAUNCHER_ARGUMENT).stdout(Stdio::null());
        let process = command.stdin(Stdio::piped()).spawn()?;
        Ok(Launcher(Arc::new(Connection {
            program: program.into(),
            nodes: Job::new(Some(process.id()))?,
            process: Mutex::new(process),
        })))
    }

    pub fn launch(&self, temporary: &Path) -> io::Result<(Child, Output)> {
        let (mut output, mut input) = (null_mut(), null_mut());
        // SAFETY: the call fills in two new handles.
        let (output, input) = unsafe {
            check(CreatePipe(&mut output, &mut input, null(), 64 << 10))?;
            (own(output)?, own(input)?)
        };
        let mut command = command(&self.0.program);
        command
            .args([LAUNCHER_ARGUMENT, "node"])
            .stdin(Stdio::piped());
        let child = Child {
            job: Job::new(None)?,
            process: command.stdout(input.try_clone()?).stderr(input).spawn()?,
            state: State::Running,
            is_released: false,
            _launcher: self.clone(),
        };
        // It starts nothing before it has been sent its work.
        self.0.nodes.add(&child.process)?;
        child.job.add(&child.process)?;
        self.0.send(&Request::Start {
            child: child.process.id().into(),
            temporary: temporary.into(),
        })?;
        Ok((child, Output(output.into())))
    }

    /// Dropping it waits for nothing here.
    pub fn dismiss(&self) {}
}

impl Connection {
    fn send(&self, request: &Request) -> io::Result<()> {
        let bytes = postcard::to_stdvec_cobs(request).map_err(io::Error::other)?;
        let process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        (process.stdin.as_ref()).map_or(Ok(()), |mut pipe| pipe.write_all(&bytes))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.send(&Request::Goodbye);
    }
}

pub fn serve() -> io::Result<Option<Supervisor>> {
    // A node is given a second argument.
    if std::env::args_os().len() > 2 {
        return Supervisor::adopt().map(Some);
    }
    super::signals::survive_interrupts()?;
    let (nodes, mut folders) = (Job::new(Some(std::process::id()))?, HashSet::new());
    for mut bytes in io::stdin().lock().split(0).map_while(Result::ok) {
        match postcard::from_bytes_cobs(&mut bytes) {
            Ok(Request::Start { temporary, .. }) => drop(folders.insert(temporary)),
            _ => return Ok(None),
        }
    }
    nodes.wait(ORPHAN_GRACE);
    nodes.kill();
    for folder in folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    Ok(None)
}

pub struct Child {
    process: std::process::Child,
    job: Job,
    state: State,
    is_released: bool,
    _launcher: Launcher,
}

impl Child {
    pub fn send(&mut self, bytes: &[u8]) {
        let _ = (self.process.stdin.as_mut()).map(|pipe| pipe.write_all(bytes));
    }

    pub fn state(&mut self) -> &State {
        if let (State::Running, Ok(Some(status))) = (&self.state, self.process.try_wait()) {
            self.state = State::Ended(End::of_windows_status(status.code().unwrap_or(1)));
        }
        &self.state
    }

    pub fn wait(&mut self, patience: Duration) -> Option<End> {
        outlasts(&self.process, patience);
        match self.state() {
            State::Ended(end) => Some(end.clone()),
            _ => None,
        }
    }

    pub fn kill(&mut self) {
        self.job.kill();
        self.wait(Duration::from_secs(1));
    }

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

pub struct Output(PipeReader);

impl Output {
    /// Whether a read would return at once, with text or because the pipe has closed.
    fn is_readable(&self) -> bool {
        let (pipe, none, mut waiting) = (self.0.as_raw_handle(), null_mut(), 0);
        // SAFETY: the pipe is open, and the call only fills in the count.
        unsafe { PeekNamedPipe(pipe, null_mut(), 0, none, &mut waiting, none) == 0 || waiting > 0 }
    }
}

impl Read for Output {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        match self.is_readable() {
            true => self.0.read(bytes),
            false => Err(io::ErrorKind::WouldBlock.into()),
        }
    }
}

/// An anonymous pipe cannot be waited on, so it is asked every millisecond.
pub fn readable<'a>(outputs: impl Iterator<Item = &'a Output>, patience: Duration) -> Vec<bool> {
    let (outputs, deadline) = (Vec::from_iter(outputs), now() + patience);
    loop {
        let ready = Vec::from_iter(outputs.iter().map(|output| output.is_readable()));
        if ready.contains(&true) || now() >= deadline {
            return ready;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
