use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

pub struct Thread(Pid);

/// The cores that this thread may use, beginning with the one that it is on.
pub fn allowed() -> Vec<usize> {
    let (allowed, here) = (sched_getaffinity(None).unwrap_or_default(), sched_getcpu());
    let cores = (here..CpuSet::MAX_CPU).chain(0..here);
    cores.filter(|&core| allowed.is_set(core)).collect()
}

/// The threads of a process.
pub fn threads(process: u32) -> Vec<Thread> {
    let entries = std::fs::read_dir(format!("/proc/{process}/task"));
    (entries.into_iter().flatten().flatten())
        .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
        .map(Thread)
        .collect()
}

/// Keeps this thread, and all that it starts, on one core for good. A failure only costs speed.
pub fn stay_on(core: usize) {
    move_threads(&[Thread(gettid())], &only(core));
}

fn only(core: usize) -> CpuSet {
    let mut cores = CpuSet::new();
    cores.set(core);
    cores
}

/// Moves threads onto one core, and back when dropped. A failure only costs speed.
pub struct Pin {
    threads: Vec<Thread>,
    before: CpuSet,
}

impl Pin {
    pub fn new(threads: Vec<Thread>, core: usize) -> Option<Pin> {
        let before = sched_getaffinity(None).ok()?;
        if core >= CpuSet::MAX_CPU || !before.is_set(core) {
            return None;
        }
        move_threads(&threads, &only(core));
        Some(Pin { threads, before })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        if self.threads.iter().any(|thread| thread.0 == gettid()) {
            // Threads that this one has started meanwhile have inherited the one core.
            self.threads.extend(threads(std::process::id()));
        }
        move_threads(&self.threads, &self.before);
    }
}

fn move_threads(threads: &[Thread], cores: &CpuSet) {
    for thread in threads {
        let _ = sched_setaffinity(Some(thread.0), cores);
    }
}
