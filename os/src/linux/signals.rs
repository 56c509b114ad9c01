use std::ffi::c_int;
use std::io;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use rustix::process::{Resource, getrlimit, setrlimit};
use signal_hook::{flag, iterator::Signals, low_level};

/// Undoes what a parent may have left this process with, and lets it open many files.
pub fn prepare_program() {
    // While it is ignored, the system keeps no child's exit status.
    set_action(SIGCHLD, libc::SIG_DFL, 0);
    set_mask(libc::SIG_SETMASK, &set_of([]));
    // A file that reaches its size limit is then a failed write, like a full disk.
    set_action(SIGXFSZ, libc::SIG_IGN, 0);
    // Each node takes two descriptors of its supervisor, and each DDS topic four of its node.
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = (limit.current).max(limit.maximum.map(|most| most.min(1 << 16)));
    let _ = setrlimit(Resource::Nofile, limit);
}

/// From now on Ctrl-C, a request to end and a hang-up only set the flag. Once it is set, Ctrl-C
/// ends the process with status 130.
pub fn catch_interrupts(interrupted: &Arc<AtomicBool>) -> io::Result<()> {
    flag::register_conditional_shutdown(SIGINT, 130, interrupted.clone())?;
    // `nohup` has it ignored.
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = [SIGINT, SIGTERM].into_iter().chain(hang_up);
    signals.try_for_each(|signal| flag::register(signal, interrupted.clone()).map(drop))
}

/// Also calls `action`, on a thread of its own, whenever the user interrupts or quits.
pub fn on_interrupt(action: fn()) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT])?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            action();
            if signal == SIGQUIT {
                let _ = low_level::emulate_default_handler(signal);
            }
        }
    });
    Ok(())
}

/// Does what Ctrl-C would.
pub fn interrupt() {
    let _ = low_level::raise(SIGINT);
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// `handler` is `SIG_DFL`, `SIG_IGN`, or an async-signal-safe function of the type that `flags` call for.
pub(super) fn set_action(signal: c_int, handler: libc::sighandler_t, flags: c_int) {
    // SAFETY: a zeroed `sigaction` is valid, and this crate passes only such handlers.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, flags);
        libc::sigaction(signal, &action, null_mut());
    }
}

pub(super) fn every() -> impl Iterator<Item = c_int> {
    1..=libc::SIGRTMAX()
}

pub(super) fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: a zeroed set is valid and empty, and an unknown signal is refused.
    unsafe {
        let mut set = zeroed();
        for signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

/// Changes which signals this thread blocks, and returns those that it blocked before.
pub(super) fn set_mask(how: c_int, set: &libc::sigset_t) -> libc::sigset_t {
    let mut before = set_of([]);
    // SAFETY: both sets are valid.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}
