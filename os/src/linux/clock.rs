use std::num::{NonZeroU32, NonZeroU64};
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use rustix::thread::futex;

/// About how late a sleeping thread wakes, after [`sharpen_timers`].
pub const WAKE_LATENCY: Duration = Duration::from_micros(100);

/// The time on this host's monotonic clock, which all its processes share.
#[inline]
pub fn now() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Has this thread woken as punctually as the system can. A failure only costs precision.
pub fn sharpen_timers() {
    let _ = rustix::thread::set_current_timer_slack(NonZeroU64::new(1));
}

/// Gives the core to another thread that is ready to run, if there is one.
#[inline]
pub fn yield_now() {
    rustix::thread::sched_yield();
}

/// A word that one thread at a time can sleep on. It may lie in shared memory, and starts as zeros.
#[derive(Default)]
#[repr(C)]
pub struct Futex {
    pub word: AtomicU32,
}

impl Futex {
    /// Sleeps while the word is `expected`, until woken or the deadline. It may return early.
    #[inline]
    pub fn wait(&self, expected: u32, deadline: Option<Duration>) {
        let deadline = deadline.and_then(|deadline| futex::Timespec::try_from(deadline).ok());
        let (flags, any) = (futex::Flags::empty(), NonZeroU32::MAX);
        let _ = futex::wait_bitset(&self.word, flags, expected, deadline.as_ref(), any);
    }

    /// To be called after the word has been changed.
    #[inline]
    pub fn wake(&self) {
        let _ = futex::wake(&self.word, futex::Flags::empty(), 1);
    }
}
