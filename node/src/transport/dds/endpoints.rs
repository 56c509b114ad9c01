//! Typed readers and writers. A reader calls back on rustdds's receiving thread.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};

use rustdds::no_key::{DataWriterCdr, SimpleDataReaderCdr};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::transport::Notify;

pub struct Writer<T: Serialize>(pub(super) DataWriterCdr<T>);

impl<T: Serialize> Writer<T> {
    pub fn write(&self, sample: T) -> io::Result<()> {
        self.0
            .write(sample, None)
            .map_err(|error| io::Error::other(error.forget_data().to_string()))
    }
}

/// rustdds calls a reader's waker once, and holds its lock meanwhile, so a waker cannot renew
/// itself. Two readers of one topic renew each other's instead; only the first is ever read.
struct Twins<T: DeserializeOwned> {
    readers: [SimpleDataReaderCdr<T>; 2],
    wakers: [Waker; 2],
    has_news: AtomicBool,
}

struct Alarm<T: DeserializeOwned> {
    twins: Weak<Twins<T>>,
    other: usize,
    notify: Notify,
}

impl<T: DeserializeOwned + Send + Sync + 'static> Wake for Alarm<T> {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let Some(twins) = self.twins.upgrade() else {
            return;
        };
        twins.readers[self.other].set_waker(Some(twins.wakers[self.other].clone()));
        twins.has_news.store(true, SeqCst);
        // Both hear of every sample, and once is enough.
        if self.other == 1 {
            (self.notify)();
        }
    }
}

pub struct Reader<T: DeserializeOwned>(Arc<Twins<T>>);

impl<T: DeserializeOwned + Send + Sync + 'static> Reader<T> {
    pub(super) fn new(readers: [SimpleDataReaderCdr<T>; 2], notify: &Notify) -> Reader<T> {
        let twins = Arc::new_cyclic(|twins| {
            let alarm = |other| {
                Waker::from(Arc::new(Alarm {
                    twins: twins.clone(),
                    other,
                    notify: notify.clone(),
                }))
            };
            Twins {
                readers,
                wakers: [alarm(1), alarm(0)],
                has_news: AtomicBool::new(true),
            }
        });
        for (reader, waker) in twins.readers.iter().zip(&twins.wakers) {
            reader.set_waker(Some(waker.clone()));
        }
        Reader(twins)
    }

    /// Hands over every sample that has arrived, and counts those that are malformed or that
    /// `accept` turns down.
    pub fn take(&self, mut accept: impl FnMut(T) -> bool) -> u64 {
        let mut dropped = 0;
        if self.0.has_news.swap(false, SeqCst) {
            while let Some(sample) = self.0.readers[0].try_take_one().transpose() {
                dropped += u64::from(!sample.is_ok_and(|sample| accept(sample.into_value())));
            }
        }
        dropped
    }
}
