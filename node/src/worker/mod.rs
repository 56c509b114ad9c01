//! The process that hosts FMUs. A supervisor launches it, gives it a [`Job`], and watches it.

mod driver;
mod pool;
mod process;
mod runner;

use std::convert::Infallible;
use std::io::{self, Read};

use fmi_os::clock::{WAKE_LATENCY, now};
use fmi_os::host::Supervisor;

use crate::protocol::{Job, decode};
use crate::shm::{Lane, Party, Segment, Waiter};
use crate::transport::Transports;
use runner::{Runner, Wait};

/// Runs the job that the supervisor sends, and ends the process when told to.
pub fn run(mut supervisor: Supervisor) -> io::Result<Infallible> {
    let mut length = [0; 4];
    supervisor.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
    supervisor.read_exact(&mut bytes)?;
    let job: Job = decode(&bytes)
        .ok_or_else(|| io::Error::other("fmi-node and fmi-master are of different releases"))?;
    if let Some(wine) = job.wine.as_ref().filter(|_| !cfg!(windows)) {
        return wine.stand_in(supervisor, &job.name, &bytes);
    }
    drop(bytes);

    let (node, yields) = (job.routes.node, job.yields);
    let segment = Segment::open(&job.segment, job.layout.clone())?;
    process::prepare(supervisor, &segment, &job)?;
    if let Some(directory) = &job.working_directory {
        std::env::set_current_dir(directory)?;
    }
    if job.schedule.pacing.is_some() {
        fmi_os::clock::sharpen_timers();
        segment.populate(Lane::Rows(node));
    }
    let transports = Transports::open(&job.routes, &segment);
    let mut runner = Runner::new(job, segment.clone(), transports);

    let (bell, mut waiter) = (segment.bell(Party::Node(node)), Waiter::default());
    loop {
        let seen = bell.count();
        let Wait {
            due,
            deadline,
            is_stepping,
            is_serving,
            is_pinned,
        } = runner.pump();
        let due = due.filter(|&due| deadline.is_none_or(|deadline| due <= deadline));
        let transports = runner.transports();
        let has_come = || bell.count() != seen || transports.has_arrivals();
        let expects = due.is_none() && is_stepping && yields;
        if is_serving && waiter.spin_until(|| bell.count() != seen) {
            continue;
        }
        if bell.count() != seen || (expects && waiter.yield_until(is_pinned, has_come)) {
            continue;
        }
        // The last stretch before a step is due is spent awake.
        let wakes = due.map(|due| due.saturating_sub(WAKE_LATENCY));
        if let Some(due) = due.filter(|_| wakes <= Some(now())) {
            while bell.count() == seen && now() < due {
                std::hint::spin_loop();
            }
        } else if !transports.wait(seen, wakes.or(deadline)) {
            bell.sleep(seen, wakes.or(deadline));
        }
    }
}
