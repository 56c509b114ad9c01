//! The threads on which a node steps heavy models at once. They start at their first use.

use fmi_sim::stepper::Pool;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub struct Helpers {
    threads: usize,
    pool: Option<ThreadPool>,
}

impl Helpers {
    /// `threads` counts the node's own.
    pub fn new(threads: usize) -> Helpers {
        Helpers {
            threads,
            pool: None,
        }
    }
}

impl Pool for Helpers {
    fn threads(&self) -> usize {
        self.threads
    }

    fn share(&mut self, helpers: usize, work: &(dyn Fn(bool) + Sync)) {
        if self.pool.is_none() {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads - 1);
            self.pool = builder.stack_size(fmi_os::host::stack_bytes()).build().ok();
        }
        let Some(pool) = &self.pool else {
            self.threads = 1;
            return work(true);
        };
        pool.in_place_scope(|scope| {
            (0..helpers.min(self.threads - 1)).for_each(|_| scope.spawn(|_| work(false)));
            work(true);
        });
    }
}
