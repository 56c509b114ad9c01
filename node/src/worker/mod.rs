//! The process that hosts FMUs. A supervisor launches it, gives it a [`Job`], and watches it.

mod bank;
pub mod launcher;
mod meter;
mod model;
mod process;
mod runner;
mod stepper;

use std::convert::Infallible;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::protocol::{Job, decode};
use crate::shm::{Lane, Party, Segment, Waiter};
use crate::transport::{Notify, Transports};
use crate::{earliest, now};
pub(crate) use process::ignore_interrupts;
use runner::{Runner, Wait};

/// The runner, and when its main thread will next wake by itself.
static RUNNER: OnceLock<Mutex<(Runner, Option<Duration>)>> = OnceLock::new();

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
    if job.schedule.pacing.is_some() {
        rustix::thread::set_current_timer_slack(std::num::NonZeroU64::new(1))?;
        segment.populate(Lane::Rows(node));
    }
    // rustdds zeroes a megabyte again and again as it starts.
    process::map_blocks_from(512 << 10);
    let transports = Transports::open(&job.routes, &segment, &notifier(segment.clone(), node));
    let shared =
        RUNNER.get_or_init(|| Mutex::new((Runner::new(job, segment.clone(), transports), None)));

    let (bell, mut waiter) = (segment.bell(Party::Node(node)), Waiter::default());
    loop {
        let seen = bell.count();
        let Wait {
            due,
            deadline,
            is_stepping,
            is_pinned,
        } = {
            let (runner, wakes_at) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
            let wait = runner.pump(true);
            *wakes_at = earliest(wait.due, wait.deadline);
            wait
        };
        match due {
            Some(due) if deadline.is_none_or(|deadline| due <= deadline) => {
                waiter.until(bell, seen, due)
            }
            None if is_stepping && yields => waiter.expect(bell, seen, deadline, is_pinned),
            _ => bell.sleep(seen, deadline),
        }
    }
}

/// Quick steps are taken on the thread that received their sample, which saves a hand-off a hop.
fn notifier(segment: Segment, node: usize) -> Notify {
    Arc::new(move || {
        let is_served = RUNNER
            .get()
            .and_then(|shared| shared.try_lock().ok())
            .is_some_and(|mut shared| {
                let (runner, wakes_at) = &mut *shared;
                runner.steps_on_any_thread() && {
                    let wait = runner.pump(false);
                    let wakes_in_time = wait.deadline.is_none_or(|deadline| {
                        wakes_at.is_some_and(|at| at <= deadline.max(now()))
                    });
                    wait.due.is_none() && wakes_in_time
                }
            });
        if !is_served {
            segment.bell(Party::Node(node)).ring();
        }
    })
}
