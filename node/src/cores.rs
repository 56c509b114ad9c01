//! Putting a sequential run on one core, where a hop costs no wake-up of another core.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// Holds a name against every other run on this host, until dropped or the process ends.
pub struct Claim(#[expect(dead_code, reason = "held, not read")] UnixDatagram);

impl Claim {
    pub fn new(name: &str) -> Option<Claim> {
        let address = SocketAddr::from_abstract_name(format!("fmi-master/{name}")).ok()?;
        UnixDatagram::bind_addr(&address).ok().map(Claim)
    }
}

/// How many cores this process may use.
pub fn available() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A core that no other run has taken. The search starts where the scheduler has put us.
pub fn claim_core() -> Option<(usize, Claim)> {
    let allowed = sched_getaffinity(None).ok()?;
    let here = sched_getcpu();
    (here..CpuSet::MAX_CPU)
        .chain(0..here)
        .filter(|&core| allowed.is_set(core))
        .find_map(|core| Some((core, Claim::new(&format!("core/{core}"))?)))
}

/// The threads of a process.
pub fn threads(process: u32) -> Vec<Pid> {
    let entries = std::fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    entries
        .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
        .collect()
}

/// Moves threads onto one core, and back when dropped. A failure only costs speed.
pub struct Pin {
    threads: Vec<Pid>,
    before: CpuSet,
}

impl Pin {
    pub fn new(threads: Vec<Pid>, core: usize) -> Option<Pin> {
        let before = sched_getaffinity(None).ok()?;
        if core >= CpuSet::MAX_CPU || !before.is_set(core) {
            return None;
        }
        let mut only = CpuSet::new();
        only.set(core);
        move_threads(&threads, &only);
        Some(Pin { threads, before })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        // Threads that started meanwhile have inherited the one core.
        self.threads.extend(threads(std::process::id()));
        move_threads(&self.threads, &self.before);
    }
}

fn move_threads(threads: &[Pid], cores: &CpuSet) {
    for &thread in threads {
        let _ = sched_setaffinity(Some(thread), cores);
    }
}
