use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::Threading::{
    CreateEventW, GetCurrentThreadId, INFINITE, SetEvent, WaitForSingleObject,
};

use super::handles::{own, wide};
use super::linux::kernel;

/// A timeout is rounded up to a millisecond, and then to the timer's next tick.
pub const WAKE_LATENCY: Duration = Duration::from_micros(2200);

pub fn now() -> Duration {
    if let Some(linux) = kernel() {
        return linux.now();
    }
    let (mut ticks, mut per_second) = (0, 1);
    // SAFETY: each call only fills in its number.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut per_second);
    }
    let nanoseconds = ticks % per_second * 1_000_000_000 / per_second;
    Duration::new((ticks / per_second) as u64, nanoseconds as u32)
}

/// The timer otherwise ticks every 15.6 ms.
pub fn sharpen_timers() {
    // It is what `timeBeginPeriod` calls, whose library is slow to load.
    #[link(name = "ntdll")]
    unsafe extern "system" {
        fn NtSetTimerResolution(hundreds_of_nanoseconds: u32, sets: u8, now: *mut u32) -> i32;
    }
    // SAFETY: it only fills in the number.
    unsafe { NtSetTimerResolution(10_000, 1, &mut 0) };
}

pub fn yield_now() {
    kernel().map_or_else(std::thread::yield_now, |linux| linux.yield_now());
}

/// `WaitOnAddress` does not cross processes, so each thread sleeps on an event named after it.
#[derive(Default)]
#[repr(C)]
pub struct Futex {
    pub word: AtomicU32,
    sleeper: AtomicU32,
}

fn event_of(thread: u32) -> Option<OwnedHandle> {
    let name = wide(format!(r"Local\fmi-master/thread/{thread}"));
    // SAFETY: the name ends in a zero, and the handle is new.
    unsafe { own(CreateEventW(null(), 0, 0, name.as_ptr())).ok() }
}

thread_local! {
    static OWN_EVENT: (u32, Option<OwnedHandle>) = {
        // SAFETY: it takes no pointer.
        let thread = unsafe { GetCurrentThreadId() };
        (thread, event_of(thread))
    };
}

impl Futex {
    pub fn wait(&self, expected: u32, deadline: Option<Duration>) {
        if let Some(linux) = kernel() {
            return linux.wait(&self.word, expected, deadline);
        }
        OWN_EVENT.with(|(thread, event)| {
            self.sleeper.store(*thread, SeqCst);
            if let Some(event) = event
                .as_ref()
                .filter(|_| self.word.load(SeqCst) == expected)
            {
                let left = deadline.map(|deadline| deadline.saturating_sub(now()));
                // SAFETY: the event is open.
                unsafe { WaitForSingleObject(event.as_raw_handle(), milliseconds(left)) };
            }
        });
    }

    pub fn wake(&self) {
        if let Some(linux) = kernel() {
            linux.wake(&self.word);
        } else if let Some(event) = event_of(self.sleeper.load(SeqCst)) {
            // SAFETY: the event is open.
            unsafe { SetEvent(event.as_raw_handle()) };
        }
    }
}

pub(super) fn milliseconds(timeout: Option<Duration>) -> u32 {
    let rounded_up = timeout.map(|timeout| timeout.as_micros().div_ceil(1000));
    rounded_up.map_or(INFINITE, |count| count.try_into().unwrap_or(INFINITE))
}
