//! What has processes or files. A forked interpreter gets a copy, which it must neither use nor end.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use fmi_master::Failure;
use pyo3::prelude::*;

static FORKS: AtomicU32 = AtomicU32::new(0);

#[pyfunction]
pub fn forked() {
    FORKS.fetch_add(1, Relaxed);
}

pub struct Owned<T: Send> {
    value: Mutex<Option<T>>,
    forks: u32,
}

impl<T: Send> Owned<T> {
    pub fn new(value: Option<T>) -> Owned<T> {
        Owned {
            value: Mutex::new(value),
            forks: FORKS.load(Relaxed),
        }
    }

    fn is_inherited(&self) -> bool {
        self.forks != FORKS.load(Relaxed)
    }

    /// It never waits, since the holder may be this thread, or be waiting for the interpreter.
    #[inline]
    pub fn lock(&self) -> Result<MutexGuard<'_, Option<T>>, Failure> {
        match self.value.try_lock() {
            _ if self.is_inherited() => Err(Failure::input(
                "this simulation belongs to the process that this one was forked from\n  make one in each process",
            )),
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(guard)) => Ok(guard.into_inner()),
            Err(TryLockError::WouldBlock) => Err(Failure::input(
                "this simulation is in the middle of another call\n  make one for each thread",
            )),
        }
    }

    pub fn close(&self, py: Python) -> Result<(), Failure> {
        if !self.is_inherited() {
            let value = self.lock()?.take();
            py.detach(|| drop(value));
        }
        Ok(())
    }
}

pub fn closed() -> Failure {
    Failure::input("this simulation has been closed")
}

impl<T: Send> Drop for Owned<T> {
    fn drop(&mut self) {
        let value = self.value.get_mut();
        let value = value.unwrap_or_else(PoisonError::into_inner).take();
        if self.is_inherited() {
            std::mem::forget(value);
        } else if value.is_some() {
            // An FMU may take seconds to end, and its threads may log meanwhile.
            Python::try_attach(|py| py.detach(|| drop(value)));
        }
    }
}
