//! The process that forks a supervisor's nodes, reports on them, and clears up after them.
//!
//! Forked nodes have their code at the same addresses, still random for each run. Nodes that take
//! turns on a core so share its branch predictions, which takes a third off a hop.
//!
//! The launcher stays in its supervisor's process group, with every signal blocked. Each node
//! leads a group of its own. So a signal to the supervisor's group disturbs no FMU, and a node
//! can be killed together with what it has started.

use std::collections::HashSet;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::time::Duration;

use libc::{SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU};
use rustix::event::{PollFd, PollFlags};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags};
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, set_child_subreaper,
    setpgid, test_kill_process_group, wait,
};

use crate::child::{ORPHAN_GRACE, Request};
use crate::sys::signals::{every, prepare_program, set_action, set_mask, set_of};
use crate::sys::{clock::now, host::Supervisor, socket::is_ready};

/// A node, or what is left of its process group.
struct Group {
    child: u64,
    id: Pid,
    /// While the node lives: its socket, and the reading end of its output. Holding that end
    /// spares it SIGPIPE if the supervisor dies.
    node: Option<(OwnedFd, OwnedFd)>,
}

#[derive(Default)]
struct Family {
    groups: Vec<Group>,
    temporary: HashSet<PathBuf>,
    has_killed: bool,
}

/// Plays the launcher. It returns in each new process with that process's supervisor, and in the
/// launcher with `None` once its work is done.
pub fn serve() -> io::Result<Option<Supervisor>> {
    let signals = signal_descriptor()?;
    rustix::thread::set_name(c"fmi-launcher")?;
    match set_child_subreaper(Some(getpid())) {
        // qemu-user refuses it. Only the daemons that an FMU starts are then out of reach.
        Ok(()) | Err(rustix::io::Errno::INVAL) => {}
        Err(error) => return Err(error.into()),
    }
    let (lifeline, _held_until_death) = io::pipe()?;
    let (mut family, requests) = (Family::default(), io::stdin());
    let is_orphaned = loop {
        let mut events = [
            PollFd::new(&requests, PollFlags::IN),
            PollFd::new(&signals, PollFlags::IN),
        ];
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut events, None))?;
        if is_ready(&events[1]) {
            family.handle_signal(&signals)?;
            continue;
        }
        match receive(&requests) {
            Some((Request::Start { child, temporary }, descriptors)) => {
                family.temporary.insert(temporary);
                // Without room for them all, the child's socket closes, which its supervisor sees.
                let Ok([socket, input, output]) = <[OwnedFd; 3]>::try_from(descriptors) else {
                    continue;
                };
                // SAFETY: this process has only one thread.
                let id = unsafe { libc::fork() };
                if id == 0 {
                    setpgid(None, None)?;
                    return Supervisor::adopt(socket, input, lifeline).map(Some);
                }
                let Some(id) = Pid::from_raw(id.max(0)) else {
                    let error = io::Error::last_os_error().raw_os_error();
                    report(&socket, -error.unwrap_or(libc::EAGAIN));
                    continue;
                };
                // Either of the two may come first.
                let _ = setpgid(Some(id), Some(id));
                let node = Some((socket, output));
                family.groups.push(Group { child, id, node });
            }
            Some((Request::Kill { child, has_job }, _)) => {
                family.has_killed |= has_job;
                family.kill(|group| group.child == child);
            }
            Some((Request::Goodbye, _)) => break false,
            None => break true,
        }
    };
    family.end(is_orphaned);
    Ok(None)
}

/// Blocks every signal, and gives it its default action for the nodes to inherit. Those that
/// matter to the launcher can be read from the descriptor.
fn signal_descriptor() -> io::Result<OwnedFd> {
    prepare_program();
    set_mask(libc::SIG_SETMASK, &set_of(every()));
    every().for_each(|signal| set_action(signal, libc::SIG_DFL, 0));
    let wanted = set_of([SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU]);
    // SAFETY: the set is valid, and nothing else owns the new descriptor.
    unsafe {
        match libc::signalfd(-1, &wanted, libc::SFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
        }
    }
}

