//! The process that hosts FMUs. A supervisor launches it, gives it a [`Job`], and watches it.

mod driver;
pub mod launcher;
mod pool;
mod process;
mod runner;

use std::convert::Infallible;
use std::io::{self, Read};
use std::sync::Arc;

use fmi_os::clock::{WAKE_LATENCY, now};

use crate::protocol::{Job, decode};
use crate::shm::{Lane, Party, Segment, Waiter};
use crate::transport::{Notify, Transports};
pub(crate) use process::ignore_interrupts;
use runner::{Runner, Wait};

/// Runs the job that comes on standard input, and ends the process when told to.
pub fn run() -> io::Result<Infallible> {
    let mut line = process::take_standard_streams()?;
    let mut length = [0; 4];
    line.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
    line.read_exact(&mut bytes)?;
    let job: Job = decode(&bytes)
        .ok_or_else(|| io::Error::other("fmi-node and fmi-master are of different releases"))?;
    drop(bytes);

    let (node, yields) = (job.routes.node, job.yields);
    let segment = Segment::open(&job.segment, job.layout.clone())?;
    process::die_with_supervisor(line, job.scratch.clone());
    process::mark_culprit_on_death(&segment, node);
    let is_paced = job.schedule.pacing.is_some();
    if is_paced {
        rustix::thread::set_current_timer_slack(std::num::NonZeroU64::new(1))?;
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
