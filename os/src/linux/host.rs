use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::OnceLock;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTERM};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Resource, Signal, getrlimit, kill_current_process_group};

use super::signals::{every, set_action, set_mask, set_of};
use super::socket::is_ready;

pub(super) const CRASHES: [c_int; 5] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT];
/// On a node's socket, in the place of a wait status: another process has sent it SIGTERM.
pub(super) const ASKED_TO_END: i32 = i32::MAX;

/// This node's process id, and its socket.
static NODE: OnceLock<(c_int, c_int)> = OnceLock::new();
static ON_CRASH: OnceLock<fn(i32)> = OnceLock::new();

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// A launched process's connection to its supervisor. It reads what `Child::send` was given.
pub struct Supervisor {
    socket: File,
    /// Closes when the launcher dies.
    launcher: PipeReader,
}

impl Supervisor {
    /// Makes a process that the launcher has just forked into a plain C host.
    pub(super) fn adopt(
        socket: OwnedFd,
        output: OwnedFd,
        launcher: PipeReader,
    ) -> io::Result<Supervisor> {
        rustix::thread::set_name(c"fmi-node")?;
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        rustix::stdio::dup2_stdout(&output)?;
        rustix::stdio::dup2_stderr(&output)?;
        // SAFETY: nothing has used C's standard output yet. Lines that leave at once survive a crash.
        unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0) };
        NODE.get_or_init(|| (std::process::id() as c_int, socket.as_raw_fd()));
        let handler = pass_on_request_to_end as *const () as libc::sighandler_t;
        set_action(SIGTERM, handler, libc::SA_SIGINFO | libc::SA_RESTART);
        set_mask(libc::SIG_SETMASK, &set_of([]));
        Ok(Supervisor {
            socket: socket.into(),
            launcher,
        })
    }

    /// The supervisor of a [guest](become_guest), whose job comes on standard input.
    pub fn of_guest() -> io::Result<Supervisor> {
        Err(not_under_wine())
    }

    /// Calls `orphaned`, on another thread, if the supervisor dies. The process then has a moment
    /// to end its FMUs and exit before it is killed.
    pub fn watch(self, name: &str, orphaned: impl FnOnce() + Send + 'static) -> io::Result<()> {
        // `ps -T` and `top -H` tell the nodes apart by this thread's name.
        let thread = std::thread::Builder::new().name(name.replace('\0', ""));
        let watch = move || {
            // Signals are for the FMUs' threads, as in a host that has no others.
            set_mask(libc::SIG_BLOCK, &set_of(every()));
            let mut ends = [
                PollFd::new(&self.launcher, PollFlags::empty()),
                PollFd::new(&self.socket, PollFlags::empty()),
            ];
            let _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut ends, None));
            if !is_ready(&ends[0]) {
                orphaned();
                let _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut ends[..1], None));
            }
            let _ = kill_current_process_group(Signal::KILL);
        };
        thread.spawn(watch).map(drop)
    }
}

impl Read for Supervisor {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.socket.read(bytes)
    }
}

/// Has a Windows program under Wine share the clock, the futexes and the memory of Linux ones.
pub fn become_guest() -> io::Result<()> {
    Err(not_under_wine())
}

fn not_under_wine() -> io::Error {
    io::Error::other("this is a Linux program, and not one for Windows")
}

/// Ends this process as another has ended.
pub fn end_with(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    std::process::exit(status.code().unwrap_or(1))
}

/// A service manager sends SIGTERM to every process of a job, and the FMUs are still to be ended
/// in order. One that an FMU raises, or that reaches a process forked by it, kills as usual.
extern "C" fn pass_on_request_to_end(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    // SAFETY: these calls are async-signal-safe, and the message outlives `send`.
    unsafe {
        match NODE.get() {
            Some(&(node, socket)) if node == libc::getpid() && node != info.si_pid() => {
                let (message, errno) = (ASKED_TO_END.to_ne_bytes(), *libc::__errno_location());
                let flags = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
                libc::send(socket, message.as_ptr().cast(), message.len(), flags);
                *libc::__errno_location() = errno;
            }
            _ => {
                set_action(signal, libc::SIG_DFL, 0);
                libc::raise(signal);
            }
        }
    }
}

/// Has a thread that crashes or calls `exit` call `mark` first. `mark` may only store to atomics.
/// It is given the status of a Windows exception, which Wine does not pass on, or else 0.
pub fn on_crash(mark: fn(i32)) {
    extern "C" fn at_exit() {
        ON_CRASH.get().inspect(|mark| mark(0));
    }
    extern "C" fn at_signal(signal: c_int) {
        at_exit();
        // SAFETY: `raise` is async-signal-safe, and the default action has been restored.
        unsafe { libc::raise(signal) };
    }
    ON_CRASH.get_or_init(|| mark);
    let handler = at_signal as *const () as libc::sighandler_t;
    for signal in CRASHES {
        set_action(signal, handler, libc::SA_RESETHAND | libc::SA_ONSTACK);
    }
    // SAFETY: `at_exit` lives as long as the process.
    unsafe { libc::atexit(at_exit) };
}

/// The stack for a thread that calls FMUs: what `ulimit -s` gives a main thread, or 1 GiB if that
/// is unlimited.
pub fn stack_bytes() -> usize {
    getrlimit(Resource::Stack).current.unwrap_or(1 << 30) as usize
}

/// Calls `work` on a stack of that size, which a main thread has here.
pub fn with_stack<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    work()
}
