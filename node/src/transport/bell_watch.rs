//! A thread cannot wait on a socket and on its node's bell at once. So another thread waits on the
//! bell, and wakes the first through the socket.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst};
use std::thread::JoinHandle;

use crate::shm::{Party, Segment};

pub struct BellWatch {
    segment: Segment,
    node: usize,
    flags: Arc<Flags>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Flags {
    is_waiting: AtomicBool,
    is_over: AtomicBool,
}

impl BellWatch {
    /// Until it is dropped, no other thread may sleep on the node's bell, but one may on its echo.
    pub fn start(
        segment: &Segment,
        node: usize,
        wake: impl Fn() + Send + 'static,
    ) -> io::Result<BellWatch> {
        let flags = Arc::new(Flags::default());
        let (shared, watched) = (flags.clone(), segment.clone());
        let thread = std::thread::Builder::new().spawn(move || {
            let bell = watched.bell(Party::Node(node));
            let mut seen = bell.count();
            while !shared.is_over.load(SeqCst) {
                if shared.is_waiting.swap(false, SeqCst) {
                    wake();
                }
                watched.node(node).echo.ring();
                bell.sleep(seen, None);
                seen = bell.count();
            }
        })?;
        segment.node(node).has_echo.store(true, SeqCst);
        Ok(BellWatch {
            segment: segment.clone(),
            node,
            flags,
            thread: Some(thread),
        })
    }

    /// Calls `wait` unless the bell's count has left `seen`. If it does so meanwhile, `wait` is woken.
    #[inline]
    pub fn during<T>(&self, seen: u32, wait: impl FnOnce() -> T) -> Option<T> {
        self.flags.is_waiting.store(true, SeqCst);
        let waited = (self.segment.bell(Party::Node(self.node)).count() == seen).then(wait);
        self.flags.is_waiting.store(false, Relaxed);
        waited
    }
}

impl Drop for BellWatch {
    fn drop(&mut self) {
        self.flags.is_over.store(true, SeqCst);
        self.segment.bell(Party::Node(self.node)).ring();
        let _ = self.thread.take().map(JoinHandle::join);
        self.segment.node(self.node).has_echo.store(false, SeqCst);
    }
}
