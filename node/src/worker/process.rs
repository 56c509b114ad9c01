//! What a node does when an FMU crashes in it, and when its supervisor dies.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fmi_os::host::{self, Supervisor};

use crate::models::CALLING;
use crate::protocol::Job;
use crate::shm::{Party, Segment};

static BOARD: OnceLock<(Segment, usize)> = OnceLock::new();
static IS_ORPHANED: AtomicBool = AtomicBool::new(false);

pub fn prepare(supervisor: Supervisor, segment: &Segment, job: &Job) -> io::Result<()> {
    let node = job.routes.node;
    let (segment, _) = BOARD.get_or_init(|| (segment.clone(), node));
    // Several models may be in a call at once, and the thread that crashes knows which is its own.
    host::on_crash(|exception| {
        if let Some((segment, node)) = BOARD.get() {
            segment.node(*node).culprit.store(CALLING.get(), Relaxed);
            segment.node(*node).exception.store(exception, Relaxed);
        }
    });
    supervisor.watch(&job.name, move || {
        IS_ORPHANED.store(true, Relaxed);
        segment.bell(Party::Node(node)).ring();
    })
}

#[inline]
pub fn is_orphaned() -> bool {
    IS_ORPHANED.load(Relaxed)
}
