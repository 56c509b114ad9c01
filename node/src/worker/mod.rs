//! The process that hosts FMUs. A supervisor launches it, gives it a [`Job`], and watches it.

mod driver;
mod pool;
mod process;
mod runner;

use std::convert::Infallible;
use std::io::{self, Read};
use std::sync::Arc;

use fmi_os::clock::{WAKE_LATENCY, now};
use fmi_os::host::Supervisor;

use crate::protocol::{Job, decode};
use crate::shm::{Lane, Party, Segment, Waiter};
use crate::transport::{Notify, Transports};
use runner::{Runner, Wait};

/// Runs the job that the supervisor sends, and ends the process when told to.
pub fn run(mut supervisor: Supervisor) -> io::Result<Infallible> {
    let mut length = [0; 4];
    supervisor.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
    supervisor.read_exact(&mut bytes)?;
    let job: Job = decode(&bytes)
        .ok_or_else(|| io::Error::other("fmi-node and fmi-master are of different releases"))?;
    drop(bytes);

    let (node, yields) = (job.routes.node, job.yields);
    let segment = Segment::open(&job.segment, job.layout.clone())?;
    process::prepare(supervisor, &segment, node)?;
    if let Some(directory) = &job.working_directory {
        std::env::set_current_dir(directory)?;
    }
    let is_paced = job.schedule.pacing.is_some();
    if is_paced {
        fmi_os::clock::sharpen_timers();
        segment.populate(Lane::Rows(node));
    }
    let woken = segment.clone();
    let notify: Notify = Arc::new(move || woken.bell(Party::Node(node)).ring());
    let transports = Transports::open(&job.routes, &segment, &notify);
    let mut runner = Runner::new(job, segment.clone(), transports);

    let (bell, mut waiter) = (segment.bell(Party::Node(node)), Waiter::default());
    loop {
        let seen = bell.count();
        let Wait {
            due,
            deadline,
            is_stepping,
            is_pinned,
        } = runner.pump();
        let due = due.filter(|&due| deadline.is_none_or(|deadline| due <= deadline));
        let wakes = due.map(|due| due.saturating_sub(WAKE_LATENCY));
        if wakes.is_none_or(|at| now() < at)
            && runner.transports().wait(seen, wakes.or(deadline), is_paced)
        {
            continue;
        }
        match due {
            Some(due) => waiter.until(bell, seen, due),
            None if is_stepping && yields => waiter.expect(bell, seen, deadline, is_pinned),
            _ => bell.sleep(seen, deadline),
        }
    }
}
