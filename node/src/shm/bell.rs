//! Waking another thread or process, and waiting to be woken.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use fmi_os::clock::{Futex, now, yield_now};

const SLEEPING: u32 = 1;
const RING: u32 = 2;

/// A counter that one thread waits on. The waiter reads [`Bell::count`], looks for work, and then
/// waits with that count, so no ring in between is lost.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Bell(Futex);

impl Bell {
    #[inline]
    pub fn count(&self) -> u32 {
        self.0.word.load(SeqCst) & !SLEEPING
    }

    #[inline]
    pub fn ring(&self) {
        if self.0.word.fetch_add(RING, SeqCst) & SLEEPING != 0 {
            self.0.word.fetch_and(!SLEEPING, SeqCst);
            self.0.wake();
        }
    }

    /// Sleeps until the count is no longer `seen`, or the deadline. It may return early.
    pub fn sleep(&self, seen: u32, deadline: Option<Duration>) {
        if self.count() != seen
            || self
                .0
                .word
                .compare_exchange(seen, seen | SLEEPING, SeqCst, SeqCst)
                .is_err()
        {
            return;
        }
        self.0.wait(seen | SLEEPING, deadline);
        self.0.word.fetch_and(!SLEEPING, SeqCst);
    }
}

/// How long to give way to other processes before sleeping.
const YIELDING: Duration = Duration::from_micros(100);
/// A yield that takes longer than this gave the core to someone who keeps it.
const SLOW_YIELD: Duration = Duration::from_micros(300);
/// How much time slow yields may cost, beyond a quarter of all time, before we stop yielding.
const DEBT_LIMIT: Duration = Duration::from_millis(3);
const FIRST_REST: Duration = Duration::from_millis(50);
const LONGEST_REST: Duration = Duration::from_secs(4);

/// How long to keep the core for the other half of a call, which has a core of its own or none.
const SPINNING: Duration = Duration::from_micros(4);
/// After a spin in vain, up to so many waits go without one.
const MOST_UNSPUN: u32 = 256;

/// Waits for a bell by yielding first, which is several times quicker than sleeping on an idle
/// machine and hundreds of times slower on a busy one. It notices which it is on.
pub struct Waiter {
    debt: Duration,
    last_slow_yield: Duration,
    rest: Duration,
    resting_until: Duration,
    /// How many waits are to go without spinning now, and how many after the next spin in vain.
    unspun: [u32; 2],
}

impl Default for Waiter {
    fn default() -> Waiter {
        let zero = Duration::ZERO;
        Waiter {
            debt: zero,
            last_slow_yield: zero,
            rest: FIRST_REST,
            resting_until: zero,
            unspun: [0, 0],
        }
    }
}

impl Waiter {
    /// Waits for a ring that may come within microseconds.
    #[inline]
    pub fn expect(
        &mut self,
        bell: &Bell,
        seen: u32,
        deadline: Option<Duration>,
        takes_turns: bool,
    ) {
        let has_come = || bell.count() != seen;
        if !(has_come() || self.spin_until(has_come) || self.yield_until(takes_turns, has_come)) {
            bell.sleep(seen, deadline);
        }
    }

    /// Watches for a moment without any system call, as long as that usually pays.
    #[inline]
    pub fn spin_until(&mut self, has_come: impl Fn() -> bool) -> bool {
        let [left, next] = &mut self.unspun;
        if *left > 0 {
            *left -= 1;
            return false;
        }
        let end = now() + SPINNING;
        while now() < end {
            for _ in 0..8 {
                if has_come() {
                    *next /= 2;
                    return true;
                }
                std::hint::spin_loop();
            }
        }
        (*left, *next) = (*next, (2 * *next + 1).min(MOST_UNSPUN));
        false
    }

    /// Gives way to other processes until `has_come`, and returns false if it is time to sleep.
    ///
    /// Nodes that take turns on one core need one yield a step if the scheduler has them in the
    /// ring's order. One that comes back too early sleeps, and being woken restores the order.
    #[inline]
    pub fn yield_until(&mut self, takes_turns: bool, mut has_come: impl FnMut() -> bool) -> bool {
        let start = now();
        let mut before = start;
        while before >= self.resting_until && before - start < YIELDING {
            yield_now();
            let after = now();
            if after - before > SLOW_YIELD {
                self.note_slow_yield(after - before, after);
            }
            if has_come() {
                return true;
            } else if takes_turns {
                break;
            }
            before = after;
        }
        false
    }

    fn note_slow_yield(&mut self, lost: Duration, now: Duration) {
        let calm = now - self.last_slow_yield;
        self.debt = (self.debt + lost).saturating_sub((calm / 4).min(self.debt + lost / 4));
        self.last_slow_yield = now;
        if self.debt > DEBT_LIMIT {
            let still_busy = now < self.resting_until + FIRST_REST;
            self.rest = if still_busy {
                (self.rest * 4).min(LONGEST_REST)
            } else {
                FIRST_REST
            };
            self.resting_until = now + self.rest;
        }
    }
}
