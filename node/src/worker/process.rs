//! Prepares a process to host FMUs, which may print, read, crash or exit.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use crate::models::CALLING;
use crate::shm::Segment;

static BOARD: OnceLock<(Segment, usize)> = OnceLock::new();

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Ctrl-C reaches every process of the terminal; only the supervisor is to act on it.
pub fn ignore_interrupts() {
    extern "C" fn ignore(_: c_int) {}
    // A handler, not SIG_IGN, which programs that an FMU starts would inherit.
    handle(libc::SIGINT, ignore, libc::SA_RESTART);
}

fn handle(signal: c_int, handler: extern "C" fn(c_int), flags: c_int) {
    // SAFETY: a zeroed `sigaction` is valid, and each handler here is async-signal-safe.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as libc::sighandler_t;
        action.sa_flags = flags;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

/// Takes standard input for the supervisor's line, out of the reach of FMUs, and makes their
/// printed lines leave at once, so that a crash loses none.
pub fn take_standard_streams() -> io::Result<File> {
    let line = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    // SAFETY: nothing has used C's standard output yet.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0) };
    Ok(line.into())
}

/// Has glibc map blocks of this many bytes or more afresh, so that zeroing them costs nothing.
pub fn map_blocks_from(bytes: c_int) {
    // SAFETY: they take no pointer, and are safe while other threads allocate.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, bytes);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * bytes);
    }
}

/// When several models are being stepped at once, marks the one that ends the process.
pub fn mark_culprit_on_death(segment: &Segment, node: usize) {
    extern "C" fn mark() {
        if let Some((segment, node)) = BOARD.get() {
            segment.node(*node).culprit.store(CALLING.get(), Relaxed);
        }
    }
    extern "C" fn mark_and_die(signal: c_int) {
        mark();
        // SAFETY: `raise` is async-signal-safe, and the default action has been restored.
        unsafe { libc::raise(signal) };
    }
    BOARD.get_or_init(|| (segment.clone(), node));
    for signal in [
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGILL,
        libc::SIGFPE,
        libc::SIGABRT,
    ] {
        handle(signal, mark_and_die, libc::SA_RESETHAND | libc::SA_ONSTACK);
    }
    // SAFETY: `mark` lives as long as the process.
    unsafe { libc::atexit(mark) };
}

/// Ends this process as soon as the supervisor's has ended, whatever the FMUs are doing.
pub fn die_with_supervisor(mut line: File, scratch: PathBuf) {
    std::thread::spawn(move || {
        let _ = line.read_to_end(&mut Vec::new());
        let _ = std::fs::remove_dir_all(scratch);
        // SAFETY: it only ends the process. `exit` would run FMUs' destructors under their feet.
        unsafe { libc::_exit(1) }
    });
}

/// Ends the process with C's files flushed, but without the FMUs' static destructors, in which
/// some hang or crash.
pub fn exit() -> ! {
    // SAFETY: both calls take no pointer of ours.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(0)
    }
}