fn receive(requests: &io::Stdin) -> Option<(Request, Vec<OwnedFd>)> {
    let mut bytes = [0; 8 << 10];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let (buffer, flags) = (&mut [IoSliceMut::new(&mut bytes)], RecvFlags::CMSG_CLOEXEC);
    let message = rustix::net::recvmsg(requests, buffer, &mut control, flags).ok()?;
    let descriptors = match control.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.collect(),
        _ => Vec::new(),
    };
    Some((
        postcard::from_bytes(&bytes[..message.bytes]).ok()?,
        descriptors,
    ))
}

fn report(socket: &OwnedFd, status: i32) {
    let flags = SendFlags::DONTWAIT | SendFlags::NOSIGNAL;
    let _ = rustix::net::send(socket, &status.to_ne_bytes(), flags);
}

impl Family {
    fn handle_signal(&mut self, signals: &OwnedFd) -> io::Result<()> {
        let mut info = [0; size_of::<libc::signalfd_siginfo>()];
        rustix::io::read(signals, &mut info)?;
        match i32::from_ne_bytes([info[0], info[1], info[2], info[3]]) {
            SIGCHLD => self.reap(),
            // Ctrl-Z: the nodes are suspended for as long as it suspends the launcher.
            stop => {
                self.signal_all(Signal::STOP);
                set_mask(libc::SIG_UNBLOCK, &set_of([stop]));
                signal_hook::low_level::raise(stop)?;
                set_mask(libc::SIG_BLOCK, &set_of([stop]));
                self.signal_all(Signal::CONT);
            }
        }
        Ok(())
    }

    fn signal_all(&self, signal: Signal) {
        for group in &self.groups {
            let _ = kill_process_group(group.id, signal);
        }
    }

    fn reap(&mut self) {
        let changes = WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED;
        while let Ok(Some((id, status))) = wait(changes) {
            if let Some(group) = self.groups.iter_mut().find(|group| group.id == id) {
                let node = group.node.as_ref();
                node.inspect(|(socket, _)| report(socket, status.as_raw()));
                group.node.take_if(|_| status.exited() || status.signaled());
            }
        }
        // The id of an empty group may soon be another process's.
        (self.groups)
            .retain(|group| group.node.is_some() || test_kill_process_group(group.id).is_ok());
    }

    fn kill(&self, is_meant: impl Fn(&Group) -> bool) {
        for group in self.groups.iter().filter(|group| is_meant(group)) {
            let _ = kill_process_group(group.id, Signal::KILL);
        }
    }

    fn end(&mut self, is_orphaned: bool) {
        if is_orphaned {
            self.until(ORPHAN_GRACE, |family| {
                let mut are_gone = true;
                for (_, output) in family.groups.iter().filter_map(|group| group.node.as_ref()) {
                    let _ = rustix::io::read(output, &mut [0; 1 << 16]);
                    are_gone = false;
                }
                are_gone
            });
            self.kill(|_| true);
        }
        // A process that has left its node's group becomes the launcher's child when its parent dies.
        if self.has_killed || is_orphaned {
            let list = format!("/proc/self/task/{}/children", std::process::id());
            self.until(Duration::from_millis(400), |_| {
                let children = std::fs::read_to_string(&list).unwrap_or_default();
                let ids = (children.split(' ')).filter_map(|id| Pid::from_raw(id.parse().ok()?));
                for id in ids {
                    let _ = kill_process(id, Signal::KILL);
                }
                children.trim().is_empty()
            });
        }
        if is_orphaned {
            for folder in &self.temporary {
                let _ = std::fs::remove_dir_all(folder);
            }
        }
    }

    fn until(&mut self, patience: Duration, is_done: impl Fn(&Family) -> bool) {
        let deadline = now() + patience;
        while !is_done(self) && now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
            self.reap();
        }
    }
}
